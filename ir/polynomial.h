// Integer polynomials in canonical form: the language of symbolic sizes and addresses.
//
// Equal polynomials compare equal, so "does this kernel read what that one wrote, in the same
// place?" is a comparison.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"

namespace stitchjit::ir {

// In a graph, variable n stands for slot n. The optimizer's own variables follow the slots.
using Variable = int32_t;

class Polynomial {
 public:
  using Factors = absl::InlinedVector<Variable, 6>;  // Sorted; a power repeats its variable.

  struct Term {
    int64_t coefficient;
    Factors factors;

    bool operator==(const Term&) const = default;
    template <typename H>
    friend H AbslHashValue(H hash, const Term& term) {
      return H::combine(std::move(hash), term.coefficient, term.factors);
    }
  };

  Polynomial() = default;
  Polynomial(int64_t constant);  // Implicit, so that formulas read naturally.
  explicit Polynomial(Term term);
  static Polynomial Of(Variable variable) { return Polynomial(Term{1, {variable}}); }

  absl::Span<const Term> terms() const { return terms_; }
  std::optional<int64_t> AsConstant() const {
    if (terms_.empty()) return 0;
    if (terms_.size() == 1 && terms_[0].factors.empty()) return terms_[0].coefficient;
    return std::nullopt;
  }

  // Returns {q, r} with *this == q * divisor + r, where r keeps the terms that `divisor` does not
  // divide. The divisor has exactly one term.
  std::pair<Polynomial, Polynomial> SplitBy(const Polynomial& divisor) const;
  // The quotient, if the division is exact for all values of the variables.
  std::optional<Polynomial> DividedBy(const Polynomial& divisor) const;

  Polynomial Substitute(absl::FunctionRef<Polynomial(Variable)> replacement) const;
  int64_t Evaluate(absl::FunctionRef<int64_t(Variable)> value) const;
  std::string ToString(absl::FunctionRef<std::string(Variable)> name) const;

  friend Polynomial operator+(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  Polynomial& operator+=(const Polynomial& other) { return *this = *this + other; }
  Polynomial& operator*=(const Polynomial& other) { return *this = *this * other; }
  bool operator==(const Polynomial&) const = default;
  bool operator==(int64_t constant) const { return AsConstant() == constant; }

  template <typename H>
  friend H AbslHashValue(H hash, const Polynomial& polynomial) {
    return H::combine(std::move(hash), polynomial.terms_);
  }

 private:
  void Add(Term term);

  absl::InlinedVector<Term, 1> terms_;  // Sorted by factors, with no zero coefficient.
};

Polynomial Product(absl::Span<const Polynomial> factors);

}  // namespace stitchjit::ir
