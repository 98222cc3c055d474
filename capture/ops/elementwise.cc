#include "capture/ops/elementwise.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "capture/ops/complex/complex.h"
#include "capture/ops/public/math.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

using ir::Domain;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

ir::Scalar ValueOf(const Tensor& host_scalar) {
  return {host_scalar.dtype(), static_cast<uint64_t>(host_scalar.node->slots[0])};
}

bool Fits(const Tensor& x, DType dtype) {
  return !x.node->is_host_scalar || capture::Fits(ValueOf(x), dtype);
}

// The dtype in which `op` takes operands that promote to `common`.
DType OperandType(Op op, DType common, const Tensor& a, const Tensor* b) {
  const Domain domain = Info(op).domain;
  if (Accepts(domain, common) || TakesComplex(op, common)) return common;
  if (domain == Domain::kFloat && !IsComplex(common)) return FloatOperandType(op, common);
  const char* const needed = IsComplex(common)            ? "real numbers"
                             : domain == Domain::kNumber  ? "numbers"
                             : domain == Domain::kInteger ? "integers"
                                                          : "integers or bools";
  Fail(ErrorCode::kType, "needs ", needed, ", but got ", a.Describe(),
       b ? " and " + b->Describe() : "");
}

// A signed integer and a u64 promote to f64, which cannot tell all of their values apart.
Tensor CompareAcrossSigns(Op op, const Tensor& a, const Tensor& b) {
  const bool first_is_signed = IsSigned(a.dtype());
  const bool if_negative = op == Op::kNotEqual || (op != Op::kEqual && first_is_signed);
  return Where((first_is_signed ? a : b) < 0, if_negative,
               Binary(op, Cast(a, DType::kU64), Cast(b, DType::kU64)));
}

[[gnu::noinline]] Tensor PromotedBinary(Op op, Tensor a, Tensor b) {
  const DType dtype =
      OperandType(op, IsPredicate(op) ? ComparisonType(a, b) : ResultType(a, b), a, &b);
  const ir::Shape shape = BroadcastShapes(a, b);
  if (IsPredicate(op) && IsFloat(dtype) && IsInteger(a.dtype()) && IsInteger(b.dtype())) {
    return CompareAcrossSigns(op, a, b);
  }
  if (IsComplex(dtype))
    return ComplexBinary(op, Cast(std::move(a), dtype), Cast(std::move(b), dtype));
  return Record({op, IsPredicate(op) ? DType::kBool : dtype, shape}, Coerce(std::move(a), dtype),
                Coerce(std::move(b), dtype));
}

// The larger logarithm, plus excess(smaller - larger). It is computed in f64, because the two terms
// cancel where the result is near zero.
Tensor LogOfSum(const Tensor& a, const Tensor& b, Tensor (*excess)(const Tensor& gap)) {
  const DType dtype = FloatFor(ResultType(a, b));
  BroadcastShapes(a, b);
  const Tensor x = Cast(Coerce(a, dtype), DType::kF64);
  const Tensor y = Cast(Coerce(b, dtype), DType::kF64);
  const Tensor first = x > y;
  const Tensor larger = Where(first, x, y);
  const Tensor gap = Where(Equal(x, y) & IsInf(x), 0, Where(first, y, x) - larger);
  return Cast(larger + excess(gap), dtype);
}

}  // namespace

bool BroadcastInto(ir::Shape& shape, ir::Integers other) {
  if (other.size() > shape.size()) shape.insert(shape.begin(), other.size() - shape.size(), 1);
  int64_t* size = shape.data() + (shape.size() - other.size());
  for (const int64_t wanted : other) {
    if (*size == 1) *size = wanted;
    if (*size++ != wanted && wanted != 1) return false;
  }
  return true;
}

ir::Shape BroadcastShapes(const Tensor& a, const Tensor& b) {
  ir::Shape shape = a.shape();
  if (!BroadcastInto(shape, b.shape())) {
    Fail(ErrorCode::kValue, "cannot broadcast ", a.Describe(), " with ", b.Describe(),
         "; from the last axis back, sizes must match or be 1");
  }
  return shape;
}

