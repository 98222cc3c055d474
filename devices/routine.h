// A routine is code that we do not generate, with any number of operands and results. It reaches a
// plan in one of two ways:
//
//   - A recorded routine, such as a custom op, is a node of the graph (capture/ops/routine.h). Each
//     call has its own Routine object, which reaches the replay as an input: the object is that
//     buffer's data. So its parameters are no part of the signature, and no plan keeps it alive.
//   - A library routine, such as cuBLAS's matmul, is the optimizer's choice for an ordinary node.
//     The device's driver owns the object; see gpu::Driver::FindRoutine.
#pragma once

#include <cstddef>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "ir/primitives/routines.h"

namespace stitchjit::devices {

class Device;

struct RoutineArray {
  ir::DType dtype;
  std::byte* data;  // On the device.
  // Empty for a recorded routine, which knows the shapes of its arrays, and gets them dense.
  absl::InlinedVector<ir::StridedAxis<int64_t>, 3> axes;
};

class Routine : public ir::RoutineReference {
 public:
  // Fills the results, or on a GPU queues the work that will. No result overlaps another array.
  // An exception fails all the results and whatever depends on them, but nothing else.
  virtual void Run(Device& device, absl::Span<const RoutineArray> operands,
                   absl::Span<const RoutineArray> results) const = 0;
  // Whether Run is known to cost little more than touching its arrays. If so, a call on small
  // arrays may run on the caller's thread.
  virtual bool IsBrief() const { return false; }
};

}  // namespace stitchjit::devices
