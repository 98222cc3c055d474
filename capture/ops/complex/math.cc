#include "capture/ops/complex/math.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "capture/ops/elementwise.h"

namespace stitchjit::capture {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kHuge = 0x1p500;      // Its square is finite, and adding 1 does not change it.
constexpr double kNearOverflow = 700;  // exp overflows a little above this.
constexpr double kSetAside = 640;      // Taken off a larger x. exp(-x) is then still negligible.

Tensor Sin(const Tensor& x) { return Unary(Op::kSin, x); }
Tensor Cos(const Tensor& x) { return Unary(Op::kCos, x); }
Tensor Log1p(const Tensor& x) { return Unary(Op::kLog1p, x); }
Tensor Atan2(const Tensor& y, const Tensor& x) { return Binary(Op::kAtan2, y, x); }
Tensor Hypot(const Tensor& x, const Tensor& y) { return Binary(Op::kHypot, x, y); }

// A NaN counts as positive: its sign may depend on what was fused.
Tensor CopySign(auto magnitude, const Tensor& sign) {
  return Apply(Op::kCopysign, magnitude, Where(IsNan(sign), 0, sign));
}

Parts Choose(const Tensor& condition, const Parts& yes, const Parts& no) {
  return {Where(condition, yes.x, no.x), Where(condition, yes.y, no.y)};
}

Parts TimesI(const Parts& z) { return {-z.y, z.x}; }
Parts OverI(const Parts& z) { return {z.y, -z.x}; }
Parts Swapped(const Parts& z) { return {z.y, z.x}; }

// z times a power of two, so that its magnitude neither overflows nor is subnormal.
struct Balanced {
  explicit Balanced(const Parts& z)
      : size(Maximum(Abs(z.x), Abs(z.y))),
        factor(Where(size > 0x1p1000, 0x1p-4, Where(size < 0x1p-1000, 0x1p100, 1.0))),
        x(z.x * factor),
        y(z.y * factor),
        radius(Hypot(x, y)) {}

  Tensor size, factor, x, y, radius;
};

// log |z|. On the unit circle the logarithm would magnify the rounding of |z|.
Tensor LogRadius(const Parts& z) {
  const Balanced b(z);
  const Tensor excess = (b.size - 1) * (b.size + 1) + Square(Minimum(Abs(z.x), Abs(z.y)));
  return Where(Abs(excess) < 0.5, 0.5 * Log1p(excess), Log(b.radius) - Log(b.factor));
}

// (f(x) cos y, g(x) sin y), where f and g are exp, sinh or cosh. f(x) may overflow where the
// product does not, so exp(kSetAside) is factored out first. If y is 0, so is the second part.
Parts Rotated(const Parts& z, Op f, Op g) {
  const Tensor far = (f == Op::kExp ? z.x : Abs(z.x)) > kNearOverflow;
  const Tensor x = Where(far, z.x - CopySign(kSetAside, z.x), z.x);
  const Tensor rest = Where(far, std::exp(kSetAside), 1.0);
  const Tensor cos = Where(IsInf(x) & ~IsFinite(z.y), 1, Cos(z.y));
  const Tensor zero = g == Op::kSinh ? z.y * CopySign(1.0, x) : z.y;
  const Tensor first = Unary(f, x), second = g == f ? first : Unary(g, x);
  return {first * cos * rest, Where(Equal(z.y, 0), zero, second * Sin(z.y) * rest)};
}

Parts Exponential(const Parts& z) {
  const Parts w = Rotated(z, Op::kExp, Op::kExp);
  return {w.x, Where(IsInf(z.x) & (z.x < 0) & ~IsFinite(z.y), 0, w.y)};
}

Parts Expm1(const Parts& z) {
  const Parts w = Exponential(z);
  const Tensor near = Unary(Op::kExpm1, z.x) * Cos(z.y) - 2 * Square(Sin(0.5 * z.y)) + 0;
  return {Where(Abs(z.x) < 1, near, w.x - 1), w.y};
}

Parts Logarithm(const Parts& z) { return {LogRadius(z), Atan2(z.y, z.x)}; }
Parts Scaled(const Parts& z, double factor) { return {z.x * factor, z.y * factor}; }

Parts Logarithm1p(const Parts& z) {
  const Parts w = Logarithm({1 + z.x, z.y});
  const Tensor near = 0.5 * Log1p(z.x * (2 + z.x) + Square(z.y));
  return {Where((Abs(z.x) < 0.5) & (Abs(z.y) < 0.5), near, w.x), w.y};
}

Parts Root(const Parts& z) {
  const Balanced b(z);
  const Tensor larger =
      Where(IsInf(z.y), b.radius, Sqrt(0.5 * (Abs(b.x) + b.radius)) / Sqrt(b.factor));
  const Tensor smaller = Where(Equal(larger, 0), 0, Abs(z.y) / (2 * larger));
  const Tensor across = Where(IsInf(z.y), larger, smaller);
  return {Where(z.x < 0, across, larger), CopySign(Where(z.x < 0, larger, across), z.y)};
}

Parts Sinh(const Parts& z) {
  const Parts w = Rotated(z, Op::kSinh, Op::kCosh);
  return {Where(Equal(z.x, 0) & ~IsFinite(z.y), z.x, w.x), w.y};
}

Parts Cosh(const Parts& z) {
  const Parts w = Rotated(z, Op::kCosh, Op::kSinh);
  return {w.x, Where(Equal(z.x, 0) & ~IsFinite(z.y), 0, w.y)};
}

Parts Tanh(const Parts& z) {
  const Tensor t = Unary(Op::kTan, z.y);
  const Tensor s = Unary(Op::kSinh, z.x);
  const Tensor secant2 = 1 + Square(t);
  const Tensor divisor = 1 + secant2 * Square(s);
  const Parts near = {secant2 * Sqrt(1 + Square(s)) * s / divisor, t / divisor};
  const Tensor tail = 4 * t / secant2 * Exp(-2 * Abs(z.x));
  const Parts far = {CopySign(1.0, z.x), Where(IsInf(z.x), CopySign(0.0, z.y), tail)};
  const Parts w = Choose(IsInf(z.x) | ((Abs(z.x) > 22) & IsFinite(z.y)), far, near);
  return {Where(Equal(z.x, 0), z.x, w.x), Where(Equal(z.y, 0), z.y, w.y)};
}

// The terms that the inverse sine and cosine share.
struct Arcs {
  explicit Arcs(const Parts& z)
      : below(Root({1 - z.x, -z.y})),
        above(Root({1 + z.x, z.y})),
        huge((Abs(z.x) > kHuge) | (Abs(z.y) > kHuge)),
        height(Where(huge, CopySign(LogRadius(z) + ln2, z.y),
                     Unary(Op::kAsinh, below.x * above.y - below.y * above.x))) {}

