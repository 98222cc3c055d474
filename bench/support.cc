#include "bench/support.h"

#include <oneapi/tbb/info.h>

#include <algorithm>
#include <cstdlib>
#include <random>

namespace stitchjit::bench {

int Threads() {
  const char* const given = std::getenv("STITCHJIT_NUM_THREADS");
  return given ? std::stoi(given) : tbb::info::default_concurrency();
}

sj::Context NewContext() {
  sj_context_options options = {};
  options.cache_dir = "off";
  options.num_threads = Threads();
  return sj::Context(options);
}

sj::Context NewFusingContext() {
  setenv("STITCHJIT_TIERS", "fused", 1);
  sj::Context context = NewContext();
  unsetenv("STITCHJIT_TIERS");
  return context;
}

std::vector<float> RandomValues(int64_t count) {
  static std::mt19937 rng(1);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(rng);
  return values;
}

sj::Tensor RandomTensor(const sj::Context& context, const sj::Shape& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return context.tensor(SJ_FLOAT32, shape, RandomValues(count).data());
}

double Median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

}  // namespace stitchjit::bench
