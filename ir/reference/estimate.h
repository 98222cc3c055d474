// A reference value with a tolerance: how far a correct implementation may differ from it.
//
// Math functions and float sums introduce tolerance, and later ops propagate it. With a tolerance
// of 0 a value must match bit for bit. With an infinite one, as for a comparison of two nearly
// equal values, it may be anything.
#pragma once

#include "absl/types/span.h"
#include "ir/op.h"
#include "ir/scalar.h"

namespace stitchjit::ir {

struct Estimate {
  Scalar value;
  double tolerance = 0;

  static Estimate Unknown(Scalar value);
  bool Admits(Scalar actual) const;
};

Estimate EstimateElementwise(Op op, DType result, absl::Span<const Estimate> operands);

// The reference for a reduction. It allows any order that keeps a sum of n floats within min(n,
// 512) * u * sum |x|, where u is the unit roundoff. A longer sum may also be off by n * drift * sum
// |x|, since its blocks are added in order.
class Accumulator {
 public:
  Accumulator(Op combiner, DType dtype, double drift);

  void Add(const Estimate& term);
  // Adds a * b, which need not be rounded first.
  void AddProduct(const Estimate& a, const Estimate& b);
  Estimate Result() const;

 private:
  bool Rounds() const;
  void AddReal(long double term, double tolerance);

  Op combiner_;
  double drift_;
  Estimate exact_;  // The state of a reduction that does not round.
  long double total_;
  long double magnitude_;      // Bounds every partial result.
  long double least_ = 1;      // The smallest magnitude that a partial product can have.
  long double tolerance_ = 0;  // Inherited from the terms.
  int64_t count_ = 0;
};

}  // namespace stitchjit::ir
