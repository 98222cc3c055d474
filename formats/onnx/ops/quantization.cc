// Ops on quantized integers. Their products are computed in 32-bit integers.
#include <algorithm>
#include <bit>
#include <cmath>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/public/arranging.h"
#include "capture/ops/public/contractions.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/windows.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

// A scale or a zero point, to broadcast with a tensor of this rank. A vector lies along the axis.
Tensor Aligned(const Tensor& parameter, int64_t axis, int64_t rank) {
  if (parameter.element_count() == 1) return Reshape(parameter, {});
  return parameter.rank() == 1 ? Along(parameter, axis, rank) : parameter;
}

// The same for QuantizeLinear and its inverse, which may have one for each block of the axis.
Tensor PerElement(const Operation& op, size_t input) {
  const ir::Shape& shape = op.value(0).shape();
  const int64_t block = op.Integer("block_size");
  if (block == 0) return Aligned(op[input], op.Integer("axis"), std::ssize(shape));
  const Tensor spread = Repeat(op[input], HostScalar(op.place(), block), op.Axis());
  return Between(spread, op.Axis(), 0, shape[op.Axis()]);
}

// A cast to an integer type saturates. The zero point may be null.
Tensor Quantized(const Tensor& scaled, const Tensor& zero, DType dtype) {
  const Tensor rounded = Unary(Op::kRound, Widened(scaled));
  return Cast(zero ? rounded + Cast(zero, rounded.dtype()) : rounded, dtype);
}

Value RunQuantize(const Operation& op) {
  const Tensor zero = op.value(2) ? PerElement(op, 2) : Tensor();
  const DType precision = op.Type("precision", FloatFor(op.value(1).dtype()));
  const Tensor scaled = Cast(op[0], precision) / Cast(PerElement(op, 1), precision);
  // As in ONNX Runtime, NaN becomes the lowest value.
  return Quantized(Where(IsNan(scaled), -INFINITY, scaled), zero,
                   op.Type("output_dtype", zero ? zero.dtype() : DType::kU8));
}

Value RunDequantize(const Operation& op) {
  Tensor x = Cast(op[0], DType::kI32);
  if (op.value(2)) x = x - Cast(PerElement(op, 2), DType::kI32);
  const Tensor scale = Widened(PerElement(op, 1));
  return Cast(Cast(x, scale.dtype()) * scale, op.Type("output_dtype", op.value(1).dtype()));
}

Value RunDynamicQuantize(const Operation& op) {
  const Tensor x = op[0];
  const Tensor some = x.element_count() > 0 ? x : Full(op.place(), 0, x.dtype(), {1});
  const Tensor low = Minimum(Reduce(Op::kMin, some, Axes::All(), false), 0);
  const Tensor high = Maximum(Reduce(Op::kMax, some, Axes::All(), false), 0);
  const Tensor scale = Where(Equal(high, low), 1, (high - low) / 255);
  const Tensor zero = Quantized(-low / scale, {}, DType::kU8);
  return op.SetAll({Quantized(x / scale, zero, DType::kU8), scale, zero});
}

// An input minus its zero point, if it has one.
Tensor Centred(const Operation& op, size_t input, size_t zero, int64_t axis) {
  const Tensor x = Cast(op[input], DType::kI32);
  return op.value(zero) ? x - Cast(Aligned(op[zero], axis, x.rank()), DType::kI32) : x;
}

// The operands' scales are inputs 1 and 4, and lie along these axes of the product.
Tensor Requantized(const Operation& op, const Tensor& product, int64_t first, int64_t second) {
  const auto scale = [&](size_t input, int64_t axis) {
    return Widened(Aligned(op[input], axis, product.rank()));
  };
  const Tensor factor = scale(1, first) * scale(4, second) / scale(6, first);
  return Quantized(Cast(product, factor.dtype()) * factor, Aligned(op[7], first, product.rank()),
                   op.value(7).dtype());
}

Value RunQLinearMatMul(const Operation& op) {
  // The scales are laid out for matrices, so a vector becomes a row.
  const Tensor a = Centred(op, 0, 2, -2);
  const Tensor b = Centred(op, 3, 5, -1);
  if (a.rank() != 1) return Requantized(op, Matmul(a, b), -2, -1);
  const Tensor row = Requantized(op, Matmul(ExpandDims(a, 0), b), -2, -1);
  return At(row, b.rank() == 1 ? -1 : -2, 0);
}

Value RunQLinearConv(const Operation& op) {
  return Requantized(
      op, Convolution(op, Centred(op, 0, 2, 1), Centred(op, 3, 5, 0), op.Optional(8)), 1, 1);
}

