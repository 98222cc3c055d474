#include "capture/loops/body.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace stitchjit::capture {
namespace {

// `node` is a view or has no operands, or else is an op that varies.
Tensor Repeat(const Node& node, absl::Span<Tensor> operands) {
  Place& place = *node.place;
  if (node.op == Op::kConstant)
    return RecordConstant(place, {node.dtype, static_cast<uint64_t>(node.slots[0])});
  if (node.op == Op::kIota && node.is_index_map)
    return {RecordPositions(place, node.shape, node.base_dtype)};
  if (node.op == Op::kIota) return RecordIota(place, node.shape[0]);
  return RecordMany({node.op, node.dtype, node.shape, node.attributes, node.slots}, operands);
}

}  // namespace

Body::Body(const Loop& loop) : place_(*loop.place), may_not_run_(loop.condition.has_value()) {
  constexpr size_t kTypicalNodes = 128;
  items_.reserve(kTypicalNodes);
  numbers_.reserve(kTypicalNodes);
  for (const Loop::Carry& carry : loop.carries) parameters_.insert(carry.parameter.node.get());
  for (const Loop::Scanned& scanned : loop.scanned)
    parameters_.insert(scanned.parameter.node.get());
  for (const Node* const node : parameters_) {
    if (!node->is_computed()) first_clock_ = std::min(first_clock_, node->clock);
  }
}

absl::Span<Node* const> Body::OperandsOf(const Node& node) const {
  const bool is_older = node.clock < first_clock_ && !node.is_view() && !node.is_index_map;
  if (is_older || node.is_window || parameters_.contains(&node)) return {};
  return {node.operands.begin(), node.operands.size()};
}

bool Body::Include(const NodeRef& value) {
  const std::lock_guard lock(place_.context->lock());
  std::vector<std::pair<Node*, size_t>> path;
  const auto enter = [&](Node* node) {
    if (!numbers_.contains(node)) path.emplace_back(node, 0);
  };
  for (enter(value.get()); !path.empty();) {
    auto& [node, next] = path.back();
    if (const auto operands = OperandsOf(*node); next < operands.size()) {
      enter(operands[next++]);
    } else {
      Append(*node);
      path.pop_back();
    }
  }
  return items_[numbers_.at(value.get())].varies;
}

void Body::Append(Node& node) {
  Item item{.node = NodeRef::Share(&node), .buffer = node.buffer};
  for (const Node* const operand : OperandsOf(node))
    item.varies |= items_[item.operands.emplace_back(numbers_.at(operand))].varies;
  // An inner loop might never end, so it must wait for its turn.
  item.varies |= may_not_run_ && node.op == Op::kRoutine && !item.operands.empty() &&
                 ir::As<ir::Routine>(node).kind == ir::RoutineKind::kLoop;
  const bool is_free =
      (node.is_view() && !node.is_window) || node.op == Op::kConstant || node.op == Op::kIota;
  item.is_inside = item.varies || node.is_index_map || (is_free && !node.is_computed());
  item.varies |= parameters_.contains(&node);
  if (node.op == Op::kRoutine) {
    for (const Node* result = node.next_result; result != nullptr; result = result->next_result)
      item.results.push_back({result->dtype, result->shape});
  }
  numbers_.emplace(&node, items_.size());
  items_.push_back(std::move(item));
}

bool Body::SpansDevices() const {
  return std::ranges::any_of(items_,
                             [&](const Item& x) { return x.varies && x.node->place != &place_; });
}

std::vector<Tensor> Body::Copy(absl::Span<const NodeRef> results, Replace replace) const {
  std::vector<bool> is_read(items_.size()), holds_routine(items_.size());
  for (const NodeRef& result : results) is_read[numbers_.at(result.get())] = true;
  for (size_t i = items_.size(); i-- > 0;) {
    if (!is_read[i] || !items_[i].is_inside) continue;
    for (const size_t operand : items_[i].operands) is_read[operand] = true;
    if (items_[i].node->op == Op::kRoutine) holds_routine[items_[i].operands[0]] = true;
  }

  std::vector<TensorList> copies(items_.size());  // One for each node, or a routine's results.
  for (size_t i = 0; i < items_.size(); ++i) {
    if (!is_read[i]) continue;
    const Item& item = items_[i];
    const Node& node = *item.node;
    if (!item.is_inside) {
      copies[i] = {replace(item.node, item.buffer, holds_routine[i])};
    } else if (node.op == Op::kResult) {
      copies[i] = {copies[item.operands[0]][ir::As<ir::Result>(node).index]};
    } else {
      TensorList operands;
      for (const size_t operand : item.operands) operands.push_back(copies[operand][0]);
      copies[i] = node.op == Op::kRoutine
                      ? RecordWithResults(ir::As<ir::Routine>(node).kind, absl::MakeSpan(operands),
                                          item.results)
                      : TensorList{Repeat(node, absl::MakeSpan(operands))};
    }
  }
  std::vector<Tensor> copied;
  for (const NodeRef& result : results) copied.push_back(copies[numbers_.at(result.get())][0]);
  return copied;
}

}  // namespace stitchjit::capture
