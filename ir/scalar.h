// One element of any dtype, and the definition of every conversion.
#pragma once

#include <cstdint>
#include <string>

#include "ir/dtype.h"

namespace stitchjit::ir {

struct Scalar {
  DType dtype = DType::kBool;
  uint64_t bits = 0;  // The element's bytes in memory, zero-extended.

  // Rounds to nearest even for a float type. For an integer type it truncates and saturates, and
  // NaN gives 0.
  static Scalar FromDouble(DType dtype, double value);
  // Wraps for an integer type.
  static Scalar FromInteger(DType dtype, int64_t value);
  static Scalar Load(DType dtype, const void* address);

  // The least and greatest values: infinities for a float type.
  static Scalar Lowest(DType dtype);
  static Scalar Highest(DType dtype);

  double AsDouble() const;
  // Sign- or zero-extended. Not for float types.
  int64_t AsInteger() const;
  Scalar CastTo(DType target) const;
  std::string ToString() const;

  bool operator==(const Scalar&) const = default;
};

}  // namespace stitchjit::ir
