// Sync points: where recorded work is signed, planned and handed to its device.
#pragma once

#include <string>

#include "absl/types/span.h"
#include "capture/nodes/node.h"

namespace stitchjit::capture {

// Starts computing `requested`, which are of one context, and returns without waiting for them.
// It also computes this thread's held tensors that an earlier sync left pending. If it throws,
// what it has not started is still pending, and it can be called again.
//
// The caller drops the references in `expiring` on success, so their buffers may be donated. Give
// none if `requested` are on several devices: one may have started when another fails.
void Evaluate(absl::Span<const NodeRef> requested, absl::Span<const NodeRef> expiring = {});

// The same, with no held tensor but those on the way.
void EvaluateAlone(absl::Span<const NodeRef> requested);
// The same, with every pending tensor that this thread holds, if there is memory for those.
void EvaluateWithHeld(absl::Span<const NodeRef> requested);
// Requests all of those.
void EvaluateHeld(Context& context);
// Computes what this thread holds, and waits, so that as little as can be still reads `input`.
void EvaluateReadersOf(const NodeRef& input);

// Waits while too much work is queued on the device.
void AwaitRoom(const Place& place);

// Describes what Evaluate would do for `requested` alone, and why the last plan was built.
std::string Explain(absl::Span<const NodeRef> requested, devices::Notation notation);

}  // namespace stitchjit::capture
