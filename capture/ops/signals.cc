// Correlation and interpolation of vectors.
#include "capture/ops/public/signals.h"

#include <vector>

#include "capture/ops/complex/complex.h"
#include "capture/ops/cpu/algorithm.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/nn/windows.h"
#include "capture/ops/placement.h"
#include "capture/ops/public/sorting.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "devices/cpu/algorithms/interpolate.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

// As Correlate, in the operands' one dtype. Taps outside x are masked, because a product with the
// padding's zero would be NaN for an infinite tap.
Tensor SumsOfProducts(const Tensor& x, const Tensor& taps, int64_t before, int64_t after) {
  const bool pads = before + after > 0;
  const auto windows = [&](const Tensor& line) {
    const Tensor padded = pads ? Pad(line, {before}, {after}, PadMode::kConstant, {}) : line;
    return Unfold(padded, 0, taps.element_count(), 1, 1);
  };
  const Tensor weights =
      pads ? Where(windows(Full(x.place(), 1, DType::kBool, x.shape())), taps, 0) : taps;
  return Reduce(Op::kSum, windows(x) * weights, Axes::One(1), false);
}

// The line through two points, with NumPy's results where a value is infinite.
Tensor OnSegment(const Tensor& x, const Tensor& x0, const Tensor& x1, const Tensor& y0,
                 const Tensor& y1) {
  const Tensor slope = (y1 - y0) / Where(Equal(x0, x1), 1, x1 - x0);
  const Tensor forward = slope * (x - x0) + y0;
  const Tensor is_level = Equal(x, x0) | (Equal(y0, y1) & ~IsNan(x));
  const Tensor rescued = Where(is_level, y0, slope * (x - x1) + y1);
  return Where(Equal(x, x1), y1, Where(IsNan(forward), rescued, forward));
}

Tensor Item(const Tensor& line, int64_t i) { return Reshape(Between(line, 0, i, i + 1), {}); }

// The algorithm is quicker than many small ops, and than a search through a table that outgrows the
// cache. Otherwise the composition is quicker, and fuses.
bool SuitsTheAlgorithm(const Tensor& at, const Tensor& knots, const Tensor& values) {
  constexpr int64_t kFewPoints = 1024, kManyKnots = 16384;
  const auto suits = [&](const Tensor& x) {
    return SuitsAlgorithms(x) && &x.place() == &at.place();
  };
  return (at.element_count() <= kFewPoints || knots.element_count() > kManyKnots) &&
         knots.element_count() > 1 && suits(at) && suits(knots) && suits(values);
}

// All three are f64. A point outside the knots gets the nearest value.
Tensor Interpolated(const Tensor& at, const Tensor& knots, const Tensor& values) {
  const int64_t points = at.element_count(), count = knots.element_count();
  if (SuitsTheAlgorithm(at, knots, values)) {
    constexpr int64_t kWork = 8;  // Nanoseconds for each point.
    const auto interpolate = [=](const AlgorithmCall& call) {
      const auto doubles = [&](size_t operand, int64_t size) {
        return absl::MakeSpan(reinterpret_cast<const double*>(call.operands[operand].data), size);
      };
      devices::cpu::Interpolate(call.resources, doubles(0, points), doubles(1, count),
                                doubles(2, count).data(), call.ResultAs<double>());
    };
    return RecordAlgorithm(at.place(), {DType::kF64, at.shape()}, points * kWork,
                           {at, knots, values}, interpolate);
  }
  const Tensor is_above = at > Item(knots, count - 1), is_below = at < Item(knots, 0);
  Tensor inside = Item(values, 0);
  if (count > 1) {
    const Tensor segment = Flatten(SearchSorted(Between(knots, 0, 1, -1), at, true));
    const auto end = [&](const Tensor& line, int64_t which) {
      return Reshape(TakeInRange(Between(line, 0, which), segment, 0), at.shape());
    };
    // An infinite point would make the values' gradient NaN.
    const Tensor finite = values.tape || knots.tape ? Where(is_above | is_below, 0, at) : at;
    inside = OnSegment(finite, end(knots, 0), end(knots, 1), end(values, 0), end(values, 1));
  }
  return Where(is_above, Item(values, count - 1), Where(is_below, Item(values, 0), inside));
}

}  // namespace

Tensor Correlate(const Tensor& x, const Tensor& taps, int64_t before, int64_t after) {
  const int64_t length = x.element_count(), width = taps.element_count();
  if (x.rank() != 1 || taps.rank() != 1 || width == 0 || width > length) {
    Fail(ErrorCode::kValue, "needs two vectors, the second neither empty nor longer, but got ",
         x.Describe(), " and ", taps.Describe());
  }
  if (before < 0 || after < 0 || before >= width || after >= width) {
    Fail(ErrorCode::kValue, "the windows reach out by ", before, " and ", after,
         ", but each must be from 0 to ", width - 1);
  }
  const DType dtype = Promote(x.dtype(), taps.dtype());
  const DType wide = dtype < DType::kF16 && ByteWidth(dtype) < 4 ? DType::kI32 : ComputeType(dtype);
  const Tensor signal = Cast(Joining(x, taps), wide), weights = Cast(taps, wide);
  // A long signal has only its ends padded and masked.
  constexpr int64_t kFewProducts = 4096;
  if (before + after == 0 || length <= kFewProducts / width)
    return Cast(SumsOfProducts(signal, weights, before, after), dtype);
  std::vector<Tensor> parts;
  if (before > 0)
    parts.push_back(SumsOfProducts(Between(signal, 0, 0, width - 1), weights, before, 0));
  parts.push_back(SumsOfProducts(signal, weights, 0, 0));
  if (after > 0) parts.push_back(SumsOfProducts(Between(signal, 0, 1 - width), weights, 0, after));
  return Cast(Concat(parts, 0), dtype);
}

Tensor Interp(const Tensor& x, const Tensor& knots, const Tensor& values, const Tensor& left,
              const Tensor& right) {
  const int64_t count = knots.element_count();
  if (knots.rank() != 1 || knots.shape() != values.shape() || count == 0) {
    Fail(ErrorCode::kValue,
         "needs knots and values that are vectors of one length, not 0, but got ", knots.Describe(),
         " and ", values.Describe());
  }
  const Tensor at = Cast(x, DType::kF64), xs = Cast(knots, DType::kF64);
  const Tensor ys = Cast(values, Promote(values.dtype(), DType::kF64));
  Tensor result = IsComplex(ys.dtype())
                      ? Complex(Interpolated(at, xs, Real(ys)), Interpolated(at, xs, Imag(ys)))
                      : Interpolated(at, xs, ys);
  const auto scalar = [&](const Tensor& given) { return Cast(Reshape(given, {}), ys.dtype()); };
  if (left) result = Where(at < Item(xs, 0), scalar(left), result);
  if (right) result = Where(at > Item(xs, count - 1), scalar(right), result);
  return result;
}

}  // namespace stitchjit::capture
