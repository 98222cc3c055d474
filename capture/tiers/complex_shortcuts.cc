#include "capture/tiers/complex_shortcuts.h"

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

}  // namespace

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
