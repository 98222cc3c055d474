#include "ir/shape.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace stitchjit::ir {

Shape DenseStrides(Integers shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

bool Advance(Shape& index, Integers shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

std::string Describe(Integers shape) { return absl::StrCat("[", absl::StrJoin(shape, ","), "]"); }

std::string Describe(DType dtype, Integers shape) { return Name(dtype) + Describe(shape); }

}  // namespace stitchjit::ir
