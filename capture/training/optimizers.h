// Optimiser steps. They assign to their handles and start their own evaluation.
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
  // The parameter, then its state. AdamW's is the mean of the gradient and of its square. SGD's is
  // a velocity, or without momentum nothing.
  absl::InlinedVector<Handle*, 3> handles;
  Tensor gradient;
  // Where a half-precision parameter has its value in float32, so that small updates add up. If it
  // is null, that is kept with the last of the handles.
  Handle* master = nullptr;
};

// If one throws, every handle has the value that it had. So do those whose gradient fails later.
void Step(const AdamW& adamw, absl::Span<const Trainable> all);
void Step(const Sgd& sgd, absl::Span<const Trainable> all);

}  // namespace stitchjit::capture
