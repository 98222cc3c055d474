#include "optimizer/rewrites/unify_sizes.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

#include "ir/hash_tables.h"

namespace stitchjit::optimizer {
namespace {

using ir::Node;
using ir::Op;
using ir::Polynomial;
using ir::Variable;
using Factors = Polynomial::Factors;

// Solves equations between products of slots. What it cannot solve it ignores, which loses
// fusion but never correctness: the two sides are still equal as numbers.
class Solver {
 public:
  explicit Solver(int slot_count) : parent_(slot_count) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  void Equate(const Polynomial& a, const Polynomial& b) {
    if (a == 1 || b == 1) return;  // A size of 1 broadcasts.
    const Factors& left = a.terms()[0].factors;
    const Factors& right = b.terms()[0].factors;
    if (left.size() > 1 || right.size() > 1) return open_.push_back({a, b});
    const Variable x = Root(left[0]);
    const Variable y = Root(right[0]);
    parent_[std::max(x, y)] = std::min(x, y);
  }

  // Call after the last Equate.
  void Solve(SizeClass& size_class) {
    do {
      while (std::erase_if(open_, [&](const Equation& open) { return TrySolve(open); }) > 0) {
      }
    } while (std::ranges::any_of(open_, [&](auto& open) { return TryAssume(open, size_class); }));
  }

  Polynomial Resolve(const Polynomial& size) {
    return size.Substitute([&](Variable slot) {
      const auto found = solved_.find(Root(slot));
      return found == solved_.end() ? Polynomial::Of(Root(slot)) : found->second;
    });
  }

 private:
  using Equation = std::pair<Polynomial, Polynomial>;

  Variable Root(Variable slot) {
    while (parent_[slot] != slot) slot = parent_[slot] = parent_[parent_[slot]];
    return slot;
  }

  // The two sides in unsolved slots, without their common factors.
  std::pair<Factors, Factors> Cancel(const Equation& equation) {
    const Factors a = Resolve(equation.first).terms()[0].factors;
    const Factors b = Resolve(equation.second).terms()[0].factors;
    std::pair<Factors, Factors> sides;
    std::ranges::set_difference(a, b, std::back_inserter(sides.first));
    std::ranges::set_difference(b, a, std::back_inserter(sides.second));
    return sides;
  }

  void Bind(Variable slot, const Factors& product) {
    const Polynomial value({1, product});
    for (auto& [other, solution] : solved_) {
      if (!std::ranges::binary_search(solution.terms()[0].factors, slot)) continue;
      solution =
          solution.Substitute([&](Variable v) { return v == slot ? value : Polynomial::Of(v); });
    }
    solved_[slot] = value;
  }

  bool TrySolve(const Equation& equation) {
    const auto [a, b] = Cancel(equation);
    if (b.size() == 1) {
      Bind(b[0], a);
    } else if (a.size() == 1) {
      Bind(a[0], b);
    }
    return a.size() <= 1 || b.size() <= 1;
  }

  bool TryAssume(const Equation& equation, SizeClass& size_class) {
    const auto [a, b] = Cancel(equation);
    for (const Variable x : a) {
      for (const Variable y : b) {
        if (!size_class.AssumeEqual(Polynomial::Of(x), Polynomial::Of(y))) continue;
        Bind(y, {x});
        return true;
      }
    }
    return false;
  }

  std::vector<Variable> parent_;  // Union-find, for equations between single slots.
  std::vector<Equation> open_;
  HashMap<Variable, Polynomial> solved_;
};

// Equates two shapes, aligned at their last axes, except on the axes of `b` in `skipped`.
void EquateShapes(const ir::SymbolicShape& a, const ir::SymbolicShape& b, ir::AxisSet skipped,
                  Solver& solver) {
  const size_t extra = b.size() - a.size();
  for (size_t axis = extra; axis < b.size(); ++axis) {
    if (!ir::Contains(skipped, axis)) solver.Equate(a[axis - extra], b[axis]);
  }
}

// The axes on which an operand's size says nothing of the result's.
ir::AxisSet UnrelatedAxes(const Node& node, size_t position) {
  const bool scatters = node.op == Op::kScatter || node.op == Op::kScatterAdd;
  if (node.op == Op::kSlice) return node.attributes[0];
  if (node.op == Op::kConcat || (node.op == Op::kGather && position == 0) ||
      (scatters && position > 0)) {
    return ir::AxisBit(node.attributes[0]);
  }
  if (node.op == Op::kSearch && position == 0) return ~ir::AxisSet{0};
  if (node.op == Op::kMatmul) return ir::AxisBit(node.shape.size() - 1 - position);
  return 0;
}

void AddEquations(const ir::Graph& graph, const Node& node, Solver& solver) {
  if (node.op == Op::kStrided || node.op == Op::kCustom) return;
  if (TakesIndexMap(node.op)) {
    const Node* source = &graph.operand(node, 1);
    EquateShapes(source->shape, graph.operand(node, 2).shape, 0, solver);
    EquateShapes(graph.operand(node, 0).shape, node.shape, 0, solver);
    while (ClassOf(source->op) == ir::OpClass::kView) source = &graph.operand(*source, 0);
    if (source->op == Op::kIota) EquateShapes(source->shape, node.shape, 0, solver);
    return;
  }
  if (node.op == Op::kPermute) {
    for (size_t axis = 0; axis < node.shape.size(); ++axis) {
      solver.Equate(graph.operand(node, 0).shape[node.attributes[axis]], node.shape[axis]);
    }
    return;
  }
  if (node.op == Op::kWindows) {
    const ir::SymbolicShape& whole = graph.operand(node, 0).shape;
    for (int64_t axis = 0; axis < std::ssize(whole); ++axis) {
      if (axis != node.attributes[0])
        solver.Equate(whole[axis], node.shape[axis + (axis > node.attributes[0])]);
    }
    return;
  }
  if (node.op == Op::kReshape) {
    for (const ir::ReshapeGroup& group : ReshapeGroups(graph, node)) {
      solver.Equate(graph.operand(node, 0).Extent(group.operand_first, group.operand_end),
                    node.Extent(group.result_first, group.result_end));
    }
    return;
  }
  for (size_t position = 0; position < node.operands.size(); ++position) {
    EquateShapes(graph.operand(node, position).shape, node.shape, UnrelatedAxes(node, position),
                 solver);
  }
  if (node.op == Op::kMatmul) {
    solver.Equate(graph.operand(node, 0).shape.back(), graph.operand(node, 1).shape.end()[-2]);
  } else if (node.op == Op::kScatter || node.op == Op::kScatterAdd) {
    EquateShapes(graph.operand(node, 1).shape, graph.operand(node, 2).shape, 0, solver);
  }
}

}  // namespace

ir::Graph UnifySizes(ir::Graph graph, SizeClass& size_class) {
  Solver solver(graph.slot_count);
  for (const Node& node : graph.nodes) AddEquations(graph, node, solver);
  solver.Solve(size_class);
  for (Node& node : graph.nodes) {
    for (Polynomial& size : node.shape) size = solver.Resolve(size);
  }
  return graph;
}

}  // namespace stitchjit::optimizer
