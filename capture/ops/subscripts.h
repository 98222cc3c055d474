// NumPy's x[a, b, ...], with integers, slices, new axes, an ellipsis, integer tensors and masks.
#pragma once

#include "capture/ops/index_map.h"
#include "capture/ops/public/indexing.h"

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

// The public op `index`, whose C function is written by hand. It waits for masks.
Tensor Index(Tensor x, absl::Span<const Subscript> subscripts);
// As the public IndexUpdate, for the view that `map` takes of `base`. It returns the new base.
Tensor IndexUpdate(const Tensor& base, const IndexMap& map, absl::Span<const Subscript> subscripts,
                   const Tensor& values);

// Sets the new window `part` to whole[subscripts]. False if that would be empty or an error, or if
// a subscript is a tensor.
bool Select(const Window& whole, absl::Span<const Subscript> subscripts, Window& part);

// Casts and broadcasts values for an assignment to a target of this dtype and shape. As in NumPy,
// the values may have extra leading axes of size 1.
Tensor FitForAssignment(const Tensor& values, ir::DType dtype, ir::Integers shape);

}  // namespace stitchjit::capture
