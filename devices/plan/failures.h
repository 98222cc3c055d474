#pragma once

#include <vector>

#include "absl/types/span.h"
#include "devices/allocator.h"
#include "devices/plan/plan.h"

namespace stitchjit::devices {

// Those that a replay knows of so far, by node. Empty while there are none.
using NodeFailures = std::vector<Failure>;

bool HasRescue(const Plan& plan);

// Before a replay: those that come from its inputs. It sets the slot of each rescue that they
// reach.
NodeFailures InheritFailures(const Plan& plan, absl::Span<const BufferRef> inputs,
                             Registers& slots);

// During a replay: fails a node, and all that depends on it.
void AddFailure(const Plan& plan, ir::NodeId node, Failure failure,
                absl::Span<const BufferRef> inputs, NodeFailures& failures);

// The same, for each bad index that the kernels have found.
void AddFaults(const Plan& plan, ir::Integers slots, absl::Span<const Fault> faults,
               absl::Span<const BufferRef> inputs, NodeFailures& failures);

// After a replay: gives each output its failure, or none. It may be one of the inputs' buffers.
void MarkFailures(const Plan& plan, const NodeFailures& failures,
                  absl::Span<const BufferRef> outputs);

}  // namespace stitchjit::devices
