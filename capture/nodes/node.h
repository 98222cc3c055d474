// One recorded value. A pending node has an op and operands, and a computed node has a buffer.
#pragma once

#include <atomic>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "capture/context.h"
#include "capture/support/fixed_list.h"
#include "capture/support/ref.h"
#include "devices/allocator.h"
#include "ir/op.h"
#include "ir/shape.h"

namespace stitchjit::capture {

struct Node;
using NodeRef = Ref<Node>;
using NodeRefs = absl::InlinedVector<NodeRef, 4>;
using Numbers = absl::InlinedVector<int64_t, 2>;

// An estimate of the pending work that a node depends on; see capture/sync/cuts.h. The `own_`
// fields leave out operands that another user counted first.
struct Backlog {
  int32_t nodes = 0, own_nodes = 0;
  int64_t bytes = 0, own_bytes = 0;           // Of computed operands.
  uint32_t recent_ops = 0;                    // A rolling hash.
  uint32_t landmark = 0, write_landmark = 0;  // The greatest hash seen: at any op, and at a write.
};

// The sync that last computed a node without storing it. A later use rematerialises the node.
struct Origin {
  // A special `cache_entry`: the sync knew of the later use, and chose to recompute.
  static constexpr int64_t kExpected = -1;

  int64_t cache_entry = 0;  // Its number in the plan cache, or 0 if no sync has computed the node.
  int32_t position = 0;
};

struct Node final : Counted, Pooled<Node> {
  Node(Place& place, ir::Op op, ir::DType dtype) : place(&place), op(op), dtype(dtype) {}
  static void Destroy(Node* node);
  // Gives the node its buffer, and releases its operands. Hold the context's lock.
  void Materialize(devices::BufferRef value);

  // Makes a new node with no axes, which no other thread can see yet, a constant.
  void BecomeConstant(uint64_t bits);

  // Links a routine node to its results, which are new nodes without operands.
  void AdoptResults(absl::Span<Node* const> results);

  // The units of `handles`, which counts both kinds of handle in one word.
  static constexpr int64_t kTemporary = 1;
  static constexpr int64_t kHeld = int64_t{1} << 32;
  bool is_held() const { return handles.load(std::memory_order_relaxed) >= kHeld; }
  int64_t handle_count() const {
    const int64_t both = handles.load(std::memory_order_relaxed);
    return both / kHeld + both % kHeld;
  }

  bool is_computed() const { return computed.load(std::memory_order_acquire); }
  bool is_view() const { return ClassOf(op) == ir::OpClass::kView && !is_computed(); }
  // A complex value is a pair of real nodes, its operands. No trace contains the pair itself.
  bool is_pair() const { return IsComplex(dtype); }
  bool is_fully_computed() const {
    return is_pair() ? operands[0]->is_computed() && operands[1]->is_computed() : is_computed();
  }
  // Whether a sync could have anything to do for it. A constant needs no buffer until it is read.
  bool needs_work() const {
    if (is_pair()) return operands[0]->needs_work() || operands[1]->needs_work();
    return op != ir::Op::kConstant && !is_computed();
  }
  int64_t bytes() const { return ir::ElementCount(shape) * ByteWidth(dtype); }

  // Fixed once recorded. See ir/primitives/ for attributes and slots.
  Place* place;
  ir::Op op;
  ir::DType dtype;
  bool is_host_scalar = false;  // A constant that adopts the other operand's dtype.
  bool is_uncommitted = false;  // No device was chosen, so it moves to the other operand's.
  // The node is an index map (capture/ops/index_map.h) over a base of `base_dtype`. Such a node
  // never releases its operand, so a chain of them can be walked without a lock.
  bool is_index_map = false;
  // The node is a window: a small strided view whose operand is at hand, and is its base. The slots
  // are as for `strided`, but the base may have any rank. A sync copies it, so no graph has one.
  bool is_window = false;
  ir::DType base_dtype = {};
  std::atomic<bool> computed = false;
  std::atomic<bool> is_counted = false;  // A user has counted this node's backlog.
  uint8_t view_depth = 0;                // The length of the chain of views that ends here.
  ir::AxisSet unit_axes = 0;             // The axes of size 1.
  ir::Shape shape;
  FixedList<int64_t, 2> attributes;
  FixedList<int64_t, 4> slots;
  Backlog backlog;
  int64_t clock = 0;  // Orders nodes as they were recorded. It exceeds those of pending operands.
  std::atomic<int64_t> handles = 0;

  // A sync that runs a routine must find all its results, even unused ones. So a pending result has
  // two owners: its references, and its routine. The owner that releases it last deletes it.
  std::atomic<bool> has_two_owners = false;
  Node* routine = nullptr;      // For a result: an owning reference, unlike its `operands[0]`.
  Node* next_result = nullptr;  // Lists the pending results, starting from the routine node.

  // Guarded by the context's lock. A node without operands has a reference to the context, so every
  // node keeps the context alive, directly or through its operands.
  FixedList<Node*, 3> operands;  // Owning references.
  devices::BufferRef buffer;
  Ref<Context> context;
  Origin origin;
  bool wants_own_buffer = false;  // A view that the next sync is to copy out of its base.
  int64_t visit = 0;              // The last trace walk that visited the node,
  int32_t position = 0;           // and the node's index in that walk.
  Node* link = nullptr;           // For a walk, or for DeleteChain.
};

// Appends the node, or the two parts of a complex pair.
inline void AppendParts(const NodeRef& node, NodeRefs& parts) {
  if (!node->is_pair()) return parts.push_back(node);
  for (Node* const part : node->operands) parts.push_back(NodeRef::Share(part));
}

inline NodeRefs PartsOf(const NodeRef& node) {
  NodeRefs parts;
  AppendParts(node, parts);
  return parts;
}

inline NodeRefs PartsOn(const Place& place, absl::Span<const NodeRef> nodes) {
  NodeRefs parts;
  for (const NodeRef& node : nodes) {
    if (node->place == &place) AppendParts(node, parts);
  }
  return parts;
}

// The node at the bottom of a chain of pending views. Hold the context's lock.
inline const Node& BaseOf(const Node& node) {
  const Node* base = &node;
  while (base->is_view()) base = base->operands[0];
  return *base;
}

// Whether copying a view is far cheaper than keeping or copying its base.
inline bool IsSmallPartOf(const Node& view, const Node& base) {
  return view.bytes() <= base.bytes() / 4;
}

}  // namespace stitchjit::capture
