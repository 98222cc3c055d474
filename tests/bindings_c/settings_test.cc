#include "capture/settings.h"

#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using testing::AllOf;

std::string LogOf(const char* topics) {
  const Variable log("STITCHJIT_LOG", topics);
  testing::internal::CaptureStderr();
  EXPECT_EQ((NewFusingContext().tensor<float>({1, 2}) * 2).read<float>()[1], 4);
  return testing::internal::GetCapturedStderr();
}

TEST(Environment, NonsenseNamesItsVariable) {
  const char* const cases[][2] = {
      {"STITCHJIT_DEVICE", "tpu"},     {"STITCHJIT_NUM_THREADS", "0"},
      {"STITCHJIT_NUM_THREADS", "2x"}, {"STITCHJIT_NUM_THREADS", "99999999999"},
      {"STITCHJIT_LOG", "ir,all"},     {"STITCHJIT_CHECK", "maybe"},
      {"STITCHJIT_HOT_KERNELS", "on"}, {"STITCHJIT_TIERS", "all"},
      {"STITCHJIT_CUBLAS", "1"},       {"STITCHJIT_CPU_DEVICES", "65"},
      {"STITCHJIT_MPI_TIMEOUT", "1.5"}};
  for (const auto& entry : cases) {
    const Variable variable(entry[0], entry[1]);
    EXPECT_FAILS(sj::Context(), SJ_ERROR_VALUE, entry[0], entry[1], "must be");
  }
  const TemporaryFolder folder;
  const Variable profile("STITCHJIT_PROFILE", folder.path / "missing" / "timeline.json");
  EXPECT_FAILS(sj::Context(), SJ_ERROR_IO, "STITCHJIT_PROFILE", "No such file");
}

TEST(Environment, GivesDefaultsThatOptionsOverride) {
  const Variable threads("STITCHJIT_NUM_THREADS", "5");
  const Variable check("STITCHJIT_CHECK", "1");
  const Variable cache("STITCHJIT_CACHE_DIR", "");
  const Variable xdg("XDG_CACHE_HOME", "/xdg");
  const capture::Settings inherited = capture::Resolve({});
  EXPECT_EQ(inherited.threads, 5);
  EXPECT_TRUE(inherited.check);
  EXPECT_EQ(inherited.cache_folder, "/xdg/stitchjit");
  const capture::Settings given =
      capture::Resolve({.cache_dir = "off", .threads = 3, .check = false});
  EXPECT_EQ(given.threads, 3);
  EXPECT_FALSE(given.check);
  EXPECT_EQ(given.cache_folder, "");
  EXPECT_FAILS(sj::Context({.num_threads = -1}), SJ_ERROR_VALUE, "the option num_threads");
}

TEST(Environment, RanksShareTheCpusButNotATimeline) {
  const Variable threads("STITCHJIT_NUM_THREADS", "");
  const Variable profile("STITCHJIT_PROFILE", "a.b/run.json");
  const Variable rank("OMPI_COMM_WORLD_RANK", "3");
  const Variable neighbours("OMPI_COMM_WORLD_LOCAL_SIZE", "100000");
  EXPECT_EQ(capture::Resolve({}).threads, 1);
  EXPECT_EQ(capture::Resolve({}).profile, "a.b/run.3.json");
  EXPECT_EQ(capture::Resolve({.profile = "own.json"}).profile, "own.3.json");
}

TEST(Environment, LogsOnlyWhatIsAskedFor) {
  EXPECT_EQ(LogOf(""), "");
  EXPECT_EQ(LogOf("misses"), "stitchjit misses: the first trace, of 3 nodes\n");
  EXPECT_THAT(LogOf("plans, ir"), AllOf(HasSubstr("launch kernel 0"), HasSubstr("= mul(")));
  EXPECT_THAT(LogOf("llvm,asm"), AllOf(HasSubstr("fmul <"), HasSubstr("stitchjit_kernel:")));
}

TEST(Environment, TheTimelineIsWholeAfterEveryEvent) {
  const TemporaryFolder folder;
  const Variable profile("STITCHJIT_PROFILE", folder.path / "timeline.json");
  const sj::Context context = NewFusingContext();
  (context.tensor<float>({1, 2}) * 2).wait();
  const std::string event =
      R"(\{"name":"[a-z0-9 ]+","ph":"X","pid":[0-9]+,"tid":[0-9]+,"ts":[0-9.]+,"dur":[0-9.]+\})";
  EXPECT_THAT(ReadFile(folder.path / "timeline.json"),
              AllOf(testing::MatchesRegex("\\[\n\\{[^\n]*\\}(,\n" + event + "){4}\n\\]\n"),
                    HasSubstr("\"kernel 0\"")));
}

}  // namespace
}  // namespace stitchjit::test
