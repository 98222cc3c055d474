#include "capture/tiers/elements.h"

#include "capture/ops/elementwise.h"
#include "devices/float_mode.h"
#include "devices/one_op/copy.h"
#include "devices/one_op/kernels.h"

namespace stitchjit::capture {
namespace {

// The dtype in which `op` takes these operands, if it is one primitive on them.
std::optional<DType> OperandType(Op op, Element a, Element b) {
  DType dtype = a.dtype();
  if (b.dtype() != dtype) {
    dtype = ResultType(a.dtype(), a.is_host_scalar(), b.dtype(), b.is_host_scalar());
    if (IsFloat(dtype) && IsInteger(a.dtype()) && IsInteger(b.dtype())) return std::nullopt;
  }
  if (Accepts(Info(op).domain, dtype)) return dtype;
  if (Info(op).domain != ir::Domain::kFloat || Rounds(op)) return std::nullopt;
  return FloatOperandType(op, dtype);
}

}  // namespace

std::optional<ir::Scalar> TryCoerce(Element x, DType dtype) {
  if (x.dtype() == dtype) return x.value;
  if (x.is_host_scalar() && !Fits(x.value, dtype)) return std::nullopt;
  return x.value.CastTo(dtype);
}

std::optional<Element> TryApply(const Place& host, Op op, Element a, Element b) {
  const std::optional<DType> dtype = OperandType(op, a, b);
  if (!dtype) return std::nullopt;
  const bool is_committed =
      a.kind == ConstantKind::kCommitted || b.kind == ConstantKind::kCommitted;
  if (op == Op::kPow) {
    const double power = b.is_host_scalar() ? b.value.AsDouble() : 0;
    if (IsHalf(*dtype) || (power != 2 && (IsSmallPower(power) || !IsFloat(*dtype))))
      return std::nullopt;
    if (power == 2) std::tie(op, b) = std::pair(Op::kMultiply, a);
  }
  const std::optional<ir::Scalar> x = TryCoerce(a, *dtype), y = TryCoerce(b, *dtype);
  if (!x || !y) return std::nullopt;

  Element result{{IsPredicate(op) ? DType::kBool : *dtype, 0},
                 is_committed ? ConstantKind::kCommitted : ConstantKind::kUncommitted};
  const auto* const kernel =
      host.one_op_kernels->Find({op, *dtype, result.dtype(), devices::one_op::kElement});
  if (kernel == nullptr) return std::nullopt;
  uint64_t bits = 0;
  const int64_t arguments[] = {reinterpret_cast<intptr_t>(&bits), static_cast<int64_t>(x->bits),
                               static_cast<int64_t>(y->bits)};
  const devices::StandardFloatMode float_mode;
  kernel->Run(arguments, 0, 1, 0, 1);
  result.value.bits =
      devices::one_op::LoadBits(reinterpret_cast<std::byte*>(&bits), ByteWidth(result.dtype()));
  return result;
}

}  // namespace stitchjit::capture
