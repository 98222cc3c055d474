#include "optimizer/rewrites/rematerialize.h"

#include <algorithm>
#include <map>
#include <utility>

#include "optimizer/facts/expansions.h"
#include "optimizer/rewrites/editing.h"
#include "optimizer/rewrites/simplify.h"

namespace stitchjit::optimizer {
namespace {

// An iteration that reads one kernel matrix at every step is better served by storing it.
constexpr int kMaxCopies = 6;
// For a smaller temporary, the time to compute it again matters more than its memory.
constexpr int64_t kMaxStoredBytes = int64_t{32} << 20;

// A reader is a node that depends directly on an expansion, and is not one itself.
class Copier {
 public:
  Copier(const Graph& graph, Expansions& expansions)
      : graph_(graph), is_expansion_(graph.size()), readers_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id)
      is_expansion_[id] = expansions.Contains(id) && graph[id].op != Op::kRescue;
    for (const NodeId output : graph.outputs) is_expansion_[output] = false;
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (const auto& [expansion, unused] : ExpansionsReadBy(id)) ++readers_[expansion];
    }
  }

  bool HasFewReaders(NodeId id) const { return 1 < readers_[id] && readers_[id] <= kMaxCopies; }

  // Copies all the expansions of each reader that needs an `unwanted` one.
  Graph Run(const std::vector<bool>& unwanted) const {
    Graph result = graph_;
    std::vector<NodeId> renumbered;
    Rebuild(result, [&](NodeId id, Node& node) {
      Copies copies = ExpansionsReadBy(id);
      const auto with_copies = [&](NodeId original) {
        Node copy = graph_[original];
        for (NodeId& operand : copy.operands)
          operand = copies.contains(operand) ? copies[operand] : renumbered[operand];
        return copy;
      };
      if (std::ranges::any_of(copies, [&](const auto& entry) { return unwanted[entry.first]; })) {
        for (auto& [original, copy] : copies) copy = result.Append(with_copies(original));
        node = with_copies(id);
      }
      return renumbered.emplace_back(result.Append(std::move(node)));
    });
    return RemoveDeadNodes(std::move(result));
  }

 private:
  using Copies = std::map<NodeId, NodeId>;

  // The walk stops at an expansion with too many readers, which keeps the whole pass linear.
  Copies ExpansionsReadBy(NodeId reader) const {
    Copies found;
    if (is_expansion_[reader]) return found;
    for (std::vector open = {reader}; !open.empty();) {
      const Node& node = graph_[open.back()];
      open.pop_back();
      for (const NodeId id : node.operands) {
        if (is_expansion_[id] && readers_[id] <= kMaxCopies && found.emplace(id, -1).second)
          open.push_back(id);
      }
    }
    return found;
  }

  const Graph& graph_;
  std::vector<bool> is_expansion_;
  std::vector<int> readers_;  // By node, counted up to one more than kMaxCopies.
};

}  // namespace

std::optional<Graph> Rematerialize(const Graph& graph, const std::vector<bool>& stored,
                                   SizeClass& size_class) {
  Expansions expansions(graph, size_class);
  std::optional<Copier> copier;
  std::vector<bool> unwanted(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!stored[id] || !expansions.Contains(id)) continue;
    if (!copier) copier.emplace(graph, expansions);
    unwanted[id] = copier->HasFewReaders(id) &&
                   !size_class.AtMost(graph[id].element_count() * ByteWidth(graph[id].dtype),
                                      kMaxStoredBytes) &&
                   expansions.IsLarge(id);
  }
  if (!copier || std::ranges::count(unwanted, true) == 0) return std::nullopt;
  return copier->Run(unwanted);
}

}  // namespace stitchjit::optimizer
