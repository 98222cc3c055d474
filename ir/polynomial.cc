#include "ir/polynomial.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace stitchjit::ir {

Polynomial::Polynomial(int64_t constant) : Polynomial(Term{constant, {}}) {}

Polynomial::Polynomial(Term term) {
  if (term.coefficient != 0) terms_.push_back(std::move(term));
}

void Polynomial::Add(Term term) {
  if (term.coefficient == 0) return;
  auto* place = std::ranges::lower_bound(terms_, term.factors, std::less<>(), &Term::factors);
  if (place == terms_.end() || place->factors != term.factors) {
    terms_.insert(place, std::move(term));
  } else if ((place->coefficient += term.coefficient) == 0) {
    terms_.erase(place);
  }
}

Polynomial operator+(const Polynomial& a, const Polynomial& b) {
  Polynomial sum = a;
  for (const Polynomial::Term& term : b.terms_) sum.Add(term);
  return sum;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  if (a == 1) return b;
  if (b == 1) return a;
  Polynomial product;
  for (const Polynomial::Term& x : a.terms_) {
    for (const Polynomial::Term& y : b.terms_) {
      Polynomial::Term term{x.coefficient * y.coefficient, {}};
      std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors));
      product.Add(std::move(term));
    }
  }
  return product;
}

std::pair<Polynomial, Polynomial> Polynomial::SplitBy(const Polynomial& divisor) const {
  const Term& by = divisor.terms_.at(0);
  Polynomial quotient;
  Polynomial rest;
  for (const Term& term : terms_) {
    if (term.coefficient % by.coefficient != 0 ||
        !std::ranges::includes(term.factors, by.factors)) {
      rest.Add(term);
      continue;
    }
    Term divided{term.coefficient / by.coefficient, {}};
    std::ranges::set_difference(term.factors, by.factors, std::back_inserter(divided.factors));
    quotient.Add(std::move(divided));
  }
  return {std::move(quotient), std::move(rest)};
}

std::optional<Polynomial> Polynomial::DividedBy(const Polynomial& divisor) const {
  auto [quotient, rest] = SplitBy(divisor);
  if (rest != 0) return std::nullopt;
  return std::move(quotient);
}

Polynomial Polynomial::Substitute(absl::FunctionRef<Polynomial(Variable)> replacement) const {
  Polynomial sum;
  for (const Term& term : terms_) {
    Polynomial product = term.coefficient;
    for (const Variable variable : term.factors) product *= replacement(variable);
    sum += product;
  }
  return sum;
}

int64_t Polynomial::Evaluate(absl::FunctionRef<int64_t(Variable)> value) const {
  uint64_t sum = 0;  // Unsigned, since terms that cancel may each overflow.
  for (const Term& term : terms_) {
    uint64_t product = term.coefficient;
    for (const Variable variable : term.factors) product *= value(variable);
    sum += product;
  }
  return static_cast<int64_t>(sum);
}

std::string Polynomial::ToString(absl::FunctionRef<std::string(Variable)> name) const {
  std::string text;
  for (const Term& term : terms_) {
    std::vector<std::string> parts;
    const int64_t magnitude = std::abs(term.coefficient);
    if (magnitude != 1 || term.factors.empty()) parts.push_back(absl::StrCat(magnitude));
    for (const Variable variable : term.factors) parts.push_back(name(variable));
    const char* sign = term.coefficient < 0 ? "-" : text.empty() ? "" : "+";
    absl::StrAppend(&text, sign, absl::StrJoin(parts, "*"));
  }
  return text.empty() ? "0" : text;
}

Polynomial Product(absl::Span<const Polynomial> factors) {
  Polynomial product = 1;
  for (const Polynomial& factor : factors) product *= factor;
  return product;
}

}  // namespace stitchjit::ir