DType ResultType(const Tensor& a, const Tensor& b) {
  return ResultType(a.dtype(), a.node->is_host_scalar, b.dtype(), b.node->is_host_scalar);
}

DType ComparisonType(const Tensor& a, const Tensor& b) {
  const DType dtype = ResultType(a, b);
  return Fits(a, dtype) && Fits(b, dtype) ? dtype : Promote(a.dtype(), b.dtype());
}

[[gnu::noinline]] Tensor Cast(Tensor x, DType dtype) {
  if (IsComplex(x.dtype()) || IsComplex(dtype)) return ComplexCast(x, dtype);
  if (x.node->is_host_scalar)
    return RecordConstant(x.place(), ValueOf(x).CastTo(dtype), ConstantKind::kUncommitted);
  if (x.dtype() == dtype) return x;
  const ir::Integers shape = x.shape();
  return Record({Op::kCast, dtype, shape}, std::move(x));
}

Tensor Coerce(Tensor x, DType dtype) {
  if (x.dtype() == dtype && !x.node->is_host_scalar) return x;
  if (!Fits(x, dtype)) {
    Fail(ErrorCode::kOverflow, "the scalar ", ValueOf(x).ToString(), " does not fit ", Name(dtype));
  }
  return Cast(std::move(x), dtype);
}

[[gnu::flatten]] Tensor Unary(Op op, Tensor x) {
  if (Rounds(op) && x.dtype() < DType::kF16) return Cast(x, x.dtype());
  const DType dtype = OperandType(op, x.dtype(), x, nullptr);
  x = Coerce(std::move(x), dtype);
  if (IsComplex(dtype)) return ComplexUnary(op, x);
  const ir::Integers shape = x.shape();
  return Record({op, IsPredicate(op) ? DType::kBool : dtype, shape}, std::move(x));
}

// Everything is inlined, because hosts make this call more than any other.
[[gnu::flatten]] Tensor Binary(Op op, Tensor a, Tensor b) {
  const Node& x = *a.node;
  const Node& y = *b.node;
  const bool same_shape =
      std::equal(x.shape.begin(), x.shape.end(), y.shape.begin(), y.shape.end(), std::equal_to());
  if (x.is_host_scalar || !Accepts(Info(op).domain, x.dtype) || !(same_shape || y.shape.empty()) ||
      (y.is_host_scalar ? !IsFloat(x.dtype) || y.is_pair() : x.dtype != y.dtype)) {
    return PromotedBinary(op, std::move(a), std::move(b));
  }
  if (y.is_host_scalar)
    b = RecordConstant(a.place(), ValueOf(b).CastTo(x.dtype), ConstantKind::kUncommitted);
  return Record({op, IsPredicate(op) ? DType::kBool : x.dtype, x.shape}, std::move(a),
                std::move(b));
}

Tensor Where(Tensor condition, Tensor yes, Tensor no) {
  const DType dtype = ResultType(yes, no);
  ir::Shape shape = BroadcastShapes(yes, no);
  if (!BroadcastInto(shape, condition.shape())) {
    Fail(ErrorCode::kValue, "cannot broadcast the condition ", condition.Describe(), " with ",
         yes.Describe(), " and ", no.Describe());
  }
  return Record({Op::kWhere, dtype, shape}, Cast(std::move(condition), DType::kBool),
                Coerce(std::move(yes), dtype), Coerce(std::move(no), dtype));
}

Tensor Pow(Tensor base, Tensor exponent) {
  const double power =
      exponent.node->is_host_scalar && !exponent.node->is_pair() ? ValueOf(exponent).AsDouble() : 0;
  const DType dtype = ResultType(base, exponent);
  if (power < 0 && IsInteger(dtype)) {
    Fail(ErrorCode::kValue, base.Describe(), " to the power ", power,
         " is no integer; convert it to a float first");
  }
  if (!IsSmallPower(power)) return Binary(Op::kPow, std::move(base), std::move(exponent));
  const Tensor x = Cast(std::move(base), ComputeType(dtype));
  const Tensor square = x * x;
  return Cast(power == 2 ? square : square * (power == 3 ? x : square), dtype);
}

