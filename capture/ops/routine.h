// Records a call of code that we do not generate.
#pragma once

#include <memory>

#include "capture/record/record.h"
#include "devices/routines/routine.h"

namespace stitchjit::capture {

// Returns a tensor of each type. They are off the tape until AttachRule gives them a derivative.
//
// No trace has an empty array, so `routine` is given only those inputs and results that have
// elements. If no result has any, it does not run. Pending work keeps it alive.
TensorList RecordRoutine(Place& place, ir::RoutineKind kind,
                         std::shared_ptr<const devices::Routine> routine,
                         absl::Span<const Tensor> inputs, absl::Span<const ArrayType> types);

}  // namespace stitchjit::capture
