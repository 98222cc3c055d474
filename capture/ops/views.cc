#include "capture/ops/views.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "capture/record/record.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

Tensor RecordView(Op op, Tensor x, ir::Integers shape, ir::Integers attributes = {}) {
  const ir::DType dtype = x.dtype();
  return Record({op, dtype, shape, attributes}, std::move(x));
}

}  // namespace

Tensor BroadcastTo(Tensor x, ir::Integers shape) {
  if (std::ranges::equal(x.shape(), shape, std::equal_to())) return x;
  CheckShape(shape);
  const ir::Shape& from = x.shape();
  if (from.size() > shape.size() ||
      !std::equal(from.rbegin(), from.rend(), shape.rbegin(),
                  [](int64_t have, int64_t want) { return have == want || have == 1; })) {
    Fail(ErrorCode::kValue, "cannot broadcast ", x.Describe(), " to ", ir::Describe(shape));
  }
  return RecordView(Op::kBroadcast, std::move(x), shape);
}

Tensor Reshape(Tensor x, ir::Integers shape) {
  if (std::ranges::equal(x.shape(), shape, std::equal_to())) return x;
  ir::Shape sizes(shape.begin(), shape.end());
  auto* const inferred = std::ranges::find(sizes, -1);
  const bool infers = inferred != sizes.end() && std::ranges::count(sizes, -1) == 1;
  if (infers) *inferred = 1;
  CheckShape(sizes);
  const int64_t given = ir::ElementCount(sizes);
  if (infers && given != 0) *inferred = x.element_count() / given;
  if (ir::ElementCount(sizes) != x.element_count() || (infers && given == 0)) {
    Fail(ErrorCode::kValue, "cannot arrange the ", x.element_count(), " elements of ", x.Describe(),
         " as ", ir::Describe(shape));
  }
  if (sizes == x.shape()) return x;
  const auto groups = Encode(ir::Reshape::Between(x.shape(), sizes));
  return RecordView(Op::kReshape, std::move(x), sizes, groups);
}

Tensor Flatten(Tensor x) {
  const int64_t count = x.element_count();
  return Reshape(std::move(x), {count});
}

Tensor Permute(Tensor x, ir::Integers axes) {
  if (Axes::Listed(axes).Of(x) != Axes::All().Of(x)) {
    Fail(ErrorCode::kValue, "axes ", ir::Describe(axes), " do not name every axis of ",
         x.Describe());
  }
  ir::Shape order;
  ir::Shape shape;
  for (const int64_t axis : axes)
    shape.push_back(x.shape()[order.emplace_back(ResolveAxis(x, axis))]);
  if (std::ranges::is_sorted(order)) return x;
  return RecordView(Op::kPermute, std::move(x), shape, Encode(ir::Permute{order}));
}

Tensor Unpermute(Tensor x, ir::Integers axes) {
  ir::Shape inverse(axes.size());
  for (int64_t axis = 0; axis < std::ssize(axes); ++axis) inverse[axes[axis]] = axis;
  return Permute(std::move(x), inverse);
}

Tensor MoveAxes(Tensor x, ir::Integers from, ir::Integers to) {
  const ir::AxisSet moved = Axes::Listed(from).Of(x);
  const ir::AxisSet taken = Axes::Listed(to).Of(x);
  ir::Shape order(x.rank());
  for (size_t i = 0; i < from.size(); ++i) order[ResolveAxis(x, to[i])] = from[i];
  for (int64_t place = 0, next = 0; place < x.rank(); ++place) {
    if (ir::Contains(taken, place)) continue;
    while (ir::Contains(moved, next)) ++next;
    order[place] = next++;
  }
  return Permute(std::move(x), order);
}

Tensor Flip(Tensor x, Axes which) {
  const ir::AxisSet axes = which.Of(x);
  const ir::Shape shape = x.shape();
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (ir::Contains(axes, axis) && shape[axis] != 1)
      x = RecordView(Op::kFlip, std::move(x), shape, Encode(ir::Flip{axis}));
  }
  return x;
}

void RequireMatrices(const Tensor& x) {
  if (x.rank() < 2) Fail(ErrorCode::kValue, "needs at least 2 axes, but got ", x.Describe());
}

Tensor MatrixTranspose(Tensor x) {
  RequireMatrices(x);
  ir::Shape axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes.end()[-1], axes.end()[-2]);
  return Permute(std::move(x), axes);
}

Tensor ExpandDims(Tensor x, int64_t axis) {
  ir::Shape shape = x.shape();
  shape.insert(shape.begin() + ResolveAxis(x, axis, 1), 1);
  return Reshape(std::move(x), shape);
}

Tensor Squeeze(Tensor x, Axes which) {
  const ir::AxisSet axes = which.Of(x);
  ir::Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!ir::Contains(axes, axis)) {
      shape.push_back(x.shape()[axis]);
    } else if (x.shape()[axis] != 1) {
      Fail(ErrorCode::kValue, "axis ", axis, " of ", x.Describe(), " does not have size 1");
    }
  }
  return Reshape(std::move(x), shape);
}

Tensor WithRank(Tensor x, int64_t rank) {
  ir::Shape shape = x.shape();
  shape.insert(shape.begin(), rank - x.rank(), 1);
  return Reshape(std::move(x), shape);
}

}  // namespace stitchjit::capture
