#include "ir/reference/estimate.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/container/inlined_vector.h"
#include "ir/reference/elementwise.h"

namespace stitchjit::ir {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::infinity();

double Largest(DType dtype) { return Scalar{dtype, Scalar::Highest(dtype).bits - 1}.AsDouble(); }

// Whether the op's extremes over the operand's interval lie at the interval's ends, to within
// rounding. Most ops have their poles, jumps and turning points at zero.
bool HasExtremesAtEnds(Op op, const Estimate& operand) {
  if (operand.tolerance == 0) return true;
  if (operand.tolerance == kUnknown) return false;
  const double x = operand.value.AsDouble();
  constexpr Op kMonotonic[] = {Op::kAdd,     Op::kSubtract, Op::kMultiply, Op::kNegative,
                               Op::kMaximum, Op::kMinimum,  Op::kWhere,    Op::kExp,
                               Op::kTanh,    Op::kErf,      Op::kErfc};
  if (std::ranges::count(kMonotonic, op) > 0) return true;
  if (op == Op::kRemainder || op == Op::kPow || op == Op::kLgamma || op == Op::kDigamma)
    return false;
  const bool is_periodic = op == Op::kSin || op == Op::kCos || op == Op::kTan;
  return operand.tolerance < (is_periodic ? 0.25 * std::abs(std::sin(2 * x)) : std::abs(x));
}

// How far the result moves as the operands go to the corners of their intervals.
double Spread(Op op, Scalar center, absl::Span<const Estimate> operands) {
  double spread = 0;
  absl::InlinedVector<Scalar, 3> corner(operands.size());
  for (unsigned signs = 0; signs < 1U << operands.size(); ++signs) {
    for (size_t i = 0; i < operands.size(); ++i) {
      const auto& [value, tolerance] = operands[i];
      const double moved = value.AsDouble() + ((signs >> i & 1) != 0 ? tolerance : -tolerance);
      corner[i] = tolerance == 0 ? value : Scalar::FromDouble(value.dtype, moved);
    }
    const Scalar result = ApplyScalar(op, center.dtype, corner);
    if (Estimate{center}.Admits(result)) continue;
    const double distance = std::abs(result.AsDouble() - center.AsDouble());
    if (!IsFloat(center.dtype) || !std::isfinite(distance)) return kUnknown;
    spread = std::max({spread, distance, Ulp(center.dtype, 0)});
  }
  return spread;
}

bool Overlap(const Estimate& a, const Estimate& b) {
  return std::abs(a.value.AsDouble() - b.value.AsDouble()) <= a.tolerance + b.tolerance;
}

}  // namespace

Estimate Estimate::Unknown(Scalar value) { return {value, kUnknown}; }

bool Estimate::Admits(Scalar actual) const {
  if (actual == value || tolerance == kUnknown) return true;
  if (!IsFloat(value.dtype)) return false;
  if (std::isnan(value.AsDouble())) return std::isnan(actual.AsDouble());
  return tolerance > 0 && std::abs(actual.AsDouble() - value.AsDouble()) <= tolerance;
}

Estimate EstimateElementwise(Op op, DType result, absl::Span<const Estimate> operands) {
  if (op == Op::kWhere && operands[0].tolerance == 0) {
    return operands[operands[0].value.bits != 0 ? 1 : 2];
  }
  absl::InlinedVector<Scalar, 3> values;
  for (const Estimate& operand : operands) values.push_back(operand.value);
  Estimate estimate{ApplyScalar(op, result, values)};

  if ((op == Op::kSignbit || op == Op::kCopysign) && std::isnan(values.back().AsDouble())) {
    return Estimate::Unknown(estimate.value);  // The sign of a NaN is part of its payload.
  }
  if (std::ranges::any_of(operands, [](const Estimate& x) { return x.tolerance > 0; })) {
    const bool is_bounded =
        std::ranges::all_of(operands, [&](auto& x) { return HasExtremesAtEnds(op, x); });
    const bool may_tie =
        (op == Op::kEqual || op == Op::kNotEqual) && Overlap(operands[0], operands[1]);
    estimate.tolerance = is_bounded && !may_tie ? Spread(op, estimate.value, operands) : kUnknown;
  }
  const double value = estimate.value.AsDouble();
  if (IsApproximate(op, result) && std::isfinite(value)) {
    // A half type rounds the float32 result, which moves it one step at most.
    const double scale = ErrorScale(op, result, values[0].AsDouble(), value);
    estimate.tolerance +=
        (IsHalf(result) ? 1 : kMathUlps) * Ulp(result, scale + estimate.tolerance);
    if (std::abs(value) + estimate.tolerance > Largest(result)) estimate.tolerance = kUnknown;
  }
  return estimate;
}

