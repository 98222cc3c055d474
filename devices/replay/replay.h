// Runs a plan on one trace's numbers and buffers.
#pragma once

#include <memory>

#include "absl/container/inlined_vector.h"
#include "devices/device.h"
#include "devices/plan/plan.h"

namespace stitchjit::devices {

using Buffers = absl::InlinedVector<BufferRef, 4>;

struct Replay {
  std::shared_ptr<const Plan> plan;
  Registers registers;  // As Plan::Admit left them.
  Buffers inputs;
  absl::InlinedVector<bool, 16> dying;  // By input: whether this replay is its last reader.
  // If set, the results are compared with the reference evaluator's for this graph.
  std::shared_ptr<const ir::Graph> check;
};

// Starts the replay, and returns its outputs. Each can be read once its `ready` event is reached.
// All memory is allocated first, so if this throws, no input has been donated. One thread at a time
// may submit to a device.
Buffers Submit(Device& device, Replay&& replay);

}  // namespace stitchjit::devices
