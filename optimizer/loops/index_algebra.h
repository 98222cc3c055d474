// Index arithmetic as polynomials over slots, loop variables and a few opaque atoms.
//
// There is no remainder atom: x mod d is written x - d * (x / d). Splitting a position into
// coordinates and joining them again with dense strides therefore cancels to the position, and
// reshapes, broadcasts and transposes cost nothing unless they really need a division.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ir/graph.h"
#include "ir/interner.h"
#include "ir/shape.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::optimizer {

using ir::Graph;
using ir::Node;
using ir::NodeId;
using ir::Polynomial;
using Index = absl::InlinedVector<Polynomial, 4>;

struct Atom {
  enum class Kind : uint8_t {
    kSlot,
    kLoop,      // Counts from 0 up to `bound`, along the one axis in `varies`.
    kQuotient,  // numerator / bound, rounded down.
    kLog2,      // Of the lesser of `numerator` and `bound`, rounded up.
    kPow2,      // 2 to the power `numerator`.
    kAlias,     // Stands for `numerator`, which has too many terms to repeat.
    kLookup,    // A checked index that a kernel reads from data: the value of `expr`.
  };

  Kind kind = Kind::kSlot;
  Variance varies = 0;
  Polynomial bound = 0;
  Polynomial numerator = 0;
  int32_t expr = -1;
  bool from_slots = false;  // It depends only on slots, so a kernel takes it as an argument.

  bool is_slot() const { return kind == Kind::kSlot; }

  bool operator==(const Atom&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Atom& a) {
    return H::combine(std::move(hash), a.varies, a.bound, a.numerator, a.expr);
  }
};

// All the terms of a polynomial that have the same `monomial` as their unknown part.
struct LikeTerms {
  Variance varies;
  Polynomial monomial, coefficient;
};

class IndexAlgebra {
 public:
  explicit IndexAlgebra(int slot_count) : slot_count_(slot_count) {}

  Polynomial Loop(Variance axis, const Polynomial& extent);
  // The divisor is a positive product of sizes.
  Polynomial Quotient(const Polynomial& numerator, const Polynomial& divisor);
  Polynomial CeilQuotient(const Polynomial& numerator, const Polynomial& divisor);
  // The arguments of Log2 and Pow2 are positive, and depend only on slots.
  Polynomial Log2(const Polynomial& size, const Polynomial& most = ir::kMaxElements);
  Polynomial Pow2(const Polynomial& exponent);
  // One variable that stands for a polynomial of slots.
  Polynomial Alias(const Polynomial& value);
  Polynomial Lookup(int32_t expr, Variance varies);

  // From a row-major position to coordinates, and back.
  Index Split(const Polynomial& position, absl::Span<const Polynomial> shape);
  static Polynomial Join(absl::Span<const Polynomial> index, absl::Span<const Polynomial> shape);

  // Valid until the next atom is made.
  const Atom& atom(ir::Variable variable) const {
    return variable < slot_count_ ? slot_ : atoms_[variable - slot_count_];
  }
  Variance VarianceOf(const Polynomial& polynomial) const;
  bool IsFromSlots(const Polynomial& polynomial) const;
  // `size` must depend only on slots.
  int64_t Evaluate(const Polynomial& size, ir::Integers slots) const;

  // Collects like terms. The atoms that are `known` go in the coefficients. The terms that vary
  // with the outermost loops come first.
  absl::InlinedVector<LikeTerms, 4> Collect(const Polynomial& polynomial,
                                            absl::FunctionRef<bool(const Atom&)> known) const;

  // Returns {base, step} with address == base + step * column. The base varies with the column
  // only if the address is not linear in it.
  std::pair<Polynomial, Polynomial> SplitColumn(const Polynomial& address) const;

  // Whether `address` can move by more than one element from one column to the next.
  bool IsStrided(const Polynomial& address) const;

  // The divisors of the quotients in `address` that change from one column to the next.
  std::vector<Polynomial> ColumnDivisors(const Polynomial& address) const;

  // Whether `address` is transposed: it has a fixed large stride along a row, and moves one element
  // from each `row` to the next, except where a quotient of the row changes.
  bool RunsDownRows(const Polynomial& address, const Polynomial& row) const;

  std::string ToString(const Polynomial& polynomial) const;

 private:
  Polynomial Intern(Atom atom);
  Polynomial IrreducibleQuotient(const Polynomial& numerator, const Polynomial& divisor);

  int slot_count_;
  Atom slot_ = {.from_slots = true};
  Interner<Atom> atoms_;  // Numbered from slot_count_.
  Memo<std::pair<Polynomial, ir::SymbolicShape>, Index> splits_;
};

}  // namespace stitchjit::optimizer
