// Scalars that are no tensors. An op on them is one call of a one-op kernel, and allocates nothing.
// All of it is inline, because a call would cost as much as the op.
#pragma once

#include "capture/ops/elementwise.h"
#include "devices/float_mode.h"
#include "devices/one_op/copy.h"
#include "devices/one_op/kernels.h"

namespace stitchjit::capture {

// The value of a constant on a context's first CPU.
struct Element {
  uint64_t bits;
  DType dtype;
  ConstantKind kind;

  ir::Scalar value() const { return {dtype, bits}; }
  bool is_host_scalar() const { return kind == ConstantKind::kHostScalar; }
};

// As Coerce, in place. False where that would throw.
inline bool TryCoerce(Element& x, DType dtype) {
  if (x.dtype == dtype) return true;
  if (x.is_host_scalar() && !Fits(x.value(), dtype)) return false;
  x.bits = x.value().CastTo(dtype).bits;
  x.dtype = dtype;
  return true;
}

// Finds the dtype in which `op` takes these operands. False if it is not one primitive on them.
inline bool FindOperandType(Op op, const Element& a, const Element& b, DType& dtype) {
  dtype = a.dtype;
  if (b.dtype != dtype) {
    dtype = ResultType(a.dtype, a.is_host_scalar(), b.dtype, b.is_host_scalar());
    if (IsFloat(dtype) && IsInteger(a.dtype) && IsInteger(b.dtype)) return false;
  }
  if (Accepts(Info(op).domain, dtype)) return true;
  dtype = FloatOperandType(op, dtype);
  return Info(op).domain == ir::Domain::kFloat && !Rounds(op);
}

// As Unary, Binary or Pow; give a unary op its operand twice. False for an error, and for the few
// cases that take several primitives.
inline bool TryApply(const Place& host, Op op, Element a, Element b, Element& result) {
  DType dtype;
  if (!FindOperandType(op, a, b, dtype)) return false;
  const bool is_committed =
      a.kind == ConstantKind::kCommitted || b.kind == ConstantKind::kCommitted;
  if (op == Op::kPow) {
    const double power = b.is_host_scalar() ? b.value().AsDouble() : 0;
    if (IsHalf(dtype) || (power != 2 && (IsSmallPower(power) || !IsFloat(dtype)))) return false;
    if (power == 2) {
      op = Op::kMultiply;
      b = a;
    }
  }
  result.dtype = IsPredicate(op) ? DType::kBool : dtype;
  result.kind = is_committed ? ConstantKind::kCommitted : ConstantKind::kUncommitted;
  const auto* const kernel =
      host.one_op_kernels->Find({op, dtype, result.dtype, devices::one_op::kElement});
  if (kernel == nullptr || !TryCoerce(a, dtype) || !TryCoerce(b, dtype)) return false;

  std::byte bytes[sizeof result.bits];
  const int64_t arguments[] = {reinterpret_cast<intptr_t>(bytes), static_cast<int64_t>(a.bits),
                               static_cast<int64_t>(b.bits)};
  const devices::StandardFloatMode float_mode;
  kernel->Run(arguments, 0, 1, 0, 1);
  result.bits = devices::one_op::LoadBits(bytes, ByteWidth(result.dtype));
  return true;
}

}  // namespace stitchjit::capture
