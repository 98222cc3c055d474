// Distributions that are sampled by rejection, so that an element needs any number of attempts.
// The 64 bits of an element's counter seed a sequence of its own. So no element depends on another.
#pragma once

#include <cstdint>

#include "absl/types/span.h"
#include "devices/cpu/algorithms/random.h"
#include "devices/cpu/algorithms/resources.h"

namespace stitchjit::devices::cpu {

// A value for each element, or with a stride of 0 one that they share.
template <typename T>
struct SamplerParameter {
  T operator[](int64_t i) const { return values[i * stride]; }
  SamplerParameter From(int64_t i) const { return {values + i * stride, stride}; }

  const T* values;
  int64_t stride = 0;
};

// Each throws if a parameter is out of range.
void SampleGamma(RandomBits bits, absl::Span<double> result, SamplerParameter<double> alpha);
void SamplePoisson(RandomBits bits, absl::Span<int64_t> result, SamplerParameter<double> rate);
void SampleBinomial(RandomBits bits, absl::Span<int64_t> result, SamplerParameter<int64_t> trials,
                    SamplerParameter<double> probability);
// An element is a row of `width` counts, and has as many probabilities. The last outcome takes
// what the others leave.
void SampleMultinomial(RandomBits bits, absl::Span<int64_t> result, int64_t width,
                       SamplerParameter<int64_t> trials, SamplerParameter<double> probabilities);
// Different integers below `count`, in a random order. All come from the first counter.
void SampleDistinct(const Resources& resources, RandomBits bits, absl::Span<int64_t> result,
                    int64_t count);

// The derivative by alpha of a gamma variate x, at a fixed quantile (Figurnov, Mohamed and Mnih,
// "Implicit reparameterization gradients", 2018).
double GammaSlope(double alpha, double x);

}  // namespace stitchjit::devices::cpu
