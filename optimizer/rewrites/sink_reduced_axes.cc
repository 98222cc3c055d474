#include "optimizer/rewrites/sink_reduced_axes.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "ir/cost.h"
#include "ir/primitives/primitives.h"
#include "optimizer/facts/expansions.h"
#include "optimizer/rewrites/editing.h"

namespace stitchjit::optimizer {
namespace {

// Each reduction copies at most this many nodes, which keeps the pass linear.
constexpr size_t kMaxCopiedNodes = 128;

std::vector<ir::Polynomial> LongSizes(const Node& node) {
  std::vector<ir::Polynomial> sizes(node.shape.begin(), node.shape.end());
  std::erase(sizes, 1);
  return sizes;
}

// Moves the reduced axes [first_, end_) to just before axis `last_`. Axes count from the front.
class AxisSinker {
 public:
  AxisSinker(Graph& graph, Expansions& expansions, SizeClass& size_class, NodeId reduction)
      : graph_(graph), expansions_(expansions), size_class_(size_class), reduction_(reduction) {
    const Node& node = graph[reduction];
    const auto [first, end] = As<ir::Reduce>(node).axes;
    first_ = first;
    end_ = last_ = end;
    for (size_t axis = end; axis < node.shape.size(); ++axis) {
      if (node.shape[axis] != 1) last_ = axis;
    }
  }

  // Returns the reduction's replacement, or the reduction itself.
  NodeId Run() {
    const NodeId operand = graph_[reduction_].operands[0];
    if (graph_[reduction_].Extent(end_, last_) == 1 || !CanPermute(operand)) return reduction_;
    if (!FindCopied(operand) || !expansions_.IsLarge(operand)) return reduction_;
    for (auto& [id, copy] : copies_) copy = Copy(id);
    const NodeId sunk = Copy(reduction_);
    graph_.nodes[sunk].SetAttributes(Encode(ir::Reduce{{last_ - (end_ - first_), last_}}));
    Node reshape{Op::kReshape, graph_[sunk].dtype, graph_[reduction_].shape, {sunk}, {}, {}};
    Regroup(reshape);
    return graph_.Append(std::move(reshape));
  }

 private:
  // Whether the node is an expansion that treats all the moving axes alike.
  bool CanPermute(NodeId id) {
    const Node& node = graph_[id];
    if (!expansions_.Contains(id) || node.shape.size() < last_) return false;
    if (ClassOf(node.op) == ir::OpClass::kReduce) return As<ir::Reduce>(node).axes.first >= last_;
    if (node.op != Op::kReshape) return Broadcasts(node.op) && node.op != Op::kRescue;
    const Node& operand = graph_.operand(node, 0);
    const ir::AxisRange moving{0, last_};
    return LongSizes(node) == LongSizes(operand) &&
           moving.Of(node.shape) == moving.Of(operand.shape);
  }

  // Broadcasting aligns an operand of a lower rank at its last axis.
  bool IsAligned(const Node& user, NodeId operand) const {
    return !Broadcasts(user.op) || graph_[operand].shape.size() == user.shape.size();
  }

  // Whether an operand is broadcast along some of the columns' axes, and not along others.
  bool IsIrregular(const Node& user, const Node& operand) const {
    const size_t missing = user.shape.size() - operand.shape.size();
    const ir::Polynomial spanned =
        operand.Extent(std::max(end_, missing) - missing, std::max(last_ + 1, missing) - missing);
    return spanned != 1 && spanned != user.Extent(end_, last_ + 1);
  }

  // Returns whether any operand is irregular.
  bool FindCopied(NodeId operand) {
    bool is_irregular = false;
    for (std::vector open = {operand}; !open.empty() && copies_.size() < kMaxCopiedNodes;) {
      const NodeId id = open.back();
      open.pop_back();
      if (!copies_.emplace(id, -1).second) continue;
      for (const NodeId next : graph_[id].operands) {
        is_irregular |= Broadcasts(graph_[id].op) && IsIrregular(graph_[id], graph_[next]);
        if (IsAligned(graph_[id], next) && CanPermute(next)) open.push_back(next);
      }
    }
    return is_irregular;
  }

  void Rotate(auto& axes) const {
    std::rotate(axes.begin() + first_, axes.begin() + end_, axes.begin() + last_);
  }

  // For a reshape that only adds and drops axes of size 1, any sizes give the same groups.
  void Regroup(Node& reshape) const {
    const auto example = [&](const Node& node) {
      ir::Shape shape;
      for (const ir::Polynomial& size : node.shape) shape.push_back(size_class_.Example(size));
      return shape;
    };
    reshape.SetAttributes(
        Encode(ir::Reshape::Between(example(graph_.operand(reshape, 0)), example(reshape))));
  }

  NodeId Copy(NodeId id) {
    Node node = graph_[id];
    for (NodeId& operand : node.operands) {
      if (IsAligned(node, operand) && copies_.contains(operand)) {
        operand = copies_[operand];
        continue;
      }
      ir::Shape order(Broadcasts(node.op) ? node.shape.size() : graph_[operand].shape.size());
      std::iota(order.begin(), order.end(), 0);
      Rotate(order);
      operand = Permuted(graph_, operand, order);
    }
    Rotate(node.shape);
    if (node.op == Op::kReshape) Regroup(node);
    return graph_.Append(std::move(node));
  }

  Graph& graph_;
  Expansions& expansions_;
  SizeClass& size_class_;
  const NodeId reduction_;
  size_t first_, end_, last_;
  std::map<NodeId, NodeId> copies_;
};

}  // namespace

Graph SinkReducedAxes(Graph graph, SizeClass& size_class) {
  return RewriteReductions(std::move(graph), size_class, [&](Graph& g, Expansions& all, NodeId id) {
    return AxisSinker(g, all, size_class, id).Run();
  });
}

}  // namespace stitchjit::optimizer
