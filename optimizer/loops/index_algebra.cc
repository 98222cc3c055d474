#include "optimizer/loops/index_algebra.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/text.h"

namespace stitchjit::optimizer {

using ir::Variable;
using Kind = Atom::Kind;

Polynomial IndexAlgebra::Intern(Atom atom) {
  return Polynomial::Of(slot_count_ + atoms_.Insert(std::move(atom)).first);
}

Polynomial IndexAlgebra::Alias(const Polynomial& value) {
  return Intern({.kind = Kind::kAlias, .numerator = value, .from_slots = true});
}

Polynomial IndexAlgebra::Loop(Variance axis, const Polynomial& extent) {
  if (extent == 1) return 0;
  return Intern({.kind = Kind::kLoop, .varies = axis, .bound = extent});
}

Polynomial IndexAlgebra::Lookup(int32_t expr, Variance varies) {
  return Intern({.kind = Kind::kLookup, .varies = varies, .expr = expr});
}

Polynomial IndexAlgebra::Quotient(const Polynomial& numerator, const Polynomial& divisor) {
  // (d * q + r) / d == q + r / d
  const auto [whole, rest] = numerator.SplitBy(divisor);
  return rest == 0 ? whole : whole + IrreducibleQuotient(rest, divisor);
}

Polynomial IndexAlgebra::IrreducibleQuotient(const Polynomial& numerator,
                                             const Polynomial& divisor) {
  for (const Polynomial::Term& term : numerator.terms()) {
    if (term.coefficient != 1 || term.factors.size() != 1) continue;
    const Atom part = atom(term.factors[0]);  // A copy, as interning moves the atoms.
    const Polynomial others = numerator - Polynomial(term);
    // (x / a) / d == x / (a * d)
    if (part.kind == Kind::kQuotient && others == 0) {
      return Quotient(part.numerator, part.bound * divisor);
    }
    // (n * u + i) / (n * e) == u / e, where 0 <= i < n
    if (part.kind != Kind::kLoop) continue;
    const auto u = others.DividedBy(part.bound);
    const auto e = divisor.DividedBy(part.bound);
    if (u && e) return Quotient(*u, *e);
  }
  return Intern({.kind = Kind::kQuotient,
                 .varies = VarianceOf(numerator),
                 .bound = divisor,
                 .numerator = numerator,
                 .from_slots = IsFromSlots(numerator)});
}

Polynomial IndexAlgebra::CeilQuotient(const Polynomial& numerator, const Polynomial& divisor) {
  return Quotient(numerator + divisor - 1, divisor);
}

Polynomial IndexAlgebra::Log2(const Polynomial& size, const Polynomial& most) {
  if (size == 1) return 0;
  return Intern({.kind = Kind::kLog2, .bound = most, .numerator = size, .from_slots = true});
}

Polynomial IndexAlgebra::Pow2(const Polynomial& exponent) {
  if (const auto constant = exponent.AsConstant()) return int64_t{1} << *constant;
  return Intern({.kind = Kind::kPow2, .numerator = exponent, .from_slots = true});
}

Index IndexAlgebra::Split(const Polynomial& position, absl::Span<const Polynomial> shape) {
  return splits_.Get({position, {shape.begin(), shape.end()}}, [&] {
    Index index(shape.size());
    const size_t first =
        std::ranges::find_if(shape, [](const Polynomial& size) { return size != 1; }) -
        shape.begin();
    Polynomial rest = position;
    for (size_t axis = shape.size(); axis-- > first;) {
      Polynomial outer = axis == first ? 0 : Quotient(rest, shape[axis]);
      index[axis] = rest - outer * shape[axis];
      rest = std::move(outer);
    }
    return index;
  });
}

Polynomial IndexAlgebra::Join(absl::Span<const Polynomial> index,
                              absl::Span<const Polynomial> shape) {
  Polynomial position;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + index[axis];
  }
  return position;
}

Variance IndexAlgebra::VarianceOf(const Polynomial& polynomial) const {
  Variance varies = 0;
  for (const Polynomial::Term& term : polynomial.terms()) {
    for (const Variable factor : term.factors) varies |= atom(factor).varies;
  }
  return varies;
}

int64_t IndexAlgebra::Evaluate(const Polynomial& size, ir::Integers slots) const {
  return size.Evaluate([&](ir::Variable variable) -> int64_t {
    const Atom& part = atom(variable);
    if (part.kind == Atom::Kind::kSlot) return slots[variable];
    const int64_t number = Evaluate(part.numerator, slots);
    if (part.kind == Atom::Kind::kAlias) return number;
    if (part.kind == Atom::Kind::kPow2) return int64_t{1} << std::min<int64_t>(number, 62);
    const int64_t bound = Evaluate(part.bound, slots);
    if (part.kind == Atom::Kind::kQuotient) return number / bound;
    return std::bit_width(static_cast<uint64_t>(std::min(number, bound) - 1));
  });
}

