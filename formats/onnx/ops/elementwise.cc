// Arithmetic, comparisons, conversions and activations.
#include "capture/ops/elementwise.h"

#include <algorithm>
#include <cmath>

#include "capture/ops/public/nn.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/activations.h"
#include "formats/onnx/ops/float16.h"
#include "formats/onnx/ops/integers.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

Value OfOne(const Operation& op) { return Compute(op.place(), op.primitive(), op.value(0)); }

Value OfAll(const Operation& op) {
  Value result = op.value(0);
  for (size_t i = 1; i < op.input_count(); ++i)
    result = Compute(op.place(), op.primitive(), result, op.value(i));
  return result;
}

Value Swapped(const Operation& op) {
  return Compute(op.place(), op.primitive(), op.value(1), op.value(0));
}

// Whether a division that rounds down, and leaves `rest`, differs from one that rounds to zero.
Value RoundsAway(Place& place, const Value& a, const Value& b, const Value& rest) {
  const Value zero = Scalar(a.dtype(), 0);
  return Compute(place, Op::kAnd, Compute(place, Op::kNotEqual, rest, zero),
                 Compute(place, Op::kLess, Compute(place, Op::kXor, a, b), zero));
}

Value RunDiv(const Operation& op) {
  Place& place = op.place();
  const Value& a = op.value(0);
  const Value b = CheckedDivisor(op, a, op.value(1));
  if (!IsInteger(a.dtype())) return Compute(place, Op::kDivide, a, b);
  const Value away = RoundsAway(place, a, b, Compute(place, Op::kRemainder, a, b));
  return Compute(place, Op::kAdd, Compute(place, Op::kFloorDivide, a, b),
                 Converted(place, away, a.dtype()));
}

Value RunMod(const Operation& op) {
  Place& place = op.place();
  const Value& a = op.value(0);
  const Value b = CheckedDivisor(op, a, op.value(1));
  if (op.Flag("fmod") && IsFloat(a.dtype()))
    return Binary(Op::kCopysign, Binary(Op::kRemainder, Abs(op[0]), Abs(op[1])), op[0]);
  Value rest = Compute(place, Op::kRemainder, a, b);
  if (!op.Flag("fmod")) return rest;
  return Choose(place, RoundsAway(place, a, b, rest), Compute(place, Op::kSubtract, rest, b), rest);
}

// Whether the host can see that no power of these integers overflows.
bool HasSmallPowers(const Known* bases, const Known* exponents) {
  for (size_t i = 0; bases && exponents && i < bases->bits.size(); ++i) {
    for (size_t k = 0; k < exponents->bits.size(); ++k) {
      if (std::abs(std::pow((*bases)[i].AsDouble(), (*exponents)[k].AsDouble())) > INT32_MAX)
        return false;
    }
  }
  return bases && exponents;
}

Value RunPow(const Operation& op) {
  Place& place = op.place();
  const DType dtype = op.value(0).dtype();
  const Value& exponent = op.value(1);
  if (IsFloat(dtype) && op.IsFixed("Y") && ir::ElementCount(exponent.shape()) == 1 &&
      std::abs(op.Real("Y")) <= 1 << 24) {
    const Tensor power = Pow(op[0], HostScalar(place, op.Real("Y")));
    return WithRank(power, std::max<int64_t>(power.rank(), std::ssize(exponent.shape())));
  }
  // In float32, an odd exponent above 2^24 would become even.
  const DType common =
      IsFloat(dtype) && !IsFloat(exponent.dtype()) ? DType::kF64 : Promote(dtype, exponent.dtype());
  const Value power = Compute(place, Op::kPow, Converted(place, op.value(0), common),
                              Converted(place, exponent, common));
  Value result = Truncated(place, power, dtype);
  if (IsFloat(common) || HasSmallPowers(op.value(0).known(), exponent.known())) return result;
  // ONNX Runtime converts the power from a float, so an overflow gives what Truncated does.
  const Tensor estimate = Pow(Cast(op[0], DType::kF32), Cast(op[1], DType::kF32));
  return Choose(place, HasWrapped(result.On(place), estimate), Scalar(ir::Scalar::Lowest(dtype)),
                result);
}

double LargestFinite(DType dtype) {
  const int exponent = dtype == DType::kF16 ? 15 : dtype == DType::kF64 ? 1023 : 127;
  return std::ldexp(2 - std::ldexp(1.0, 1 - Precision(dtype)), exponent);
}

