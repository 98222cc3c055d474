#include "optimizer/loops/overlap.h"

#include <optional>
#include <utility>
#include <vector>

namespace stitchjit::optimizer {
namespace {

// A list of polynomials of slots, which holds if none of them is negative.
using Condition = std::vector<Polynomial>;

Condition Alignment(const Polynomial& read, const Polynomial& write, const IndexAlgebra& algebra) {
  Condition equal;
  for (const auto& [varies, monomial, difference] : algebra.Collect(read - write, &Atom::is_slot))
    equal.insert(equal.end(), {difference, difference * -1});
  return equal;
}

struct Interval {
  Polynomial low, high;
};

// The range of an address that is linear in the loop variables. The range assumes the signs that
// the coefficients have in the example, and those assumptions are added to `signs`.
std::optional<Interval> RangeOf(const Polynomial& address, const IndexAlgebra& algebra,
                                const SizeClass& size_class, Condition& signs) {
  Interval range;
  for (const auto& [varies, monomial, coefficient] : algebra.Collect(address, &Atom::is_slot)) {
    const absl::Span<const ir::Variable> atoms = monomial.terms()[0].factors;
    if (atoms.empty()) {
      range = {range.low + coefficient, range.high + coefficient};
      continue;
    }
    const Atom& loop = algebra.atom(atoms[0]);
    if (atoms.size() > 1 || loop.kind != Atom::Kind::kLoop) return std::nullopt;
    const bool rises = size_class.Example(coefficient) >= 0;
    if (!coefficient.AsConstant()) signs.push_back(coefficient * (rises ? 1 : -1));
    (rises ? range.high : range.low) += coefficient * (loop.bound - 1);
  }
  return range;
}

// Two conditions, either of which shows that the ranges do not meet modulo `modulus`.
std::vector<Condition> Separation(const Polynomial& read, const Polynomial& write,
                                  const Polynomial& modulus, const IndexAlgebra& algebra,
                                  const SizeClass& size_class) {
  Condition signs;
  const auto a = RangeOf(read.SplitBy(modulus).second, algebra, size_class, signs);
  const auto b = RangeOf(write.SplitBy(modulus).second, algebra, size_class, signs);
  if (!a || !b) return {};
  const auto in_order = [&](const Interval& first, const Interval& second) {
    Condition apart = signs;
    apart.insert(apart.end(), {second.low - first.high - 1, first.low + modulus - second.high - 1});
    return apart;
  };
  return {in_order(*a, *b), in_order(*b, *a)};
}

// Tries the size of each suffix of the base's axes as a modulus. For example, two columns of a
// matrix have interleaved addresses, but are apart modulo the row length. If no modulus separates
// the example, this returns the conditions for the first, which may hold at other offsets.
std::vector<Condition> Disjointness(const Polynomial& read, const Polynomial& write,
                                    const ir::Node& base, const IndexAlgebra& algebra,
                                    const SizeClass& size_class) {
  std::vector<Condition> first;
  for (size_t axis = 0; axis < base.shape.size(); ++axis) {
    if (base.shape[axis] == 1) continue;
    Guard guard{.values = Separation(read, write, base.Extent(axis), algebra, size_class)};
    if (size_class.Example(guard) >= 0) return std::move(guard.values);
    if (first.empty()) first = std::move(guard.values);
  }
  return first;
}

}  // namespace

bool CanReadInPlace(LoopBodies& bodies, const Space& space, absl::Span<const StatementId> members,
                    StatementId write, SizeClass& size_class) {
  const Inliner& inliner = bodies.inliner();
  const Statement& writer = bodies.statement(write);
  const Polynomial address = bodies.In(space, write).address;
  std::vector<Guard> guards;
  for (const StatementId id : members) {
    const Statement& reader = bodies.statement(id);
    if (id != write && reader.base == writer.base) return false;
    for (const ExprId read : bodies.In(space, id).reads) {
      const Expr& expr = inliner[read];
      if (expr.id != writer.base) continue;
      if (expr.kind != Expr::Kind::kRead || writer.kind == Statement::Kind::kScatter) return false;
      std::vector<Condition> alternatives = Disjointness(
          expr.index, address, inliner.graph()[writer.node], inliner.algebra(), size_class);
      // A matmul's operands are read in loops of their own, and on a GPU a row has many threads.
      if (!reader.multiplies() && writer.elements == space.elements())
        alternatives.push_back(Alignment(expr.index, address, inliner.algebra()));
      guards.push_back({.values = std::move(alternatives), .low = 0});
      if (size_class.Example(guards.back()) < 0) return false;
    }
  }
  for (Guard& guard : guards) size_class.Require(std::move(guard));
  return true;
}

}  // namespace stitchjit::optimizer
