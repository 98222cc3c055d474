// Bounds a trace that is never synced, by evaluating it when it grows too long or keeps too much
// memory alive.
//
// Each node estimates the work behind it in constant time. A node is counted by its first user
// only, so shared operands do not count twice; when an estimate passes a bound, a walk checks it.
//
// A cut falls on a landmark: the run of ops with the greatest hash among those seen on the way. A
// loop therefore cuts at the same place each time round, and its pieces hit the plan cache.
#pragma once

#include <cstdint>

#include "capture/nodes/node.h"

namespace stitchjit::capture {

// A cut comes at the first landmark past this many nodes, and at twice as many regardless.
inline constexpr int32_t kCutNodes = 8192;
// The same for a cut at a write. That array is stored anyway, so little fusion is lost, and a loop
// of writes starts sooner and has far less to plan.
inline constexpr int32_t kCutNodesAtWrite = 512;
// Of buffers that nothing but the trace keeps alive.
inline constexpr int64_t kMaxPinnedBytes = int64_t{1} << 30;

// Call once for each new node that has operands, before it is shared.
void TrackBacklog(const NodeRef& node);

// While one lives, this thread's recording cuts nothing, and so never waits.
class DeferredCuts {
 public:
  DeferredCuts() { ++depth_; }
  DeferredCuts(const DeferredCuts&) = delete;
  DeferredCuts& operator=(const DeferredCuts&) = delete;
  ~DeferredCuts() { --depth_; }

  static bool active() { return depth_ > 0; }

 private:
  static inline thread_local constinit int depth_ = 0;
};

// Call once a handle has the result of an assignment, whose cuts were deferred until then.
void FinishAssignment(const NodeRef& node);

}  // namespace stitchjit::capture
