#include "capture/ops/nn/windows.h"

#include <algorithm>
#include <utility>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

void Complete(ir::Shape& list, const char* name, size_t count, int64_t otherwise, int64_t least) {
  if (list.empty()) list.assign(count, otherwise);
  const auto is_valid = [&](int64_t n) { return n >= least && n <= ir::kMaxElements; };
  if (list.size() == count && std::ranges::all_of(list, is_valid)) return;
  Fail(ErrorCode::kValue, "got ", ir::Describe(list), " as the ", name, ", but needs ", count,
       " numbers from ", least > 0 ? "1" : "-2^56", " to 2^56");
}

// The permutation from [batch, (window, position)..., channel] to
// [batch, window..., position..., channel].
ir::Shape Parted(int64_t spatial) {
  ir::Shape order(2 * spatial + 2);
  for (int64_t axis = 0; axis < spatial; ++axis) {
    order[1 + axis] = 1 + 2 * axis;
    order[1 + spatial + axis] = 2 + 2 * axis;
  }
  order.back() = 2 * spatial + 1;
  return order;
}

// OverlapAdd, for `length` elements from `start`. Each element gathers the terms of its sum, so no
// scatter is needed.
Tensor FoldFrom(const Tensor& windows, int64_t axis, int64_t start, int64_t length, int64_t stride,
                int64_t dilation) {
  const int64_t count = windows.shape()[axis];
  const int64_t size = windows.shape()[axis + 1];
  ir::Shape shape = WithSize(windows.shape(), axis, count * size);
  shape.erase(shape.begin() + axis + 1);
  if (count * size == 0)
    return BroadcastTo(Reduce(Op::kSum, Reshape(windows, shape), Axes::One(axis), true),
                       WithSize(shape, axis, length));

  // Find an element's terms by trying each position in a window, or each window that may cover
  // the element, whichever are fewer.
  Place& place = windows.place();
  const int64_t overlap = (size - 1) * dilation / stride + 1;
  const int64_t terms = std::min(size, overlap);
  const Tensor element = ExpandDims(Arange(place, ir::DType::kI64, start, start + length, 1), 1);
  const Tensor turn = RecordIota(place, terms);
  const Tensor window = terms == size ? Apply(Op::kFloorDivide, element - turn * dilation, stride)
                                      : Apply(Op::kFloorDivide, element, stride) - turn;
  const Tensor offset = element - window * stride;
  const Tensor position = terms == size ? turn : Apply(Op::kFloorDivide, offset, dilation);
  const Tensor exists =
      (window >= 0) & (window < count) & (position < size) & Equal(position * dilation, offset);

  const Tensor taken = TakeInRange(Reshape(windows, shape),
                                   Flatten(Where(exists, window * size + position, 0)), axis);
  ir::Shape by_term = WithSize(WithSize(windows.shape(), axis, length), axis + 1, terms);
  ir::Shape table(windows.rank() - axis, 1);
  std::copy_n(by_term.begin() + axis, 2, table.begin());
  return Reduce(Op::kSum, Where(Reshape(exists, table), Reshape(taken, by_term), 0),
                Axes::One(axis + 1), false);
}

}  // namespace

Sliding Sliding::Completed(ir::Integers sizes) const {
  Sliding all = *this;
  ir::Shape window(sizes.begin(), sizes.end());
  Complete(window, "window's sizes", sizes.size(), 1, 1);
  Complete(all.strides, "strides", sizes.size(), 1, 1);
  Complete(all.dilations, "dilations", sizes.size(), 1, 1);
  Complete(all.before, "padding", sizes.size(), 0, -ir::kMaxElements);
  Complete(all.after, "padding", sizes.size(), 0, -ir::kMaxElements);
  return all;
}

int64_t Sliding::Reach(size_t axis, int64_t size) const {
  if (size - 1 > ir::kMaxElements / dilations[axis])
    Fail(ErrorCode::kValue, "a dilated window spans more than 2^56 elements");
  return (size - 1) * dilations[axis] + 1;
}

int64_t Sliding::Count(size_t axis, int64_t length, int64_t size) const {
  const int64_t stride = strides[axis];
  const int64_t room = before[axis] + length + after[axis] - Reach(axis, size);
  const int64_t slack = room + (round_up ? stride - 1 : 0);
  if (slack < 0) {
    Fail(ErrorCode::kValue, "a window that spans ", Reach(axis, size), " does not fit the ", length,
         " elements of spatial axis ", axis, ", padded by ", before[axis], " and ", after[axis]);
  }
  const int64_t last = slack / stride;
  return round_up && last > 0 && last * stride >= before[axis] + length ? last : last + 1;
}

