#include "tests/support/random_program.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

// The first context compares every plan with the reference evaluator; the others must match its
// bits.
void CompareRuns(uint64_t first_seed, int count, bool large) {
  const TemporaryFolder cache;  // So that each kernel is compiled once.
  const auto context = [&](int threads, const char* tiers, int32_t check = SJ_OFF) {
    const Variable forced("STITCHJIT_TIERS", tiers);
    return sj::Context({.cache_dir = cache.path.c_str(), .num_threads = threads, .check = check});
  };
  const sj::Context one = context(1, "fused", SJ_ON);
  const sj::Context two = context(2, "fused");
  const sj::Context seven = context(7, "fused");
  const std::pair<const char*, sj::Context> tiered[] = {{"auto", context(2, "auto")},
                                                        {"at_once", context(2, "at_once")},
                                                        {"op_by_op", context(3, "op_by_op")}};
  for (uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    try {
      const auto expected = RunRandomProgram(one, {seed, large});
      EXPECT_TRUE(RunRandomProgram(two, {seed, large}) == expected) << "on 2 threads";
      EXPECT_TRUE(RunRandomProgram(seven, {seed, large}) == expected) << "on 7 threads";
      EXPECT_TRUE(RunRandomProgram(two, {seed, large, true}) == expected)
          << "with a sync after every op";
      for (const auto& [tiers, forced] : tiered)
        EXPECT_TRUE(RunRandomProgram(forced, {seed, large}) == expected) << "with tiers " << tiers;
    } catch (const sj::Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
  EXPECT_GT(one.wait().stats().kernels_launched, count);
  EXPECT_GT(two.wait().stats().kernels_launched, 2 * one.wait().stats().kernels_launched);
  EXPECT_GT(tiered[2].second.wait().stats().ops_run_singly, count);
}

class RandomPrograms : public testing::TestWithParam<uint64_t> {};

TEST_P(RandomPrograms, Small) { CompareRuns(GetParam() << 20, 150 * Effort(), false); }

TEST_P(RandomPrograms, Large) { CompareRuns(GetParam() << 20, 25 * Effort(), true); }

INSTANTIATE_TEST_SUITE_P(Seeds, RandomPrograms, testing::Values(0, 1));

}  // namespace
}  // namespace stitchjit::test
