#include "devices/cpu/algorithms/fft/fft.h"

#include "devices/cpu/algorithms/fft/blocks.h"
#include "devices/cpu/algorithms/fft/lines.h"

namespace stitchjit::devices::cpu::fft {
namespace {

void TransformFilter(const Resources& resources, Planes<double> in, Planes<double> out,
                     int64_t length) {
  const auto array = [](Planes<double> x) {
    return Array{reinterpret_cast<std::byte*>(x.re), reinterpret_cast<std::byte*>(x.im)};
  };
  Compute(resources, {{length}, {0}, false, false, 1 / static_cast<double>(length)},
          ir::DType::kF64, array(in), array(out));
}

// The transform of one axis. `to` may be `from`.
template <typename T>
struct AxisTransform {
  Kind kind;
  int64_t count;  // Of lines.
  StridedLines<T> from, to;
  T scale;

  int64_t length() const { return std::max(from.length, to.length); }

  // Whether to transform each line on its own: a few lines would leave most of a block's lanes
  // idle, and a block of long lines would not fit the cache.
  bool IsByLine() const {
    constexpr int64_t kLeastMatrix = 128, kMostCached = 4096, kMostStrided = 65536;
    if (count * 3 <= kBlockLines<T>) return length() >= kLeastMatrix;
    return length() > (from.stride < kBlockLines<T> ? kMostCached : kMostStrided);
  }

  void Run(const Resources& resources) const {
    const auto plan = PlanFor<T>({length(), kind != Kind::kComplex, IsByLine()},
                                 [&](auto... line) { TransformFilter(resources, line...); });
    if (!IsByLine()) return InBlocks(resources, *plan);
    // Threads take whole lines if there are enough, and otherwise share each line.
    if (count < 2 * int64_t{resources.threads()}) return ByLine(resources, *plan, 0, count);
    resources.ForEachPart(count, [&](int64_t, int64_t begin, int64_t end) {
      ByLine(resources.OneThread(), *plan, begin, end);
    });
  }

  void InBlocks(const Resources& resources, const Plan<T>& plan) const {
    using OfBlock = LineTransform<T, kBlockLines<T>>;
    ForEachBlock<T>(resources, count, from, to, OfBlock::WorkSize(plan, kind),
                    [&](const Block<T>& block) {
                      OfBlock(resources, plan, block.work).Run(kind, block.in, block.out, scale);
                    });
  }

  void ByLine(const Resources& resources, const Plan<T>& plan, int64_t begin, int64_t end) const {
    using OfLine = LineTransform<T, 1>;
    const bool copies_in = from.stride > 1 || from.planes.re == to.planes.re;
    const bool copies_out = to.stride > 1;
    const int64_t pitch = copies_in ? Pitch<T>(length()) : 0;
    Scratch<T> scratch(resources);
    T* const memory = scratch.Take(4 * pitch + OfLine::WorkSize(plan, kind));
    const StridedLines<T> in{{memory, memory + pitch}, from.length, 1};
    const StridedLines<T> out{in.planes + 2 * pitch, to.length, 1};
    for (int64_t line = begin; line < end; ++line) {
      if (copies_in) CopyLine(from, line, in, 0);
      OfLine(resources, plan, memory + 4 * pitch)
          .Run(kind, copies_in ? in.planes : LineOf(from, line),
               copies_out ? out.planes : LineOf(to, line), scale);
      if (copies_out) CopyLine(out, 0, to, line);
    }
  }

  static Planes<T> LineOf(const StridedLines<T>& lines, int64_t line) {
    const auto [re, im] = lines.planes;
    return {re + lines.Start(line), im ? im + lines.Start(line) : nullptr};
  }

  static void CopyLine(const StridedLines<T>& source, int64_t source_line,
                       const StridedLines<T>& target, int64_t target_line) {
    const Planes<T> a = LineOf(source, source_line), b = LineOf(target, target_line);
    for (const auto& [x, y] : {std::pair(a.re, b.re), std::pair(a.im, b.im)}) {
      for (int64_t k = 0; x && y && k < source.length; ++k)
        y[k * target.stride] = x[k * source.stride];
    }
  }
};

template <typename T>
void ComputeAs(const Resources& resources, const Transform& transform, Array operand,
               Array result) {
  const auto planes = [](Array x) {
    return Planes<T>{reinterpret_cast<T*>(x.real), reinterpret_cast<T*>(x.imag)};
  };
  const int64_t last = transform.axes.back();
  const ir::Shape shape = transform.spectrum();
  const int64_t bins = ir::ElementCount(shape);

  // Each call continues from the result of the one before.
  Planes<T> from = planes(operand);
  T scale = static_cast<T>(transform.scale);
  const auto along = [&](int64_t axis, Kind kind, Planes<T> to) {
    const int64_t stride = ir::ElementCount(ir::Integers(shape).subspan(axis + 1));
    const auto lines = [&](Planes<T> x) {
      if (!x.im) return StridedLines<T>{x, transform.shape[axis], stride};
      const bool swaps = transform.is_inverse && kind == Kind::kComplex;
      return StridedLines<T>{swaps ? x.Swapped() : x, shape[axis], stride};
    };
    AxisTransform<T>{kind, bins / shape[axis], lines(from), lines(to), scale}.Run(resources);
    from = to;
    scale = 1;
  };

  const ir::Integers others = ir::Integers(transform.axes).first(transform.axes.size() - 1);
  if (result.imag) {
    const Kind real = transform.is_half ? Kind::kRealToHalf : Kind::kRealToWhole;
    along(last, operand.imag ? Kind::kComplex : real, planes(result));
    for (const int64_t axis : others) along(axis, Kind::kComplex, planes(result));
    return;
  }
  Scratch<T> scratch(resources);
  const int64_t pitch = others.empty() ? 0 : Pitch<T>(bins);
  T* const between = scratch.Take(2 * pitch);
  for (const int64_t axis : others) along(axis, Kind::kComplex, {between, between + pitch});
  along(last, Kind::kHalfToReal, planes(result));
}

}  // namespace

void Compute(const Resources& resources, const Transform& transform, ir::DType dtype, Array operand,
             Array result) {
  (dtype == ir::DType::kF32 ? ComputeAs<float> : ComputeAs<double>)(resources, transform, operand,
                                                                    result);
}

}  // namespace stitchjit::devices::cpu::fft
