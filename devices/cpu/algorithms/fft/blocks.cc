#include "devices/cpu/algorithms/fft/blocks.h"

#include <utility>

#include "devices/cpu/algorithms/simd.h"

namespace stitchjit::devices::cpu::fft {
namespace {

// Transposes a square of vectors: swaps its two off-diagonal quarters, and then does the same
// within each quarter.
template <size_t kQuarter, typename V, size_t... kLane>
void Transpose(V* rows, std::index_sequence<kLane...> lanes) {
  constexpr size_t kSide = sizeof...(kLane);
#pragma GCC unroll 16
  for (size_t i = 0; i < kSide; ++i) {
    if (i & kQuarter) continue;
    const V a = rows[i], b = rows[i + kQuarter];
    rows[i] =
        __builtin_shufflevector(a, b, (kLane & kQuarter ? kSide + kLane - kQuarter : kLane)...);
    rows[i + kQuarter] =
        __builtin_shufflevector(a, b, (kLane & kQuarter ? kSide + kLane : kLane + kQuarter)...);
  }
  if constexpr (kQuarter > 1) Transpose<kQuarter / 2>(rows, lanes);
}

// Copies between one plane of an array and the same plane of some blocks, which are `pitch` apart.
// With kGathers it copies into the blocks, and otherwise out of them.
template <typename T, bool kGathers>
class Copier {
 public:
  Copier(const StridedLines<T>& lines, int64_t pitch) : lines_(lines), pitch_(pitch) {}

  void Copy(T* array, int64_t first, int64_t count, T* blocks) const {
    while (count > 0) {
      const int64_t adjacent = std::min(count, lines_.stride - first % lines_.stride) / kLines;
      const int64_t taken = adjacent > 0 ? adjacent * kLines : std::min<int64_t>(count, kLines);
      if (adjacent > 0) {
        CopyColumns(array + lines_.Start(first), blocks, adjacent);
      } else if (lines_.stride == 1 && lines_.length >= kLines && taken > 2) {
        CopyRows(array + first * lines_.length, blocks, taken);
      } else {
        CopyElements(array, first, taken, blocks);
      }
      first += taken;
      count -= taken;
      blocks += pitch_ * std::max<int64_t>(adjacent, 1);
    }
  }

 private:
  static constexpr int kLines = kBlockLines<T>;

  template <int kBytes>
  static Unaligned<T, kBytes>& At(T* address) {
    return *reinterpret_cast<Unaligned<T, kBytes>*>(address);
  }

  // The lines lie side by side, as in a block.
  void CopyColumns(T* array, T* blocks, int64_t block_count) const {
    WithWidestVectors(
        [=, length = lines_.length, stride = lines_.stride, pitch = pitch_](auto bytes) {
          for (int64_t k = 0; k < length; ++k) {
            for (int64_t block = 0; block < block_count; ++block) {
              for (int lane = 0; lane < kLines; lane += bytes / sizeof(T)) {
                auto& outside = At<bytes>(array + k * stride + block * kLines + lane);
                auto& inside = At<bytes>(blocks + block * pitch + k * kLines + lane);
                (kGathers ? inside : outside).vector = (kGathers ? outside : inside).vector;
              }
            }
          }
        });
  }

  // The lines are contiguous. Spare lanes repeat the last line, and the last square of a line
  // overlaps the one before it.
  void CopyRows(T* array, T* block, int64_t count) const {
    WithWidestVectors([=, length = lines_.length](auto bytes) {
      constexpr int kSide = bytes / sizeof(T);
      for (int lane = 0; lane < (kGathers ? kLines : count); lane += kSide) {
        for (int64_t next = 0; next < length; next += kSide) {
          const int64_t k = std::min(next, length - kSide);
          const auto place = [&](int i, bool is_in_block) {
            return is_in_block ? block + (k + i) * kLines + lane
                               : array + std::min<int64_t>(lane + i, count - 1) * length + k;
          };
          Vector<T, bytes> square[kSide];
#pragma GCC unroll 16
          for (int i = 0; i < kSide; ++i) square[i] = At<bytes>(place(i, !kGathers)).vector;
          Transpose<kSide / 2>(square, std::make_index_sequence<kSide>());
#pragma GCC unroll 16
          for (int i = kSide - 1; i >= 0; --i) At<bytes>(place(i, kGathers)).vector = square[i];
        }
      }
    });
  }

