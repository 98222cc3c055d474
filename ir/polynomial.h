// Integer polynomials in canonical form: the language of symbolic sizes and addresses.
//
// Equal polynomials compare equal, so "does this kernel read what that one wrote, in the same
// place?" is a comparison.
#pragma once

#include <array>
#include <atomic>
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

// An immutable value. Planning mostly copies, compares and hashes polynomials, so each of those
// takes constant time: a short monomial is stored inline, and any other polynomial is in a shared
// block, and carries its hash.
class Polynomial {
 public:
  using Factors = absl::InlinedVector<Variable, 6>;

  // The factors are sorted, and a power repeats its variable. They are not owned.
  struct Term {
    int64_t coefficient;
    absl::Span<const Variable> factors;
  };

  // A view of a polynomial's terms. They are sorted by factors, and no coefficient is zero.
  class Terms {
   public:
    const Term* begin() const { return shared_ ? shared_ : &only_; }
    const Term* end() const { return begin() + size_; }
    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    Term operator[](size_t position) const { return begin()[position]; }

   private:
    friend Polynomial;
    Term only_ = {};
    const Term* shared_ = nullptr;
    size_t size_ = 0;
  };

  // Collects terms in any order, and allocates once.
  class Builder;

  Polynomial() = default;
  Polynomial(int64_t constant) {  // Implicit, so that formulas read naturally.
    data_.head = static_cast<int32_t>(constant);
    if (data_.head != constant) *this = Polynomial(Term{constant, {}});
  }
  explicit Polynomial(Term term);
  static Polynomial Of(Variable variable) {
    Polynomial monomial;
    monomial.data_ = {.head = 1, .length = 1, .factors = {variable}};
    return monomial;
  }

  Polynomial(const Polynomial& other) : data_(other.data_) {
    if (is_shared()) data_.block->references.fetch_add(1, std::memory_order_relaxed);
  }
  Polynomial(Polynomial&& other) noexcept : data_(std::exchange(other.data_, {})) {}
  Polynomial& operator=(Polynomial other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }
  ~Polynomial() {
    if (is_shared()) Release();
  }

  Terms terms() const {
    Terms terms;
    if (is_shared()) {
      terms.shared_ = data_.block->terms();
      terms.size_ = -data_.length;
    } else {
      terms.only_ = {data_.head, {data_.factors.data(), static_cast<size_t>(data_.length)}};
      terms.size_ = data_.head != 0;
    }
    return terms;
  }
  std::optional<int64_t> AsConstant() const {
    if (data_.length == 0) return data_.head;
    if (data_.length == -1 && terms()[0].factors.empty()) return terms()[0].coefficient;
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
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  Polynomial& operator+=(const Polynomial& other) { return *this = *this + other; }
  Polynomial& operator*=(const Polynomial& other) { return *this = *this * other; }
  bool operator==(int64_t constant) const { return AsConstant() == constant; }
  bool operator==(const Polynomial& other) const {
    if (data_.head != other.data_.head || data_.length != other.data_.length) return false;
    if (is_shared()) return data_.block == other.data_.block || HasTermsOf(other);
    return __builtin_memcmp(&data_.factors, &other.data_.factors, sizeof data_.factors) == 0;
  }

  template <typename H>
  friend H AbslHashValue(H hash, const Polynomial& polynomial) {
    uint64_t digest = static_cast<uint32_t>(polynomial.data_.head);
    for (int32_t i = 0; i < polynomial.data_.length; ++i)
      digest = Mix(digest, polynomial.data_.factors[i]);
    return H::combine(std::move(hash), digest);
  }

 private:
  // The terms follow it in the same allocation, and then their factors.
  struct alignas(Term) Block {
    Term* terms() { return reinterpret_cast<Term*>(this + 1); }

    std::atomic<int32_t> references;
  };

  struct Data {
    int32_t head = 0;    // The coefficient. With a block, the hash.
    int32_t length = 0;  // The number of factors. With a block, minus the number of terms.
    union {
      std::array<Variable, 4> factors = {};  // Unused ones are zero.
      Block* block;
    };
  };

  static uint64_t Mix(uint64_t digest, uint64_t word) {
    return (digest + 1) * 0x9E3779B97F4A7C15 + word;
  }
  static Polynomial FromCanonical(absl::Span<const Term> terms);

  bool is_shared() const { return data_.length < 0; }
  bool HasTermsOf(const Polynomial& other) const;
  void Release();

  Data data_;
};

class Polynomial::Builder {
 public:
  // The factors must outlive the builder.
  void Add(Term term);
  Polynomial Build() const { return FromCanonical(terms_); }

 private:
  absl::InlinedVector<Term, 12> terms_;
};

Polynomial Product(absl::Span<const Polynomial> factors);

// The greatest common divisor of two products of variables.
Polynomial CommonFactor(const Polynomial& a, const Polynomial& b);

}  // namespace stitchjit::ir