Accumulator::Accumulator(Op combiner, DType dtype, double drift)
    : combiner_(combiner),
      drift_(drift),
      exact_{Identity(combiner, dtype)},
      total_(exact_.value.AsDouble()),
      magnitude_(total_) {}

bool Accumulator::Rounds() const {
  return IsFloat(exact_.value.dtype) && (combiner_ == Op::kAdd || combiner_ == Op::kMultiply);
}

void Accumulator::Add(const Estimate& term) {
  if (Rounds()) return AddReal(term.value.AsDouble(), term.tolerance);
  exact_ = EstimateElementwise(combiner_, exact_.value.dtype, {exact_, term});
}

void Accumulator::AddProduct(const Estimate& a, const Estimate& b) {
  if (!Rounds()) return Add(EstimateElementwise(Op::kMultiply, exact_.value.dtype, {a, b}));
  const double x = a.value.AsDouble();
  const double y = b.value.AsDouble();
  const bool exact = a.tolerance == 0 && b.tolerance == 0;
  AddReal(static_cast<long double>(x) * y,
          exact
              ? 0
              : a.tolerance * std::abs(y) + b.tolerance * std::abs(x) + a.tolerance * b.tolerance);
}

void Accumulator::AddReal(long double term, double tolerance) {
  ++count_;
  const long double size = std::isfinite(term) ? std::abs(term) : 0;
  if (combiner_ == Op::kAdd) {
    total_ += term;
    tolerance_ += tolerance;
    magnitude_ += size + tolerance;
    return;
  }
  if (tolerance_ != 0 || tolerance != 0)
    tolerance_ = tolerance_ * (size + tolerance) + std::abs(total_) * tolerance;
  total_ *= term;
  magnitude_ *= std::max(size + tolerance, 1.0L);
  if (size > 0) least_ *= std::min(size, 1.0L);
}

Estimate Accumulator::Result() const {
  if (!Rounds()) return exact_;
  const DType dtype = exact_.value.dtype;
  const Scalar value = Scalar::FromDouble(dtype, static_cast<double>(total_));
  // Whether a partial result overflows or underflows depends on the order.
  const bool in_range =
      magnitude_ < Largest(dtype) / 2 && least_ > std::ldexp(1.0, 2 - MaxExponent(dtype));
  if (!in_range || !std::isfinite(tolerance_)) return Estimate::Unknown(value);
  if (!std::isfinite(total_)) return tolerance_ == 0 ? Estimate{value} : Estimate::Unknown(value);

  const auto count = static_cast<long double>(count_);
  const long double scale = combiner_ == Op::kAdd ? std::min(count, 512.0L) * magnitude_
                                                  : count * (std::abs(total_) + tolerance_);
  long double rounding = std::ldexp(scale, -Precision(dtype)) + count * Ulp(dtype, 0);
  if (combiner_ == Op::kAdd && count > 512) rounding += count * drift_ * magnitude_;
  return {value, static_cast<double>(tolerance_ + rounding) + Ulp(dtype, value.AsDouble())};
}

}  // namespace stitchjit::ir
