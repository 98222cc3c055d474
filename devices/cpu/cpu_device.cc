#include "devices/cpu/cpu_device.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "devices/cpu/thread_pool.h"
#include "devices/cpu/tiling.h"

namespace stitchjit::devices::cpu {
namespace {

constexpr int64_t kCacheLine = 64;
constexpr int64_t kHugePage = int64_t{2} << 20;
constexpr int64_t kBytesPerCopyTask = int64_t{1} << 20;

class HostMemory final : public MemorySource {
 public:
  // Large blocks are mapped on huge pages, which fault in three times as fast.
  void* Acquire(int64_t bytes) override {
    if (bytes < kHugePage) return std::aligned_alloc(kCacheLine, bytes);
    void* mapped = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    const size_t before = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
    std::byte* block = static_cast<std::byte*>(mapped) + before;
    if (before != 0) munmap(mapped, before);
    munmap(block + bytes, kHugePage - before);
    madvise(block, bytes, MADV_HUGEPAGE);
    return block;
  }

  void Release(void* block, int64_t bytes) override {
    if (bytes < kHugePage) return std::free(block);
    munmap(block, bytes);
  }
};

class CpuDevice final : public Device {
 public:
  CpuDevice(int threads, std::shared_ptr<Telemetry> telemetry)
      : Device("cpu", std::make_unique<HostMemory>(), std::move(telemetry)),
        pool_(ThreadPool::Create(threads)) {}

  int workers() const override { return pool_->size(); }

  // No launch of such a plan is split, so the caller's thread never enters the pool.
  bool IsTiny(int64_t work) const override { return work < 2 * kMinWorkPerTile; }

  bool Load(absl::Span<Kernel* const> kernels) override {
    std::atomic<bool> compiled = false;
    pool_->ForEach(std::ssize(kernels), [&](int64_t i, int) {
      if (kernels[i]->Load()) compiled = true;
    });
    return compiled;
  }

  void Run(const Launch& launch, void* entry, const int64_t* registers,
           std::byte* scratch) override {
    auto* const function = reinterpret_cast<KernelFunction*>(entry);
    const Tiling tiling(launch, registers, workers());
    pool_->ForEach(tiling.task_count(), [&](int64_t task, int worker) {
      // A launch with fewer blocks than there are workers has scratch for only so many.
      const int64_t share = tiling.task_count() <= workers() ? task : worker;
      for (const Tile& tile : tiling.task(task)) {
        absl::InlinedVector<int64_t, 64> arguments(tile.call->arguments.size());
        std::ranges::transform(tile.call->arguments, arguments.data(),
                               [&](Register source) { return registers[source]; });
        function(arguments.data(), tile.first_block, tile.end_block, tile.first_column,
                 tile.end_column, scratch + share * registers[launch.scratch_bytes]);
      }
    });
  }

  void Copy(std::byte* to, const std::byte* from, int64_t bytes) override {
    pool_->ForEach((bytes + kBytesPerCopyTask - 1) / kBytesPerCopyTask, [&](int64_t task, int) {
      const int64_t start = task * kBytesPerCopyTask;
      std::memcpy(to + start, from + start, std::min(kBytesPerCopyTask, bytes - start));
    });
  }

 private:
  std::shared_ptr<ThreadPool> pool_;
};

}  // namespace

std::shared_ptr<Device> CreateDevice(int threads, std::shared_ptr<Telemetry> telemetry) {
  return std::make_shared<CpuDevice>(threads, std::move(telemetry));
}

}  // namespace stitchjit::devices::cpu
