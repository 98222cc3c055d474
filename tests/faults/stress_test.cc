// Programs are played in child processes, so that a crash too can be shrunk.
// STITCHJIT_TEST_SEEDS=FIRST:COUNT chooses them.
#include "tests/faults/stress.h"

#include <sys/mman.h>

#include <cinttypes>
#include <csignal>
#include <cstring>

#include "tests/faults/every_op.h"
#include "tests/faults/interposers.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

struct Progress {
  uint64_t next_seed;
  int64_t launches, specialised, cuts;
};

int Passes(const std::function<void()>& work) try {
  work();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

void ReportShrunk(uint64_t seed, int exit_code, const std::string& cache) {
  const auto fails = [&](const Script& script, const char* log = "") {
    return ExitCodeOfChild([&] { return Passes([&] { Stress(cache, log).Play(script); }); }) != 0;
  };
  testing::internal::CaptureStderr();
  const bool fails_alone = fails(Script::FromSeed(seed));
  const Script small = fails_alone ? Shrink(Script::FromSeed(seed), fails) : Script();
  testing::internal::GetCapturedStderr();
  ADD_FAILURE() << "seed " << seed << ": " << (exit_code < 0 ? strsignal(-exit_code) : "an error")
                << (fails_alone ? ", in these plans:" : ", after those before it");
  if (fails_alone) fails(small, "plans");
}

TEST(Stress, RandomProgramsMatchTheReferenceAndThemselves) {
  constexpr uint64_t kBatch = 1000;
  uint64_t first = 0, count = 250;
  if (const char* const seeds = std::getenv("STITCHJIT_TEST_SEEDS")) {
    ASSERT_EQ(std::sscanf(seeds, "%" SCNu64 ":%" SCNu64, &first, &count), 2);
  }
  const TemporaryFolder cache;
  Progress& progress = *new (mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Progress{first};
  const auto play_batch = [&] {
    const Stress stress(cache.path);
    for (const uint64_t end = std::min(progress.next_seed + kBatch, first + count);
         progress.next_seed < end; ++progress.next_seed) {
      alarm(300);
      stress.Play(Script::FromSeed(progress.next_seed));
    }
    progress.launches += stress.Count(&sj_stats::kernels_launched);
    progress.specialised += stress.Count(&sj_stats::kernels_specialised);
    progress.cuts += stress.Count(&sj_stats::trace_cuts);
  };
  while (progress.next_seed < first + count) {
    const int exit_code = ExitCodeOfChild([&] { return Passes(play_batch); });
    if (exit_code != 0) ReportShrunk(progress.next_seed++, exit_code, cache.path);
  }
  std::cout << count << " programs: " << progress.launches << " launches, " << progress.specialised
            << " specialised kernels, " << progress.cuts << " cuts\n";
  EXPECT_GT(progress.launches, count);
  EXPECT_GT(progress.specialised, count / 10);
  EXPECT_GT(progress.cuts, count / 50);
}

TEST(Stress, AFailureShrinksToTheStepsThatCauseIt) {
  const auto fails = [](const Script& script) {
    return std::ranges::count(script.steps, 3) + std::ranges::count(script.steps, 7) == 2;
  };
  EXPECT_THAT(Shrink({0, {1, 2, 3, 4, 5, 6, 7, 8}}, fails).steps, ElementsAre(3, 7));
}

TEST(Stress, AKernelThatReadsOneElementTooManyIsCaught) {
  for (const Fence fence : {Fence::kAfter, Fence::kBefore}) {
    const auto sum_of = [&](int64_t count) {
      return ExitCodeOfChild([&] {
        std::signal(SIGSEGV, SIG_DFL);
        const sj::Context context({.device = "cpu", .cache_dir = "off"});
        const auto five = AllocateFenced(5, fence);
        const uint8_t* const start = five.get() + (fence == Fence::kBefore ? 5 - count : 0);
        return sum(context.call(sj_tensor_borrow, context.device(), SJ_UINT8, &count, nullptr, 1,
                                start, nullptr, nullptr))
                   .item<int>() /
               0xA5;
      });
    };
    EXPECT_EQ(sum_of(5), 5);
    EXPECT_EQ(sum_of(6), -SIGSEGV);
  }
}

TEST(Stress, EveryOpAcceptsSomeRandomCall) {
  RandomSteps r(NewContext(), 0, false);
  r.live.push_back(r.context.scalar(1));
  const auto is_accepted = [&](const OpCase& op) {
    for (int tries = 0; tries < 100; ++tries) {
      try {
        op(r, r.Input(r.NewShape(), r.Chance(50) ? SJ_FLOAT32 : SJ_INT32), false);
        return true;
      } catch (const sj::Error&) {  // NOLINT(bugprone-empty-catch)
      }
    }
    return false;
  };
  for (const OpCase& op : EveryOp())
    EXPECT_TRUE(is_accepted(op)) << op.name << " needs a tailored call in every_op.cc";
}

}  // namespace
}  // namespace stitchjit::test
