#include "capture/ops/complex/complex.h"

#include "capture/ops/complex/math.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

Parts Split(const Tensor& z) { return {z.Part(0), z.Part(1)}; }
Parts Wide(const Tensor& z) { return Split(Cast(z, DType::kC128)); }
Tensor Join(const Parts& z, DType dtype) { return Cast(Complex(z.x, z.y), dtype); }

// Smith's method, which avoids the squares that would overflow.
Parts Divide(const Parts& a, const Parts& b) {
  const Tensor flat = Abs(b.x) >= Abs(b.y);
  const Tensor major = Where(flat, b.x, b.y);
  const Tensor minor = Where(flat, b.y, b.x);
  const Tensor by_zero = Equal(major, 0) & flat;
  const Tensor ratio = Where(by_zero, 0, minor / major);
  const Tensor divisor = Where(by_zero, 0, major + minor * ratio);
  return {Where(flat, a.x + a.y * ratio, a.x * ratio + a.y) / divisor,
          Where(flat, a.y - a.x * ratio, a.y * ratio - a.x) / divisor};
}

}  // namespace

Tensor Complex(const Tensor& real, const Tensor& imag) {
  const DType common = ResultType(real, imag);
  if (IsComplex(common)) {
    Fail(ErrorCode::kType, "needs real parts, but got ", real.Describe(), " and ", imag.Describe());
  }
  const DType dtype = Promote(common, DType::kF32);
  const ir::Shape shape = BroadcastShapes(real, imag);
  return Pair(BroadcastTo(Cast(real, dtype), shape), BroadcastTo(Cast(imag, dtype), shape));
}

Tensor ComplexScalar(Place& place, double real, double imag) {
  return Pair(HostScalar(place, real), HostScalar(place, imag), true);
}

Tensor Real(const Tensor& z) {
  return Cast(IsComplex(z.dtype()) ? z.Part(0) : z, PartType(z.dtype()));
}

Tensor Imag(const Tensor& z) {
  return IsComplex(z.dtype()) ? Cast(z.Part(1), PartType(z.dtype())) : FullLike(z, 0);
}

Tensor Conjugate(const Tensor& z) {
  return IsComplex(z.dtype()) ? Pair(Real(z), -Imag(z)) : Real(z);
}

TensorList RealParts(absl::Span<const Tensor> tensors) {
  TensorList parts;
  for (const Tensor& x : tensors) {
    parts.push_back(x.node->is_pair() ? x.Part(0) : x);
    if (x.node->is_pair()) parts.push_back(x.Part(1));
  }
  return parts;
}

Tensor FromParts(absl::Span<const Tensor> parts) {
  if (parts.size() == 1) return parts[0];
  return parts.size() == 2 && parts[0] && parts[1] ? Pair(parts[0], parts[1]) : Tensor();
}

Tensor TakeParts(absl::Span<const Tensor>& parts, bool is_complex) {
  const size_t count = is_complex ? 2 : 1;
  return FromParts(std::exchange(parts, parts.subspan(count)).first(count));
}

bool TakesComplex(Op op, DType dtype) {
  constexpr Op kArithmetic[] = {Op::kNegative, Op::kAbs,    Op::kRound, Op::kAdd,   Op::kSubtract,
                                Op::kMultiply, Op::kDivide, Op::kPow,   Op::kEqual, Op::kNotEqual};
  return IsComplex(dtype) && (std::ranges::count(kArithmetic, op) > 0 || ComplexFunction(op));
}

Tensor ComplexCast(const Tensor& x, DType dtype) {
  if (dtype == DType::kBool) return Truth(Real(x)) | Truth(Imag(x));
  if (!IsComplex(dtype)) {
    Fail(ErrorCode::kType, "cannot convert ", x.Describe(), " to ", Name(dtype),
         " without losing its imaginary part; take its real part first");
  }
  if (x.dtype() == dtype && !x.node->is_host_scalar) return x;
  const DType part = PartType(dtype);
  if (IsComplex(x.dtype())) return Pair(Cast(x.Part(0), part), Cast(x.Part(1), part));
  return Pair(Cast(x, part), Full(x.place(), 0, part, x.shape()));
}

Tensor ComplexUnary(Op op, const Tensor& z) {
  if (const auto function = ComplexFunction(op)) return Join(function(Wide(z)), z.dtype());
  const auto [x, y] = Split(z);
  return op == Op::kAbs ? Binary(Op::kHypot, x, y) : Pair(Unary(op, x), Unary(op, y));
}

Tensor ComplexBinary(Op op, const Tensor& a, const Tensor& b) {
  const Parts p = Split(a);
  const Parts q = Split(b);
  if (op == Op::kEqual) return Equal(p.x, q.x) & Equal(p.y, q.y);
  if (op == Op::kNotEqual) return NotEqual(p.x, q.x) | NotEqual(p.y, q.y);
  if (op == Op::kMultiply) return Join(p * q, a.dtype());
  if (op == Op::kDivide) return Join(Divide(p, q), a.dtype());
  if (op == Op::kPow) return Join(ComplexPow(Wide(a), Wide(b)), a.dtype());
  return Pair(Binary(op, p.x, q.x), Binary(op, p.y, q.y));
}

Tensor ComplexSign(const Tensor& z) { return Join(Direction(Wide(z)), z.dtype()); }

}  // namespace stitchjit::capture
