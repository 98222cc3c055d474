#include "optimizer/rewrites/unroll_reductions.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "ir/cost.h"
#include "ir/primitives/primitives.h"
#include "optimizer/facts/expansions.h"
#include "optimizer/kernel/kernel.h"
#include "optimizer/rewrites/editing.h"

namespace stitchjit::optimizer {
namespace {

// Each length is a kernel of its own. Above the first length, that kernel must have enough results
// to repay its compile at once: 50 terms take 20 ms more to compile, and save 7 ns for each result.
constexpr int64_t kShortLength = 16, kMaxLength = 64;
constexpr int64_t kManyResults = int64_t{1} << 23;
// Only up to these lengths is the order as simple as Reduce has it.
static_assert(kShortLength <= kElementsPerThread && kMaxLength <= kRowsPerBlock);

// Of all copies of the reduced expression, in the units of the op table.
constexpr int kMaxUnrolledSize = 2 * ir::kMaxInlinedSize;

class Unroller {
 public:
  Unroller(Graph& graph, Expansions& expansions, const DeviceFacts& device, SizeClass& size_class)
      : graph_(graph), expansions_(expansions), device_(device), size_class_(size_class) {}

  // Returns the reduction's replacement, or the reduction itself.
  NodeId Unroll(NodeId id) {
    if (!expansions_.Contains(id)) return id;
    const Node reduction = graph_[id];
    const NodeId operand = reduction.operands[0];
    const auto [first, end] = As<ir::Reduce>(reduction).axes;
    const ir::SymbolicShape shape = graph_[operand].shape;
    const ir::Polynomial length = graph_[operand].Extent(first, end);
    const auto* const axis = std::find(shape.begin() + first, shape.begin() + end, length);
    if (length == 1 || axis == shape.begin() + end) return id;
    from_end_ = shape.end() - axis;

    const int64_t fitting = kMaxUnrolledSize / (FindCopied(operand) + 1);
    if (fitting < 2 || !expansions_.IsLarge(id, Expansions::kManyElements) ||
        !IsShort(length, fitting, reduction))
      return id;
    std::vector<NodeId> terms(size_class_.Exactly(length));
    for (size_t i = 0; i < terms.size(); ++i) terms[i] = CopyAt(static_cast<int32_t>(i));
    return Reduce(reduction, std::move(terms), graph_[operand].Extent(end) == 1);
  }

 private:
  bool IsShort(const ir::Polynomial& length, int64_t most, const Node& reduction) {
    return size_class_.AtMost(length, std::min(most, kShortLength)) ||
           (!device_.is_simt && size_class_.AllAtMost({{length, std::min(most, kMaxLength)},
                                                       {kManyResults, reduction.element_count()}}));
  }

  bool SpansAxis(NodeId id) const {
    const ir::SymbolicShape& shape = graph_[id].shape;
    return shape.size() >= from_end_ && shape[shape.size() - from_end_] != 1;
  }

  // Finds the nodes that each position along the axis needs a copy of, and returns their size. An
  // expansion that is not elementwise would have to be stored, which makes the size prohibitive.
  int FindCopied(NodeId operand) {
    int size = 0;
    for (std::vector open = {operand}; !open.empty() && size < kMaxUnrolledSize;) {
      const NodeId id = open.back();
      open.pop_back();
      if (!SpansAxis(id) || !copies_.emplace(id, -1).second) continue;
      const Node& node = graph_[id];
      size += std::max(Info(node.op).cost, 1);
      if (!expansions_.Contains(id)) continue;
      if (!Broadcasts(node.op) || node.op == Op::kRescue) return kMaxUnrolledSize;
      open.insert(open.end(), node.operands.begin(), node.operands.end());
    }
    return size;
  }

  // Appends the reduced expression at one position along the axis.
  NodeId CopyAt(int32_t position) {
    for (auto& [id, copy] : copies_) {
      Node node = graph_[id];
      const size_t axis = node.shape.size() - from_end_;
      node.shape[axis] = 1;
      if (expansions_.Contains(id)) {
        for (NodeId& operand : node.operands)
          operand = SpansAxis(operand) ? copies_[operand] : operand;
      } else {
        node = {Op::kSlice, node.dtype, node.shape,
                {id},       {},         {ir::Literal(position), ir::Literal(1)}};
        node.SetAttributes(Encode(ir::Slice{.axes = ir::AxisBit(axis), .stepped = 0}));
      }
      copy = graph_.Append(std::move(node));
    }
    return copies_.rbegin()->second;
  }

  // Down a column, a kernel takes the terms in order. Along a row, a CPU deals them out to the
  // lanes of four vectors, and then folds the lanes in half repeatedly. A GPU's thread folds each
  // vector first, and takes those in order. A sum starts from 0, which turns -0 into +0.
  NodeId Reduce(const Node& reduction, std::vector<NodeId> terms, bool along_row) {
    const auto combine = [&](NodeId a, NodeId b) {
      return graph_.Append(
          {Combiner(reduction.op), reduction.dtype, reduction.shape, {a, b}, {}, {}});
    };
    const size_t lanes = !along_row ? 1 : device_.is_simt ? kThreadLanes : device_.vector_bytes;
    const auto fold = [&](size_t first) {
      for (size_t half = lanes / 2; half > 0; half /= 2) {
        for (size_t i = first; i < first + half && i + half < terms.size(); ++i)
          terms[i] = combine(terms[i], terms[i + half]);
      }
    };
    for (size_t first = 0; device_.is_simt && first < terms.size(); first += lanes) fold(first);
    for (size_t i = lanes; i < terms.size(); i += device_.is_simt ? lanes : 1)
      terms[i % lanes] = combine(terms[i % lanes], terms[i]);
    if (!device_.is_simt) fold(0);
    if (reduction.op != Op::kSum || !IsFloat(reduction.dtype)) return terms[0];
    return combine(terms[0],
                   graph_.Append({Op::kConstant, reduction.dtype, {}, {}, {}, {ir::Literal(0)}}));
  }

  Graph& graph_;
  Expansions& expansions_;
  const DeviceFacts& device_;
  SizeClass& size_class_;
  size_t from_end_ = 0;              // The reduced axis. Broadcasting aligns the last axes.
  std::map<NodeId, NodeId> copies_;  // Of the nodes that span that axis, at the latest position.
};

}  // namespace

Graph UnrollReductions(Graph graph, const DeviceFacts& device, SizeClass& size_class) {
  return RewriteReductions(std::move(graph), size_class, [&](Graph& g, Expansions& all, NodeId id) {
    return Unroller(g, all, device, size_class).Unroll(id);
  });
}

}  // namespace stitchjit::optimizer
