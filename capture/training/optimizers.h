// Optimiser steps. A step assigns to its handles, and starts computing the new values.
#pragma once

#include <cstdint>

#include "absl/types/span.h"
#include "capture/handles/handle.h"

namespace stitchjit::capture {

struct AdamW {
  double learning_rate, beta1, beta2, epsilon, weight_decay;
  int64_t step;  // From 1.
};

struct Sgd {
  double learning_rate, momentum, weight_decay;
  bool nesterov;
};

struct Trainable {
  // The parameter, then its state: for AdamW the means of the gradient and of its square, and for
  // SGD with momentum the velocity.
  absl::InlinedVector<Handle*, 3> handles;
  Tensor gradient;
  // The float32 copy of a half-precision parameter, in which small updates add up. If null, the
  // last handle's MasterCopy is used.
  Handle* master = nullptr;
};

// If a step throws, every handle keeps its old value. So does one whose gradient fails at replay.
void ApplyOptimizer(const AdamW& adamw, absl::Span<const Trainable> all);
void ApplyOptimizer(const Sgd& sgd, absl::Span<const Trainable> all);

}  // namespace stitchjit::capture
