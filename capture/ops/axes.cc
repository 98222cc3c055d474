#include "capture/ops/axes.h"

#include "ir/error.h"

namespace stitchjit::capture {

int64_t ResolveAxis(const Tensor& x, int64_t axis, int64_t extra) {
  const int64_t rank = x.rank() + extra;
  if (axis < -rank || axis >= rank) {
    Fail(ErrorCode::kAxis, "axis ", axis, " is out of range for ", x.Describe());
  }
  return axis < 0 ? axis + rank : axis;
}

ir::AxisSet Axes::Of(const Tensor& x) const {
  if (!list_) return x.rank() == 0 ? 0 : ~ir::AxisSet{0} >> (ir::kMaxRank - x.rank());
  ir::AxisSet set = resolved_;
  for (const int64_t given : *list_) {
    const int64_t axis = ResolveAxis(x, given);
    if (ir::Contains(set, axis)) {
      Fail(ErrorCode::kValue, "axes ", ir::Describe(*list_), " name axis ", axis, " of ",
           x.Describe(), " twice");
    }
    set |= ir::AxisBit(axis);
  }
  return set;
}

ir::Shape WithSize(ir::Integers shape, int64_t axis, int64_t size) {
  ir::Shape result(shape.begin(), shape.end());
  result[axis] = size;
  return result;
}

ir::Shape Joined(std::initializer_list<ir::Integers> lists) {
  ir::Shape all;
  for (const ir::Integers list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace stitchjit::capture
