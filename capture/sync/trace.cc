#include "capture/sync/trace.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "capture/context.h"
#include "capture/sync/held.h"
#include "capture/sync/isolation.h"
#include "ir/cost.h"
#include "ir/primitives/elementwise.h"

namespace stitchjit::capture {
namespace {

using ir::Op;

// An array that was written is likely to be written again. If a view of its old value is still
// pending then, the whole array has to be copied. This test depends on sizes, so it is off during
// an export, whose signatures must be the same at all sizes.
bool PinsWrittenArray(const Node& view) {
  const Node& base = BaseOf(view);
  return WritesInPlace(base.op) && IsSmallPartOf(view, base) && Isolation::current() == nullptr;
}

}  // namespace

// Depth first. A node on the path keeps the number of its next operand in `position`, and its
// user in `link`, so the walk needs no stack.
void Trace::Walk(absl::Span<const NodeRef> goals, bool crosses) {
  entries_.clear();
  detail_count_ = number_count_ = 0;
  has_rematerialized_ = false;
  const int64_t visit = ++visit_;
  Node* node = nullptr;
  const auto enter = [&](Node* next) {
    // Pending results are appended with their routine.
    if (next->routine != nullptr && !next->is_computed()) [[unlikely]]
      next = next->routine;
    if (next->is_window && !next->is_computed()) [[unlikely]]
      CopyOnHost(*next, next->place->device->Allocate(next->bytes()));
    if (std::exchange(next->visit, visit) == visit) return;
    next->position = 0;
    next->link = std::exchange(node, next);
  };
  for (const NodeRef& goal : goals) {
    for (enter(goal.get()); node != nullptr;) {
      const bool stops = node->op == Op::kTransfer && !crosses;
      if (const size_t next = node->position++; next < node->operands.size() && !stops) {
        enter(node->operands[next]);
      } else {
        Append(*node, stops || node->is_computed());
        if (node->op == Op::kRoutine) [[unlikely]]
          AppendResults(*node);
        node = node->link;
      }
    }
  }
}

[[gnu::always_inline]] inline void Trace::Append(Node& node, bool is_input) {
  if (!is_input) {
    for (const Node* const operand : node.operands) ++EntryOf(operand).uses;
  }
  node.position = static_cast<int32_t>(entries_.size());
  Entry& entry = entries_.emplace_back();
  entry.node = &node;
  entry.is_input = is_input;
  entry.is_view = !entry.is_input && ClassOf(node.op) == ir::OpClass::kView;
  detail_count_ += entry.is_input ? 0 : node.operands.size() + node.attributes.size();
  has_rematerialized_ |= node.origin.cache_entry > 0;
  number_count_ += node.shape.size() + node.slots.size();
}

void Trace::AppendResults(const Node& routine) {
  for (Node* result = routine.next_result; result != nullptr; result = result->next_result) {
    result->visit = visit_;
    Append(*result, false);
  }
}

Trace::Extent Trace::Measure(const NodeRef& goal) {
  Walk({goal}, true);
  Extent extent;
  for (const Entry& entry : entries_) {
    const Node& node = *entry.node;
    if (entry.is_input) {
      extent.input_bytes += node.bytes();
      if (node.handle_count() == 0) extent.retained_bytes += RetentionOf(node);
    } else {
      ++extent.nodes;
      if (node.is_held() && !node.is_view())
        extent.largest_held = std::max(extent.largest_held, node.bytes());
    }
  }
  return extent;
}

// Reuses Entry::cost for the entry's stage: the most transfers on any path that leads to it.
std::vector<Trace::Stage> Trace::FindStages(absl::Span<const NodeRef> goals) {
  Walk(goals, true);
  std::vector<Stage> stages(1);
  for (Entry& entry : entries_) {
    for (const Node* const operand : entry.node->operands)
      entry.cost = std::max(entry.cost, EntryOf(operand).cost);
    if (entry.is_input || entry.node->op != Op::kTransfer) continue;
    stages[entry.cost].transfers.push_back(NodeRef::Share(entry.node));
    if (++entry.cost == std::ssize(stages)) stages.emplace_back();
  }
  for (const NodeRef& goal : goals) stages[EntryOf(goal.get()).cost].goals.push_back(goal);
  return stages;
}

void Trace::Collect(absl::Span<const NodeRef> goals, absl::Span<const NodeRef> expiring,
                    bool low_memory) {
  Walk(goals, false);
  for (const NodeRef& goal : goals) EntryOf(goal.get()).requested = true;
  for (const NodeRef& node : expiring) {
    if (node->visit == visit_) ++EntryOf(node.get()).uses;
  }
  reused_.clear();
  if (has_rematerialized_) FindReused();
  ChooseStored(FindNeeded(), low_memory);
  Sign(low_memory);
}

// Finds values that an earlier sync fused away, and that are now requested or read by new work,
// directly or through a view.
void Trace::FindReused() {
  for (Entry& entry : std::views::reverse(entries_)) {
    if (entry.is_input) continue;
    const Node& node = *entry.node;
    const bool read = entry.reused || entry.requested;
    for (const Node* const operand : node.operands) {
      EntryOf(operand).reused |= entry.is_view ? read : node.origin.cache_entry == 0;
    }
    entry.reused = read && node.origin.cache_entry > 0;
    if (entry.reused) reused_.push_back(node.origin);
  }
}

// Finds values that a tape or other pending work will need: those with references beyond their
// handles and their uses in this trace. Returns whether we must decide, for any of them, between
// storing and recomputing.
bool Trace::FindNeeded() {
  bool any = false;
  for (Entry& entry : std::views::reverse(entries_)) {
    if (entry.is_input) continue;
    const Node& node = *entry.node;
    const bool is_awaited = node.references() - node.handle_count() > entry.uses;
    entry.needed |= is_awaited;
    if (entry.is_view) {
      entry.copied = node.wants_own_buffer || (is_awaited && PinsWrittenArray(node));
      if (!entry.copied && (entry.needed || node.is_held()))
        EntryOf(node.operands[0]).needed = true;
    }
    if (node.op == Op::kMatmul || (entry.is_view && entry.multiplied)) {
      for (const Node* const operand : node.operands) EntryOf(operand).multiplied = true;
    }
    any |= entry.needed && (entry.is_view || !entry.requested);
  }
  return any;
}

// This reads only what the signature has: which axes are 1, and not the other sizes.
int32_t Trace::CostOf(const Node& node) {
  const auto long_axes = [](const Node& x) { return x.shape.size() - std::popcount(x.unit_axes); };
  int32_t cost = IsPointwise(node.op) ? Info(node.op).cost : ir::kProhibitiveCost;
  for (const Node* const operand : node.operands) {
    const Entry& entry = EntryOf(operand);
    const bool is_broadcast = Broadcasts(node.op) && long_axes(*operand) < long_axes(node);
    // A costly operand may hide a reduction or a matmul, which no broadcast makes cheap.
    if (!entry.in_memory && entry.cost == ir::kProhibitiveCost) return ir::kProhibitiveCost;
    cost += ir::OperandCost(entry.in_memory ? ir::kLoadCost : entry.cost, is_broadcast);
  }
  return std::min(cost, ir::kProhibitiveCost);
}

// The results of a routine are stored all together or not at all. Otherwise a later sync would have
// to run the routine again for the rest.
void Trace::Store(Entry& entry) {
  entry.stored = true;
  if (entry.node->routine == nullptr) return;
  for (Node* result = entry.node->routine->next_result; result; result = result->next_result)
    EntryOf(result).stored = EntryOf(result).in_memory = true;
}

void Trace::ChooseStored(bool any_needed, bool low_memory) {
  for (Entry& entry : entries_) {
    entry.in_memory = entry.is_input;
    if (entry.is_input) continue;
    const Node& node = *entry.node;
    if (any_needed) entry.cost = CostOf(node);
    if (entry.is_view) {
      entry.in_memory = EntryOf(node.operands[0]).in_memory;
      entry.stored = (entry.requested && !entry.in_memory) || entry.copied;
    } else {
      const auto reuse = entry.multiplied ? ir::Reuse::kByMatmul : ir::Reuse::kInLaterSync;
      const bool worth_storing = entry.reused || (node.is_held() && node.op != Op::kConstant) ||
                                 (entry.needed && IsWorthStoring(entry.cost, reuse));
      if (entry.requested || (worth_storing && !low_memory)) Store(entry);
    }
    entry.in_memory |= entry.stored;
  }
}

void Trace::Sign(bool low_memory) {
  signature_.resize(1 + 2 * entries_.size() + detail_count_);
  uint64_t* word = signature_.data();
  *word++ = low_memory;  // A retry has a cache entry of its own, which never gains outputs.
  for (const Entry& entry : entries_) {
    const Node& node = *entry.node;
    const Op op = entry.is_input ? Op::kInput : node.op;
    // With the op and rank, this word fixes how many follow it.
    *word++ = static_cast<uint64_t>(op) | static_cast<uint64_t>(node.dtype) << 8 |
              node.shape.size() << 16 | uint64_t{entry.stored} << 24 | node.operands.size() << 32;
    *word++ = node.unit_axes;
    if (entry.is_input) continue;
    for (const Node* const operand : node.operands) *word++ = operand->position;
    for (const int64_t attribute : node.attributes) *word++ = attribute;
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
      node.SetAttributes(Encode(ir::Input{graph.input_count++}));
      continue;
    }
    node.op = source.op;
    node.SetAttributes(source.attributes);
    for (const Node* const operand : source.operands) node.operands.push_back(operand->position);
    for (size_t i = 0; i < source.slots.size(); ++i) node.slots.push_back(graph.slot_count++);
  }
  return graph;
}

