#include <algorithm>

#include "absl/strings/str_cat.h"
#include "ir/text.h"
#include "jit/backend/targets.h"
#include "jit/cache/disk_cache.h"
#include "jit/cache/kernel_cache.h"
#include "optimizer/optimize.h"
#include "tests/support/graph_parser.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

namespace fs = std::filesystem;
using jit::DiskCache;
using Shapes = Checked;

TEST_F(Shapes, NewSizesAndScalarsCompileNothing) {
  const auto run = [&] {
    // Mostly small, with now and then rows beyond one block, or too long to stitch.
    const auto size = [&](int64_t most) {
      return std::uniform_int_distribution<int64_t>(2, most)(rng);
    };
    const int64_t kind = size(101);
    const Shape shape =
        kind == 2 ? Shape{2, 65536 + size(900)} : Shape{size(kind < 30 ? 150 : 20), size(70)};
    const Tensor x = Random(shape);
    const double scale = std::uniform_real_distribution(0.5, 2.0)(rng);
    const Tensor y = (x - mean(x, {1}, true)) * scale + Random({shape[1]});
    const Tensor totals = sum(y * y, {0});
    evaluate({y, totals});
    y.wait();
    totals.wait();
  };
  const sj_stats first = Counting([&] {
    for (int i = 0; i < 1000; ++i) run();
  });
  EXPECT_EQ(first.plans_built, 3);  // One for each size class.
  EXPECT_LE(first.kernels_compiled, 8);
  const sj_stats second = Counting([&] {
    for (int i = 0; i < 1000; ++i) run();
  });
  EXPECT_EQ(second.kernels_compiled, 0);
  EXPECT_EQ(second.plan_hits, 1000);
}

TEST_F(Shapes, WithinOneSizeClassAKernelHasOneVariant) {
  const sj_stats stats = Counting([&] {
    for (int64_t n = 2; n < 200; ++n)
      softmax(Random({n % 37 + 2, n}) * (1.0 / static_cast<double>(n))).wait();
  });
  EXPECT_EQ(stats.kernels_compiled, 1);
}

TEST_F(Shapes, EqualLayersAndOtherRanksShareKernels) {
  EXPECT_EQ(Counting([&] {
              Tensor x = Random({4, 9});
              for (int layer = 0; layer < 12; ++layer) x = tanh(matmul(x, Random({9, 9})));
              x.wait();
            }).kernels_compiled,
            1);
  (Random({6}) * 2).wait();
  const sj_stats stats = Counting([&] { (Random({2, 3, 4}) * 3).wait(); });
  EXPECT_EQ(stats.plans_built, 1);
  EXPECT_EQ(stats.kernels_compiled, 0);
}

optimizer::Kernel DistinctKernel(int number) {
  std::string text = "%0 = input f32[] {0}\n";
  for (int bit = 0; bit < 10; ++bit) {
    text += absl::StrCat("%", bit + 1, " = ", (number >> bit & 1) != 0 ? "add" : "multiply",
                         " f32[] %", bit, " %0\n");
  }
  return optimizer::Optimize(ir::ParseGraph(text + "return %10"), {}, {}).kernels.at(0);
}

TEST(KernelCache, StaysBoundedInKernelsAndMappings) {
  const auto mappings = [] { return std::ranges::count(ReadFile("/proc/self/maps"), '\n'); };
  jit::KernelCache cache(jit::CpuBackend(jit::HostTarget()), "",
                         std::make_shared<devices::Telemetry>(), 64);
  const auto in_use = cache.Find(DistinctKernel(0));
  in_use->Load();
  const int64_t before = mappings();
  std::vector<std::weak_ptr<devices::Executable>> found;
  for (int number = 1; number < 600; ++number) {
    found.push_back(cache.Find(DistinctKernel(number)));
    EXPECT_TRUE(found.back().lock()->Load());
  }
  EXPECT_LT(std::ranges::count_if(found, [](const auto& weak) { return !weak.expired(); }), 64);
  EXPECT_LT(mappings() - before, 40);
  EXPECT_EQ(cache.Find(DistinctKernel(0)), in_use);
  EXPECT_EQ(cache.Find(DistinctKernel(1))->entry(), nullptr);
}

class Disk : public testing::Test {
 protected:
  fs::path OnlyEntry() const {
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
    return *fs::directory_iterator(folder);
  }

  TemporaryFolder root;
  fs::path folder = root.path / "some" / "cache";
  DiskCache cache{folder, "this processor"};
};

TEST_F(Disk, ASecondContextCompilesNothing) {
  const Variable tiers("STITCHJIT_TIERS", "fused");
  const auto run = [&] {
    const sj::Context context({.cache_dir = folder.c_str()});
    EXPECT_EQ((context.tensor<float>({1, 2}) * 3).read<float>(), std::vector<float>({3, 6}));
    return std::pair(context.wait().stats().kernels_compiled,
                     context.wait().stats().kernels_loaded);
  };
  EXPECT_THAT(run(), testing::Pair(1, 0));
  EXPECT_THAT(run(), testing::Pair(0, 1));
  fs::resize_file(OnlyEntry(), 300);
  EXPECT_THAT(run(), testing::Pair(1, 0));
}

TEST_F(Disk, EveryTruncationAndFlippedByteIsAMiss) {
  cache.Insert("key", "machine code");
  EXPECT_EQ(cache.Find("key"), "machine code");
  const fs::path path = OnlyEntry();
  const std::string whole = ReadFile(path);
  for (size_t i = 0; i < whole.size(); ++i) {
    WriteFile(path, whole.substr(0, i));
    EXPECT_EQ(cache.Find("key"), std::nullopt);
    std::string damaged = whole;
    damaged[i] ^= 1;
    WriteFile(path, damaged);
    EXPECT_EQ(cache.Find("key"), std::nullopt);
  }
}

TEST_F(Disk, AnotherProcessorsEntryIsAMissEvenUnderOurName) {
  DiskCache(folder, "another processor").Insert("key", "their code");
  const std::string theirs = ReadFile(OnlyEntry());
  EXPECT_EQ(cache.Find("key"), std::nullopt);
  fs::remove(OnlyEntry());
  cache.Insert("key", "our code");
  WriteFile(OnlyEntry(), theirs);
  EXPECT_EQ(cache.Find("key"), std::nullopt);
}

TEST_F(Disk, IsPrivateToItsUser) {
  cache.Insert("key", "code");
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  fs::permissions(folder, fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(cache.Find("key"), std::nullopt);
}

TEST_F(Disk, AnUnusableFolderFailsNothing) {
  WriteFile(root.path / "file", "");
  const sj::Context context({.cache_dir = (root.path / "file" / "cache").c_str()});
  EXPECT_EQ((context.tensor<float>({2}) * 3).item<float>(), 6);
}

TEST_F(Disk, StaysWithinItsCapacityAndLeavesOtherFilesAlone) {
  DiskCache small(folder, "", 20'000);
  small.Insert("first", "");
  WriteFile(folder / "notes.txt", "");
  for (int i = 0; i < 200; ++i) small.Insert(std::to_string(i), std::string(500, 'x'));
  uintmax_t total = 0;
  for (const auto& entry : fs::directory_iterator(folder)) total += entry.file_size();
  EXPECT_LE(total, 20'000);
  EXPECT_TRUE(small.Find("199"));
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

}  // namespace
}  // namespace stitchjit::test
