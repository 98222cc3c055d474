#include "ir/polynomial.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <new>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/error.h"

namespace stitchjit::ir {
namespace {

using Term = Polynomial::Term;

// Room for the factors of new terms. Its size is fixed, so that the terms can point into it.
using FactorSpace = absl::FixedArray<Variable, 64>;

size_t CountFactors(absl::Span<const Term> terms) {
  size_t count = 0;
  for (const Term& term : terms) count += term.factors.size();
  return count;
}

size_t CountFactors(const Polynomial::Terms& terms) {
  return CountFactors({terms.begin(), terms.size()});
}

// a + sign * b
Polynomial Combine(const Polynomial& a, int64_t sign, const Polynomial& b) {
  Polynomial::Builder sum;
  for (const Term& term : a.terms()) sum.Add(term);
  for (const Term& term : b.terms()) sum.Add({sign * term.coefficient, term.factors});
  return sum.Build();
}

bool Divides(const Term& divisor, const Term& term) {
  return std::ranges::includes(term.factors, divisor.factors) &&
         (divisor.coefficient == 1 || term.coefficient % divisor.coefficient == 0);
}

}  // namespace

// Terms mostly arrive in order, so the search starts from the end.
void Polynomial::Builder::Add(Term term) {
  if (term.coefficient == 0) return;
  size_t place = terms_.size();
  while (place > 0 && term.factors < terms_[place - 1].factors) --place;
  if (place == 0 || terms_[place - 1].factors != term.factors) {
    terms_.push_back(term);
    std::rotate(terms_.begin() + place, terms_.end() - 1, terms_.end());
  } else if ((terms_[place - 1].coefficient += term.coefficient) == 0) {
    terms_.erase(terms_.begin() + place - 1);
  }
}

Polynomial::Polynomial(Term term) : Polynomial(FromCanonical({&term, term.coefficient != 0})) {}

Polynomial Polynomial::FromCanonical(absl::Span<const Term> terms) {
  Polynomial result;
  Data& data = result.data_;
  if (terms.empty()) return result;
  if (const auto& [coefficient, factors] = terms[0]; terms.size() == 1 &&
                                                     factors.size() <= data.factors.size() &&
                                                     std::in_range<int32_t>(coefficient)) {
    data.head = static_cast<int32_t>(coefficient);
    for (const Variable factor : factors) data.factors[data.length++] = factor;
    return result;
  }
  const size_t bytes =
      sizeof(Block) + terms.size() * sizeof(Term) + CountFactors(terms) * sizeof(Variable);
  data.block = new (::operator new(bytes)) Block{1};
  data.length = -static_cast<int32_t>(terms.size());
  Term* next_term = data.block->terms();
  auto* next_factor = reinterpret_cast<Variable*>(next_term + terms.size());
  uint64_t digest = 0;
  for (const auto& [coefficient, factors] : terms) {
    new (next_term++) Term{coefficient, {next_factor, factors.size()}};
    digest = Mix(digest, coefficient);
    for (const Variable factor : factors) digest = Mix(digest, *next_factor++ = factor);
  }
  data.head = static_cast<int32_t>(Mix(digest, 0) >> 32);
  return result;
}

// The last owner, which most are, needs no atomic write.
void Polynomial::Release() {
  std::atomic<int32_t>& references = data_.block->references;
  if (references.load(std::memory_order_acquire) == 1 ||
      references.fetch_sub(1, std::memory_order_acq_rel) == 1)
    ::operator delete(data_.block);
}

bool Polynomial::HasTermsOf(const Polynomial& other) const {
  return std::ranges::equal(terms(), other.terms(), [](const Term& a, const Term& b) {
    return a.coefficient == b.coefficient && a.factors == b.factors;
  });
}

Polynomial operator+(const Polynomial& a, const Polynomial& b) {
  return a == 0 ? b : b == 0 ? a : Combine(a, 1, b);
}

Polynomial operator-(const Polynomial& a, const Polynomial& b) {
  return b == 0 ? a : Combine(a, -1, b);
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  if (a == 1 || b == 0) return b;
  if (b == 1 || a == 0) return a;
  const Polynomial::Terms left = a.terms();
  const Polynomial::Terms right = b.terms();
  FactorSpace space(CountFactors(left) * right.size() + CountFactors(right) * left.size());
  Variable* next = space.data();
  Polynomial::Builder product;
  for (const Term& x : left) {
    for (const Term& y : right) {
      Variable* const first = next;
      next = std::ranges::merge(x.factors, y.factors, first).out;
      product.Add({x.coefficient * y.coefficient, absl::MakeSpan(first, next)});
    }
  }
  return product.Build();
}

std::pair<Polynomial, Polynomial> Polynomial::SplitBy(const Polynomial& divisor) const {
  if (divisor == 1) return {*this, 0};
  if (divisor == 0) Unreachable("a polynomial is divided by zero");
  const Term by = divisor.terms()[0];
  FactorSpace space(CountFactors(terms()));
  Variable* next = space.data();
  Builder quotient, rest;
  for (const Term& term : terms()) {
    if (!Divides(by, term)) {
      rest.Add(term);
      continue;
    }
    Variable* const first = next;
    next = std::ranges::set_difference(term.factors, by.factors, first).out;
    quotient.Add({term.coefficient / by.coefficient, absl::MakeSpan(first, next)});
  }
  return {quotient.Build(), rest.Build()};
}

std::optional<Polynomial> Polynomial::DividedBy(const Polynomial& divisor) const {
  const auto is_multiple = [&](const Term& term) { return Divides(divisor.terms()[0], term); };
  if (divisor != 0 && !std::ranges::all_of(terms(), is_multiple)) return std::nullopt;
  return SplitBy(divisor).first;
}

Polynomial Polynomial::Substitute(absl::FunctionRef<Polynomial(Variable)> replacement) const {
  if (data_.head == 1 && data_.length == 1) return replacement(data_.factors[0]);
  Polynomial sum;
  for (const Term& term : terms()) {
    Polynomial product = term.coefficient;
    for (const Variable variable : term.factors) product *= replacement(variable);
    sum += product;
  }
  return sum;
}

int64_t Polynomial::Evaluate(absl::FunctionRef<int64_t(Variable)> value) const {
  uint64_t sum = 0;  // Unsigned, since terms that cancel may each overflow.
  for (const Term& term : terms()) {
    uint64_t product = term.coefficient;
    for (const Variable variable : term.factors) product *= value(variable);
    sum += product;
  }
  return static_cast<int64_t>(sum);
}

std::string Polynomial::ToString(absl::FunctionRef<std::string(Variable)> name) const {
  std::string text;
  for (const Term& term : terms()) {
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

Polynomial CommonFactor(const Polynomial& a, const Polynomial& b) {
  Polynomial::Factors common;
  std::ranges::set_intersection(a.terms()[0].factors, b.terms()[0].factors,
                                std::back_inserter(common));
  return Polynomial({1, common});
}

}  // namespace stitchjit::ir
