// Specialisation and measured choice. Here a site is hot from its first run, and compiles at once.
#include "bindings_c/boundary.h"
#include "jit/backend/targets.h"
#include "jit/cache/sites.h"
#include "jit/planner.h"
#include "jit/tuning/trial.h"
#include "tests/support/random_program.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

// Every version wins untimed, so that each builds on all before it.
constexpr jit::HotPolicy kAtOnce = {
    .nanoseconds = 0, .runs = 0, .in_background = false, .pairs = 0};

sj::Context ContextWith(std::optional<jit::HotPolicy> policy, const std::string& cache = "") {
  const auto planner = [&](const capture::Settings& settings, const devices::Device& device) {
    return jit::CreatePlanner(jit::CpuBackend(jit::HostTarget()), settings.threads, cache,
                              device.shared_telemetry(), policy);
  };
  return sj::Context(bindings_c::Wrap(capture::Context::Create({.threads = 2}, planner).release()));
}

Tensor Input(const sj::Context& context, const Shape& shape, sj_dtype dtype = SJ_FLOAT32) {
  Tensor x = astype(sj::random_normal(context, sj::Generator(1), shape) * 40, dtype);
  x.wait();
  return x;
}

// Each run has the next version, and then each of a chain's heights.
void ExpectSameBits(const Shape& shape, sj_dtype dtype,
                    const std::function<Tensor(const Tensor&)>& formula) {
  const std::vector<uint8_t> expected =
      Bytes(formula(Input(ContextWith(std::nullopt), shape, dtype)));
  const sj::Context hot = ContextWith(kAtOnce);
  const Tensor x = Input(hot, shape, dtype);
  const int64_t before = hot.wait().stats().kernels_specialised;
  for (int run = 0; run < 10; ++run) EXPECT_TRUE(Bytes(formula(x)) == expected) << "run " << run;
  EXPECT_GT(hot.wait().stats().kernels_specialised, before);
}

TEST(HotKernels, NarrowRowsKeepTheOrderOfTheirSums) {
  for (const int64_t columns : {2, 3, 4}) {
    for (const sj_dtype dtype : {SJ_FLOAT32, SJ_FLOAT64, SJ_UINT8}) {
      ExpectSameBits({1003, columns}, dtype,
                     [](const Tensor& x) { return x / sqrt(sum(x * x, {1}, true) + 1); });
      ExpectSameBits({77, columns}, dtype, [](const Tensor& x) {
        return flip(x, {1}) * slice(x, 0, 0, 1) - max(x, {1}, true);
      });
      ExpectSameBits({77, columns}, dtype, [](const Tensor& x) { return matrix_transpose(x) + 1; });
    }
  }
}

TEST(HotKernels, JammedRowsKeepTheOrderOfTheirSums) {
  for (const sj_dtype dtype : {SJ_FLOAT16, SJ_FLOAT32, SJ_INT8}) {
    ExpectSameBits({3, 135, 77}, dtype,
                   [](const Tensor& x) { return sum(x * flip(x, {1}), {1}) + max(x, {1}); });
  }
}