void Trace::WriteSlots(devices::Registers& slots) const {
  slots.resize(number_count_);
  int64_t* slot = slots.data();
  for (const Entry& entry : entries_) {
    for (const int64_t size : entry.node->shape) {
      if (size != 1) *slot++ = size;
    }
    if (entry.is_input) continue;
    for (const int64_t number : entry.node->slots) *slot++ = number;
  }
  slots.resize(slot - slots.data());
}

// A stored node releases its operands. A node that stays pending, and has references from outside
// the trace, keeps its operands alive.
void Trace::FindSurvivors() {
  for (Entry& entry : std::views::reverse(entries_)) {
    entry.survives = !entry.stored && (entry.survives || entry.node->references() > entry.uses);
    if (!entry.survives) continue;
    for (const Node* const operand : entry.node->operands) EntryOf(operand).survives = true;
  }
}

void Trace::WriteInputs(devices::Replay& replay) {
  bool analysed = false;
  for (const Entry& entry : entries_) {
    if (!entry.is_input) continue;
    const bool may_die = entry.node->references() == entry.uses;
    if (may_die && !std::exchange(analysed, true)) FindSurvivors();
    replay.inputs.push_back(entry.node->buffer);
    replay.dying.push_back(may_die && !entry.survives);
  }
}

// Visits operands first, because storing a node can free its operands.
void Trace::Commit(devices::Buffers outputs, int64_t cache_entry) {
  auto* output = outputs.begin();
  for (const Entry& entry : entries_) {
    Node& node = *entry.node;
    if (entry.stored) {
      node.Materialize(std::move(*output++));
    } else if (!node.operands.empty() && !entry.is_view) {
      node.origin = {entry.needed ? Origin::kExpected : cache_entry, node.position};
    }
  }
}

}  // namespace stitchjit::capture