// As in ONNX Runtime's kernels, a float's bounds are by default its largest finite values, or
// before opset 12 those of float32. It has no kernel for bfloat16. A bound that is NaN limits
// nothing.
Value RunClip(const Operation& op) {
  Place& place = op.place();
  Value result = op.value(0);
  const DType dtype = result.dtype();
  for (const auto& [name, limit] : {std::pair("min", Op::kMaximum), {"max", Op::kMinimum}}) {
    Value bound = op.Operand(name);
    if (bound && !bound.shape().empty()) bound = Reshaped(place, bound, {});
    const auto outermost = [&, sign = limit == Op::kMaximum ? -1 : 1](double magnitude) {
      return Scalar(ir::Scalar::FromDouble(dtype, sign * magnitude));
    };
    if (IsFloat(dtype) && bound) {
      bound = Converted(place, bound, dtype);
      bound = Choose(place, Compute(place, Op::kEqual, bound, bound), bound, outermost(INFINITY));
    } else if (IsFloat(dtype) && dtype != DType::kBF16) {
      bound = outermost(LargestFinite(op.opset() < 12 ? ComputeType(dtype) : dtype));
    }
    if (bound) result = Compute(place, limit, result, bound);
  }
  return result;
}

Value RunIsInf(const Operation& op) {
  const Tensor x = op[0];
  return IsInf(x) & Where(x < 0, op.Flag("detect_negative"), op.Flag("detect_positive"));
}

Value RunShrink(const Operation& op) {
  const Tensor x = Widened(op[0]);
  const double bias = op.Real("bias");
  const double bound = op.Real("lambd");
  return Truncated(op.place(), Where(x < -bound, x + bias, Where(x > bound, x - bias, 0)),
                   op.value(0).dtype());
}

Tensor GeluOf(const Operation& op, const Tensor& x) {
  return op.Text("approximate") == "tanh" ? GeluTanh(x) : Gelu(x);
}

Tensor Swish(const Tensor& x, double alpha) { return x * Sigmoid(x * alpha); }

// The second attribute is null if it has none.
Value Activate(const Operation& op, Tensor (*function)(const Tensor&, double, double),
               const char* second = nullptr) {
  return Cast(function(Widened(op[0]), op.Real("alpha"), second ? op.Real(second) : 0),
              op.value(0).dtype());
}

constexpr std::string_view kUnary = "X -> Y";
constexpr std::string_view kBinary = "A B -> C";
constexpr std::string_view kVariadic = "data_0 data* -> result";

