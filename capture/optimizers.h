// Optimiser steps. They assign to their handles and start their own evaluation.
#pragma once

#include <cstdint>

#include "absl/types/span.h"
#include "capture/handle.h"

namespace stitchjit::capture {

struct AdamW {
  double learning_rate, beta1, beta2, epsilon, weight_decay;
  int64_t step;  // From 1.
};

struct AdamWSlot {
  Handle* parameter;
  Tensor gradient;
  Handle* mean;    // Of the gradient,
  Handle* square;  // and of its square.
};

// If it throws, every handle has the value that it had.
void Step(const AdamW& adamw, absl::Span<const AdamWSlot> slots);

}  // namespace stitchjit::capture
