// Calls of kernels that the library did not generate.
#pragma once

#include <memory>

#include "capture/record/tensor.h"
#include "devices/plan/custom_call.h"

namespace stitchjit::capture {

using Tensors = absl::InlinedVector<Tensor, 4>;

// The outputs of one call share one array, so that a sync which needs any of them computes all.
class Outputs {
 public:
  struct Part {
    ir::DType dtype;
    ir::Shape shape;
    int64_t offset;  // In bytes.
  };

  // Throws if no tensor can be so large.
  void Add(ir::DType dtype, ir::Integers shape);

  absl::Span<const Part> parts() const { return parts_; }
  int64_t bytes() const { return bytes_; }

 private:
  absl::InlinedVector<Part, 1> parts_;
  int64_t bytes_ = 0;
};

// The call's operands are those of the inputs that are not empty. The results are off the tape.
Tensors RecordCustom(Place& place, std::shared_ptr<const devices::CustomCall> call,
                     absl::Span<const Tensor> inputs, const Outputs& outputs);

}  // namespace stitchjit::capture
