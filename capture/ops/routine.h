// Records a call of code that we do not generate.
#pragma once

#include <memory>

#include "capture/record/record.h"
#include "capture/training/custom_gradient.h"
#include "devices/routine.h"

namespace stitchjit::capture {

// One call of a routine. A subclass supplies all that is particular to the routine:
//
//   result_types     its size relation: the dtype and shape of each result, given the inputs'
//   Run              its implementation on each device, which may ask the driver for a library's
//   EstimateResult   its reference, for the checking mode
//   Saves and Apply  its derivative, written with ordinary ops
//
// tests/capture/routines_test.cc has a small example.
class RecordedRoutine : public devices::Routine, public GradientRule {
 public:
  virtual ir::RoutineKind kind() const = 0;
  virtual absl::Span<const ArrayType> result_types() const = 0;
};

// Records a routine without a derivative. The inputs are as below, and the results are off the
// tape.
TensorList RecordRoutine(Place& place, ir::RoutineKind kind,
                         std::shared_ptr<const devices::Routine> routine,
                         absl::Span<const Tensor> inputs, absl::Span<const ArrayType> result_types);

// The inputs must be on `place`. No trace has an empty array, so the routine is given only those
// inputs and results that have elements. If no result has any, it does not run. Pending work and
// the tape keep the routine alive.
TensorList RecordRoutine(Place& place, const std::shared_ptr<const RecordedRoutine>& routine,
                         absl::Span<const Tensor> inputs);

}  // namespace stitchjit::capture
