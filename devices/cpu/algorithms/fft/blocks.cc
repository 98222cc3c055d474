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
      const int64_t column = first % lines_.stride;
      const int64_t adjacent = std::min(count, lines_.stride - column) / kLines;
      const int64_t taken = adjacent > 0 ? adjacent * kLines : std::min<int64_t>(count, kLines);
      const bool is_rows = lines_.stride == 1 && taken > 2;
      T* const start = array + (first - column) * lines_.length + column;
      if (adjacent > 0) {
        WithWidestVectors(
            [=, *this](auto bytes) { this->template CopyColumns<bytes>(start, blocks, adjacent); });
      } else if (is_rows && lines_.length >= kLines) {
        WithWidestVectors(
            [=, *this](auto bytes) { this->template CopyRows<bytes>(start, blocks, taken); });
      } else if (is_rows && lines_.length >= kLines / 4) {
        CopyRows<16>(start, blocks, taken);
      } else {
        CopyElements(start, column, taken, blocks);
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
  template <int kBytes>
  void CopyColumns(T* array, T* blocks, int64_t block_count) const {
    for (int64_t k = 0; k < lines_.length; ++k) {
      for (int64_t block = 0; block < block_count; ++block) {
        for (int lane = 0; lane < kLines; lane += kBytes / sizeof(T)) {
          auto& outside = At<kBytes>(array + k * lines_.stride + block * kLines + lane);
          auto& inside = At<kBytes>(blocks + block * pitch_ + k * kLines + lane);
          (kGathers ? inside : outside).vector = (kGathers ? outside : inside).vector;
        }
      }
    }
  }

  // The lines are contiguous, and each has at least kBytes. The last square of a line overlaps the
  // one before it. Spare lanes stand for the last line, so they are stored before it is.
  template <int kBytes>
  void CopyRows(T* array, T* block, int64_t count) const {
    constexpr int kSide = kBytes / sizeof(T);
    const int64_t length = lines_.length;
    for (int lane = 0; lane < (kGathers ? kLines : count); lane += kSide) {
      for (int64_t next = 0; next < length; next += kSide) {
        const int64_t k = std::min(next, length - kSide);
        const auto place = [&](int i, bool is_in_block) {
          return is_in_block ? block + (k + i) * kLines + lane
                             : array + std::min<int64_t>(lane + i, count - 1) * length + k;
        };
        Vector<T, kBytes> square[kSide];
#pragma GCC unroll 16
        for (int i = 0; i < kSide; ++i) square[i] = At<kBytes>(place(i, !kGathers)).vector;
        Transpose<kSide / 2>(square, std::make_index_sequence<kSide>());
#pragma GCC unroll 16
        for (int i = kSide - 1; i >= 0; --i) At<kBytes>(place(i, kGathers)).vector = square[i];
      }
    }
  }

  // The first line is at `line`, and in this column of its matrix.
  void CopyElements(T* line, int64_t column, int64_t count, T* block) const {
    const int64_t length = lines_.length, stride = lines_.stride;
    if (kGathers && count < kLines) std::fill_n(block, length * kLines, 0);
    for (int64_t lane = 0; lane < count; ++lane, ++line, ++column) {
      if (column == stride) {
        column = 0;
        line += (length - 1) * stride;
      }
      for (int64_t k = 0; k < length; ++k) {
        T &outside = line[k * stride], &inside = block[k * kLines + lane];
        (kGathers ? inside : outside) = kGathers ? outside : inside;
      }
    }
  }

  StridedLines<T> lines_;
  int64_t pitch_;
};

template <bool kGathers, typename T>
void Copy(const StridedLines<T>& lines, int64_t first, int64_t count, T* blocks, int64_t pitch) {
  const Copier<T, kGathers> copier(lines, 2 * pitch);
  copier.Copy(lines.planes.re, first, count, blocks);
  if (lines.planes.im) copier.Copy(lines.planes.im, first, count, blocks + pitch);
}

// How many blocks to copy at a time. Memory is slow to give one cache line from each of many
// distant rows, so strided lines go in panels of up to 1 MiB. Half that took 12% longer for 2^20
// points.
int64_t PanelBlocks(int64_t rows, int64_t stride) {
  constexpr int64_t kMostCached = 4096, kPanelRows = 8192, kMostBlocks = 8;
  if (stride == 1 || rows * stride <= kMostCached) return 1;
  return std::clamp<int64_t>(kPanelRows / rows, 1, kMostBlocks);
}

}  // namespace

template <typename T>
void ForEachBlock(const Resources& resources, int64_t count, const StridedLines<T>& from,
                  const StridedLines<T>& to, int64_t work_size,
                  absl::FunctionRef<void(const Block<T>&)> fill) {
  constexpr int64_t kLines = kBlockLines<T>;
  const int64_t rows = std::max(from.length, to.length), pitch = Pitch<T>(rows * kLines);
  const int64_t blocks = (count + kLines - 1) / kLines;
  const int64_t panel = PanelBlocks(rows, from.stride);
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
