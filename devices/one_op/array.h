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

  // Whether, when it is broadcast to `total` elements, those lie `step` bytes apart.
  bool IsLine(int64_t total, int64_t& step) const {
    const int64_t own = count();
    step = own == 1 ? 0 : strides.size() == 1 ? strides[0] * width() : width();
    return own == 1 || (own == total && (strides.size() <= 1 || IsDense()));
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
