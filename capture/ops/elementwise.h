// Elementwise ops, with NumPy's broadcasting and the array API's promotion.
//
// Like all ops, these throw an Error whose message says what arrived and what was needed. The C
// boundary puts the name of the public op before it.
#pragma once

#include <concepts>
#include <utility>

#include "capture/ops/public/elementwise.h"
#include "capture/ops/public/ufuncs.h"
#include "capture/record/record.h"
#include "capture/record/tensor.h"

namespace stitchjit::capture {

template <typename T>
concept Number = std::integral<T> || std::floating_point<T>;

// A number that adopts the dtype of the tensor that it meets.
template <Number T>
Tensor HostScalar(Place& place, T value) {
  if constexpr (std::floating_point<T>) {
    return RecordConstant(place, ir::Scalar::FromDouble(ir::DType::kF64, value),
                          ConstantKind::kHostScalar);
  } else {
    const bool needs_u64 = std::unsigned_integral<T> && static_cast<int64_t>(value) < 0;
    const ir::DType dtype = std::same_as<T, bool> ? ir::DType::kBool
                            : needs_u64           ? ir::DType::kU64
                                                  : ir::DType::kI64;
    return RecordConstant(place, {dtype, static_cast<uint64_t>(value)}, ConstantKind::kHostScalar);
  }
}

// Widens `shape` to what it and `other` broadcast to. False if they do not broadcast.
bool BroadcastInto(ir::Shape& shape, ir::Integers other);
// The shape that both broadcast to.
ir::Shape BroadcastShapes(const Tensor& a, const Tensor& b);
ir::DType ResultType(const Tensor& a, const Tensor& b);

// The same for two dtypes, either of which may be that of a host scalar.
inline ir::DType ResultType(ir::DType a, bool a_is_host, ir::DType b, bool b_is_host) {
  if (a_is_host == b_is_host) return Promote(a, b);
  return a_is_host ? PromoteWithScalar(b, a) : PromoteWithScalar(a, b);
}
// The dtype in which an op on floats takes integers or bools.
inline ir::DType FloatOperandType(ir::Op op, ir::DType dtype) {
  return op == ir::Op::kDivide ? ir::DType::kF64 : FloatFor(dtype);
}
// Whether the op rounds to a whole number, and so leaves an integer as it is.
inline bool Rounds(ir::Op op) { return op >= ir::Op::kFloor && op <= ir::Op::kRound; }
// Whether Pow multiplies, when its exponent is this host scalar.
inline bool IsSmallPower(double power) { return power == 2 || power == 3 || power == 4; }
// False if the value is an integer outside the range of an integer dtype.
inline bool Fits(ir::Scalar value, ir::DType dtype) {
  if (!IsInteger(value.dtype) || !IsInteger(dtype)) return true;
  const int64_t number = value.AsInteger();
  const int bits = BitWidth(dtype) - (IsSigned(dtype) ? 1 : 0);
  if (number < 0)
    return IsSigned(value.dtype) ? IsSigned(dtype) && number >> bits == -1 : bits == 64;
  return bits == 64 || number >> bits == 0;
}

// As ResultType, but wider if a host scalar does not fit, so that `bytes < 300` has an answer.
ir::DType ComparisonType(const Tensor& a, const Tensor& b);

// As Cast, but an integer host scalar must fit.
Tensor Coerce(Tensor x, ir::DType dtype);

Tensor Unary(ir::Op op, Tensor x);
Tensor Binary(ir::Op op, Tensor a, Tensor b);

// Turns a C++ number into a host scalar on the device of `other`. A tensor passes through.
inline Tensor Beside(const Tensor&, Tensor x) { return x; }
template <Number T>
Tensor Beside(const Tensor& other, T number) {
  return HostScalar(other.place(), number);
}

template <typename A, typename B>
concept Operands = (std::same_as<A, Tensor> && (std::same_as<B, Tensor> || Number<B>)) ||
                   (Number<A> && std::same_as<B, Tensor>);

template <typename A, typename B>
  requires Operands<A, B>
Tensor Apply(ir::Op op, A a, B b) {
  if constexpr (Number<A>) {
    Tensor left = Beside(b, a);
    return Binary(op, std::move(left), std::move(b));
  } else {
    Tensor right = Beside(a, std::move(b));
    return Binary(op, std::move(a), std::move(right));
  }
}

#define STITCHJIT_OPERATOR(symbol, op, first, second)              \
  template <typename A, typename B>                                \
    requires Operands<A, B>                                        \
  Tensor symbol(A a, B b) {                                        \
    return Apply(ir::Op::op, std::move(first), std::move(second)); \
  }
STITCHJIT_OPERATOR(operator+, kAdd, a, b)
STITCHJIT_OPERATOR(operator-, kSubtract, a, b)
STITCHJIT_OPERATOR(operator*, kMultiply, a, b)
STITCHJIT_OPERATOR(operator/, kDivide, a, b)
STITCHJIT_OPERATOR(operator&, kAnd, a, b)
STITCHJIT_OPERATOR(operator|, kOr, a, b)
STITCHJIT_OPERATOR(operator>>, kShiftRight, a, b)
STITCHJIT_OPERATOR(operator<, kLess, a, b)
STITCHJIT_OPERATOR(operator<=, kLessEqual, a, b)
STITCHJIT_OPERATOR(operator>, kLess, b, a)
STITCHJIT_OPERATOR(operator>=, kLessEqual, b, a)
STITCHJIT_OPERATOR(Equal, kEqual, a, b)
STITCHJIT_OPERATOR(NotEqual, kNotEqual, a, b)
STITCHJIT_OPERATOR(Maximum, kMaximum, a, b)
STITCHJIT_OPERATOR(Minimum, kMinimum, a, b)
#undef STITCHJIT_OPERATOR

template <typename A, typename B>
  requires(Number<A> || Number<B>)
Tensor Where(const Tensor& condition, A yes, B no) {
  return Where(condition, Beside(condition, std::move(yes)), Beside(condition, std::move(no)));
}

inline Tensor operator-(Tensor x) { return Unary(ir::Op::kNegative, std::move(x)); }
inline Tensor operator~(Tensor x) { return Unary(ir::Op::kInvert, std::move(x)); }
inline Tensor Abs(Tensor x) { return Unary(ir::Op::kAbs, std::move(x)); }
inline Tensor Sqrt(Tensor x) { return Unary(ir::Op::kSqrt, std::move(x)); }
inline Tensor Exp(Tensor x) { return Unary(ir::Op::kExp, std::move(x)); }
inline Tensor Log(Tensor x) { return Unary(ir::Op::kLog, std::move(x)); }

inline Tensor Truth(Tensor x) { return Cast(std::move(x), ir::DType::kBool); }

// Casts x to a float type of 32 bits or more, for a function that takes several steps. The caller
// rounds the result once, to ir::FloatFor(x.dtype()).
inline Tensor Widened(const Tensor& x) { return Cast(x, ComputeType(FloatFor(x.dtype()))); }

}  // namespace stitchjit::capture
