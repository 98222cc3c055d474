#include "capture/ops/random.h"

#include <cmath>
#include <numbers>

#include "capture/loops/recording_body.h"
#include "capture/ops/cpu/integers.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

// 64 random bits for each element of a shape. It reserves their counters.
class Draw {
 public:
  Draw(Place& place, Generator& generator, ir::Integers shape)
      : place_(place), shape_(shape), key_(generator.seed) {
    if (RecordingBody::active())
      Fail(ErrorCode::kValue, "a loop's body that is recorded once cannot draw random numbers");
    CheckShape(shape);
    first_counter_ = generator.counter.fetch_add(ir::ElementCount(shape));
  }

  const Tensor& Bits() {
    if (bits_) return bits_;
    const Tensor steps = Cast(RecordIota(place_, ir::ElementCount(shape_)), DType::kU64);
    return bits_ = Reshape(Apply(Op::kRandomBits, key_, steps + first_counter_), shape_);
  }

  // As many bits as the dtype's significand has, as a fraction in [0, 1), exactly.
  Tensor Fraction(DType dtype, int first_bit = 0) {
    // A small draw takes less time than recording its composition would. A large one should fuse.
    constexpr int64_t kSmall = 512;
    if (!IsHalf(dtype) && ir::ElementCount(shape_) <= kSmall && HasAlgorithms(place_))
      return cpu::Draw(place_, {key_, first_counter_, first_bit}, dtype, shape_);
    const int count = Precision(dtype);
    const Tensor integer = Cast(first_bit == 0 ? Bits() : Bits() >> first_bit,
                                count < 32 ? DType::kI32 : DType::kI64) &
                           ((int64_t{1} << count) - 1);
    return Cast(Cast(integer, ComputeType(dtype)) * std::ldexp(1.0, -count), dtype);
  }

 private:
  Place& place_;
  ir::Integers shape_;
  uint64_t key_, first_counter_;
  Tensor bits_;
};

// Uniform u64 values below `count`. A remainder favours low values by count / 2^64, so a large
// count is multiplied by a random 128-bit fraction instead, 32 bits at a time.
Tensor RandomBelow(Place& place, Generator& generator, uint64_t count, ir::Integers shape) {
  const Tensor first = Draw(place, generator, shape).Bits();
  if (count <= uint64_t{1} << 40) return Apply(Op::kRemainder, first, count);
  const Tensor second = Draw(place, generator, shape).Bits();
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
  return Draw(place, generator, shape).Fraction(dtype);
}

// The method of Box and Muller. One draw has the bits for both of its f32 fractions.
Tensor RandomNormal(Place& place, DType dtype, ir::Integers shape, Generator& generator) {
  RequireFloat(dtype);
  const DType wide = ComputeType(dtype);
  Draw first(place, generator, shape);
  const Tensor radius = Sqrt(-2 * Log(1 - first.Fraction(wide)));
  const Tensor angle = 2 * std::numbers::pi *
                       (wide == DType::kF64 ? Draw(place, generator, shape).Fraction(wide)
                                            : first.Fraction(wide, 32));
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
