// Sync points: where recorded work gets a signature and a plan, and is handed to its device.
#pragma once

#include <string>

#include "absl/types/span.h"
#include "capture/nodes/node.h"

namespace stitchjit::capture {

// Starts computing `requested`, which share a context, and returns without waiting. Also computes
// this thread's held tensors that an earlier sync left pending. If it throws, work that has not
// started stays pending, and the call can be repeated.
//
// The caller drops the references in `expiring` on success, so their buffers may be donated. Pass
// none if `requested` span devices: one device may have started when another fails.
void Evaluate(absl::Span<const NodeRef> requested, absl::Span<const NodeRef> expiring = {});

// As Evaluate, but computes only the held tensors that `requested` depend on.
void EvaluateAlone(absl::Span<const NodeRef> requested);
// As Evaluate, and also computes every pending tensor that this thread holds, memory permitting.
void EvaluateWithHeld(absl::Span<const NodeRef> requested);
// Computes every pending tensor that this thread holds.
void EvaluateHeld(Context& context);
// Computes this thread's held tensors that read `input`, and waits. As little pending work as
// possible then still reads `input`.
void EvaluateReadersOf(const NodeRef& input);

// Describes what Evaluate would do for `requested` alone, and why the last plan was built.
std::string Explain(absl::Span<const NodeRef> requested, devices::Notation notation);

}  // namespace stitchjit::capture
