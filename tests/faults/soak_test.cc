// Long runs, over which memory and mappings must stay flat. The quick suite leaves out "Slow".
#include <malloc.h>

#include <sstream>
#include <thread>

#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

struct Footprint {
  int64_t heap_bytes, resident_bytes, mappings;
};

Footprint Measure(const sj::Context& context) {
  sj::check(sj_context_wait(context.get()));
  malloc_trim(0);
  const struct mallinfo2 heap = mallinfo2();
  int64_t pages = 0;
  std::istringstream(ReadFile("/proc/self/statm")) >> pages >> pages;
  return {static_cast<int64_t>(heap.uordblks + heap.hblkhd), pages * getpagesize(),
          std::ranges::count(ReadFile("/proc/self/maps"), '\n')};
}

// Caches empty by halves, so it compares the peaks of the second and the last quarter.
void ExpectFlat(const sj::Context& context, int64_t steps, int64_t slack_bytes,
                const std::function<void(int64_t)>& step) {
  Footprint peaks[4] = {};
  for (int64_t number = 0; number < steps; ++number) {
    step(number);
    if ((number + 1) % (steps / 80) != 0) continue;
    const Footprint now = Measure(context);
    Footprint& peak = peaks[number * 4 / steps];
    peak = {std::max(peak.heap_bytes, now.heap_bytes),
            std::max(peak.resident_bytes, now.resident_bytes),
            std::max(peak.mappings, now.mappings)};
  }
  for (const auto& [heap, resident, mappings] : peaks)
    std::cout << heap / 1024 << " KiB of heap, " << resident / 1024 << " KiB resident, " << mappings
              << " mappings\n";
  EXPECT_LE(peaks[3].heap_bytes, peaks[1].heap_bytes + slack_bytes);
  EXPECT_LE(peaks[3].resident_bytes, peaks[1].resident_bytes + 8 * slack_bytes);
  EXPECT_LE(peaks[3].mappings, peaks[1].mappings + 16);
}

void TrainAtChangingShapes(int64_t steps, const char* hot_kernels, int64_t slack_bytes) {
  const sj::Context context({.cache_dir = "off", .hot_kernels = hot_kernels, .num_threads = 2});
  const sj::Generator generator(1);
  const std::vector<Tensor> weights = {require_grad(random_normal(context, generator, {8, 4})),
                                       require_grad(context.zeros(SJ_FLOAT32, {4}))};
  sj::AdamW adamw(weights);
  std::mt19937 rng(1);
  float last = 0;
  ExpectFlat(context, steps, slack_bytes, [&](int64_t step) {
    const Shape shape = {1 + static_cast<int64_t>(rng() % 5), 1 + static_cast<int64_t>(rng() % 40),
                         8};
    const Tensor x = random_normal(context, generator, shape);
    const Tensor loss =
        mean(cross_entropy(matmul(x, weights[0]) + weights[1], argmax(slice(x, 2, 0, 4), 2)));
    adamw.step(grad(loss, weights));
    if (step % 7 == 0) last = 0.9F * last + 0.1F * loss.item<float>();
  });
  EXPECT_LT(last, 0.4);
  EXPECT_LT(context.wait().stats().plans_built, 100);
}

// A leak of 32 bytes a step would show.
TEST(Soak, TrainingAtChangingShapes) { TrainAtChangingShapes(16'000, "off", 256 << 10); }

// This thread's pool of nodes fills in the first half.
TEST(Soak, ThreadsThatTakeTurnsAtOneTensor) {
  const sj::Context context = NewContext();
  Tensor x = context.tensor<int32_t>({0});
  ExpectFlat(context, 20'000, 64 << 10, [&](int64_t) {
    x += 1;
    std::thread([&] { x += 1; }).join();
    x.wait();
  });
  EXPECT_EQ(x.item<int>(), 40'000);
}

TEST(SlowSoak, AMillionSteps) { TrainAtChangingShapes(1'000'000, "tune", 2 << 20); }

TEST(SlowSoak, TwentyThousandKernels) {
  constexpr int64_t kKernels = 20'000;
  const sj::Context context = NewContext();
  const Tensor x = context.tensor<int32_t>({3, 5, 6});
  ExpectFlat(context, kKernels, 2 << 20, [&](int64_t number) {
    constexpr std::array kOps = {sj_add, sj_subtract, sj_multiply, sj_bitwise_xor};
    Tensor y = x;
    uint32_t expected = 3;
    for (int digit = 0; digit < 8; ++digit, number /= 4) {
      y = context.call(kOps[number % 4], y, x);
      expected = std::array{expected + 3, expected - 3, expected * 3, expected ^ 3}[number % 4];
    }
    ASSERT_EQ(y.read<int32_t>()[0], static_cast<int32_t>(expected));
  });
  EXPECT_EQ(context.wait().stats().kernels_compiled, kKernels);
}

}  // namespace
}  // namespace stitchjit::test
