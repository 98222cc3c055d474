#include <future>
#include <map>

#include "devices/cpu/cpu_device.h"
#include "devices/cpu/tiling.h"
#include "devices/cpu/topology.h"
#include "tests/support/testing.h"

namespace stitchjit::devices {
namespace {

TEST(Tiling, CoversEveryGridOnceOnItsGranules) {
  std::mt19937_64 rng(1);
  const auto upto = [&](int64_t most) {
    return std::uniform_int_distribution<int64_t>(1, most)(rng);
  };
  for (int round = 0; round < 2000; ++round) {
    Launch launch{.column_granule = 8 * (upto(3) - 1), .rows_per_block = 6 * (upto(2) - 1)};
    std::vector<int64_t> registers;
    for (Register first = 0; first < 3 * upto(4); first += 3) {
      launch.dispatches.push_back({{}, first, first + 1, first + 2});
      registers.insert(registers.end(),
                       {upto(12), upto(70), upto(cpu::kMinWorkPerTile << upto(6))});
    }
    std::map<std::tuple<const Launch::Dispatch*, int64_t, int64_t>, int> visits;
    const cpu::Tiling tiling(launch, registers.data(), static_cast<int>(upto(7)));
    for (int64_t task = 0; task < tiling.task_count(); ++task) {
      for (const cpu::Tile& tile : tiling.task(task)) {
        ASSERT_EQ(launch.column_granule == 0 ? tile.first_column
                                             : tile.first_column % launch.column_granule,
                  0);
        for (int64_t block = tile.first_block; block < tile.end_block; ++block) {
          for (int64_t column = tile.first_column; column < tile.end_column; ++column) {
            ASSERT_EQ((++visits[{tile.dispatch, block, column}]), 1);
          }
        }
      }
    }
    int64_t cells = 0;
    for (const Launch::Dispatch& dispatch : launch.dispatches)
      cells += registers[dispatch.blocks] * registers[dispatch.columns];
    ASSERT_EQ(std::ssize(visits), cells);
  }
}

TEST(Allocator, ReusesBlocksWithinABound) {
  const auto device = cpu::CreateDevice(0, 1, std::make_shared<Telemetry>());
  Allocator& allocator = device->allocator();
  const std::byte* const first = allocator.TryAllocate(1000)->data();
  EXPECT_EQ(allocator.TryAllocate(1020)->data(), first);
  for (int64_t bytes = 1 << 20; bytes < 1 << 27; bytes += bytes / 8) allocator.TryAllocate(bytes);
  const Allocator::Usage usage = allocator.usage();
  EXPECT_EQ(usage.live, 0);
  EXPECT_LE(usage.pooled, 3 * usage.peak + (64 << 20));
  allocator.SetLimit(4096);
  EXPECT_EQ(allocator.usage().pooled, 0);
  const BufferRef most = allocator.TryAllocate(4000);
  EXPECT_NE(most, nullptr);
  EXPECT_EQ(allocator.TryAllocate(1), nullptr);
}

TEST(Stream, ReturnsAtOnceAndRunsInOrder) {
  const auto stream = Stream::Create();
  std::promise<void> go;
  std::vector<int> order;
  const Event first = stream->Submit(Stream::TaskOf([&] { go.get_future().wait(); }));
  for (int i = 0; i < 3; ++i) stream->Submit(Stream::TaskOf([&order, i] { order.push_back(i); }));
  EXPECT_FALSE(stream->Reached(first));
  go.set_value();
  stream->Wait(stream->last());
  EXPECT_THAT(order, testing::ElementsAre(0, 1, 2));
  stream->Close();
}

// The earlier stream is paused first, and the later one's task closes it only then.
TEST(Stream, CanBeClosedByATaskThatAPauseIsWaitingFor) {
  const auto earlier = Stream::Create();
  const auto later = Stream::Create();
  std::atomic<bool> is_paused = false;
  later->Submit(Stream::TaskOf([&] {
    is_paused.wait(false);
    earlier->Close();
  }));
  earlier->Pause();
  is_paused = true;
  is_paused.notify_one();
  later->Pause();
  EXPECT_TRUE(later->Reached(1));
  later->Resume(false);
  earlier->Resume(false);
}

TEST(Topology, HonoursTheTightestControlGroup) {
  const test::TemporaryFolder root;
  const int unlimited = cpu::AllowedThreads(root.path);
  test::WriteFile(root.path / "proc/self/cgroup", "0::/outer/inner\n");
  test::WriteFile(root.path / "sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu::AllowedThreads(root.path), unlimited);
  test::WriteFile(root.path / "sys/fs/cgroup/outer/cpu.max", "50000 100000\n");
  EXPECT_EQ(cpu::AllowedThreads(root.path), 1);

  test::WriteFile(root.path / "proc/self/cgroup", "3:cpu,cpuacct:/job\n");
  test::WriteFile(root.path / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  test::WriteFile(root.path / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cpu::AllowedThreads(root.path), 1);
}

}  // namespace
}  // namespace stitchjit::devices