// The types that `saturate` and `round_mode` concern are all unsupported.
constexpr Definition kOps[] = {
    {"Abs", 6, kUnary, OfOne, Op::kAbs},
    {"Acos", 7, kUnary, OfOne, Op::kAcos},
    {"Acosh", 9, kUnary, OfOne, Op::kAcosh},
    {"Asin", 7, kUnary, OfOne, Op::kAsin},
    {"Asinh", 9, kUnary, OfOne, Op::kAsinh},
    {"Atan", 7, kUnary, OfOne, Op::kAtan},
    {"Atanh", 9, kUnary, OfOne, Op::kAtanh},
    {"BitwiseNot", 18, kUnary, OfOne, Op::kInvert},
    {"Ceil", 6, kUnary, OfOne, Op::kCeil},
    {"Cos", 7, kUnary, OfOne, Op::kCos},
    {"Cosh", 9, kUnary, OfOne, Op::kCosh},
    {"Erf", 9, kUnary, OfOne, Op::kErf},
    {"Exp", 6, kUnary, OfOne, Op::kExp},
    {"Expm1", 29, kUnary, OfOne, Op::kExpm1},
    {"Floor", 6, kUnary, OfOne, Op::kFloor},
    {"Log", 6, kUnary, OfOne, Op::kLog},
    {"Log1p", 29, kUnary, OfOne, Op::kLog1p},
    {"Neg", 6, kUnary, OfOne, Op::kNegative},
    {"Not", 1, kUnary, OfOne, Op::kInvert},
    {"Round", 11, kUnary, OfOne, Op::kRound},
    {"Sin", 7, kUnary, OfOne, Op::kSin},
    {"Sinh", 9, kUnary, OfOne, Op::kSinh},
    {"Sqrt", 6, kUnary, OfOne, Op::kSqrt},
    {"Tan", 7, kUnary, OfOne, Op::kTan},
    {"Tanh", 6, kUnary, OfOne, Op::kTanh},
    {"IsInf", 10, "X -> Y; detect_negative=1 detect_positive=1", RunIsInf},
    {"IsNaN", 9, kUnary, STITCHJIT_FORMULA(IsNan(op[0]))},
    {"Reciprocal", 6, kUnary, STITCHJIT_FORMULA(Reciprocal(op[0]))},
    {"Sign", 9, kUnary, STITCHJIT_FORMULA(Sign(op[0]))},

    {"Add", 7, kBinary, OfAll, Op::kAdd},
    {"And", 7, kBinary, OfAll, Op::kAnd},
    {"BitwiseAnd", 18, kBinary, OfAll, Op::kAnd},
    {"BitwiseOr", 18, kBinary, OfAll, Op::kOr},
    {"BitwiseXor", 18, kBinary, OfAll, Op::kXor},
    {"Equal", 7, kBinary, OfAll, Op::kEqual},
    {"Greater", 7, kBinary, Swapped, Op::kLess},
    {"GreaterOrEqual", 12, kBinary, Swapped, Op::kLessEqual},
    {"Less", 7, kBinary, OfAll, Op::kLess},
    {"LessOrEqual", 12, kBinary, OfAll, Op::kLessEqual},
    {"Mul", 7, kBinary, OfAll, Op::kMultiply},
    {"Or", 7, kBinary, OfAll, Op::kOr},
    {"Sub", 7, kBinary, OfAll, Op::kSubtract},
    {"Xor", 7, kBinary, OfAll, Op::kXor},
    {"Div", 7, kBinary, RunDiv},
    {"Mod", 10, "A B -> C; fmod=0", RunMod},
    {"Pow", 7, "X Y -> Z", RunPow},
    {"BitShift", 11, "X Y -> Z; direction=LEFT|RIGHT!",
     STITCHJIT_FORMULA(Compute(op.place(),
                               op.Text("direction") == "LEFT" ? Op::kShiftLeft : Op::kShiftRight,
                               op.value(0), op.value(1)))},

    {"Max", 6, kVariadic, OfAll, Op::kMaximum},
    {"Min", 6, kVariadic, OfAll, Op::kMinimum},
    {"Sum", 6, kVariadic, OfAll, Op::kAdd},
    {"Mean", 6, kVariadic, STITCHJIT_FORMULA(OfAll(op).On(op.place()) / op.input_count()),
     Op::kAdd},
    {"Clip", 6, "input min? max? -> output; min:real max:real", RunClip},
    {"Where", 9, "condition X Y -> output",
     STITCHJIT_FORMULA(Choose(op.place(), op.value(0), op.value(1), op.value(2)))},
    {"Cast", 6, "input -> output; to:dtype! saturate=1 round_mode:text",
     STITCHJIT_FORMULA(CastInput(op, op.Type("to", op.value(0).dtype())))},
    {"CastLike", 15, "input target_type -> output; saturate=1 round_mode:text",
     STITCHJIT_FORMULA(CastInput(op, op.value(1).dtype()))},

    {"Celu", 12, "X -> Y; alpha=1.0",
     STITCHJIT_FORMULA(Activate(op,
                                [](const Tensor& x, double alpha, double) {
                                  return Where(x < 0, Unary(Op::kExpm1, x / alpha) * alpha, x);
                                }))},
    {"Elu", 6, "X -> Y; alpha=1.0", STITCHJIT_FORMULA(Activate(op, Elu))},
    {"GeGLU", 29, "A B -> Y; approximate=none|tanh", STITCHJIT_FORMULA(GeluOf(op, op[0]) * op[1])},
    {"Gelu", 20, "X -> Y; approximate=none|tanh", STITCHJIT_FORMULA(GeluOf(op, op[0]))},
    {"HardSigmoid", 6, "X -> Y; alpha=0.2 beta=0.5",
     STITCHJIT_FORMULA(Activate(op, HardSigmoid, "beta"))},
    {"HardSwish", 14, kUnary, STITCHJIT_FORMULA(op[0] * HardSigmoid(op[0], 1.0 / 6, 0.5))},
    {"LeakyRelu", 6, "X -> Y; alpha=0.01", STITCHJIT_FORMULA(LeakyRelu(op[0], op.Real("alpha")))},
    {"Mish", 18, kUnary, STITCHJIT_FORMULA(op[0] * Unary(Op::kTanh, Softplus(op[0])))},
    {"PRelu", 7, "X slope -> Y", STITCHJIT_FORMULA(Where(op[0] < 0, op[0] * op[1], op[0]))},
    {"Relu", 6, kUnary, STITCHJIT_FORMULA(Relu(op[0]))},
    {"Selu", 6, "X -> Y; alpha=1.67326319 gamma=1.05070102",
     STITCHJIT_FORMULA(Activate(
         op, [](const Tensor& x, double alpha, double gamma) { return Elu(x, alpha, 0) * gamma; },
         "gamma"))},
    {"Shrink", 9, "input -> output; bias=0.0 lambd=0.5", RunShrink},
    {"Sigmoid", 6, kUnary, STITCHJIT_FORMULA(Sigmoid(op[0]))},
    {"Softplus", 1, kUnary, STITCHJIT_FORMULA(Softplus(op[0]))},
    {"Softsign", 1, kUnary, STITCHJIT_FORMULA(Softsign(op[0], 0, 0))},
    {"SwiGLU", 28, "A B -> Y; alpha=1.0",
     STITCHJIT_FORMULA(Swish(op[0], op.Real("alpha")) * op[1])},
    {"Swish", 24, "X -> Y; alpha=1.0", STITCHJIT_FORMULA(Swish(op[0], op.Real("alpha")))},
    {"ThresholdedRelu", 1, "X -> Y; alpha=1.0", STITCHJIT_FORMULA(Activate(op, ThresholdedRelu))},
};

}  // namespace

Definitions ElementwiseOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