  Parts below, above;
  Tensor huge, height;
};

Parts Asin(const Parts& z) {
  const Arcs a(z);
  const Tensor run = Where(a.huge, Abs(z.y), a.below.x * a.above.x - a.below.y * a.above.y);
  return {Where(Equal(z.x, 0), z.x, Atan2(z.x, run)), a.height};
}

Parts Acos(const Parts& z) {
  const Arcs a(z);
  const Tensor angle = Where(a.huge, Atan2(Abs(z.y), z.x), 2 * Atan2(a.below.x, a.above.x));
  return {Where(Equal(z.x, 0), pi / 2, angle), -a.height};
}

Parts Acosh(const Parts& z) {
  const Parts w = Acos(z);
  return {Abs(w.y), CopySign(w.x, z.y)};
}

Parts Atanh(const Parts& z) {
  const Tensor a = Abs(z.x);
  const Tensor to_pole = Hypot(1 - a, z.y);
  const Tensor width = Where(to_pole < 0.5, 0.5 * (Log(Hypot(1 + a, z.y)) - Log(to_pole)),
                             0.25 * Log1p(4 * a / Square(to_pole)));
  const Parts near = {width, 0.5 * Atan2(2 * z.y, (1 - a) * (1 + a) - Square(z.y))};
  const Parts far = {Where(IsInf(to_pole), 0, a / to_pole / to_pole),
                     Where(IsNan(z.y), z.y, CopySign(pi / 2, z.y))};
  const Parts w = Choose(to_pole > kHuge, far, near);
  return {Where(Equal(a, 0), z.x, CopySign(w.x, z.x)), w.y};
}

}  // namespace

Parts operator*(const Parts& a, const Parts& b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

auto ComplexFunction(Op op) -> Parts (*)(const Parts&) {
  using Z = const Parts&;
  switch (op) {
      // clang-format off
    case Op::kSqrt: return Root;
    case Op::kExp: return Exponential;
    case Op::kExpm1: return Expm1;
    case Op::kLog: return Logarithm;
    case Op::kLog1p: return Logarithm1p;
    case Op::kLog2: return [](Z z) { return Scaled(Logarithm(z), std::numbers::log2e); };
    case Op::kLog10: return [](Z z) { return Scaled(Logarithm(z), std::numbers::log10e); };
    case Op::kSinh: return Sinh;
    case Op::kCosh: return Cosh;
    case Op::kTanh: return Tanh;
    case Op::kSin: return [](Z z) { return OverI(Sinh(TimesI(z))); };
    case Op::kCos: return [](Z z) { return Cosh(TimesI(z)); };
    case Op::kTan: return [](Z z) { return OverI(Tanh(TimesI(z))); };
    case Op::kAsin: return Asin;
    case Op::kAcos: return Acos;
    case Op::kAtan: return [](Z z) { return Swapped(Atanh(Swapped(z))); };
    case Op::kAsinh: return [](Z z) { return Swapped(Asin(Swapped(z))); };
    case Op::kAcosh: return Acosh;
    case Op::kAtanh: return Atanh;
    default: return nullptr;
      // clang-format on
  }
}

Parts ComplexPow(const Parts& base, const Parts& exponent) {
  const auto is_zero = [](const Parts& z) { return Equal(z.x, 0) & Equal(z.y, 0); };
  const Parts w = Exponential(exponent * Logarithm(base));
  const Tensor one = is_zero(exponent);
  const Tensor zero = is_zero(base) & (exponent.x > 0);
  return {Where(one, 1, Where(zero, 0, w.x)), Where(one | zero, 0, w.y)};
}

Parts Direction(const Parts& z) {
  const Balanced b(z);
  const Tensor radius = Where(IsNan(b.size), kNan, b.radius);
  return {Where(Equal(radius, 0), 0, b.x / radius), Where(Equal(radius, 0), 0, b.y / radius)};
}

}  // namespace stitchjit::capture
