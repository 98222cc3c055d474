#include "capture/ops/elementwise.h"

#include "bindings_c/boundary.h"
#include "capture/ops/complex.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using ir::Op;

sj_tensor* sj_astype(sj_scope* s, const sj_tensor* x, sj_dtype dtype) {
  STITCHJIT_ELEMENTWISE_OP(Cast(in(x), ToDType(dtype)));
}

sj_tensor* sj_where(sj_scope* s, const sj_tensor* condition, const sj_tensor* a,
                    const sj_tensor* b) {
  STITCHJIT_ELEMENTWISE_OP(Where(in(condition), in(a), in(b)));
}

sj_tensor* sj_clip(sj_scope* s, const sj_tensor* x, const sj_tensor* min, const sj_tensor* max) {
  STITCHJIT_ELEMENTWISE_OP(Clip(in(x), in.Optional(min), in.Optional(max)));
}

#define UNARY(name, result) \
  sj_tensor* sj_##name(sj_scope* s, const sj_tensor* x) { STITCHJIT_ELEMENTWISE_OP(result); }
#define BINARY(name, result)                                                  \
  sj_tensor* sj_##name(sj_scope* s, const sj_tensor* a, const sj_tensor* b) { \
    STITCHJIT_ELEMENTWISE_OP(result);                                         \
  }

UNARY(abs, Unary(Op::kAbs, in(x)))
UNARY(acos, Unary(Op::kAcos, in(x)))
UNARY(acosh, Unary(Op::kAcosh, in(x)))
UNARY(asin, Unary(Op::kAsin, in(x)))
UNARY(asinh, Unary(Op::kAsinh, in(x)))
UNARY(atan, Unary(Op::kAtan, in(x)))
UNARY(atanh, Unary(Op::kAtanh, in(x)))
UNARY(bitwise_invert, Unary(Op::kInvert, in(x)))
UNARY(ceil, Unary(Op::kCeil, in(x)))
UNARY(conj, Conjugate(in(x)))
UNARY(cos, Unary(Op::kCos, in(x)))
UNARY(cosh, Unary(Op::kCosh, in(x)))
UNARY(erf, Unary(Op::kErf, in(x)))
UNARY(exp, Unary(Op::kExp, in(x)))
UNARY(expm1, Unary(Op::kExpm1, in(x)))
UNARY(floor, Unary(Op::kFloor, in(x)))
UNARY(imag, Imag(in(x)))
UNARY(isfinite, IsFinite(in(x)))
UNARY(isinf, IsInf(in(x)))
UNARY(isnan, IsNan(in(x)))
UNARY(log, Unary(Op::kLog, in(x)))
UNARY(log10, Unary(Op::kLog10, in(x)))
UNARY(log1p, Unary(Op::kLog1p, in(x)))
UNARY(log2, Unary(Op::kLog2, in(x)))
UNARY(logical_not, ~Truth(in(x)))
UNARY(negative, Unary(Op::kNegative, in(x)))
UNARY(positive, Positive(in(x)))
UNARY(real, Real(in(x)))
UNARY(reciprocal, Reciprocal(in(x)))
UNARY(round, Unary(Op::kRound, in(x)))
UNARY(rsqrt, Rsqrt(in(x)))
UNARY(sign, Sign(in(x)))
UNARY(signbit, Unary(Op::kSignbit, in(x)))
UNARY(sin, Unary(Op::kSin, in(x)))
UNARY(sinh, Unary(Op::kSinh, in(x)))
UNARY(sqrt, Unary(Op::kSqrt, in(x)))
UNARY(square, Square(in(x)))
UNARY(tan, Unary(Op::kTan, in(x)))
UNARY(tanh, Unary(Op::kTanh, in(x)))
UNARY(trunc, Unary(Op::kTrunc, in(x)))

BINARY(add, Binary(Op::kAdd, in(a), in(b)))
BINARY(atan2, Binary(Op::kAtan2, in(a), in(b)))
BINARY(bitwise_and, Binary(Op::kAnd, in(a), in(b)))
BINARY(bitwise_left_shift, Binary(Op::kShiftLeft, in(a), in(b)))
BINARY(bitwise_or, Binary(Op::kOr, in(a), in(b)))
BINARY(bitwise_right_shift, Binary(Op::kShiftRight, in(a), in(b)))
BINARY(bitwise_xor, Binary(Op::kXor, in(a), in(b)))
BINARY(complex, Complex(in(a), in(b)))
BINARY(copysign, Binary(Op::kCopysign, in(a), in(b)))
BINARY(divide, Binary(Op::kDivide, in(a), in(b)))
BINARY(equal, Binary(Op::kEqual, in(a), in(b)))
BINARY(floor_divide, Binary(Op::kFloorDivide, in(a), in(b)))
BINARY(greater, in(a) > in(b))
BINARY(greater_equal, in(a) >= in(b))
BINARY(hypot, Binary(Op::kHypot, in(a), in(b)))
BINARY(less, Binary(Op::kLess, in(a), in(b)))
BINARY(less_equal, Binary(Op::kLessEqual, in(a), in(b)))
BINARY(logaddexp, LogAddExp(in(a), in(b)))
BINARY(logical_and, Truth(in(a)) & Truth(in(b)))
BINARY(logical_or, Truth(in(a)) | Truth(in(b)))
BINARY(logical_xor, Binary(Op::kXor, Truth(in(a)), Truth(in(b))))
BINARY(maximum, Binary(Op::kMaximum, in(a), in(b)))
BINARY(minimum, Binary(Op::kMinimum, in(a), in(b)))
BINARY(multiply, Binary(Op::kMultiply, in(a), in(b)))
BINARY(nextafter, Binary(Op::kNextafter, in(a), in(b)))
BINARY(not_equal, Binary(Op::kNotEqual, in(a), in(b)))
BINARY(pow, Pow(in(a), in(b)))
BINARY(remainder, Binary(Op::kRemainder, in(a), in(b)))
BINARY(subtract, Binary(Op::kSubtract, in(a), in(b)))
