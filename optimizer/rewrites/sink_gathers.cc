#include "optimizer/rewrites/sink_gathers.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/cost.h"
#include "ir/hash_tables.h"
#include "ir/primitives/indexing.h"
#include "optimizer/rewrites/editing.h"

namespace stitchjit::optimizer {
namespace {

// A checked index and a scalar load, in the units of the op table.
constexpr int kGatherSize = 24;

class Sinker {
 public:
  explicit Sinker(Graph& graph) : graph_(graph) {}

  // Appends nodes that compute `gather`, and returns the last.
  NodeId Sink(const Node& gather) {
    while (std::ssize(expressions_) < graph_.size()) Measure();
    gathered_.clear();
    return GatherFrom(gather.operands[0], gather);
  }

 private:
  struct Expression {
    NodeId last_matmul = -1;   // Among the node and all its ancestors.
    bool is_epilogue = false;  // Whether it can be computed in that matmul's kernel.
    bool stops = true;         // Whether a gather stays above it.
    int size = kGatherSize;    // Of the code that computes one gathered element.
  };

  // A matmul's epilogue is stored in place of the product. If a gather went through the epilogue,
  // both would be stored. A rescue cannot be copied, because a replay sets its slot.
  void Measure() {
    const auto id = static_cast<NodeId>(expressions_.size());
    const Node& node = graph_[id];
    NodeId matmul = node.op == Op::kMatmul ? id : -1;
    int size = Info(node.op).cost;
    for (const NodeId operand : node.operands) {
      matmul = std::max(matmul, expressions_[operand].last_matmul);
      if (graph_[operand].element_count() == node.element_count())
        size = std::min(size + expressions_[operand].size, ir::kMaxInlinedSize + 1);
    }
    const auto keeps_epilogue = [&](NodeId operand) {
      return expressions_[operand].last_matmul < matmul || expressions_[operand].is_epilogue;
    };
    const bool is_epilogue =
        matmul == id || (matmul >= 0 && IsPointwise(node.op) &&
                         graph_[matmul].element_count() == node.element_count() &&
                         std::ranges::all_of(node.operands, keeps_epilogue));
    const bool stops =
        ClassOf(node.op) != ir::OpClass::kElementwise || node.op == Op::kRescue || is_epilogue;
    expressions_.push_back({matmul, is_epilogue, stops, stops ? kGatherSize : size});
  }

  NodeId GatherFrom(NodeId source, const Node& gather) {
    if (const auto found = gathered_.find(source); found != gathered_.end()) return found->second;
    const size_t rank = gather.shape.size();
    const size_t axis = As<ir::Gather>(gather).axis;
    const auto spans_axis = [&](NodeId id) {
      const ir::SymbolicShape& shape = graph_[id].shape;
      return shape.size() + axis >= rank && shape[shape.size() + axis - rank] != 1;
    };

    const Expression expression = expressions_[source];
    const bool sinks =
        !expression.stops && expression.size <= ir::kMaxInlinedSize && spans_axis(source);
    Node node = sinks ? graph_[source] : gather;
    if (sinks) {
      for (NodeId& operand : node.operands) {
        if (spans_axis(operand)) operand = GatherFrom(operand, gather);
      }
    } else {
      node.operands[0] = WithRank(graph_, source, rank);
      node.dtype = graph_[source].dtype;
    }
    node.shape = graph_[source].shape;
    node.shape.insert(node.shape.begin(), rank - node.shape.size(), 1);
    for (size_t i = 0; i < rank; ++i) {
      if (i == axis || node.shape[i] == 1) node.shape[i] = graph_.operand(gather, 1).shape[i];
    }
    return gathered_[source] = graph_.Append(std::move(node));
  }

  Graph& graph_;
  std::vector<Expression> expressions_;  // By node, up to the latest gather.
  HashMap<NodeId, NodeId> gathered_;     // For the current gather: its value from each source.
};

}  // namespace

Graph SinkGathers(Graph graph) {
  if (!Has(graph, Op::kGather)) return graph;
  Sinker sinker(graph);
  Rebuild(graph, [&](NodeId /*id*/, Node& node) {
    const bool takes_one = node.op == Op::kGather && node.shape[As<ir::Gather>(node).axis] == 1;
    return takes_one ? sinker.Sink(node) : graph.Append(std::move(node));
  });
  return graph;
}

}  // namespace stitchjit::optimizer
