// Norms and cross products. They are formulas, so they fuse with their neighbours.
#include <cmath>

#include "capture/ops/linalg/matrices.h"

namespace stitchjit::capture {

using namespace linalg;  // NOLINT(google-build-using-namespace)

namespace {

// As the root of a sum, with the gradient 0 at 0, where the root's own is infinite.
Tensor Root(const Tensor& sum, double order) {
  const auto root = [&](const Tensor& x) {
    return order == 2 ? Sqrt(x) : Pow(x, HostScalar(x.place(), 1 / order));
  };
  if (!sum.tape) return root(sum);
  const Tensor is_zero = Equal(sum, 0);
  return Where(is_zero, root(sum.Detached()), root(Where(is_zero, 1, sum)));
}

Tensor WideNorm(const Tensor& x, Axes axes, double order, bool keep) {
  const auto sum = [&](const Tensor& terms) { return Reduce(Op::kSum, terms, axes, keep); };
  if (order == 2) return Root(sum(SquaredMagnitude(x)), order);
  if (order == 0) return sum(Cast(NotEqual(x, 0), PartType(x.dtype())));
  // The sum of no magnitudes is 0, as is their largest.
  if (order == 1 || (order == INFINITY && x.element_count() == 0)) return sum(Abs(x));
  if (std::isinf(order)) return Reduce(order > 0 ? Op::kMax : Op::kMin, Abs(x), axes, keep);
  return Root(sum(Pow(Abs(x), HostScalar(x.place(), order))), order);
}

}  // namespace

Tensor VectorNorm(const Tensor& x, Axes axes, double order, bool keepdims) {
  const Precision precision(x.dtype());
  const DType wide = IsComplex(x.dtype()) ? x.dtype() : ComputeType(precision.dtype());
  return precision.Narrow(WideNorm(Cast(x, wide), axes, order, keepdims));
}

Tensor MatrixNorm(const Tensor& x, MatrixNormKind kind, bool keepdims) {
  using enum MatrixNormKind;
  RequireMatrices(x);
  const auto along = [](const Tensor& y, int64_t axis, double order) {
    return VectorNorm(y, Axes::Listed({axis}), order, false);
  };
  const Tensor norm = [&] {
    switch (kind) {
        // clang-format off
      case kFrobenius: return VectorNorm(x, Axes::Listed({-2, -1}), 2, false);
      case kNuclear: return along(Svdvals(x), -1, 1);
      case kMaxColumn: return along(along(x, -2, 1), -1, INFINITY);
      case kMinColumn: return along(along(x, -2, 1), -1, -INFINITY);
      case kMaxRow: return along(along(x, -1, 1), -1, INFINITY);
      case kMinRow: return along(along(x, -1, 1), -1, -INFINITY);
      case kMaxSingular: return along(Svdvals(x), -1, INFINITY);
      case kMinSingular: return along(Svdvals(x), -1, -INFINITY);
        // clang-format on
    }
    Unreachable("an unknown kind of norm");
  }();
  return keepdims ? AsColumn(AsColumn(norm)) : norm;
}

// The axis counts on each operand, so a negative one also suits operands of different ranks.
Tensor Cross(const Tensor& a, const Tensor& b, int64_t axis) {
  const auto elements = [&](const Tensor& x) -> std::array<Tensor, 3> {
    const int64_t along = ResolveAxis(x, axis);
    if (x.shape()[along] != 3)
      Fail(ErrorCode::kValue, "needs vectors of 3 elements on axis ", axis, ", but got ",
           x.Describe());
    const Tensor last = MoveAxes(x, {along}, {-1});
    return {Between(last, -1, 0, 1), Between(last, -1, 1, 2), Between(last, -1, 2, 3)};
  };
  const auto [x, y, z] = elements(a);
  const auto [u, v, w] = elements(b);
  return MoveAxes(Concat({y * w - z * v, z * u - x * w, x * v - y * u}, -1), {-1}, {axis});
}

}  // namespace stitchjit::capture