bool IndexAlgebra::IsFromSlots(const Polynomial& polynomial) const {
  return std::ranges::all_of(polynomial.terms(), [&](const Polynomial::Term& term) {
    return std::ranges::all_of(term.factors,
                               [&](Variable factor) { return atom(factor).from_slots; });
  });
}

absl::InlinedVector<LikeTerms, 4> IndexAlgebra::Collect(
    const Polynomial& polynomial, absl::FunctionRef<bool(const Atom&)> known) const {
  absl::InlinedVector<LikeTerms, 4> collected;
  for (const Polynomial::Term& term : polynomial.terms()) {
    Polynomial::Factors constant, unknown;
    for (const Variable factor : term.factors)
      (known(atom(factor)) ? constant : unknown).push_back(factor);
    const Polynomial monomial({1, unknown});
    auto* like = std::ranges::find(collected, monomial, &LikeTerms::monomial);
    if (like == collected.end())
      like = &collected.emplace_back(LikeTerms{VarianceOf(monomial), monomial, 0});
    like->coefficient += Polynomial({term.coefficient, constant});
  }
  std::ranges::sort(collected, std::less<>(), [](const LikeTerms& like) {
    return std::pair(like.varies, like.monomial.terms()[0].factors);
  });
  return collected;
}

std::pair<Polynomial, Polynomial> IndexAlgebra::SplitColumn(const Polynomial& address) const {
  for (const Polynomial::Term& term : address.terms()) {
    for (const Variable factor : term.factors) {
      if (atom(factor).kind != Kind::kLoop || atom(factor).varies != kByColumn) continue;
      auto [step, base] = address.SplitBy(Polynomial::Of(factor));
      return {std::move(base), std::move(step)};
    }
  }
  return {address, 0};
}

bool IndexAlgebra::IsStrided(const Polynomial& address) const {
  return std::ranges::any_of(address.terms(), [&](const Polynomial::Term& term) {
    const auto varies = [&](Variable factor) { return (atom(factor).varies & kByColumn) != 0; };
    return std::ranges::any_of(term.factors, varies) &&
           (term.factors.size() > 1 || std::abs(term.coefficient) > 1 ||
            atom(term.factors[0]).kind != Kind::kLoop);
  });
}

std::vector<Polynomial> IndexAlgebra::ColumnDivisors(const Polynomial& address) const {
  std::vector<Polynomial> divisors;
  for (const Polynomial::Term& term : address.terms()) {
    for (const Variable factor : term.factors) {
      const Atom& part = atom(factor);
      if (part.kind == Kind::kQuotient && (part.varies & kByColumn) != 0) {
        divisors.push_back(part.bound);
      }
    }
  }
  return divisors;
}

bool IndexAlgebra::RunsDownRows(const Polynomial& address, const Polynomial& row) const {
  const auto [base, step] = SplitColumn(address);
  if (step == 0 || step == 1 || step == -1 || !IsFromSlots(step) || row == 0) return false;
  const auto [down, rest] = base.SplitBy(row);
  const auto is_steady = [&](Variable factor) {
    const Atom& part = atom(factor);
    return part.varies == 0 || (part.kind == Kind::kQuotient && part.numerator == row);
  };
  return down == 1 && std::ranges::all_of(rest.terms(), [&](const Polynomial::Term& term) {
           return std::ranges::all_of(term.factors, is_steady);
         });
}

std::string IndexAlgebra::ToString(const Polynomial& polynomial) const {
  return polynomial.ToString([&](Variable variable) -> std::string {
    const Atom& part = atom(variable);
    switch (part.kind) {
      case Kind::kSlot:
        return ir::SlotName(variable);
      case Kind::kLoop:
        return AxisName(part.varies);
      case Kind::kQuotient:
        return absl::StrCat("((", ToString(part.numerator), ")/(", ToString(part.bound), "))");
      case Kind::kLog2:
        return absl::StrCat("log2(min(", ToString(part.numerator), ", ", ToString(part.bound),
                            "))");
      case Kind::kPow2:
        return absl::StrCat("2^(", ToString(part.numerator), ")");
      case Kind::kAlias:
        return absl::StrCat("sum", variable);
      case Kind::kLookup:
        break;
    }
    return absl::StrCat("lookup", part.expr);
  });
}

}  // namespace stitchjit::optimizer
