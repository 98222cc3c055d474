#include "devices/cpu/algorithms/random.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "devices/cpu/algorithms/simd.h"

namespace stitchjit::devices::cpu {
namespace {

// Sets each element to at(i). AVX-512 can rotate, so it runs Threefry 2.7 times as fast as AVX2.
template <typename T>
void Generate(absl::Span<T> result, auto at) {
  if (result.size() == 1) return void(result[0] = at(0));
  WithWidestVectors([=](auto) {
    for (size_t i = 0; i < result.size(); ++i) result[i] = at(i);
  });
}

// Converts 31 bits at a time, since AVX2 converts no wider integers.
template <typename Float>
Float FractionAt(RandomFractions fractions, uint64_t i) {
  constexpr uint64_t kOne = uint64_t{1} << std::numeric_limits<Float>::digits;
  const uint64_t bits = fractions.bits[i] >> fractions.first_bit & (kOne - 1);
  const auto part = [](uint64_t x) { return static_cast<Float>(static_cast<int32_t>(x)); };
  return (part(bits >> 31) * Float{0x1p31} + part(bits & INT32_MAX)) / Float{kOne};
}

template <typename Float>
void ApplyInPlace(const one_op::Kernels& kernels, ir::Op op, absl::Span<Float> values) {
  constexpr ir::DType kDType = sizeof(Float) == 4 ? ir::DType::kF32 : ir::DType::kF64;
  const auto address = reinterpret_cast<intptr_t>(values.data());
  int64_t arguments[] = {address, address};
  const one_op::Form form = values.size() == 1 ? one_op::kElement : one_op::kLine;
  if (form == one_op::kElement)
    arguments[1] = static_cast<int64_t>(ir::Scalar::Load(kDType, values.data()).bits);
  kernels[{op, kDType, kDType, form}].Run(arguments, 0, 1, 0, std::ssize(values));
}

}  // namespace

void FillBits(RandomBits bits, absl::Span<uint64_t> result) {
  Generate(result, [=](size_t i) { return bits[i]; });
}

template <typename Float>
void FillUniform(RandomFractions fractions, absl::Span<Float> result) {
  Generate(result, [=](size_t i) { return FractionAt<Float>(fractions, i); });
}

void FillExponential(const one_op::Kernels& kernels, RandomBits bits, absl::Span<double> result) {
  Generate(result, [=](size_t i) { return FractionAt<double>({bits}, i) + kAboveZero; });
  ApplyInPlace(kernels, ir::Op::kLog, result);
  Vectorized([=] {
    for (double& x : result) x = -x;
  });
}

template <typename Float>
void FillNormal(const one_op::Kernels& kernels, RandomFractions radii, RandomFractions angles,
                absl::Span<Float> result) {
  constexpr size_t kBlock = 256;
  constexpr auto kTurn = static_cast<Float>(2 * std::numbers::pi);
  Float room[kBlock];
  for (size_t first = 0; first < result.size(); first += kBlock) {
    const absl::Span<Float> x = result.subspan(first, kBlock), angle(room, x.size());
    Generate(x, [=](size_t i) { return 1 - FractionAt<Float>(radii, first + i); });
    Generate(angle, [=](size_t i) { return kTurn * FractionAt<Float>(angles, first + i); });
    ApplyInPlace(kernels, ir::Op::kLog, x);
    ApplyInPlace(kernels, ir::Op::kCos, angle);
    for (Float& value : x) value *= -2;
    ApplyInPlace(kernels, ir::Op::kSqrt, x);
    for (size_t i = 0; i < x.size(); ++i) x[i] *= angle[i];
  }
}

template void FillUniform(RandomFractions, absl::Span<float>);
template void FillUniform(RandomFractions, absl::Span<double>);
template void FillNormal(const one_op::Kernels&, RandomFractions, RandomFractions,
                         absl::Span<float>);
template void FillNormal(const one_op::Kernels&, RandomFractions, RandomFractions,
                         absl::Span<double>);

}  // namespace stitchjit::devices::cpu
