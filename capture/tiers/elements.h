// Scalars that are no tensors. An op on them is one call of a one-op kernel, and allocates nothing.
#pragma once

#include <optional>

#include "capture/record/record.h"

namespace stitchjit::capture {

// The value of a constant on a context's first CPU.
struct Element {
  ir::Scalar value;
  ConstantKind kind;

  ir::DType dtype() const { return value.dtype; }
  bool is_host_scalar() const { return kind == ConstantKind::kHostScalar; }
};

// As Coerce. Absent where that would throw.
std::optional<ir::Scalar> TryCoerce(Element x, ir::DType dtype);

// As Unary, Binary or Pow; give a unary op its operand twice. Absent for an error, and for the few
// cases that take several primitives.
std::optional<Element> TryApply(const Place& host, ir::Op op, Element a, Element b);

}  // namespace stitchjit::capture
