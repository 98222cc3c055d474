#include "capture/ops/linalg/matrices.h"

#include <algorithm>

#include "capture/training/custom_gradient.h"

namespace stitchjit::capture::linalg {
namespace {

using AreComplex = absl::InlinedVector<bool, 4>;

TensorList Join(absl::Span<const Tensor> parts, const AreComplex& are_complex) {
  TensorList list;
  for (const bool is_complex : are_complex) list.push_back(TakeParts(parts, is_complex));
  return list;
}

// The tape has only real tensors, so this joins and splits the complex ones.
struct Rule final : GradientRule {
  std::string name() const override { return "a derivative of linear algebra"; }
  bool Saves(size_t) const override { return true; }
  std::vector<Tensor> Apply(const Request& request) const override {
    TensorList found = backward(Join(request.inputs, operands), Join(request.outputs, results),
                                Join(request.gradients, results));
    for (size_t i = 0; i < found.size(); ++i)
      found[i] = operands[i] ? Cast(found[i], DType::kC128) : Real(found[i]);
    const TensorList parts = RealParts(found);
    return {parts.begin(), parts.end()};
  }

  AreComplex operands, results;
  Backward backward;
};

}  // namespace

void RequireStack(const Tensor& x) {
  if (x.rank() < 2) Fail(ErrorCode::kLinalg, "needs two axes or more, but got ", x.Describe());
}

void RequireSquare(const Tensor& x) {
  RequireStack(x);
  if (RowsOf(x) != ColumnsOf(x))
    Fail(ErrorCode::kLinalg, "needs square matrices, but got ", x.Describe());
}

Precision::Precision(DType operands)
    : dtype_(IsFloat(operands) || IsComplex(operands) ? operands : DType::kF64) {}

Tensor Precision::Widen(const Tensor& x) const {
  return Cast(x, IsComplex(dtype_) ? DType::kC128 : DType::kF64);
}

Tensor Precision::Narrow(const Tensor& x) const {
  return Cast(x, IsComplex(x.dtype()) ? Promote(dtype_, DType::kC64) : PartType(dtype_));
}

double Precision::epsilon() const {
  switch (PartType(dtype_)) {
    case DType::kBF16:
      return 0x1p-7;
    case DType::kF16:
      return 0x1p-10;
    case DType::kF32:
      return 0x1p-23;
    default:
      return 0x1p-52;
  }
}

Tensor IdentityLike(const Tensor& x) {
  return BroadcastTo(Eye(x.place(), x.dtype(), RowsOf(x), ColumnsOf(x), 0), x.shape());
}

Tensor DiagonalOf(const Tensor& x) { return Einsum("...ii->...i", {x}); }

Tensor WithDiagonal(const Tensor& x, const Tensor& diagonal) {
  return Where(Equal(Diagonals(x.place(), RowsOf(x), ColumnsOf(x)), 0), AsRow(diagonal), x);
}

Tensor ReciprocalOrZero(const Tensor& x) {
  const Tensor is_zero = Equal(x, 0);
  return Where(is_zero, 0, 1 / Where(is_zero, 1, x));
}

TensorList WithDerivative(const TensorList& operands, TensorList results, Backward backward) {
  if (std::ranges::none_of(operands, [](const Tensor& x) { return !!x.tape; })) return results;
  const auto rule = std::make_shared<Rule>();
  for (const Tensor& x : operands) rule->operands.push_back(IsComplex(x.dtype()));
  for (const Tensor& x : results) rule->results.push_back(IsComplex(x.dtype()));
  rule->backward = std::move(backward);
  TensorList outputs = RealParts(results);
  AttachRule(rule, RealParts(operands), absl::MakeSpan(outputs));
  return Join(outputs, rule->results);
}

}  // namespace stitchjit::capture::linalg
