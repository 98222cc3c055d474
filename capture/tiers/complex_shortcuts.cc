#include "capture/tiers/complex_shortcuts.h"

#include <bit>
#include <cmath>

namespace stitchjit::capture {
namespace {

// A result that is only the operand of the next shortcut.
class Intermediate {
 public:
  bool Compute(Place& host, Op op, Operand& a, Operand& b) {
    Outcome outcome;
    outcome.room = room_;
    return TryShortcut(host, op, a, b, outcome) && operand.Show(outcome);
  }

  Operand operand;

 private:
  alignas(64) Outcome::Room room_;
};

struct Doubles {
  double x, y;
};

// False if the scalar is not of double precision, and would not adopt it exactly.
bool ToDoubles(const ComplexElement& z, Doubles& parts) {
  parts = {z[0].value().AsDouble(), z[1].value().AsDouble()};
  return z[0].dtype == DType::kF64 || z[0].is_host_scalar();
}

// As Divide in capture/ops/complex/complex.cc.
Doubles Quotient(Doubles a, Doubles b) {
  const bool flat = std::abs(b.x) >= std::abs(b.y);
  const double major = flat ? b.x : b.y, minor = flat ? b.y : b.x;
  const bool by_zero = major == 0 && flat;
  const double ratio = by_zero ? 0 : minor / major;
  const double divisor = by_zero ? 0 : major + minor * ratio;
  return {(flat ? a.x + a.y * ratio : a.x * ratio + a.y) / divisor,
          (flat ? a.y - a.x * ratio : a.y * ratio - a.x) / divisor};
}

// As Exponential in capture/ops/complex/math.cc, where that has no overflow to avoid.
bool TryExponential(const Place& host, const ComplexElement& z, Doubles parts, Doubles& result) {
  constexpr double kOrdinary = 500;
  Element exp, cos, sin;
  if (!(std::abs(parts.x) < kOrdinary) || !TryOnElements(host, Op::kExp, z[0], z[0], exp) ||
      !TryOnElements(host, Op::kCos, z[1], z[1], cos) ||
      !TryOnElements(host, Op::kSin, z[1], z[1], sin)) {
    return false;
  }
  const double radius = exp.value().AsDouble();
  result = {radius * cos.value().AsDouble(), radius * sin.value().AsDouble()};
  return true;
}

}  // namespace

bool TryOnComplexElements(const Place& host, Op op, const ComplexElement& a,
                          const ComplexElement& b, ComplexElement& outcome) {
  Doubles p, q, z;
  if (!ToDoubles(a, p) || !ToDoubles(b, q)) return false;
  const ConstantKind kind = KindOfResult(a[0], b[0]);
  const devices::StandardFloatMode float_mode;
  if (op == Op::kEqual || op == Op::kNotEqual) {
    outcome[0] = {(p.x == q.x && p.y == q.y) == (op == Op::kEqual), DType::kBool, kind};
    return true;
  }
  if (op == Op::kAdd) {
    z = {p.x + q.x, p.y + q.y};
  } else if (op == Op::kSubtract) {
    z = {p.x - q.x, p.y - q.y};
  } else if (op == Op::kMultiply) {
    z = {p.x * q.x - p.y * q.y, p.x * q.y + p.y * q.x};
  } else if (op == Op::kDivide) {
    z = Quotient(p, q);
  } else if (op != Op::kExp || !TryExponential(host, a, p, z)) {
    return false;
  }
  outcome[0] = {std::bit_cast<uint64_t>(z.x), DType::kF64, kind};
  outcome[1] = {std::bit_cast<uint64_t>(z.y), DType::kF64, kind};
  return true;
}

bool TryComplexShortcut(Place& host, Op op, ComplexOperand& a, ComplexOperand& b,
                        ComplexOutcome& outcome) {
  if (op == Op::kPow) {
    const bool is_square = b[0].is_host_scalar() && b[0].dtype == DType::kI64 && b[0].bits == 2;
    return is_square && TryComplexShortcut(host, Op::kMultiply, a, a, outcome);
  }
  if (op == Op::kAbs) return TryShortcut(host, Op::kHypot, a[0], a[1], outcome[0]);
  const DType dtype = a[1].is_host_scalar() ? b[1].dtype : a[1].dtype;  // Of a complex operand.
  for (Operand* const x : {&a[0], &a[1], &b[0], &b[1]}) {
    if (x->dtype != dtype && !(x->is_host_scalar() && TryCoerce(*x, dtype))) return false;
  }
  // Combines a[0] * b[first] with a[1] * b[the other].
  const auto products = [&](Op combine, size_t first) {
    Intermediate p, q;
    return p.Compute(host, op, a[0], b[first]) && q.Compute(host, op, a[1], b[1 - first]) &&
           TryShortcut(host, combine, p.operand, q.operand, outcome[first]);
  };
  const bool is_done = op == Op::kAdd || op == Op::kSubtract || op == Op::kNegative
                           ? TryShortcut(host, op, a[0], b[0], outcome[0]) &&
                                 TryShortcut(host, op, a[1], b[1], outcome[1])
                           : (op == Op::kMultiply || op == Op::kMatmul) &&
                                 products(Op::kSubtract, 0) && products(Op::kAdd, 1);
  outcome[0].kind = outcome[1].kind = KindOfResult(a[0], b[0]);
  return is_done && outcome[0].shape == outcome[1].shape;  // A zero has not been broadcast.
}

}  // namespace stitchjit::capture
