#include "capture/trace.h"

#include <algorithm>
#include <utility>

#include "capture/context.h"

namespace stitchjit::capture {
namespace {

using ir::Op;

// In the units of the op table: a few arithmetic ops on a few arrays, but no math function.
constexpr int32_t kMaxRecipeCost = 12;
constexpr int32_t kCostly = kMaxRecipeCost + 1;
constexpr int32_t kLoadCost = 1;

}  // namespace

void Trace::Walk(absl::Span<const NodeRef> roots) {
  entries_.clear();
  stack_.clear();
  ++visit_;
  const auto enter = [&](Node* node) {
    if (std::exchange(node->visit, visit_) != visit_) stack_.emplace_back(node, 0);
  };
  for (const NodeRef& root : roots) {
    enter(root.get());
    while (!stack_.empty()) {
      auto& [node, next] = stack_.back();
      if (next < node->operands.size()) {
        enter(node->operands[next++].get());
        continue;
      }
      for (const NodeRef& operand : node->operands) ++EntryOf(operand).uses;
      node->position = static_cast<int32_t>(entries_.size());
      entries_.push_back({.node = node, .is_input = node->is_computed()});
      stack_.pop_back();
    }
  }
}

Trace::Extent Trace::Measure(const NodeRef& root) {
  Walk({root});
  Extent extent;
  for (const Entry& entry : entries_) {
    if (!entry.is_input) {
      ++extent.nodes;
    } else if (entry.node->handle_count() == 0) {
      extent.pinned_bytes += entry.node->bytes();
    }
  }
  return extent;
}

void Trace::Collect(absl::Span<const NodeRef> roots, absl::Span<const NodeRef> expiring) {
  Walk(roots);
  for (const NodeRef& root : roots) {
    EntryOf(root).requested = true;
    EntryOf(root).reused = true;
  }
  for (const NodeRef& node : expiring) {
    if (node->visit == visit_) ++EntryOf(node).uses;
  }
  FindDemands();
  ChooseStored();
  Sign();
}

void Trace::FindDemands() {
  reused_.clear();
  for (size_t i = entries_.size(); i-- > 0;) {
    Entry& entry = entries_[i];
    if (entry.is_input) continue;
    const Node& node = *entry.node;
    entry.needed |= node.references() - node.handle_count() > entry.uses;
    // So far `reused` says that new work reads the node, be it through a view.
    const bool is_new = node.origin.signature == 0;
    for (const NodeRef& operand : node.operands) {
      EntryOf(operand).reused |= node.is_view() ? entry.reused : is_new;
      EntryOf(operand).needed |= node.is_view() && (entry.needed || node.is_held());
    }
    entry.reused &= node.origin.signature > 0;
    if (entry.reused) reused_.push_back(node.origin);
  }
}

void Trace::ChooseStored() {
  for (Entry& entry : entries_) {
    const Node& node = *entry.node;
    if (node.is_view()) {
      const Entry& base = EntryOf(node.operands[0]);
      entry.stored = entry.requested && !base.in_memory;
      entry.in_memory = base.in_memory;
      entry.cost = base.cost;
    } else if (node.op == Op::kConstant && !entry.is_input) {
      entry.stored = entry.requested;
    } else if (!entry.is_input) {
      entry.cost = IsPointwise(node.op) ? Info(node.op).cost : kCostly;
      for (const NodeRef& operand : node.operands) {
        entry.cost = std::min(entry.cost + EntryOf(operand).cost, kCostly);
      }
      entry.stored = entry.requested || entry.reused || node.is_held() ||
                     (entry.needed && entry.cost > kMaxRecipeCost);
    }
    if (entry.is_input || entry.stored) {
      entry.in_memory = true;
      entry.cost = kLoadCost;
    }
  }
}

void Trace::Sign() {
  signature_.clear();
  for (const Entry& entry : entries_) {
    const Node& node = *entry.node;
    const Op op = entry.is_input ? Op::kInput : node.op;
    // With the op and rank, this word fixes how many follow it.
    signature_.push_back(static_cast<uint64_t>(op) | static_cast<uint64_t>(node.dtype) << 8 |
                         node.shape.size() << 16 | uint64_t{entry.stored} << 24 |
                         node.operands.size() << 32);
    signature_.push_back(node.unit_axes);
    if (entry.is_input) continue;
    for (const NodeRef& operand : node.operands) signature_.push_back(operand->position);
    for (const int64_t attribute : node.attributes) signature_.push_back(attribute);
  }
}

// Numbers the slots in the order of WriteSlots.
ir::Graph Trace::ToGraph() const {
  ir::Graph graph;
  for (const Entry& entry : entries_) {
    const Node& source = *entry.node;
    if (entry.stored) graph.outputs.push_back(graph.size());
    ir::Node& node = graph.nodes.emplace_back();
    node.dtype = source.dtype;
    for (const int64_t size : source.shape) {
      node.shape.push_back(size == 1 ? ir::Polynomial(1) : ir::Polynomial::Of(graph.slot_count++));
    }
    if (entry.is_input) {
      node.attributes = {graph.input_count++};
      continue;
    }
    node.op = source.op;
    node.attributes = source.attributes;
    for (const NodeRef& operand : source.operands) node.operands.push_back(operand->position);
    for (size_t i = 0; i < source.slots.size(); ++i) node.slots.push_back(graph.slot_count++);
  }
  return graph;
}

void Trace::WriteSlots(devices::Registers& slots) const {
  for (const Entry& entry : entries_) {
    for (const int64_t size : entry.node->shape) {
      if (size != 1) slots.push_back(size);
    }
    if (entry.is_input) continue;
    for (const int64_t slot : entry.node->slots) slots.push_back(slot);
  }
}

// A stored node lets go of its operands. Any other that is referred to from outside keeps them.
void Trace::WriteInputs(devices::Replay& replay) {
  for (size_t i = entries_.size(); i-- > 0;) {
    Entry& entry = entries_[i];
    entry.survives = !entry.stored && (entry.survives || entry.node->references() > entry.uses);
    if (!entry.survives) continue;
    for (const NodeRef& operand : entry.node->operands) EntryOf(operand).survives = true;
  }
  for (const Entry& entry : entries_) {
    if (!entry.is_input) continue;
    replay.inputs.push_back(entry.node->buffer);
    replay.dying.push_back(!entry.survives);
  }
}

// In order, so that a node is finished with before its last user lets go of it.
void Trace::Commit(devices::Buffers outputs, int64_t signature) {
  auto* output = outputs.begin();
  for (const Entry& entry : entries_) {
    Node& node = *entry.node;
    if (entry.stored) {
      node.buffer = std::move(*output++);
      node.context = Ref<Context>::Share(node.place->context);
      node.origin = {};
      node.claimed.store(false, std::memory_order_relaxed);
      node.computed.store(true, std::memory_order_release);
      node.operands.clear();
    } else if (entry.survives && !node.operands.empty() && !node.is_view()) {
      node.origin = {entry.needed ? Origin::kExpected : signature, node.position};
    }
  }
}

}  // namespace stitchjit::capture
