#include "bindings_c/boundary.h"
#include "jit/planner.h"
#include "tests/support/random_program.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

// The first context compares every plan with the reference evaluator; the others must match its
// bits.
void CompareRuns(uint64_t first_seed, int count, bool large) {
  const TemporaryFolder cache;  // So that each kernel is compiled once.
  const auto context = [&](int threads, int32_t check) {
    return sj::Context({.cache_dir = cache.path.c_str(), .num_threads = threads, .check = check});
  };
  const sj::Context one = context(1, SJ_ON);
  const sj::Context two = context(2, SJ_OFF);
  const sj::Context seven = context(7, SJ_OFF);
  for (uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    try {
      const auto expected = RunRandomProgram(one, {seed, large});
      EXPECT_TRUE(RunRandomProgram(two, {seed, large}) == expected) << "on 2 threads";
      EXPECT_TRUE(RunRandomProgram(seven, {seed, large}) == expected) << "on 7 threads";
      EXPECT_TRUE(RunRandomProgram(two, {seed, large, true}) == expected)
          << "with a sync after every op";
    } catch (const sj::Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
  EXPECT_GT(one.stats().kernels_launched, count);
  EXPECT_GT(two.stats().kernels_launched, 2 * one.stats().kernels_launched);
}

class RandomPrograms : public testing::TestWithParam<uint64_t> {};

TEST_P(RandomPrograms, Small) { CompareRuns(GetParam() << 20, 150 * Effort(), false); }

TEST_P(RandomPrograms, Large) { CompareRuns(GetParam() << 20, 25 * Effort(), true); }

INSTANTIATE_TEST_SUITE_P(Seeds, RandomPrograms, testing::Values(0, 1));

void CheckOn(const jit::cpu::Target& target) {
  const auto planner = [&](const capture::Settings& settings, const auto& telemetry) {
    return jit::CreatePlanner(target, settings.threads, "", telemetry);
  };
  const sj::Context context(
      bindings_c::Wrap(capture::Context::Create({.threads = 2, .check = true}, planner).release()));
  for (uint64_t seed = 0; seed < uint64_t{80} * Effort(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    EXPECT_NO_THROW(RunRandomProgram(context, {.seed = seed + (2 << 20), .large = seed % 16 == 0}));
  }
  EXPECT_GT(context.stats().kernels_compiled, 80);
}

// LLVM splits the vectors if this processor's are narrower.
TEST(OtherProcessors, WithTheWidestVectors) {
  jit::cpu::Target target = jit::cpu::HostTarget();
  target.facts = {.vector_bytes = 64, .vector_registers = 32};
  CheckOn(target);
}

TEST(OtherProcessors, WithOnlyTheBaselineInstructions) {
  jit::cpu::Target target = jit::cpu::HostTarget();
  target.cpu = target.triple.starts_with("x86_64") ? "x86-64" : "generic";
  target.features = "";
  target.facts = {.vector_bytes = 16, .vector_registers = 16};
  target.native_half = false;
  CheckOn(target);
}

}  // namespace
}  // namespace stitchjit::test