Tensor ChannelsLast(const Tensor& x) { return MoveAxes(x, {1}, {-1}); }

Tensor ChannelsFirst(const Tensor& x) { return MoveAxes(x, {-1}, {1}); }

Tensor Windows(const Tensor& x, ir::Integers sizes, const Sliding& given, const Tensor& fill) {
  const Sliding sliding = given.Completed(sizes);
  const int64_t spatial = std::ssize(sizes);
  if (x.rank() != spatial + 2) {
    Fail(ErrorCode::kValue, "a window of ", ir::Describe(sizes), " needs a batch, a channel and ",
         spatial, " spatial axes, but got ", x.rank(), " axes");
  }
  ir::Shape padded = x.shape();
  absl::InlinedVector<Range, 3> inside;
  bool pads = false;
  for (int64_t axis = 0; axis < spatial; ++axis) {
    if (std::min(sliding.before[axis], sliding.after[axis]) < 0) {
      Fail(ErrorCode::kValue, "the padding ", ir::Describe(sliding.before), " and ",
           ir::Describe(sliding.after), " must not be negative");
    }
    const int64_t length = x.shape()[1 + axis];
    const int64_t count = sliding.Count(axis, length, sizes[axis]);
    const int64_t needed = (count - 1) * sliding.strides[axis] + sliding.Reach(axis, sizes[axis]);
    inside.push_back({1 + axis, sliding.before[axis], sliding.before[axis] + length, 1});
    padded[1 + axis] = std::max(needed, inside.back().stop);
    // This ignores the input's sizes, so that every size records the same ops and shares a plan.
    pads |= sliding.before[axis] + sliding.after[axis] > 0 ||
            (sliding.round_up && sliding.strides[axis] > 1);
  }
  Place& place = x.place();
  Tensor result =
      pads ? SliceUpdate(Full(place, fill ? fill : HostScalar(place, 0), x.dtype(), padded), inside,
                         x)
           : x;
  for (int64_t axis = spatial; axis-- > 0;)
    result = Unfold(result, 1 + axis, sizes[axis], sliding.strides[axis], sliding.dilations[axis]);
  return Permute(std::move(result), Parted(spatial));
}

Tensor SumOfWindows(const Tensor& windows, ir::Integers spatial, const Sliding& given) {
  const int64_t count = std::ssize(spatial);
  if (windows.rank() != 2 * count + 2)
    Fail(ErrorCode::kValue, windows.Describe(), " has no windows on ", count, " spatial axes");
  CheckShape(spatial);
  const Sliding sliding = given.Completed(ir::Integers(windows.shape()).subspan(1 + count, count));
  Tensor result = Unpermute(Cast(windows, ComputeType(windows.dtype())), Parted(count));
  for (int64_t axis = count; axis-- > 0;) {
    sliding.Reach(axis, windows.shape()[1 + count + axis]);
    result = FoldFrom(result, 1 + 2 * axis, sliding.before[axis], spatial[axis],
                      sliding.strides[axis], sliding.dilations[axis]);
  }
  return Cast(std::move(result), windows.dtype());
}

Tensor Unfold(const Tensor& x, int64_t axis, int64_t size, int64_t stride, int64_t dilation) {
  axis = ResolveAxis(x, axis);
  const Sliding sliding = Sliding{{stride}, {dilation}, {}, {}}.Completed({size});
  const int64_t count = sliding.Count(0, x.shape()[axis], size);
  if (size == 1)
    return ExpandDims(stride == 1 ? x : Slice(x, {{axis, 0, INT64_MAX, stride}}), axis + 1);
  if (count == 1) return ExpandDims(Slice(x, {{axis, 0, sliding.Reach(0, size), dilation}}), axis);
  ir::Shape shape = WithSize(x.shape(), axis, size);
  shape.insert(shape.begin() + axis, count);
  const ir::Windows windows{.axis = axis, .is_strided = stride > 1, .is_dilated = dilation > 1};
  return Record({Op::kWindows, x.dtype(), shape, Encode(windows), {stride, dilation}}, x);
}

Tensor SlidingWindows(Tensor x, int64_t size, int64_t axis) {
  axis = ResolveAxis(x, axis);
  return MoveAxes(Unfold(x, axis, size, 1, 1), {axis + 1}, {-1});
}

Tensor OverlapAdd(const Tensor& windows, int64_t axis, int64_t length, int64_t stride,
                  int64_t dilation) {
  return FoldFrom(windows, axis, 0, length, stride, dilation);
}

}  // namespace stitchjit::capture
