#include "formats/onnx/ops/integers.h"

#include <algorithm>
#include <cmath>

#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/record/record.h"

namespace stitchjit::formats::onnx {

using namespace capture;

Value Truncated(Place& place, const Value& x, DType dtype) {
  if (!IsFloat(x.dtype()) || !IsInteger(dtype)) return Converted(place, x, dtype);
  const DType word = BitWidth(dtype) == 64 || dtype == DType::kU32 ? DType::kI64 : DType::kI32;
  const Value real = Converted(place, x, ComputeType(x.dtype()));
  const Value lowest = Scalar(ir::Scalar::Lowest(word));
  const Value limit =
      Scalar(ir::Scalar::FromDouble(real.dtype(), std::ldexp(1.0, BitWidth(word) - 1)));
  const auto signed_word = [&](const Value& of) {
    return Choose(place, Compute(place, Op::kLess, of, limit), Converted(place, of, word), lowest);
  };
  if (dtype != DType::kU64) return Converted(place, signed_word(real), dtype);
  const Value upper_half =
      Compute(place, Op::kXor, signed_word(Compute(place, Op::kSubtract, real, limit)), lowest);
  return Converted(
      place,
      Choose(place, Compute(place, Op::kLessEqual, limit, real), upper_half, signed_word(real)),
      dtype);
}

// Wrapping changes a result by a multiple of 2^bits, which is far more than the estimate's error.
Tensor HasWrapped(const Tensor& result, const Tensor& estimate) {
  return Abs(estimate - Cast(result, estimate.dtype())) >
         std::ldexp(1.0, BitWidth(result.dtype()) - 1);
}

Value CheckedDivisor(const Operation& op, const Value& dividend, const Value& divisor) {
  if (!IsInteger(divisor.dtype()) || ir::ElementCount(dividend.shape()) == 0) return divisor;
  if (const Known* const known = divisor.known()) {
    if (std::ranges::count(known->bits, 0) != 0)
      Fail(ErrorCode::kValue, "integer division by zero");
    return divisor;
  }
  // A bad index is the one fault that a kernel can report.
  const OpLabel op_label("integer division by zero in onnx.Div or onnx.Mod", op.label());
  const Tensor b = divisor.On(op.place());
  return b + Cast(Checked(Cast(Equal(b, 0), DType::kI64), 1, false), b.dtype());
}

}  // namespace stitchjit::formats::onnx
