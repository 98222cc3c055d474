#pragma once

#include <benchmark/benchmark.h>

#include <chrono>
#include <stitchjit/stitchjit.hpp>
#include <vector>

namespace stitchjit::bench {

// Ours and each peer get this many: STITCHJIT_NUM_THREADS, or all that the process may use.
int Threads();

// With no disk cache, so that compiles are real.
sj::Context NewContext();
// The same with no tiers, so that every sync has a plan.
sj::Context NewFusingContext();

// Uniform in [-1, 1), and the same on every run.
std::vector<float> RandomValues(int64_t count);
sj::Tensor RandomTensor(const sj::Context& context, const sj::Shape& shape);

template <typename Work>
double Seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double Median(std::vector<double> samples);

}  // namespace stitchjit::bench
