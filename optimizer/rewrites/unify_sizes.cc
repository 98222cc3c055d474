#include "optimizer/rewrites/unify_sizes.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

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
  explicit Solver(int slot_count) : parent_(slot_count), products_(slot_count) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  void Equate(const Polynomial& a, const Polynomial& b) {
    if (a == 1 || b == 1) return;  // A size of 1 broadcasts.
    const absl::Span<const Variable> left = a.terms()[0].factors;
    const absl::Span<const Variable> right = b.terms()[0].factors;
    if (left.size() > 1 || right.size() > 1) return open_.push_back({a, b});
    const Variable x = Root(left[0]);
    const Variable y = Root(right[0]);
    parent_[std::max(x, y)] = std::min(x, y);
  }

  // Call after the last Equate.
  void Solve(SizeClass& size_class) {
    while (std::erase_if(open_, [&](const Equation& open) { return TrySolve(open); }) > 0 ||
           AssumeWhatHolds(size_class)) {
    }
  }

  Polynomial Resolve(const Polynomial& size) {
    return size.Substitute([&](Variable slot) {
      Polynomial& product = products_[Root(slot)];
      return product == 0 ? Polynomial::Of(Root(slot)) : product = Resolve(product);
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
    const Polynomial left = Resolve(equation.first);
    const Polynomial right = Resolve(equation.second);
    const absl::Span<const Variable> a = left.terms()[0].factors, b = right.terms()[0].factors;
    std::pair<Factors, Factors> sides;
    std::ranges::set_difference(a, b, std::back_inserter(sides.first));
    std::ranges::set_difference(b, a, std::back_inserter(sides.second));
    return sides;
  }

  void Bind(Variable slot, const Factors& product) {
    if (product.size() == 1) {
      parent_[slot] = product[0];
    } else {
      products_[slot] = Polynomial({1, product});
    }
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

  // Returns whether anything was assumed.
  bool AssumeWhatHolds(SizeClass& size_class) {
    bool any = false;
    for (const Equation& equation : open_) {
      while (!TrySolve(equation) && TryAssume(equation, size_class)) any = true;
    }
    return any;
  }

  std::vector<Variable> parent_;  // Union-find, for equations between single slots.
  std::vector<Equation> open_;
  // By root: the product of other slots that it equals, or 0. Each slot is at least 2, so products
  // nest only a few dozen deep.
  std::vector<Polynomial> products_;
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
