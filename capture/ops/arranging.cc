// Ops that repeat, shift or extend a tensor's elements.
#include "capture/ops/public/arranging.h"

#include <algorithm>
#include <vector>

#include "capture/host/to_host.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/placement.h"
#include "capture/ops/public/sorting.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "capture/sync/sync.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

// Maps positions, which may lie outside an axis of `size`, to the elements that padding copies.
Tensor Folded(const Tensor& position, int64_t size, PadMode mode) {
  if (mode == PadMode::kEdge) return Minimum(Maximum(position, 0), size - 1);
  if (mode == PadMode::kWrap) return Apply(Op::kRemainder, position, size);
  const int64_t twice = mode == PadMode::kSymmetric ? 1 : 0;  // Whether the edge is repeated.
  const int64_t period = 2 * (size - 1 + twice);
  const Tensor phase = Apply(Op::kRemainder, position, period);
  return Minimum(phase, period - twice - phase);
}

// Repeats each element along an axis, or with `whole` the axis as a whole.
Tensor Multiplied(const Tensor& x, int64_t axis, int64_t count, bool whole) {
  if (count < 0) Fail(ErrorCode::kValue, "cannot repeat ", x.Describe(), " ", count, " times");
  if (x.rank() == ir::kMaxRank) {  // There is no room for another axis, so merge some first.
    const ir::Integers shape = x.shape();
    const Tensor few = Reshape(x, {ir::ElementCount(shape.first(axis)), shape[axis],
                                   ir::ElementCount(shape.subspan(axis + 1))});
    const Tensor many = Multiplied(few, 1, count, whole);
    return Reshape(many, WithSize(shape, axis, many.shape()[1]));
  }
  const int64_t added = whole ? axis : axis + 1;
  const Tensor single = ExpandDims(x, added);
  const Tensor many = BroadcastTo(single, WithSize(single.shape(), added, count));
  return Reshape(many, WithSize(x.shape(), axis, x.shape()[axis] * count));
}

}  // namespace

Tensor Pad(const Tensor& x, ir::Integers before, ir::Integers after, PadMode mode,
           const Tensor& value) {
  const auto is_valid = [](int64_t n) { return n >= 0 && n <= ir::kMaxElements; };
  if (std::ssize(before) != x.rank() || !std::ranges::all_of(before, is_valid) ||
      !std::ranges::all_of(after, is_valid)) {
    Fail(ErrorCode::kValue, "cannot pad ", x.Describe(), " by ", ir::Describe(before), " and ",
         ir::Describe(after), "; each axis needs two amounts from 0 to 2^56");
  }
  Place& place = x.place();
  if (mode == PadMode::kConstant) {
    ir::Shape shape = x.shape();
    std::vector<Range> inside;
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      inside.push_back({axis, before[axis], before[axis] + shape[axis], 1});
      shape[axis] += before[axis] + after[axis];
    }
    return SliceUpdate(Full(place, value ? value : HostScalar(place, 0), x.dtype(), shape), inside,
                       x);
  }
  Tensor result = x;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t size = x.shape()[axis];
    if (before[axis] + after[axis] == 0) continue;
    if (size == 0)
      Fail(ErrorCode::kValue, "axis ", axis, " of ", x.Describe(), " has no elements to pad with");
    const auto margin = [&](int64_t start, int64_t stop) {
      return Take(result, Folded(Arange(place, DType::kI64, start, stop, 1), size, mode), axis);
    };
    result = Concat({margin(-before[axis], 0), result, margin(size, size + after[axis])}, axis);
  }
  return result;
}

Tensor Roll(const Tensor& x, int64_t shift, std::optional<int64_t> axis) {
  if (!axis) return Reshape(Roll(Flatten(x), shift, 0), x.shape());
  const int64_t size = x.shape()[ResolveAxis(x, *axis)];
  const int64_t split = size == 0 ? 0 : (size - shift % size) % size;
  return Concat({Between(x, *axis, split), Between(x, *axis, 0, split)}, *axis);
}

Tensor Repeat(const Tensor& x, const Tensor& counts, std::optional<int64_t> given_axis) {
  if (!given_axis) return Repeat(Flatten(x), counts, 0);
  const int64_t axis = ResolveAxis(x, *given_axis);
  if (!IsInteger(counts.dtype()))
    Fail(ErrorCode::kType, "needs integer counts, but got ", counts.Describe());
  if (counts.node->is_host_scalar) return Multiplied(x, axis, counts.node->slots[0], false);

  const Tensor each = BroadcastTo(Cast(Joining(counts, x), DType::kI64), {x.shape()[axis]});
  if (each.element_count() == 0) return x;
  const Tensor ends = Scan(Op::kCumulativeSum, each, 0);
  const Tensor least = Reduce(Op::kMin, Minimum(each, ends), Axes::All(), false);
  Evaluate({ends.node, least.node});
  if (ReadInteger(least) < 0)
    Fail(ErrorCode::kValue, "a count is negative, or their sum overflows");
  const Tensor positions = RecordIota(x.place(), ReadInteger(Between(ends, 0, -1)));
  return Take(x, SearchSorted(ends, positions, true), axis);
}

Tensor Tile(const Tensor& x, ir::Integers counts) {
  Tensor result = WithRank(x, std::max<int64_t>(x.rank(), std::ssize(counts)));
  int64_t axis = result.rank() - std::ssize(counts);
  for (const int64_t count : counts) result = Multiplied(result, axis++, count, true);
  return result;
}

Tensor Diff(const Tensor& x, int64_t order, int64_t axis) {
  if (order < 0) Fail(ErrorCode::kValue, "the order is ", order, ", but must be at least 0");
  const Op op = x.dtype() == DType::kBool ? Op::kNotEqual : Op::kSubtract;
  constexpr int64_t kMaxOrder = 4096;  // Each order records more ops.
  const int64_t needed = std::min(order, x.shape()[ResolveAxis(x, axis)]);
  if (needed > kMaxOrder)
    Fail(ErrorCode::kValue, "the order is ", order, ", but must be at most ", kMaxOrder);
  Tensor result = x;
  for (int64_t taken = 0; taken < needed; ++taken)
    result = Binary(op, Between(result, axis, 1), Between(result, axis, 0, -1));
  return result;
}

}  // namespace stitchjit::capture
