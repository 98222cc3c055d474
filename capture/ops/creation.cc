#include "capture/ops/creation.h"

#include <algorithm>
#include <cmath>

#include "capture/ops/axes.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/placement.h"
#include "capture/ops/views.h"
#include "capture/tiers/at_once.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

Tensor DiagonalsOf(const Tensor& x) {
  RequireMatrices(x);
  return Diagonals(x.place(), x.shape().end()[-2], x.shape().back());
}

// A small array gets memory now, so that it can be read and written without a sync.
Tensor Filled(Tensor scalar, ir::Integers shape) {
  CheckShape(shape);
  const bool is_known = scalar.node->op == Op::kConstant && !scalar.tape;
  Tensor x = is_known ? FillAtOnce(*scalar.node, shape) : Tensor();
  return x ? std::move(x) : BroadcastTo(std::move(scalar), shape);
}

template <typename T>
[[noreturn]] void FailRange(T start, T stop, T step) {
  Fail(ErrorCode::kValue, "cannot count from ", start, " to ", stop, " in steps of ", step);
}

}  // namespace

Tensor Full(Place& place, const Tensor& value, DType dtype, ir::Integers shape) {
  if (&value.place() != &place && !value.node->is_uncommitted) {
    Fail(ErrorCode::kValue, "the value to fill with is on ", value.place().device->name(),
         ", but the result is to be on ", place.device->name());
  }
  if (value.rank() != 0)
    Fail(ErrorCode::kValue, "needs a scalar to fill with, but got ", value.Describe());
  return Filled(ToDevice(Coerce(value, dtype), place), shape);
}

Tensor Full(Place& place, double value, DType dtype, ir::Integers shape) {
  if (IsComplex(dtype))
    return Filled(ToDevice(Cast(HostScalar(place, value), dtype), place), shape);
  return Filled(RecordConstant(place, ir::Scalar::FromDouble(DType::kF64, value).CastTo(dtype)),
                shape);
}

Tensor FullLike(const Tensor& x, double value) {
  return Full(x.place(), value, x.dtype(), x.shape());
}

uint64_t RangeLength(int64_t start, int64_t stop, int64_t step) {
  if (step > 0 ? stop <= start : stop >= start) return 0;
  const uint64_t distance = static_cast<uint64_t>(std::max(start, stop)) - std::min(start, stop);
  return (distance - 1) / (step > 0 ? step : -static_cast<uint64_t>(step)) + 1;
}

Tensor Arange(Place& place, DType dtype, int64_t start, int64_t stop, int64_t step) {
  if (step == 0 || RangeLength(start, stop, step) > ir::kMaxElements) FailRange(start, stop, step);
  const auto count = static_cast<int64_t>(RangeLength(start, stop, step));
  const Tensor steps = RecordIota(place, count);
  // A trace gets the same ops for any bounds, so that one plan serves all.
  const bool is_done = steps.node->is_computed() && start == 0 && step == 1;
  return Cast(is_done ? steps : steps * step + start, dtype);
}

Tensor ArangeReal(Place& place, DType dtype, double start, double stop, double step) {
  const double count = std::ceil((stop - start) / step);
  if (step == 0 || !(count <= ir::kMaxElements)) FailRange(start, stop, step);
  return Cast(RecordIota(place, static_cast<int64_t>(std::max(count, 0.0))) * step + start, dtype);
}

Tensor Linspace(Place& place, DType dtype, double start, double stop, int64_t count,
                bool endpoint) {
  if (std::isinf(stop - start) && std::isfinite(start) && std::isfinite(stop)) {
    return Cast(Linspace(place, DType::kF64, start / 2, stop / 2, count, endpoint) * 2, dtype);
  }
  const Tensor positions = RecordIota(place, count);
  const int64_t steps = std::max<int64_t>(endpoint ? count - 1 : count, 1);
  const double step = (stop - start) / static_cast<double>(steps);
  const bool underflows = step == 0 && stop != start;
  const Tensor points =
      (underflows ? positions / steps * (stop - start) : positions * step) + start;
  return Cast(Where(Equal(positions, steps), stop, points), dtype);
}

Tensor Diagonals(Place& place, int64_t rows, int64_t columns) {
  return RecordIota(place, columns) - PositionsAlong(place, {rows, columns}, 0);
}

Tensor PositionsAlong(Place& place, ir::Integers shape, int64_t axis) {
  return Reshape(RecordIota(place, shape[axis]),
                 WithSize(ir::Shape(shape.size(), 1), axis, shape[axis]));
}

Tensor Eye(Place& place, DType dtype, int64_t rows, int64_t columns, int64_t offset) {
  CheckShape({rows, columns});
  return Cast(Equal(Diagonals(place, rows, columns), offset), dtype);
}

Tensor Tril(const Tensor& x, int64_t offset) { return Where(DiagonalsOf(x) <= offset, x, false); }
Tensor Triu(const Tensor& x, int64_t offset) { return Where(DiagonalsOf(x) >= offset, x, false); }

Tensor Zeros(Place& device, DType dtype, ir::Integers shape) {
  return Full(device, 0, dtype, shape);
}
Tensor Ones(Place& device, DType dtype, ir::Integers shape) {
  return Full(device, 1, dtype, shape);
}
Tensor Full(Place& device, DType dtype, ir::Integers shape, const Tensor& value) {
  return Full(device, value, dtype, shape);
}
Tensor ZerosLike(const Tensor& x) { return FullLike(x, 0); }
Tensor OnesLike(const Tensor& x) { return FullLike(x, 1); }

}  // namespace stitchjit::capture
