// Layers and losses. They are ordinary compositions, with no privilege over a user's own.
#include "capture/ops/public/nn.h"

#include <cmath>
#include <numbers>

#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/placement.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

Tensor Narrowed(const Tensor& result, const Tensor& x) { return Cast(result, FloatFor(x.dtype())); }

// x - max(x), for softmax. The maximum cancels in the result, so it needs no gradient.
Tensor BelowMax(const Tensor& x, Axes axes) {
  const Tensor wide = Widened(x);
  return x.element_count() == 0 ? wide : wide - Reduce(Op::kMax, wide.Detached(), axes, true);
}

Tensor LogOfTotal(const Tensor& shifted, Axes axes) {
  return Log(Reduce(Op::kSum, Exp(shifted), axes, true));
}

// The exponent is never positive, so neither the value nor its gradient overflows.
Tensor WideSigmoid(const Tensor& x) {
  const Tensor negative = x < 0;
  const Tensor small = Exp(Where(negative, x, -x));
  return Where(negative, small, 1) / (1 + small);
}

Tensor Normalized(const Tensor& x, const Tensor& weight, double epsilon) {
  const Tensor unit = x * Rsqrt(Mean(Square(x), Axes::One(ResolveAxis(x, -1)), true) + epsilon);
  return weight ? unit * BroadcastTo(Cast(weight, x.dtype()), {x.shape().back()}) : unit;
}

}  // namespace

Tensor Relu(const Tensor& x) { return Where(x <= 0, 0, x); }

Tensor LeakyRelu(const Tensor& x, double slope) { return Where(x <= 0, x * slope, x); }

Tensor Softplus(const Tensor& x) {
  const Tensor wide = Widened(x);
  const Tensor negative = wide < 0;
  return Narrowed(Where(negative, 0, wide) + Unary(Op::kLog1p, Exp(Where(negative, wide, -wide))),
                  x);
}

Tensor Sigmoid(const Tensor& x) { return Narrowed(WideSigmoid(Widened(x)), x); }

Tensor Silu(const Tensor& x) {
  const Tensor wide = Widened(x);
  return Narrowed(wide * WideSigmoid(wide), x);
}

Tensor Gelu(const Tensor& x) {
  const Tensor wide = Widened(x);
  return Narrowed(wide * (0.5 * Unary(Op::kErf, wide * (std::numbers::sqrt2 / 2)) + 0.5), x);
}

Tensor GeluTanh(const Tensor& x) {
  const Tensor wide = Widened(x);
  const double scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Tensor inner = wide * (Square(wide) * (0.044715 * scale) + scale);
  return Narrowed(wide * (0.5 * Unary(Op::kTanh, inner) + 0.5), x);
}

Tensor Softmax(const Tensor& x, int64_t axis) {
  const Axes axes = Axes::One(ResolveAxis(x, axis));
  const Tensor weights = Exp(BelowMax(x, axes));
  return Narrowed(weights / Reduce(Op::kSum, weights, axes, true), x);
}

Tensor LogSoftmax(const Tensor& x, int64_t axis) {
  const Axes axes = Axes::One(ResolveAxis(x, axis));
  const Tensor shifted = BelowMax(x, axes);
  return Narrowed(shifted - LogOfTotal(shifted, axes), x);
}

// An infinite maximum is not subtracted, since that would give NaN.
Tensor Logsumexp(const Tensor& x, Axes axes, bool keepdims) {
  const Tensor wide = Widened(x);
  if (x.element_count() == 0) return Narrowed(Log(Reduce(Op::kSum, wide, axes, keepdims)), x);
  const Tensor most = Reduce(Op::kMax, wide.Detached(), axes, true);
  const Tensor shift = Where(IsFinite(most), most, 0);
  const Tensor result = LogOfTotal(wide - shift, axes) + shift;
  return Narrowed(keepdims ? result : Squeeze(result, axes), x);
}

Tensor LayerNorm(const Tensor& x, const Tensor& weight, const Tensor& bias, double epsilon) {
  const Tensor wide = Widened(x);
  const Tensor scaled =
      Normalized(wide - Mean(wide, Axes::One(ResolveAxis(x, -1)), true), weight, epsilon);
  return Narrowed(
      bias ? scaled + BroadcastTo(Cast(bias, wide.dtype()), {x.shape().back()}) : scaled, x);
}

Tensor RmsNorm(const Tensor& x, const Tensor& weight, double epsilon) {
  return Narrowed(Normalized(Widened(x), weight, epsilon), x);
}

Tensor Embedding(const Tensor& indices, const Tensor& weight) {
  if (weight.rank() != 2)
    Fail(ErrorCode::kValue, "needs a matrix of weights, but got ", weight.Describe());
  return Take(weight, Checked(Joining(indices, weight), weight.shape()[0], false), 0);
}

Tensor CrossEntropy(const Tensor& logits, const Tensor& labels) {
  const Axes classes = Axes::One(ResolveAxis(logits, -1));
  if (labels.shape() != ir::Integers(logits.shape()).first(logits.rank() - 1)) {
    Fail(ErrorCode::kValue, "labels ", labels.Describe(), " must have the shape of logits ",
         logits.Describe(), " without the last axis");
  }
  const Tensor shifted = BelowMax(logits, classes);
  const Tensor wanted = ExpandDims(Joining(labels, logits), -1);
  const Tensor chosen = TakeAlongAxis(shifted, Checked(wanted, logits.shape().back(), false), -1);
  return Narrowed(Squeeze(LogOfTotal(shifted, classes) - chosen, classes), logits);
}

Tensor BinaryCrossEntropy(const Tensor& logits, const Tensor& targets) {
  if (targets.shape() != logits.shape()) {
    Fail(ErrorCode::kValue, "targets ", targets.Describe(), " must have the shape of logits ",
         logits.Describe());
  }
  const Tensor wide = Widened(logits);
  const Tensor truth = Cast(targets, wide.dtype());
  return Narrowed(truth * Softplus(-wide) + (1 - truth) * Softplus(wide), logits);
}

}  // namespace stitchjit::capture
