#include "optimizer/loops/writes.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "ir/hash_tables.h"
#include "ir/primitives/views.h"
#include "optimizer/loops/overlap.h"

namespace stitchjit::optimizer {
namespace {

// An overlay computes each boundary's value for every element, and selects one.
constexpr int kMaxBoundarySize = 6;
constexpr int kMaxBoundaries = 8;

class StorageChooser {
 public:
  StorageChooser(Graph& graph, Roots& roots, LoopBodies& trial, const DeviceFacts& device,
                 SizeClass& size_class)
      : graph_(graph),
        roots_(roots),
        trial_(trial),
        device_(device),
        size_class_(size_class),
        uses_(graph.size()),
        boundaries_(graph.size()) {
    for (const Node& node : graph.nodes) {
      for (const NodeId operand : node.operands) ++uses_[operand];
    }
    for (const NodeId output : graph.outputs) ++uses_[output];
  }

  // The trial reads the graph, so the graph is changed only at the end.
  bool Run() && {
    const std::vector<Statement>& statements = trial_.loops().statements;
    for (StatementId id = 0; id < std::ssize(statements); ++id) {
      if (statements[id].is_in_place()) Choose(id);
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (boundaries_[id]) graph_.nodes[id].op = Op::kOverlay;
    }
    return std::ranges::count(graph_.nodes, Op::kOverlay, &Node::op) > 0;
  }

 private:
  void Choose(StatementId id) {
    const NodeId write = trial_.statement(id).node;
    const Node& node = graph_[write];
    const NodeId base = node.operands[0];
    const Space space = trial_.Natural(id);
    const LoopBody& body = trial_.In(space, id);
    if (!CanReadInPlace(trial_, space, {id}, id, size_class_)) {
      if (CanOverlay(node, body) && CoversMost(node)) {
        boundaries_[write] = 0;
      } else {
        roots_[node.operands[2]] = true;
        if (node.op != Op::kWrite) roots_[node.operands[1]] = true;
      }
    } else if (uses_[base] == 1 && boundaries_[base].value_or(kMaxBoundaries) < kMaxBoundaries &&
               body.size <= kMaxBoundarySize && CanOverlay(node, body)) {
      boundaries_[write] = boundaries_[base].value_or(0) + 1;
      roots_[base] = false;
    }
  }

  // An overlay evaluates the written value outside the index map too, so its loads must be
  // maskable.
  bool CanOverlay(const Node& write, const LoopBody& body) const {
    if (write.op != Op::kWrite || !device_.masks_loads) return false;
    NodeId step = write.operands[1];
    for (; ClassOf(graph_[step].op) == ir::OpClass::kView; step = graph_[step].operands[0]) {
      const Node& view = graph_[step];
      const bool is_box = view.op == Op::kSlice && As<ir::Slice>(view).stepped == 0;
      if (roots_[step] || !(is_box || Rearranges(view.op))) return false;
    }
    const Inliner& inliner = trial_.inliner();
    return graph_[step].op == Op::kIota && body.divisors.empty() &&
           std::ranges::all_of(inliner.Closure({body.value}, 0), [&](ExprId id) {
             const Expr& expr = inliner[id];
             return expr.kind == Expr::Kind::kRead
                        ? ByteWidth(expr.dtype) >= 4 && !inliner.HasLookup(expr.index)
                        : !expr.reads() && expr.kind != Expr::Kind::kCheck;
           });
  }

  bool CoversMost(const Node& write) {
    return size_class_.AtMost(write.element_count() - 2 * graph_.operand(write, 2).element_count(),
                              0);
  }

  Graph& graph_;
  Roots& roots_;
  LoopBodies& trial_;
  const DeviceFacts& device_;
  SizeClass& size_class_;
  std::vector<int> uses_;
  // For each write that becomes an overlay: 0 for a stencil, and n for its nth boundary write.
  std::vector<std::optional<int>> boundaries_;
};

constexpr NodeId kNever = std::numeric_limits<NodeId>::max();

// Nodes are numbered in topological order. So if the last write among a node's ancestors has a
// lower number than write w, the node does not depend on w, and may run before it.
class ReadScheduler {
 public:
  ReadScheduler(const Graph& graph, Roots& roots, SizeClass& size_class)
      : graph_(graph),
        roots_(roots),
        size_class_(size_class),
        overwriter_(graph.size(), kNever),
        last_write_(graph.size(), -1),
        deadline_(graph.size(), kNever) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (WritesInPlace(graph[id].op)) overwriter_[graph[id].operands[0]] = id;
    }
  }

  std::vector<NodeId> Run() && {
    for (NodeId id = 0; id < graph_.size(); ++id) FindDeadline(id);
    std::vector<NodeId> due(graph_.size(), kNever);
    std::vector<NodeId> order;
    for (NodeId id = graph_.size(); id-- > 0;) {
      due[id] = std::min({due[id], id, roots_[id] ? deadline_[id] : kNever});
      for (const NodeId operand : graph_[id].operands)
        due[operand] = std::min(due[operand], due[id]);
      if (roots_[id]) order.push_back(id);
    }
    std::ranges::sort(order, {}, [&](NodeId id) { return std::tuple(due[id], due[id] == id, id); });
    return order;
  }

 private:
  NodeId DeadlineOfUse(NodeId operand) const {
    return roots_[operand] ? overwriter_[operand] : deadline_[operand];
  }

  void FindDeadline(NodeId id) {
    const Node& node = graph_[id];
    for (const NodeId operand : node.operands)
      last_write_[id] = std::max(last_write_[id], last_write_[operand]);
    if (WritesInPlace(node.op)) last_write_[id] = id;
    for (const NodeId operand : node.operands) {
      if (DeadlineOfUse(operand) == id) continue;
      IsolateReads(operand, id);
      const NodeId deadline = DeadlineOfUse(operand);
      if (deadline > last_write_[id]) deadline_[id] = std::min(deadline_[id], deadline);
    }
  }

  // Makes roots of the small parts of an inlined expression that `user` would read after their base
  // is overwritten. For a large part, it is as cheap to let the write copy the base.
  void IsolateReads(NodeId id, NodeId user) {
    const NodeId deadline = deadline_[id];
    if (roots_[id] || deadline > last_write_[user] || deadline == user) return;
    if (!seen_.emplace(id, user).second) return;
    if (size_class_.AtMost(4 * graph_[id].element_count() - graph_[deadline].element_count(), 0)) {
      roots_[id] = true;
      return;
    }
    for (const NodeId operand : graph_[id].operands) IsolateReads(operand, user);
  }

  const Graph& graph_;
  Roots& roots_;
  SizeClass& size_class_;
  // By node:
  std::vector<NodeId> overwriter_;  // The last in-place write whose base is this node.
  std::vector<NodeId> last_write_;  // The last write among this node and its ancestors.
  std::vector<NodeId> deadline_;    // The first overwriter of an array that its expression reads.
  HashSet<std::pair<NodeId, NodeId>> seen_;
};

}  // namespace

bool ChooseStorage(Graph& graph, Roots& roots, LoopBodies& trial, const DeviceFacts& device,
                   SizeClass& size_class) {
  return StorageChooser(graph, roots, trial, device, size_class).Run();
}

std::vector<NodeId> OrderReadsBeforeWrites(const Graph& graph, Roots& roots,
                                           SizeClass& size_class) {
  return ReadScheduler(graph, roots, size_class).Run();
}

}  // namespace stitchjit::optimizer