Tensor Positive(const Tensor& x) {
  return Cast(x, OperandType(Op::kNegative, x.dtype(), x, nullptr));
}

Tensor Square(const Tensor& x) { return x * x; }

Tensor Sign(const Tensor& x) {
  const DType dtype = OperandType(Op::kNegative, x.dtype(), x, nullptr);
  if (IsComplex(dtype)) return ComplexSign(Cast(x, dtype));
  if (!IsFloat(dtype)) return Cast(x > 0, dtype) - Cast(x < 0, dtype);
  // Ceil and floor, unlike comparisons, keep the result on the tape. NaN gives NaN.
  return Unary(Op::kCeil, Minimum(Maximum(x, 0), 1)) +
         Unary(Op::kFloor, Maximum(Minimum(x, 0), -1));
}

Tensor Reciprocal(const Tensor& x) { return 1.0 / x; }

Tensor Rsqrt(const Tensor& x) { return Cast(1.0 / Sqrt(Widened(x)), FloatFor(x.dtype())); }

Tensor IsNan(const Tensor& x) { return NotEqual(x, x); }

Tensor IsInf(const Tensor& x) {
  return IsComplex(x.dtype()) ? IsInf(Real(x)) | IsInf(Imag(x)) : Equal(Abs(x), kInfinity);
}

Tensor IsFinite(const Tensor& x) {
  return IsComplex(x.dtype()) ? IsFinite(Real(x)) & IsFinite(Imag(x)) : Abs(x) < kInfinity;
}

Tensor LogAddExp(const Tensor& a, const Tensor& b) {
  return LogOfSum(a, b, [](const Tensor& gap) { return Unary(Op::kLog1p, Exp(gap)); });
}

Tensor LogAddExp2(const Tensor& a, const Tensor& b) {
  return LogOfSum(a, b, [](const Tensor& gap) {
    return Unary(Op::kLog1p, Exp(gap * std::numbers::ln2)) / std::numbers::ln2;
  });
}

// The gradient goes to x wherever x is within the bounds, or equal to a bound.
Tensor Clip(const Tensor& x, const Tensor& low, const Tensor& high) {
  DType dtype = x.dtype();
  for (const Tensor& bound : {low, high}) {
    if (bound && IsFloat(bound.dtype()) && !IsFloat(dtype)) dtype = ResultType(x, bound);
  }
  Tensor result = Cast(x, dtype);
  const auto limit = [&](const Tensor& bound, const Tensor& exceeds) {
    const bool is_number = bound.node->is_host_scalar && !bound.node->is_pair() &&
                           !std::isnan(ValueOf(bound).AsDouble());
    result = Where(is_number ? exceeds : exceeds | IsNan(bound), Cast(bound, dtype), result);
  };
  if (low) limit(low, result < low);
  if (high) limit(high, result > high);
  return result;
}

Tensor Greater(Tensor a, Tensor b) { return Binary(Op::kLess, std::move(b), std::move(a)); }
Tensor GreaterEqual(Tensor a, Tensor b) {
  return Binary(Op::kLessEqual, std::move(b), std::move(a));
}

Tensor LogicalNot(const Tensor& x) { return ~Truth(x); }
Tensor LogicalAnd(Tensor a, Tensor b) { return Truth(std::move(a)) & Truth(std::move(b)); }
Tensor LogicalOr(Tensor a, Tensor b) { return Truth(std::move(a)) | Truth(std::move(b)); }
Tensor LogicalXor(Tensor a, Tensor b) {
  return Binary(Op::kXor, Truth(std::move(a)), Truth(std::move(b)));
}

}  // namespace stitchjit::capture
