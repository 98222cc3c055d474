// The values on which a loop's body is recorded. Each stands for a different array in every turn.
#pragma once

#include "capture/loops/recording_body.h"
#include "capture/record/record.h"

namespace stitchjit::capture {

// The parameters of one body. They are pending, and computing one fails, as does all that depends
// on it. If `on_tape`, a float is a leaf of the tape.
class Parameters {
 public:
  explicit Parameters(Place& place, bool on_tape = true) : place_(place), on_tape_(on_tape) {}

  // `dtype` is real.
  Tensor Add(ir::DType dtype, ir::Integers shape);
  Tensor Like(const Tensor& x) { return Add(x.dtype(), x.shape()); }

  // Whether a sync has reached any of them, so that the body may have acted on a failed value.
  bool WereSynced() const;

 private:
  Place& place_;
  bool on_tape_;
  NodeRefs nodes_;
};

}  // namespace stitchjit::capture
