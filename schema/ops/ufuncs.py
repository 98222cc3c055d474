"""Elementwise functions of one or two operands.

Operands broadcast, and promote to one dtype. Each op rounds or wraps at that dtype, whatever it is
fused with, and none traps.
"""

from ..model import Family

family = Family(__name__, header="elementwise.h")
unary, binary = family.unary, family.binary

unary("abs", "The absolute value, or magnitude, of each element.", primitive="kAbs")
unary("acos", "The inverse cosine of each element.", primitive="kAcos")
unary("acosh", "The inverse hyperbolic cosine of each element.", primitive="kAcosh")
unary("asin", "The inverse sine of each element.", primitive="kAsin")
unary("asinh", "The inverse hyperbolic sine of each element.", primitive="kAsinh")
unary("atan", "The inverse tangent of each element.", primitive="kAtan")
unary("atanh", "The inverse hyperbolic tangent of each element.", primitive="kAtanh")
unary("bitwise_invert", "The inverted bits of each element.", primitive="kInvert")
unary("ceil", "The ceiling of each element.", primitive="kCeil")
unary("conj", "The complex conjugate of each element.", definition="Conjugate")
unary("cos", "The cosine of each element.", primitive="kCos")
unary("cosh", "The hyperbolic cosine of each element.", primitive="kCosh")
unary("digamma", "The derivative of `lgamma` at each element.", primitive="kDigamma")
unary("erf", "The error function of each element.", primitive="kErf")
unary("erfc", "1 - erf(x) of each element, accurate for large x.", primitive="kErfc")
unary("erfinv", "The inverse error function of each element.", primitive="kErfinv")
unary("exp", "The exponential of each element.", primitive="kExp")
unary("expm1", "exp(x) - 1 of each element, accurate near zero.", primitive="kExpm1")
unary("floor", "The floor of each element.", primitive="kFloor")
unary("imag", "The imaginary part of each element.", by_hand="definition shim")
unary("isfinite", "Whether each element is neither infinite nor NaN.", definition="IsFinite")
unary("isinf", "Whether each element is infinite.", definition="IsInf")
unary("isnan", "Whether each element is NaN.", definition="IsNan")
unary("lgamma", "log(abs(gamma(x))) of each element.", primitive="kLgamma")
unary("log", "The natural logarithm of each element.", primitive="kLog")
unary("log10", "The base-10 logarithm of each element.", primitive="kLog10")
unary("log1p", "log(1 + x) of each element, accurate near zero.", primitive="kLog1p")
unary("log2", "The base-2 logarithm of each element.", primitive="kLog2")
unary("logical_not", "Whether each element is zero.")
unary("negative", "The negative of each element.", primitive="kNegative")
unary("positive", "The same values.")
unary("real", "The real part of each element.", by_hand="definition shim")
unary("reciprocal", "The reciprocal of each element.")
unary("rsqrt", "1 / sqrt(x) of each element.")
unary("sign", "x / abs(x) for each element, and 0 at 0.")
unary("signbit", "Whether each element's sign bit is set.", primitive="kSignbit")
unary("sin", "The sine of each element.", primitive="kSin")
unary("sinh", "The hyperbolic sine of each element.", primitive="kSinh")
unary("sqrt", "The principal square root of each element.", primitive="kSqrt")
unary("square", "The square of each element.")
unary("tan", "The tangent of each element.", primitive="kTan")
unary("tanh", "The hyperbolic tangent of each element.", primitive="kTanh")
unary("trunc", "The whole part of each element.", primitive="kTrunc")

binary("add", "The sum of each pair.", primitive="kAdd")
binary("atan2", "The angle of the point (x, y), given y and then x.", primitive="kAtan2")
binary("bitwise_and", "The bits that are set in both.", primitive="kAnd")
binary("bitwise_left_shift", "The first, shifted left by the second.", primitive="kShiftLeft")
binary("bitwise_or", "The bits that are set in either.", primitive="kOr")
binary(
    "bitwise_right_shift",
    "The first, shifted right by the second. It keeps its sign.",
    primitive="kShiftRight",
)
binary("bitwise_xor", "The bits that are set in just one.", primitive="kXor")
binary(
    "copysign", "The magnitude of the first, with the sign of the second.", primitive="kCopysign"
)
binary(
    "divide", "The quotient of each pair, which is a float for integers too.", primitive="kDivide"
)
binary("equal", "Whether each pair is equal.", primitive="kEqual")
binary("floor_divide", "The quotient of each pair, rounded down.", primitive="kFloorDivide")
binary("greater", "Whether the first is greater than the second.", by_value=True)
binary("greater_equal", "Whether the first is at least the second.", by_value=True)
binary("hypot", "sqrt(a * a + b * b), without intermediate overflow.", primitive="kHypot")
binary("less", "Whether the first is less than the second.", primitive="kLess")
binary("less_equal", "Whether the first is at most the second.", primitive="kLessEqual")
binary("logaddexp", "log(exp(a) + exp(b)), without intermediate overflow.", definition="LogAddExp")
binary("logical_and", "Whether both are nonzero.", by_value=True)
binary("logical_or", "Whether either is nonzero.", by_value=True)
binary("logical_xor", "Whether just one is nonzero.", by_value=True)
binary("maximum", "The greater of each pair, or NaN if either is.", primitive="kMaximum")
binary("minimum", "The lesser of each pair, or NaN if either is.", primitive="kMinimum")
binary("multiply", "The product of each pair.", primitive="kMultiply")
binary("nextafter", "The float next to the first, towards the second.", primitive="kNextafter")
binary("not_equal", "Whether each pair differs.", primitive="kNotEqual")
binary("pow", "The first to the power of the second.", by_value=True)
binary(
    "remainder",
    "The remainder of floor division, with the sign of the second.",
    primitive="kRemainder",
)
binary("subtract", "The first less the second.", primitive="kSubtract")
