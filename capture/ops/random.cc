#include "capture/ops/random.h"

#include <cmath>
#include <numbers>

#include "capture/ops/elementwise.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

Tensor RandomBits(Place& place, Generator& generator, ir::Integers shape) {
  CheckShape(shape);
  const int64_t count = ir::ElementCount(shape);
  const Tensor counters =
      Cast(RecordIota(place, count), DType::kU64) + generator.counter.fetch_add(count);
  return Reshape(Apply(Op::kRandomBits, generator.seed, counters), shape);
}

// The low `count` bits as a fraction in [0, 1), exactly.
Tensor Fraction(const Tensor& bits, int count, DType dtype) {
  const Tensor integer =
      Cast(bits, count < 32 ? DType::kI32 : DType::kI64) & ((int64_t{1} << count) - 1);
  return Cast(Cast(integer, ComputeType(dtype)) * std::ldexp(1.0, -count), dtype);
}

// Uniform u64 values below `count`. A remainder favours low values by count / 2^64, so a large
// count is multiplied by a random 128-bit fraction instead, 32 bits at a time.
Tensor RandomBelow(Place& place, Generator& generator, uint64_t count, ir::Integers shape) {
  const Tensor first = RandomBits(place, generator, shape);
  if (count <= uint64_t{1} << 40) return Apply(Op::kRemainder, first, count);
  const Tensor second = RandomBits(place, generator, shape);
  constexpr uint64_t kLow = UINT32_MAX;
  Tensor product = first & 0;
  for (const Tensor& digit : {second & kLow, second >> 32, first & kLow, first >> 32}) {
    const Tensor carry = (digit * (count & kLow) + (product & kLow)) >> 32;
    product = digit * (count >> 32) + (product >> 32) + carry;
  }
  return product;
}

void RequireFloat(DType dtype) {
  if (!IsFloat(dtype)) Fail(ErrorCode::kType, "needs a float dtype, but got ", Name(dtype));
}

}  // namespace

Tensor RandomUniform(Place& place, DType dtype, ir::Integers shape, Generator& generator) {
  RequireFloat(dtype);
  return Fraction(RandomBits(place, generator, shape), Precision(dtype), dtype);
}

// The method of Box and Muller. One draw has the bits for both of its f32 fractions.
Tensor RandomNormal(Place& place, DType dtype, ir::Integers shape, Generator& generator) {
  RequireFloat(dtype);
  const DType wide = ComputeType(dtype);
  const Tensor first = RandomBits(place, generator, shape);
  const Tensor second = wide == DType::kF64 ? RandomBits(place, generator, shape) : first >> 32;
  const Tensor radius = Sqrt(-2 * Log(1 - Fraction(first, Precision(wide), wide)));
  const Tensor angle = 2 * std::numbers::pi * Fraction(second, Precision(wide), wide);
  return Cast(radius * Unary(Op::kCos, angle), dtype);
}

Tensor RandomIntegers(Place& place, DType dtype, ir::Integers shape, Generator& generator,
                      int64_t low, int64_t high) {
  if (!IsInteger(dtype)) Fail(ErrorCode::kType, "needs an integer dtype, but got ", Name(dtype));
  if (low >= high) Fail(ErrorCode::kValue, "there is no integer from ", low, " up to ", high);
  Coerce(HostScalar(place, high - 1), dtype);
  const Tensor lowest = Coerce(HostScalar(place, low), dtype);
  const uint64_t count = static_cast<uint64_t>(high) - low;
  return Cast(RandomBelow(place, generator, count, shape), dtype) + lowest;
}

Tensor Dropout(const Tensor& x, double rate, Generator& generator) {
  RequireFloat(x.dtype());
  if (!(rate >= 0 && rate <= 1))
    Fail(ErrorCode::kValue, "the rate ", rate, " is not between 0 and 1");
  const Tensor kept = RandomUniform(x.place(), DType::kF32, x.shape(), generator) >= rate;
  return Where(kept, x * (rate == 1 ? 0 : 1 / (1 - rate)), 0);
}

}  // namespace stitchjit::capture
