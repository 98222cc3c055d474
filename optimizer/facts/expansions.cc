#include "optimizer/facts/expansions.h"

#include <algorithm>

#include "ir/cost.h"

namespace stitchjit::optimizer {
namespace {

constexpr int64_t kMinGrowth = 4;

// Other ops need memory for their whole results, or their whole operands.
bool PassesExpansionsOn(ir::Op op) {
  return ClassOf(op) != ir::OpClass::kWrite && ClassOf(op) <= ir::OpClass::kSort;
}

}  // namespace

bool Expansions::Contains(ir::NodeId id) {
  while (std::ssize(sources_) <= id) sources_.push_back(FindSource(graph_.nodes[sources_.size()]));
  return sources_[id].has_value();
}

bool Expansions::IsLarge(ir::NodeId id, int64_t least) {
  if (!Contains(id)) return false;
  const ir::Polynomial elements = graph_[id].element_count();
  return size_class_.AllAtMost({{least, elements}, {kMinGrowth * sources_[id].value(), elements}});
}

std::optional<ir::Polynomial> Expansions::FindSource(const ir::Node& node) const {
  const auto is_expansion = [&](ir::NodeId id) { return sources_[id].has_value(); };
  const auto is_whole = [&](ir::NodeId id) {
    return !is_expansion(id) && graph_[id].shape == node.shape;
  };
  if (!PassesExpansionsOn(node.op) || std::ranges::any_of(node.operands, is_whole) ||
      !(Broadcasts(node.op) || std::ranges::any_of(node.operands, is_expansion)))
    return std::nullopt;
  const ir::Polynomial elements = node.element_count();
  ir::Polynomial largest = 1;
  for (const ir::NodeId operand : node.operands) {
    ir::Polynomial source = sources_[operand].value_or(graph_[operand].element_count());
    if (source.DividedBy(elements)) return std::nullopt;
    if (size_class_.Example(source) > size_class_.Example(largest)) largest = std::move(source);
  }
  return largest;
}

}  // namespace stitchjit::optimizer