  void CopyElements(T* array, int64_t first, int64_t count, T* block) const {
    const int64_t length = lines_.length, stride = lines_.stride;
    if (kGathers && count < kLines) std::fill_n(block, length * kLines, 0);
    T* starts[kLines];
    for (int lane = 0; lane < count; ++lane) starts[lane] = array + lines_.Start(first + lane);
    for (int64_t k = 0; k < length; ++k) {
      for (int lane = 0; lane < count; ++lane) {
        T &outside = starts[lane][k * stride], &inside = block[k * kLines + lane];
        (kGathers ? inside : outside) = kGathers ? outside : inside;
      }
    }
  }

  const StridedLines<T>& lines_;
  int64_t pitch_;
};

template <bool kGathers, typename T>
void Copy(const StridedLines<T>& lines, int64_t first, int64_t count, T* blocks, int64_t pitch) {
  const Copier<T, kGathers> copier(lines, 2 * pitch);
  copier.Copy(lines.planes.re, first, count, blocks);
  if (lines.planes.im) copier.Copy(lines.planes.im, first, count, blocks + pitch);
}

}  // namespace

template <typename T>
void ForEachBlock(const Resources& resources, int64_t count, const StridedLines<T>& from,
                  const StridedLines<T>& to, int64_t work_size,
                  absl::FunctionRef<void(const Block<T>&)> fill) {
  constexpr int64_t kLines = kBlockLines<T>, kPanelRows = 4096, kMostPanelBlocks = 8;
  const int64_t rows = std::max(from.length, to.length), pitch = Pitch<T>(rows * kLines);
  const int64_t blocks = (count + kLines - 1) / kLines;
  // Memory is slow to give one cache line from each of many distant rows, so strided lines are
  // copied a panel of several blocks at a time.
  const bool is_far = from.stride * rows > kPanelRows;
  const int64_t panel =
      from.stride > 1 && is_far ? std::clamp<int64_t>(kPanelRows / rows, 1, kMostPanelBlocks) : 1;
  resources.ForEachPart((blocks + panel - 1) / panel, [&](int64_t, int64_t begin, int64_t end) {
    // Each block's result takes the place of the block before it.
    const BufferRef memory =
        resources.Allocate(((panel + 1) * 2 * pitch + work_size) * int64_t{sizeof(T)});
    T* const work = reinterpret_cast<T*>(memory->data());
    T* const slots = work + work_size;
    const int64_t last = std::min(end * panel * kLines, count);
    for (int64_t first = begin * panel * kLines; first < last; first += panel * kLines) {
      const int64_t taken = std::min(panel * kLines, last - first);
      Copy<true>(from, first, taken, slots + 2 * pitch, pitch);
      Planes<T> out{slots, slots + pitch};
      for (int64_t line = first; line < first + taken; line += kLines, out = out + 2 * pitch)
        fill({line, out + 2 * pitch, out, work});
      Copy<false>(to, first, taken, slots, pitch);
    }
  });
}

template void ForEachBlock(const Resources&, int64_t, const StridedLines<float>&,
                           const StridedLines<float>&, int64_t,
                           absl::FunctionRef<void(const Block<float>&)>);
template void ForEachBlock(const Resources&, int64_t, const StridedLines<double>&,
                           const StridedLines<double>&, int64_t,
                           absl::FunctionRef<void(const Block<double>&)>);

}  // namespace stitchjit::devices::cpu::fft
