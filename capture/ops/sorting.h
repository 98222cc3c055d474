// Sorting, searching and sets. NaN is the greatest value, the two zeros are equal, and complex
// numbers go by their real parts first. Sorts are stable.
#pragma once

#include <vector>

#include "capture/record/tensor.h"

namespace stitchjit::capture {

Tensor ArgSort(const Tensor& x, int64_t axis, bool descending);
Tensor Sort(const Tensor& x, int64_t axis, bool descending);
// The positions of the k largest or smallest, in order.
Tensor ArgTopK(const Tensor& x, int64_t k, int64_t axis, bool largest);

// Where each value would go in a sorted vector: before its equals, or after them if `right`.
Tensor SearchSorted(const Tensor& sorted, const Tensor& values, bool right);
Tensor IsIn(const Tensor& x, const Tensor& candidates);

// The shapes of the rest depend on the data, so they wait for it.

// The positions in the flattened tensor.
Tensor FlatNonzero(const Tensor& x);
// The positions along each axis.
std::vector<Tensor> Nonzero(const Tensor& x);

struct UniqueElements {
  Tensor values;   // Sorted. No NaN equals another.
  Tensor indices;  // Where each first occurs in the flattened tensor.
  Tensor inverse;  // For each element, which of the values it is.
  Tensor counts;
};
UniqueElements Unique(const Tensor& x);

}  // namespace stitchjit::capture
