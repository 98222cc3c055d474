#include "capture/nodes/node.h"

#include <utility>

namespace stitchjit::capture {
namespace {

// Releases one of a result's two owners, and returns whether it was the last. If not, the other
// owner may delete the result at any moment.
bool Disown(Node& result) {
  return !result.has_two_owners.exchange(false, std::memory_order_acq_rel);
}

// A routine's results are materialised together and in order, so `result` heads the list.
[[gnu::noinline]] void LeaveRoutine(Node& result) {
  result.operands.clear();
  result.routine->next_result = result.next_result;
  if (result.next_result == nullptr) result.routine->Materialize(nullptr);
  if (Disown(result)) delete &result;
}

// A live result refers to its routine, so the results listed by a dying routine are all dead.
[[gnu::noinline]] void DeleteResults(const Node& routine) {
  for (Node* result = routine.next_result; result != nullptr;)
    delete std::exchange(result, result->next_result);
}

}  // namespace

[[gnu::noinline, gnu::flatten]] void Node::Destroy(Node* node) {
  DeleteChain(node, [](Node& dying, auto drop) {
    if (Node* const routine = dying.routine) [[unlikely]] {
      // Dropping the last reference or handle leaves its count stale, and a sync may read these.
      dying.ZeroReferences();
      dying.handles.store(0, std::memory_order_relaxed);
      const bool is_last_owner = Disown(dying);
      drop(routine);
      return is_last_owner;
    }
    if (dying.op == ir::Op::kRoutine) [[unlikely]]
      DeleteResults(dying);
    for (Node* const operand : dying.operands) {
      if (dying.is_pair()) operand->handles.fetch_sub(kTemporary, std::memory_order_relaxed);
      drop(operand);
    }
    return true;
  });
}

void Node::AdoptResults(absl::Span<Node* const> results) {
  Node* last = this;
  for (Node* const result : results) {
    result->has_two_owners.store(true, std::memory_order_relaxed);
    result->routine = NodeRef::Share(this).release();
    result->operands.Fill(1, [&](size_t) { return this; });
    last = last->next_result = result;
  }
}

void Node::BecomeConstant(uint64_t bits) {
  op = ir::Op::kConstant;
  attributes.clear();
  slots.Fill(1, [&](size_t) {
    return static_cast<int64_t>(dtype == ir::DType::kBool ? bits != 0 : bits);
  });
  context = Ref<Context>::Share(place->context);
}

void Node::Materialize(devices::BufferRef value) {
  buffer = std::move(value);
  context = Ref<Context>::Share(place->context);
  origin = {};
  is_counted.store(false, std::memory_order_relaxed);
  computed.store(true, std::memory_order_release);
  if (is_index_map) return;
  if (routine != nullptr) return LeaveRoutine(*this);
  for (Node* const operand : operands) NodeRef::Adopt(operand);
  operands.clear();
}

}  // namespace stitchjit::capture
