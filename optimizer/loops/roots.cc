#include "optimizer/loops/roots.h"

#include <algorithm>

#include "ir/cost.h"
#include "ir/primitives/primitives.h"
#include "optimizer/facts/expansions.h"

namespace stitchjit::optimizer {
namespace {

using ir::Graph;
using ir::Node;
using ir::NodeId;
using ir::Op;

// A concat inside a kernel computes every piece for every element, and selects one.
constexpr int kMaxSelectedCost = 5 * ir::kLoadCost;
constexpr size_t kMaxSelectedPieces = 4;

// Each reshape that merges axes may nest one more division in an address, and the polynomials
// grow exponentially with that depth.
constexpr int kMaxNestedMerges = 4;

// How a node's users read it.
struct Demand {
  NodeId user = -1;         // The last user seen.
  NodeId sweeper = -1;      // A user that broadcasts it, and runs along it in its innermost loop.
  NodeId gatherer = -1;     // A gather from it.
  bool in_segment = false;  // Inside the loop over a segment.
  bool repeated = false;    // By several users, or through a broadcast or sliding windows.
  bool broadcast = false;   // Through a broadcast.
  bool packed = false;      // As the operand of a matmul.
  bool stored = false;      // As an array in memory.
  bool whole = false;       // Some user needs every element.
};

bool IsBroadcastBy(const Node& user, const Node& operand) {
  return Broadcasts(user.op) && operand.shape != user.shape &&
         operand.element_count() != user.element_count();
}

// How many axes of size 1 a shape ends with.
size_t TrailingOnes(const Node& node) {
  const auto is_long = [](const ir::Polynomial& size) { return size != 1; };
  return std::find_if(node.shape.rbegin(), node.shape.rend(), is_long) - node.shape.rbegin();
}

// Whether a node may need only some of an operand's elements.
bool ReadsPart(const Node& node, NodeId operand) {
  if (node.op == Op::kGather) return operand == node.operands[0];
  return ClassOf(node.op) == ir::OpClass::kView && !Rearranges(node.op) &&
         node.op != Op::kBroadcast;
}

// A view computes nothing, so the demands on it pass to its operand.
std::vector<Demand> FindDemands(const Graph& graph) {
  std::vector<Demand> demands(graph.size());
  for (const NodeId output : graph.outputs) demands[output].stored = demands[output].whole = true;
  for (NodeId id = graph.size(); id-- > 0;) {
    const Node& node = graph[id];
    const bool inherits = ClassOf(node.op) == ir::OpClass::kView && !demands[id].stored;
    for (const NodeId operand : node.operands) {
      Demand& demand = demands[operand];
      const bool broadcast = IsBroadcastBy(node, graph[operand]);
      demand.broadcast |= broadcast;
      if (broadcast && TrailingOnes(node) == TrailingOnes(graph[operand])) demand.sweeper = id;
      demand.repeated |= (demand.user >= 0 && demand.user != id) || broadcast ||
                         node.op == Op::kWindows || (inherits && demands[id].repeated);
      demand.packed |= node.op == Op::kMatmul || (inherits && demands[id].packed);
      demand.stored |= node.op == Op::kRoutine;
      demand.in_segment |= demands[id].in_segment && IsPointwise(node.op);
      demand.whole |= !ReadsPart(node, operand) && (demands[id].whole || !IsPointwise(node.op));
      demand.user = id;
    }
    if (WritesInPlace(node.op) || node.op == Op::kSearch) demands[node.operands[0]].stored = true;
    if (node.op == Op::kGather) demands[node.operands[0]].gatherer = id;
    if (ClassOf(node.op) == ir::OpClass::kSegments)
      demands[node.operands[0]].repeated = demands[node.operands[1]].in_segment = true;
  }
  return demands;
}

// The inlined expression for one element of a node, down to the roots.
struct Expression {
  int cost = ir::kLoadCost;  // At run time; see ir/cost.h.
  int size = 1;              // Of its code.
  int depth = 0;
  int merges = 0;
  bool strided = false;  // It reads a column of an array.
  bool maskable = true;  // It can be computed out of bounds, with its loads masked.
};

bool MergesAxes(const Graph& graph, const Node& node) {
  if (node.op != Op::kReshape) return false;
  const ir::SymbolicShape& from = graph.operand(node, 0).shape;
  return As<ir::Reshape>(node).MergesAxes(std::ssize(from) - std::ranges::count(from, 1));
}

Expression Measure(const Graph& graph, const Node& node, const std::vector<Expression>& known) {
  Expression total{.cost = Info(node.op).cost, .size = Info(node.op).cost};
  for (const NodeId operand : node.operands) {
    const Expression& part = known[operand];
    total.cost += ir::OperandCost(part.cost, IsBroadcastBy(node, graph[operand]));
    total.size += part.size;
    total.depth = std::max(total.depth, part.depth + 1);
    total.merges = std::max(total.merges, part.merges);
    total.strided |= part.strided;
    total.maskable &= part.maskable;
  }
  total.strided |=
      node.op == Op::kSlice && TrailingOnes(node) > TrailingOnes(graph.operand(node, 0));
  if (MergesAxes(graph, node)) ++total.merges;
  if (ClassOf(node.op) == ir::OpClass::kGather) total.maskable = false;
  return total;
}

bool IsCheapConcat(const Node& node, const Demand& demand, const Expression& expression) {
  return node.op == Op::kConcat && node.operands.size() <= kMaxSelectedPieces &&
         expression.maskable && expression.cost <= kMaxSelectedCost && !demand.packed;
}

// Whether the node is a permute that moves the innermost axis, ignoring axes of size 1.
bool Transposes(const Node& node) {
  int64_t last = -1;
  int64_t greatest = -1;
  for (size_t axis = 0; node.op == Op::kPermute && axis < node.shape.size(); ++axis) {
    if (node.shape[axis] != 1)
      greatest = std::max(greatest, last = As<ir::Permute>(node).order[axis]);
  }
  return last != greatest;
}

// A gather may read each element of its table many times. Then a costly table is computed once.
// Inside the loop over a segment, which is bound by those reads, any table is made one dense array.
bool IsBusyTable(const Graph& graph, NodeId id, const std::vector<Demand>& demands,
                 const Expression& expression, SizeClass& size_class) {
  const NodeId gather = demands[id].gatherer;
  if (gather < 0) return false;
  const bool gains =
      demands[gather].in_segment
          ? expression.cost > ir::kLoadCost || expression.strided || Transposes(graph[id])
          : IsWorthStoring(expression.cost, ir::Reuse::kInLaterSync);
  return gains &&
         size_class.AllAtMost({{2 * graph[id].element_count(), graph[gather].element_count()}});
}

bool IsRoot(const Graph& graph, const Node& node, const Demand& demand,
            const Expression& expression, Expansions& expansions) {
  const bool inlines = IsPointwise(node.op) || IsCheapConcat(node, demand, expression);
  if (!inlines || node.op == Op::kInput || demand.stored) return true;
  if (expression.size > ir::kMaxInlinedSize || expression.depth >= kMaxExpressionDepth) return true;
  // A bad index must be reported even if no user reads its element, so compute them all.
  if (node.op == Op::kGather && As<ir::Gather>(node).mode != ir::IndexMode::kUnchecked &&
      !demand.whole)
    return true;
  if (expression.merges >= kMaxNestedMerges) return true;
  if (demand.broadcast && Transposes(node)) return true;
  // A column that is read many times over is worth making contiguous.
  if (expression.strided && demand.sweeper >= 0 && node.element_count() != 1 &&
      expansions.IsLarge(demand.sweeper))
    return true;
  // A scalar is hoisted out of every loop, so repeating it is free.
  if (ClassOf(node.op) == ir::OpClass::kView || node.element_count() == 1) return false;
  // Gathering a whole row again costs little more than loading a copy of it would.
  const bool takes_rows =
      node.op == Op::kGather && TrailingOnes(graph.operand(node, 1)) > TrailingOnes(node);
  const ir::Reuse reuse =
      takes_rows && !demand.broadcast ? ir::Reuse::kInLaterSync : ir::Reuse::kInThisPlan;
  return (demand.repeated && IsWorthStoring(expression.cost, reuse)) ||
         (demand.packed && IsWorthStoring(expression.cost, ir::Reuse::kByMatmul));
}

}  // namespace

Roots ChooseRoots(const Graph& graph, const DeviceFacts& device, SizeClass& size_class) {
  Expansions expansions(graph, size_class);
  const std::vector<Demand> demands = FindDemands(graph);
  std::vector<Expression> expressions(graph.size());
  Roots roots(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Expression expression = Measure(graph, graph[id], expressions);
    roots[id] = IsRoot(graph, graph[id], demands[id], expression, expansions) ||
                IsBusyTable(graph, id, demands, expression, size_class);
    const bool maskable = device.masks_loads && ByteWidth(graph[id].dtype) >= 4;
    expressions[id] = roots[id] ? Expression{.maskable = maskable} : expression;
  }
  return roots;
}

}  // namespace stitchjit::optimizer
