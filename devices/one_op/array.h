#pragma once

#include <cstddef>
#include <cstdint>

#include "ir/shape.h"

namespace stitchjit::devices::one_op {

// An array in host memory. It owns nothing.
struct Array {
  std::byte* data;
  ir::DType dtype;
  ir::Integers shape;
  ir::Integers strides = {};  // In elements. Empty if the array is dense.

  int64_t width() const { return ByteWidth(dtype); }
  int64_t count() const { return ir::ElementCount(shape); }
  ir::Shape Strides() const {
    return strides.empty() ? ir::DenseStrides(shape) : ir::Shape(strides.begin(), strides.end());
  }

  bool IsDense() const {
    int64_t dense = 1;
    for (size_t axis = strides.size(); axis-- > 0; dense *= shape[axis]) {
      if (shape[axis] != 1 && strides[axis] != dense) return false;
    }
    return true;
  }
};

}  // namespace stitchjit::devices::one_op
