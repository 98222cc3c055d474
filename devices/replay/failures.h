// A failure, such as a bad index, belongs to one node of a plan's graph. Only the outputs that
// depend on that node fail.
#pragma once

#include <vector>

#include "absl/types/span.h"
#include "devices/allocator.h"
#include "devices/plan/plan.h"

namespace stitchjit::devices {

// By node: the failures that a replay knows of so far. Empty while there are none.
using NodeFailures = std::vector<Failure>;

// The error for an index that is out of range, or for bad offsets of segments. The slots are those
// of ir::Indexing.
Error BadIndex(ir::Op op, ir::Integers slots, int64_t index, int64_t size);

bool HasRescue(const Plan& plan);

// Before a replay: spreads the failures of its inputs, and sets the slot of each rescue they reach.
NodeFailures InheritFailures(const Plan& plan, absl::Span<const BufferRef> inputs,
                             Registers& slots);

// During a replay: fails a node, and all the nodes that depend on it.
void AddFailure(const Plan& plan, ir::NodeId node, Failure failure,
                absl::Span<const BufferRef> inputs, NodeFailures& failures);

// The same, for each bad index that the kernels have found.
void AddFaults(const Plan& plan, ir::Integers slots, absl::Span<const Fault> faults,
               absl::Span<const BufferRef> inputs, NodeFailures& failures);

// After a replay: sets or clears the failure of each output. A donated buffer may have an old one.
void MarkFailures(const Plan& plan, const NodeFailures& failures,
                  absl::Span<const BufferRef> outputs);

}  // namespace stitchjit::devices
