// NumPy's x[a, b, ...], with integers, slices, new axes, an ellipsis, integer tensors and masks.
#pragma once

#include "capture/tensor.h"

namespace stitchjit::capture {

struct Subscript {
  // The numbers are public: they equal the SJ_SUBSCRIPT_ constants.
  enum class Kind : uint8_t { kInteger = 1, kSlice, kNewAxis, kEllipsis, kTensor };

  Kind kind;
  int64_t start = 0;  // Also the integer.
  int64_t stop = 0;
  int64_t step = 1;
  Tensor tensor = {};
};

// Waits for masks.
Tensor Index(const Tensor& x, absl::Span<const Subscript> subscripts);
// Waits for the tensors among the subscripts, unless one value is assigned through one mask.
Tensor IndexUpdate(const Tensor& x, absl::Span<const Subscript> subscripts, const Tensor& values);

}  // namespace stitchjit::capture
