#include "optimizer/rewrites/unify_sizes.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

#include "ir/hash_tables.h"
#include "ir/primitives/primitives.h"

namespace stitchjit::optimizer {
namespace {

using ir::Node;
using ir::Polynomial;
using ir::Variable;
using Factors = Polynomial::Factors;

// Solves equations between products of slots. An equation that it cannot solve is ignored. That
// can lose fusion but is never wrong, because the two sides are still equal as numbers.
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

}  // namespace

ir::Graph UnifySizes(ir::Graph graph, SizeClass& size_class) {
  Solver solver(graph.slot_count);
  const auto equate = [&](const Polynomial& a, const Polynomial& b) { solver.Equate(a, b); };
  for (const Node& node : graph.nodes) ir::RelateSizes({{graph, node}, equate});
  solver.Solve(size_class);
  for (Node& node : graph.nodes) {
    for (Polynomial& size : node.shape) size = solver.Resolve(size);
  }
  return graph;
}

}  // namespace stitchjit::optimizer
