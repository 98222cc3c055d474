#include "capture/sync/cuts.h"

#include <algorithm>

#include "capture/context.h"
#include "capture/handles/handle.h"
#include "capture/sync/isolation.h"
#include "capture/sync/sync.h"
#include "capture/sync/trace.h"

namespace stitchjit::capture {
namespace {

constexpr int kMaxDelay = 256;

thread_local constinit int delay_so_far = 0;
thread_local constinit int64_t latest_clock = 0;

uint32_t Mix(uint32_t word) {
  word = (word ^ (word >> 15)) * 0x9E3779B1U;
  return word ^ (word >> 13);
}

constexpr uint32_t kNoFillFollows = uint32_t{1} << 31;

uint32_t WriteHash(uint32_t recent_ops) { return Mix(recent_ops) & ~kNoFillFollows; }

// Filling with a constant, as for a stencil's boundary, shares a kernel with the preceding write.
// So prefer to cut after a write that is not followed by such a fill. That is known only once the
// next write is recorded.
[[gnu::noinline]] uint32_t LandmarkAt(const Node& write, uint32_t recent_ops) {
  constexpr int32_t kMaxFillNodes = 3;
  const Node& base = *write.operands[0];
  const bool is_no_fill =
      base.op == ir::Op::kWrite && write.operands[2]->backlog.nodes > kMaxFillNodes;
  return is_no_fill ? WriteHash(base.backlog.recent_ops) | kNoFillFollows : WriteHash(recent_ops);
}

[[gnu::always_inline]] inline Backlog EstimateBacklog(const Node& node) {
  Backlog total{.own_nodes = 1};
  for (Node* const operand : node.operands) {
    const bool first_use = !operand->is_counted.load(std::memory_order_relaxed);
    if (first_use) operand->is_counted.store(true, std::memory_order_relaxed);
    if (operand->is_computed()) {
      if (first_use) total.own_bytes += std::min(RetentionOf(*operand), kMaxRetainedBytes);
      continue;
    }
    const Backlog& part = operand->backlog;
    if (first_use) {
      total.own_nodes += std::max(part.own_nodes, 1);
      total.own_bytes += part.own_bytes;
    }
    if (part.nodes > total.nodes) {  // Landmarks follow the longest branch.
      total.nodes = part.nodes;
      total.recent_ops = part.recent_ops;
      total.landmark = part.landmark;
      total.write_landmark = part.write_landmark;
    }
    total.bytes = std::max(total.bytes, part.bytes);
  }
  total.nodes = std::max(total.nodes + 1, total.own_nodes);
  total.bytes = std::max(total.bytes, total.own_bytes);
  // The rolling hash: an op is shifted out after sixteen more.
  total.recent_ops = (total.recent_ops << 2) + Mix(static_cast<uint32_t>(node.op));
  // Ignores the first kCutNodes / 2 nodes, which may be set-up code that never recurs.
  if (total.nodes > kCutNodes / 2 && total.nodes < kCutNodes && !node.is_view()) {
    total.landmark = std::max(total.landmark, Mix(total.recent_ops));
  }
  if (node.op == ir::Op::kWrite && total.nodes > kCutNodesAtWrite / 2 &&
      total.nodes < kCutNodesAtWrite) {
    total.write_landmark = std::max(total.write_landmark, LandmarkAt(node, total.recent_ops));
  }
  return total;
}

// Whether a cut that is due should move to a later node. For example, storing an outer product that
// is about to be summed would take far more memory than the cut could free.
bool ShouldPostpone(const Node& node, const Trace::Extent& extent, int64_t max_retained_bytes) {
  if (extent.nodes >= 2 * kCutNodes) return false;
  const int64_t most = std::max(max_retained_bytes, 2 * extent.input_bytes);
  return node.bytes() > most ||
         (extent.largest_held > most && extent.retained_bytes < 2 * max_retained_bytes);
}

bool MayCut() { return Isolation::current() == nullptr && !DeferredCuts::active(); }

[[gnu::noinline]] void MeasureAndCut(const NodeRef& node, bool long_enough) {
  if (!MayCut()) return;
  Context& context = *node->place->context;
  Trace::Extent extent;
  {
    const std::lock_guard lock(context.lock());
    extent = context.trace().Measure(node);
  }
  Backlog& backlog = node->backlog;
  const bool is_long = long_enough && extent.nodes >= kCutNodes / 2;
  if (is_long || extent.retained_bytes >= context.max_retained_bytes() / 2) {
    if (!ShouldPostpone(*node, extent, context.max_retained_bytes())) {
      ++context.telemetry().trace_cuts;
      return Evaluate({node});
    }
    if (is_long) backlog.landmark = 0;  // Cut at the next op that allows it.
    return;
  }
  // The estimate was too high: syncs have since computed the nodes, or the host holds the buffers.
  backlog.bytes = backlog.own_bytes = extent.retained_bytes;
  backlog.nodes = std::min(backlog.nodes, extent.nodes);
  backlog.own_nodes = std::min(backlog.own_nodes, extent.nodes);
}

void CheckBacklog(const NodeRef& node) {
  // If the landmark never recurs, the last nodes before the bound are searched for a small value.
  constexpr int32_t kFallbackNodes = 256;
  if (delay_so_far >= kMaxDelay && !node->is_view() && node->place->at_once_elements != 0 &&
      MayCut())
    return CatchUp(node);
  const Backlog& backlog = node->backlog;
  const bool long_enough =
      (backlog.nodes >= kCutNodes && Mix(backlog.recent_ops) >= backlog.landmark) ||
      backlog.nodes >= 2 * kCutNodes - kFallbackNodes;
  const bool is_due = long_enough || backlog.bytes > node->place->context->max_retained_bytes();
  // Avoids cutting at a view, which may be a broadcast far larger than any stored array.
  if (is_due && (!node->is_view() || backlog.nodes >= 2 * kCutNodes))
    MeasureAndCut(node, long_enough);
}

void CheckBacklogAtWrite(const NodeRef& write) {
  const Backlog& backlog = write->backlog;
  const bool is_landmark =
      WriteHash(backlog.recent_ops) == (backlog.write_landmark & ~kNoFillFollows);
  if (backlog.nodes < (is_landmark ? 1 : 2) * kCutNodesAtWrite || !MayCut())
    return CheckBacklog(write);
  ++write->place->context->telemetry().trace_cuts;
  Evaluate({write});
}

}  // namespace

bool NoteDelay(int delay) {
  delay_so_far = std::min(delay_so_far + delay, kMaxDelay);
  return delay_so_far == kMaxDelay && MayCut();
}

void ForgetDelays() { delay_so_far = 0; }

// The wait is short because the stream may be waiting for this thread, as in a collective. While
// the device is busy, recording loses nothing anyway.
[[gnu::noinline]] void CatchUp(const NodeRef& node) {
  constexpr std::chrono::milliseconds kPatience(1);
  ForgetDelays();
  const Context& context = *node->place->context;
  ++context.telemetry().trace_cuts;
  Evaluate({node});
  devices::Stream& stream = node->place->device->stream();
  const devices::Event last = stream.last();
  context.Await([&](std::chrono::milliseconds patience) {
    const bool is_reached = stream.WaitFor(last, std::min(patience, kPatience));
    if (is_reached) stream.NoteAwaited(last);
    return is_reached || patience >= kPatience;
  });
}

// The clock is Lamport's, so that it also orders the nodes of several threads.
void TrackBacklog(const NodeRef& node) {
  int64_t clock = latest_clock;
  for (const Node* const operand : node->operands) clock = std::max(clock, operand->clock);
  node->clock = latest_clock = clock + 1;
  node->backlog = EstimateBacklog(*node);
  CheckBacklog(node);
}

void FinishAssignment(const NodeRef& node) {
  for (const NodeRef& part : PartsOf(node)) {
    if (part->is_computed()) continue;
    // A scatter may write through a reshape.
    if (part->op == ir::Op::kWrite || part->is_view() || part->op == ir::Op::kScatter) NoteWrite();
    part->op == ir::Op::kWrite ? CheckBacklogAtWrite(part) : CheckBacklog(part);
  }
}

}  // namespace stitchjit::capture
