// Correlation and interpolation of vectors.
#include "capture/ops/public/signals.h"

#include <vector>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/nn/windows.h"
#include "capture/ops/placement.h"
#include "capture/ops/public/sorting.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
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
  const auto item = [](const Tensor& line, int64_t i) {
    return Reshape(Between(line, 0, i, i + 1), {});
  };
  Tensor inside = item(ys, 0);
  if (count > 1) {
    const Tensor segment = Flatten(SearchSorted(Between(xs, 0, 1, -1), at, true));
    const auto end = [&](const Tensor& line, int64_t which) {
      return Reshape(TakeInRange(Between(line, 0, which), segment, 0), at.shape());
    };
    inside = OnSegment(at, end(xs, 0), end(xs, 1), end(ys, 0), end(ys, 1));
  }
  const auto outside = [&](const Tensor& given, int64_t nearest) {
    return given ? Cast(Reshape(given, {}), ys.dtype()) : item(ys, nearest);
  };
  return Where(at > item(xs, count - 1), outside(right, count - 1),
               Where(at < item(xs, 0), outside(left, 0), inside));
}

}  // namespace stitchjit::capture
