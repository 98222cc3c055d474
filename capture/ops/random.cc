#include "capture/ops/random.h"

#include <cmath>
#include <numbers>

#include "capture/loops/recording_body.h"
#include "capture/ops/cpu/algorithm.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/views.h"
#include "capture/tiers/at_once.h"
#include "devices/cpu/algorithms/samplers.h"
#include "devices/float_mode.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

using devices::cpu::RandomBits;
using devices::cpu::RandomFractions;

// Up to this count, a remainder of 64 bits is uniform enough: it favours low values by count /
// 2^64.
constexpr uint64_t kMostForRemainder = uint64_t{1} << 40;

int64_t CountOf(ir::Integers shape) {
  CheckShape(shape);
  return ir::ElementCount(shape);
}

Tensor RecordBits(Place& place, RandomBits bits, ir::Integers shape) {
  const Tensor steps = Cast(RecordIota(place, ir::ElementCount(shape)), DType::kU64);
  return Reshape(Apply(Op::kRandomBits, bits.key, steps + bits.first_counter), shape);
}

// As many of the low bits as the dtype's significand has, as a fraction in [0, 1), exactly.
Tensor Fraction(const Tensor& bits, DType dtype) {
  const int count = Precision(dtype);
  const Tensor integer =
      Cast(bits, count < 32 ? DType::kI32 : DType::kI64) & ((int64_t{1} << count) - 1);
  return Cast(Cast(integer, ComputeType(dtype)) * std::ldexp(1.0, -count), dtype);
}

// A small draw takes less time than recording its composition would, so `fill` computes it now,
// into a span of floats. A large one should fuse, and this gives null.
template <typename Float>
Tensor FillIfSmall(Place& place, ir::Integers shape, auto fill) {
  const int64_t count = ir::ElementCount(shape);
  if (count > place.at_once_elements) return {};
  const DType dtype = sizeof(Float) == 4 ? DType::kF32 : DType::kF64;
  return RunAtOnce(
      place, {dtype, {shape.begin(), shape.end()}}, count, {},
      [&](const AlgorithmCall& call) { fill(absl::MakeSpan(call.ResultAs<Float>(), count)); });
}

Tensor FillIfSmall(Place& place, DType dtype, ir::Integers shape, auto fill) {
  if (dtype == DType::kF32) return FillIfSmall<float>(place, shape, fill);
  return dtype == DType::kF64 ? FillIfSmall<double>(place, shape, fill) : Tensor();
}

// The fractions for the method of Box and Muller. One counter has the bits for both in f32.
struct Polar {
  Polar(Generator& generator, DType dtype, int64_t count) {
    radii = {generator.Reserve(dtype == DType::kF64 ? 2 * count : count)};
    angles = dtype == DType::kF64 ? RandomFractions{radii.bits.From(count)}
                                  : RandomFractions{radii.bits, 32};
  }

  RandomFractions radii, angles;
};

// Uniform u64 values below `count`. A large count is multiplied by a random 128-bit fraction, 32
// bits at a time.
Tensor RandomBelow(Place& place, Generator& generator, uint64_t count, ir::Integers shape) {
  const Tensor first = RecordBits(place, generator.Reserve(CountOf(shape)), shape);
  if (count <= kMostForRemainder) return Apply(Op::kRemainder, first, count);
  const Tensor second = RecordBits(place, generator.Reserve(CountOf(shape)), shape);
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

RandomBits Generator::Reserve(int64_t count) {
  if (RecordingBody::active())
    Fail(ErrorCode::kValue, "a loop's body that is recorded once cannot draw random numbers");
  return {seed, counter.fetch_add(count)};
}

Tensor RandomUniform(Place& place, DType dtype, ir::Integers shape, Generator& generator) {
  RequireFloat(dtype);
  const RandomBits bits = generator.Reserve(CountOf(shape));
  const auto fill = [&](auto result) { devices::cpu::FillUniform({bits}, result); };
  if (Tensor small = FillIfSmall(place, dtype, shape, fill)) return small;
  return Fraction(RecordBits(place, bits, shape), dtype);
}

Tensor RandomNormal(Place& place, DType dtype, ir::Integers shape, Generator& generator) {
  RequireFloat(dtype);
  const DType wide = ComputeType(dtype);
  const Polar polar(generator, wide, CountOf(shape));
  const auto fill = [&](auto result) {
    FillNormal(*place.one_op_kernels, polar.radii, polar.angles, result);
  };
  if (Tensor small = FillIfSmall(place, dtype, shape, fill)) return small;
  const Tensor first = RecordBits(place, polar.radii.bits, shape);
  const Tensor second = wide == DType::kF64 ? RecordBits(place, polar.angles.bits, shape)
                                            : first >> polar.angles.first_bit;
  const Tensor radius = Sqrt(-2 * Log(1 - Fraction(first, wide)));
  return Cast(radius * Unary(Op::kCos, 2 * std::numbers::pi * Fraction(second, wide)), dtype);
}

// Always from 53 bits, since fewer would cut the tail short.
Tensor RandomExponential(Place& place, DType dtype, ir::Integers shape, Generator& generator) {
  RequireFloat(dtype);
  const RandomBits bits = generator.Reserve(CountOf(shape));
  Tensor x = FillIfSmall<double>(place, shape, [&](absl::Span<double> result) {
    FillExponential(*place.one_op_kernels, bits, result);
  });
  if (!x)
    x = -Log(Fraction(RecordBits(place, bits, shape), DType::kF64) + devices::cpu::kAboveZero);
  return Cast(std::move(x), dtype);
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

std::optional<double> TryDraw(const Place& host, Generator& generator, Distribution distribution,
                              const double* parameters) {
  constexpr double kMostExact = 0x1p52;
  const auto is_whole = [](double x) { return std::abs(x) <= kMostExact && x == std::trunc(x); };
  const double &first = parameters[0], &second = parameters[1];
  if (RecordingBody::active()) return std::nullopt;
  const devices::StandardFloatMode float_mode;
  double real = 0;
  int64_t integer = 0;
  switch (distribution) {
    case Distribution::kUniform:
      devices::cpu::FillUniform({generator.Reserve(1)}, absl::MakeSpan(&real, 1));
      return real;
    case Distribution::kNormal: {
      const Polar polar(generator, DType::kF64, 1);
      FillNormal(*host.one_op_kernels, polar.radii, polar.angles, absl::MakeSpan(&real, 1));
      return real;
    }
    case Distribution::kExponential:
      FillExponential(*host.one_op_kernels, generator.Reserve(1), {&real, 1});
      return real;
    case Distribution::kInteger: {
      const double count = second - first;
      if (!is_whole(first) || !is_whole(second) || count < 1 || count > kMostForRemainder) break;
      return first + static_cast<double>(generator.Reserve(1)[0] % static_cast<uint64_t>(count));
    }
    case Distribution::kGamma:
      if (first < 0) break;
      SampleGamma(generator.Reserve(1), {&real, 1}, {&first});
      return real;
    case Distribution::kPoisson:
      if (!(first >= 0 && first <= kMostExact)) break;
      SamplePoisson(generator.Reserve(1), {&integer, 1}, {&first});
      return static_cast<double>(integer);
    case Distribution::kBinomial: {
      if (!(is_whole(first) && first >= 0 && second >= 0 && second <= 1)) break;
      const auto trials = static_cast<int64_t>(first);
      SampleBinomial(generator.Reserve(1), {&integer, 1}, {&trials}, {&second});
      return static_cast<double>(integer);
    }
  }
  return std::nullopt;
}

}  // namespace stitchjit::capture