TEST(HotKernels, StreamedStoresTakeAnyAlignment) {
  ExpectSameBits({3001, 701}, SJ_FLOAT32, [](const Tensor& x) { return softmax(x); });
  ExpectSameBits({300'001, 7}, SJ_FLOAT64, [](const Tensor& x) { return x + slice(x, 0, 0, 1); });
  ExpectSameBits({(1 << 21) + 5}, SJ_UINT8,
                 [](const Tensor& x) { return concat({slice(x, 0, 0, 3), x + 1}); });
}

TEST(HotKernels, ANarrowedTailOfOneLeavesItsNeighbourAlone) {
  for (const auto& [wide, narrow] : {std::pair{SJ_INT16, SJ_INT8},
                                     {SJ_INT32, SJ_INT16},
                                     {SJ_INT64, SJ_INT32},
                                     {SJ_FLOAT32, SJ_UINT8},
                                     {SJ_FLOAT32, SJ_BFLOAT16}}) {
    SCOPED_TRACE(testing::Message() << wide << " to " << narrow);
    // The result overwrites its input, so what follows a row is still to be read.
    ExpectSameBits({5, 33}, narrow, [wide](const Tensor& like) {
      const Tensor x = astype(Input(like.context(), like.shape(), like.dtype()), wide);
      return astype(max(x, {1}, true) - x, like.dtype());
    });
  }
}

TEST(HotKernels, MatmulsKeepTheOrderOfTheirSums) {
  ExpectSameBits({301, 301}, SJ_FLOAT32, [](const Tensor& x) { return tanh(matmul(x, x) / 1e5); });
  ExpectSameBits({301, 301}, SJ_FLOAT64,
                 [](const Tensor& x) { return matmul(x, slice(x, 1, 0, 2)); });
}

TEST(HotKernels, ConvolutionsGiveTheSameBitsPackedAndInPlace) {
  for (const Shape& filters : {Shape{100, 40, 3, 3}, {20, 2, 140, 1}}) {
    ExpectSameBits({1, filters[2] + 4, 9, filters[1]}, SJ_FLOAT32, [&](const Tensor& x) {
      return conv(permute_dims(x, {0, 3, 1, 2}), Input(x.context(), filters));
    });
  }
}

TEST(HotKernels, ATrialGoesByMostPairsAndByTheTimeForEqualWork) {
  // The champion takes 1,000 for work of 100.
  const auto wins = [](const std::vector<int64_t>& times, int64_t work = 100) {
    jit::Trial trial(static_cast<int>(times.size()), jit::kClearGain);
    for (const int64_t time : times) {
      EXPECT_FALSE(trial.is_over() || trial.is_challengers_turn());
      trial.Record(1000, 100);
      trial.Record(time, work);
    }
    return trial.is_over() && trial.ChallengerWins();
  };
  EXPECT_TRUE(wins({900, 9000, 900}));
  EXPECT_FALSE(wins({1100, 10, 1100}));
  EXPECT_FALSE(wins({995, 995, 995}));
  EXPECT_TRUE(wins({1500, 1500, 1500}, 200));
}

TEST(HotKernels, ChainsGiveTheSameBitsInBandsOfAnyHeight) {
  for (const Shape& shape : {Shape{3, 301, 20}, {40, 11, 20}, {500, 20}}) {
    ExpectSameBits(shape, SJ_FLOAT32, [](const Tensor& x) {
      return matmul(softmax(matmul(x, matrix_transpose(x)) / 1e3), x);
    });
  }
}

TEST(HotKernels, PixelsAreFetchedWhole) {
  for (const sj_dtype dtype : {SJ_UINT8, SJ_INT16, SJ_FLOAT32, SJ_FLOAT64}) {
    for (const int64_t channels : {1, 2, 3, 4}) {
      ExpectSameBits({90, 211, channels}, dtype, [](const Tensor& x) {
        return x.context().call(sj_resize, x, 61, 83, SJ_RESIZE_BILINEAR);
      });
    }
  }
}

TEST(HotKernels, AnArgumentThatChangesIsNeverBuiltInAgain) {
  const sj::Context hot = ContextWith(kAtOnce);
  const auto run = [&](int64_t size, int64_t scale) {
    EXPECT_EQ(sum(hot.arange(size) * scale).item<int64_t>(), size * (size - 1) / 2 * scale);
  };
  for (const auto& [size, scale] : {std::pair{9, 2}, {9, 2}, {9, 3}, {10, 3}}) run(size, scale);
  for (int i = 0; i < 10; ++i) run(10, 3);
  const int64_t specialised = hot.wait().stats().kernels_specialised;
  for (int64_t i = 0; i < 100; ++i) run(2 + i / 10, i / 5);
  EXPECT_EQ(hot.wait().stats().kernels_specialised, specialised);
}

TEST(HotKernels, ASecondContextCompilesNothingAndLoadsOnlyTheWinner) {
  const TemporaryFolder cache;
  const auto stats_of_a_run = [&] {
    const sj::Context hot = ContextWith(kAtOnce, cache.path);
    for (int run = 0; run < 40; ++run) EXPECT_EQ(sum(hot.arange(100)).item<int64_t>(), 4950);
    return hot.wait().stats();
  };
  EXPECT_GE(stats_of_a_run().kernels_specialised, 2);
  const sj_stats second = stats_of_a_run();
  EXPECT_EQ(second.kernels_compiled + second.kernels_specialised, 0);
  EXPECT_LE(second.kernels_loaded, 2);
}

TEST(HotKernels, CompileInTheBackgroundWithoutAWait) {
  const sj::Context hot = ContextWith(jit::HotPolicy{.nanoseconds = 0, .runs = 2});
  while (hot.wait().stats().kernels_specialised < 2)
    ASSERT_EQ(sum(hot.arange(100)).item<int64_t>(), 4950);
  EXPECT_EQ(hot.wait().stats().compile_waits, 1);
}

TEST(HotKernels, ShareTheirHeatByKernelAndConstants) {
  jit::Sites sites;
  const int kernels[2] = {};
  const auto heat = sites.HeatOf(kernels, {3, std::nullopt});
  EXPECT_EQ(sites.HeatOf(kernels, {3, std::nullopt}), heat);
  EXPECT_NE(sites.HeatOf(kernels, {3, 4}), heat);
  EXPECT_NE(sites.HeatOf(kernels + 1, {3, std::nullopt}), heat);
}

TEST(HotKernels, OfRandomProgramsGiveTheSameBits) {
  const sj::Context cold = ContextWith(std::nullopt);
  for (uint64_t seed = 0; seed < uint64_t{60} * Effort(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    const ProgramOptions options = {.seed = seed + (3 << 20), .large = seed % 6 == 0};
    const sj::Context hot = ContextWith(kAtOnce);
    const auto expected = RunRandomProgram(cold, options);
    for (int run = 0; run < 5; ++run)
      EXPECT_TRUE(RunRandomProgram(hot, options) == expected) << run;
  }
}

}  // namespace
}  // namespace stitchjit::test
