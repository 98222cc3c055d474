// Cuts: forced syncs that bound a trace which grows too long or keeps too much memory alive.
//
// Each node estimates its backlog, the pending work that it depends on, in constant time. Only a
// node's first user counts it, so shared operands count once. When an estimate passes a bound, a
// walk of the trace checks the estimate.
//
// The cut point is chosen as in content-defined chunking. Each node has a rolling hash of the
// latest ops, and the greatest hash seen is the landmark. A cut falls where the landmark recurs, so
// a loop is cut at the same place each time, and its pieces hit the plan cache.
#pragma once

#include <cstdint>

#include "capture/nodes/node.h"

namespace stitchjit::capture {

// A cut comes at the first landmark past this many nodes, and at twice as many regardless.
inline constexpr int32_t kCutNodes = 8192;
// The bound for a cut at a write. The written array is stored anyway, so little fusion is lost, and
// a loop of writes starts sooner and has far less to plan.
inline constexpr int32_t kCutNodesAtWrite = 512;

// Estimates the backlog, and may cut. Call once for each new node with operands, before sharing it.
void TrackBacklog(const NodeRef& node);

// A small op has to be recorded if an operand is pending, and then the ops that use its result do
// too. So each thread adds up the time that this has lost since its last large op. Once a sync
// would have been quicker, it catches up, and small ops run at once again.
inline constexpr int kDelayOfAnOp = 1, kDelayOfAView = 8, kDelayOfAnElement = 24;
// Returns whether it is time to catch up.
bool NoteDelay(int delay);
void ForgetDelays();
// Computes the node, and waits a little while for it.
void CatchUp(const NodeRef& node);

// Recording never cuts the trace, and so never waits.
using DeferredCuts = ThreadMode<struct DeferredCutsTag>;

// Makes any cut that an assignment deferred. Call it once the handle has the new value, `node`.
void FinishAssignment(const NodeRef& node);

}  // namespace stitchjit::capture
