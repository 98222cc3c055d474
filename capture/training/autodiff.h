// Reverse-mode differentiation. A backward pass is more recorded ops, so it fuses like any others
// and can be differentiated again.
#pragma once

#include <vector>

#include "absl/types/span.h"
#include "capture/record/tensor.h"

namespace stitchjit::capture {

struct GradOptions {
  bool retain_graph = false;  // Otherwise the part of the tape that was walked is freed.
  bool create_graph = false;  // Puts the gradients on the tape, and keeps it.
};

// The gradients of a one-element loss. A parameter that the loss does not depend on gets zeros.
std::vector<Tensor> Grad(const Tensor& loss, absl::Span<const Tensor> parameters,
                         GradOptions options);

// A gradient that a backward pass starts with.
struct Seed {
  TapeRef entry;  // If null, the seed is ignored.
  Tensor gradient;
};

// Propagates the seeds back to `sources`, and no further. Returns the gradient of each source, with
// null for zero. It keeps the tape.
std::vector<Tensor> Pullback(Context& context, absl::Span<const Seed> seeds,
                             absl::Span<const TapeRef> sources, bool create_graph);

}  // namespace stitchjit::capture