// How Pack lays codes out: groups of digits, each a number of `width` bits.
struct Packing {
  explicit Packing(const Operation& op)
      : radix(op.Has("bits") ? int64_t{1} << std::min<int64_t>(op.Integer("bits"), 9)
                             : op.Integer("radix")),
        digits(op.Has("bits") ? 1 : op.Integer("group_size")) {
    int64_t limit = 1;
    for (int64_t i = 0; i < digits; ++i) {
      if (radix < 2 || radix > 256 || __builtin_mul_overflow(limit, radix, &limit))
        Fail(ErrorCode::kValue, "cannot pack ", digits, " digits of radix ", radix);
    }
    width = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(limit - 1)));
  }

  int64_t radix, digits, width;
};

// Joins each `count` digits of the last axis, lowest first, into a number. Missing digits are 0.
Tensor FromDigits(const Tensor& x, int64_t radix, int64_t count) {
  const int64_t last = x.rank() - 1;
  const int64_t numbers = ir::CeilQuotient(x.shape()[last], count);
  const Tensor whole = ZeroPadded(x, last, 0, numbers * count - x.shape()[last]);
  ir::Shape shape = WithSize(x.shape(), last, numbers);
  shape.push_back(count);
  const Tensor powers = Apply(Op::kPow, radix, RecordIota(x.place(), count));
  return Reduce(Op::kSum, Reshape(whole, shape) * powers, Axes::One(last + 1), false);
}

// The inverse, which keeps the first `total` digits.
Tensor ToDigits(const Tensor& x, int64_t radix, int64_t count, int64_t total) {
  const Tensor powers = Apply(Op::kPow, radix, RecordIota(x.place(), count));
  const Tensor digits =
      Apply(Op::kRemainder, Binary(Op::kFloorDivide, ExpandDims(x, -1), powers), radix);
  return Between(Reshape(digits, WithSize(x.shape(), x.rank() - 1, x.shape().back() * count)), -1,
                 0, total);
}

Value RunPack(const Operation& op) {
  const Packing packing(op);
  const DType word = op.Type("output_type", DType::kU8);
  const Tensor codes = Cast(MoveAxes(op[0], {op.Axis()}, {-1}), DType::kI64);
  const Tensor groups = FromDigits(codes, packing.radix, packing.digits);
  const Tensor words = FromDigits(ToDigits(groups, 2, packing.width, INT64_MAX), 2, BitWidth(word));
  return MoveAxes(Cast(words, word), {-1}, {op.Axis()});
}

Value RunUnpack(const Operation& op) {
  const Packing packing(op);
  const int64_t count = op.Integer("count");
  CheckShape({count});
  const int64_t word = BitWidth(op.value(0).dtype());
  const int64_t used = (count + packing.digits - 1) / packing.digits * packing.width;
  const Tensor words = Cast(MoveAxes(op[0], {op.Axis()}, {-1}), DType::kI64);
  RequireLength(words.shape().back(), (used + word - 1) / word, "X");
  const Tensor groups = FromDigits(ToDigits(words, 2, word, used), 2, packing.width);
  const Tensor codes = ToDigits(groups, packing.radix, packing.digits, count);
  return MoveAxes(Cast(codes, DType::kU8), {-1}, {op.Axis()});
}

#define STITCHJIT_PACKING "axis=-1 bits:count group_size:count radix:count"

constexpr Definition kOps[] = {
    {"QuantizeLinear", 10,
     "x y_scale y_zero_point? -> y; axis=1 block_size:size=0 output_dtype:dtype precision:dtype "
     "saturate=1",
     RunQuantize},
    {"DequantizeLinear", 10,
     "x x_scale x_zero_point? -> y; axis=1 block_size:size=0 output_dtype:dtype", RunDequantize},
    {"DynamicQuantizeLinear", 11, "x -> y y_scale y_zero_point", RunDynamicQuantize},
    {"MatMulInteger", 10, "A B a_zero_point? b_zero_point? -> Y",
     STITCHJIT_FORMULA(Matmul(Centred(op, 0, 2, -2), Centred(op, 1, 3, -1)))},
    {"ConvInteger", 10, "x w x_zero_point? w_zero_point? -> y; " STITCHJIT_CONVOLUTION,
     STITCHJIT_FORMULA(Convolution(op, Centred(op, 0, 2, 1), Centred(op, 1, 3, 0), {}))},
    {"QLinearMatMul", 10, "a a_scale a_zero_point b b_scale b_zero_point y_scale y_zero_point -> y",
     RunQLinearMatMul},
    {"QLinearConv", 10,
     "x x_scale x_zero_point w w_scale w_zero_point y_scale y_zero_point B? -> "
     "y; " STITCHJIT_CONVOLUTION,
     RunQLinearConv},
    {"Pack", 29, "X -> Y; output_type:dtype " STITCHJIT_PACKING, RunPack},
    {"Unpack", 29, "X count -> Y; " STITCHJIT_PACKING, RunUnpack},
};

}  // namespace

Definitions QuantizationOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
