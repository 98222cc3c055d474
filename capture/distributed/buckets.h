// Which tensors of a collective travel together.
#pragma once

#include <vector>

#include "absl/types/span.h"
#include "capture/record/tensor.h"

namespace stitchjit::capture {

using Bucket = std::vector<size_t>;  // Positions in the list, of tensors of one dtype.

// It looks only at dtypes and sizes, which the ranks agree on. The end of the list comes first,
// because a backward pass reaches the last parameters first.
std::vector<Bucket> IntoBuckets(absl::Span<const Tensor> tensors);

}  // namespace stitchjit::capture
