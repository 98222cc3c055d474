// One recorded value: pending, with the op and operands that make it, or computed, with a buffer.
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

// An estimate of the pending work behind a node; see capture/sync/cuts.h.
struct Backlog {
  int32_t nodes = 0, own_nodes = 0;
  int64_t bytes = 0, own_bytes = 0;
  uint32_t recent_ops = 0;
  uint32_t landmark = 0, write_landmark = 0;
};

// Where a recipe was last computed without being stored.
struct Origin {
  // In place of a signature: it was known to be needed again, and is cheaper to repeat than store.
  static constexpr int64_t kExpected = -1;

  int64_t signature = 0;  // 0 if never.
  int32_t position = 0;
};

struct Node final : Counted, Pooled<Node> {
  Node(Place& place, ir::Op op, ir::DType dtype) : place(&place), op(op), dtype(dtype) {}
  static void Destroy(Node* node);
  // Gives it its value, and lets go of its operands. Hold the context's lock.
  void Settle(devices::BufferRef value);

  // Links a routine node to its results, which are new nodes without operands.
  void AdoptResults(absl::Span<Node* const> results);

  // Handles of each kind, in one word.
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
  bool is_settled() const {
    return is_pair() ? operands[0]->is_computed() && operands[1]->is_computed() : is_computed();
  }
  int64_t bytes() const { return ir::ElementCount(shape) * ByteWidth(dtype); }

  // Fixed once recorded. See ir/primitives/ for attributes and slots.
  Place* place;
  ir::Op op;
  ir::DType dtype;
  bool is_host_scalar = false;  // A constant that adopts the dtype of the tensor it meets.
  bool follows = false;  // Nobody chose its device, so it moves to that of the tensor it meets.
  // It is an iota, or views of one, that stands for a view of a base of `base_dtype`; see
  // capture/ops/index_map.h. It keeps its operand for good, so no lock is needed to follow that.
  bool is_index_map = false;
  ir::DType base_dtype = {};
  std::atomic<bool> computed = false;
  std::atomic<bool> claimed = false;  // Some user has counted its backlog.
  uint8_t view_depth = 0;             // How many views, with this one, follow each other.
  ir::AxisSet unit_axes = 0;          // Those of size 1.
  ir::Shape shape;
  FixedList<int64_t, 2> attributes;
  FixedList<int64_t, 2> slots;
  Backlog backlog;
  std::atomic<int64_t> handles = 0;

  // A sync that runs a routine must find all its results, even those that nothing uses. So a
  // pending result has two owners: its references, and its routine. The last to let go deletes it.
  std::atomic<bool> has_two_owners = false;
  Node* routine = nullptr;  // Of a result. It owns this reference for good, but not its operand.
  Node* next_result = nullptr;  // Lists the pending results, starting from the routine node.

  // Guarded by the context's lock. A node without operands keeps the context alive, so all do.
  FixedList<Node*, 3> operands;  // It owns a reference to each.
  devices::BufferRef buffer;
  Ref<Context> context;
  Origin origin;
  bool wants_own_buffer = false;  // It is a view that is to be copied out of its base.
  int64_t visit = 0;              // The last walk that met it,
  int32_t position = 0;           // and its place in that walk's order.
  Node* link = nullptr;           // For a walk, or for DeleteChain.
};

// Appends the node, or in place of a pair its parts.
inline void AppendParts(const NodeRef& node, NodeRefs& parts) {
  if (!node->is_pair()) return parts.push_back(node);
  for (Node* const part : node->operands) parts.push_back(NodeRef::Share(part));
}

inline NodeRefs PartsOf(const NodeRef& node) {
  NodeRefs parts;
  AppendParts(node, parts);
  return parts;
}

// What a chain of pending views shows. Hold the context's lock.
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
