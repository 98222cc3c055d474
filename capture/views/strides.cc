#include "capture/views/strides.h"

#include "capture/nodes/location.h"
#include "capture/ops/placement.h"
#include "capture/ops/views.h"
#include "capture/record/record.h"
#include "ir/error.h"

namespace stitchjit::capture {

void RequireData(const void* data, ir::DType dtype, ir::Integers shape) {
  if (data == nullptr && ir::ElementCount(shape) != 0) {
    Fail(ErrorCode::kValue, "the data of ", ir::Describe(dtype, shape), " is null");
  }
}

std::pair<int64_t, int64_t> Reach(ir::Integers shape, ir::Integers strides) {
  int64_t low = 0;
  int64_t high = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t span = 0;
    const bool overflows = __builtin_mul_overflow(shape[axis] - 1, strides[axis], &span) ||
                           span < -ir::kMaxElements || span > ir::kMaxElements;
    if (!overflows) (span < 0 ? low : high) += span;
    if (overflows || high - low >= ir::kMaxElements) {
      Fail(ErrorCode::kValue, "shape ", ir::Describe(shape), " with strides ",
           ir::Describe(strides), " reaches beyond any memory");
    }
  }
  return {low, high};
}

ir::Shape PartStrides(ir::Integers shape, std::optional<ir::Integers> strides) {
  ir::Shape doubled =
      strides ? ir::Shape(strides->begin(), strides->end()) : ir::DenseStrides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    doubled[axis] = shape[axis] > 1 ? 2 * doubled[axis] : 0;
  return doubled;
}

Tensor StridedView(const Tensor& flat, int64_t offset, ir::Integers shape, ir::Integers strides) {
  Numbers slots = {offset};
  slots.insert(slots.end(), strides.begin(), strides.end());
  return Record(
      {ir::Op::kStrided, flat.dtype(), shape, Encode(ir::Strided::Classify(shape, strides)), slots},
      flat);
}

NodeRef CollapseViews(const NodeRef& view) {
  const Location location = Locate(view);
  if (const auto strided = location.base ? location.AsStrided() : std::nullopt) {
    return StridedView(Flatten({location.base}), strided->offset, view->shape, strided->strides)
        .node;
  }
  return DenseCopy({view}).node;
}

}  // namespace stitchjit::capture
