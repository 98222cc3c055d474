// A reference value together with how far a correct implementation may stray from it.
//
// Slack starts at math functions and float sums, and flows on from there. A value with no slack
// must match bit for bit; one with infinite slack, such as a comparison too close to call, may be
// anything.
#pragma once

#include "absl/types/span.h"
#include "ir/op.h"
#include "ir/scalar.h"

namespace stitchjit::ir {

struct Estimate {
  Scalar value;
  double slack = 0;

  static Estimate Unknown(Scalar value);
  bool Admits(Scalar actual) const;
};

Estimate EstimateElementwise(Op op, DType result, absl::Span<const Estimate> operands);

// Folds terms, in any order that keeps a sum of n floats within min(n, 512) * u * sum |x|, where
// u is the unit roundoff. A longer sum may also be off by n * drift * sum |x|, since its blocks are
// added in order.
class Fold {
 public:
  Fold(Op combiner, DType dtype, double drift);

  void Add(const Estimate& term);
  // Adds a * b, which need not be rounded first.
  void AddProduct(const Estimate& a, const Estimate& b);
  Estimate Result() const;

 private:
  bool Rounds() const;
  void AddReal(long double term, double slack);

  Op combiner_;
  double drift_;
  Estimate exact_;  // The state of a fold that does not round.
  long double total_;
  long double magnitude_;  // Bounds every partial result.
  long double least_ = 1;  // The smallest magnitude that a partial product can have.
  long double slack_ = 0;  // Inherited from the terms.
  int64_t count_ = 0;
};

}  // namespace stitchjit::ir
