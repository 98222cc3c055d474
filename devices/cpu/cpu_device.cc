#include "devices/cpu/cpu_device.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "devices/cpu/launcher.h"
#include "devices/cpu/topology.h"

namespace stitchjit::devices::cpu {
namespace {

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

  bool is_paged() const override { return true; }
};

class CpuDevice final : public Device {
 public:
  CpuDevice(int number, int threads, std::shared_ptr<Telemetry> telemetry)
      : Device(number == 0 ? "cpu" : absl::StrCat("cpu:", number), std::make_unique<HostMemory>(),
               std::move(telemetry)),
        launcher_(threads, allocator()) {}

  const Launcher& launcher() const { return launcher_; }
  int workers() const override { return launcher_.pool().size(); }

  // No launch of a tiny plan is split into tiles, so the caller's thread never enters the pool.
  bool IsTiny(int64_t work) const override { return !IsWorthSharing(work); }

  bool Load(absl::Span<Executable* const> kernels) override {
    return LoadAll(launcher_.pool(), kernels);
  }

  void Run(const Launch& launch, void* entry, const ReplayFrame& frame) override {
    launcher_.Run(launch, entry, frame);
  }

  void RunInBands(const Chain& chain, int64_t height, absl::Span<ChainStage> stages,
                  const ReplayFrame& frame) override {
    launcher_.RunInBands(chain, height, stages, frame);
  }

  void ForEach(int64_t tasks, absl::FunctionRef<void(int64_t)> body) override {
    launcher_.pool().ForEach(tasks, [&](int64_t task, int) { body(task); });
  }

  void Copy(std::byte* to, const std::byte* from, int64_t bytes) override {
    ForEach((bytes + kBytesPerCopyTask - 1) / kBytesPerCopyTask, [&](int64_t task) {
      const int64_t start = task * kBytesPerCopyTask;
      std::memcpy(to + start, from + start, std::min(kBytesPerCopyTask, bytes - start));
    });
  }

  void Upload(std::byte* to, const std::byte* from, int64_t bytes) override {
    Copy(to, from, bytes);
  }
  void Download(std::byte* to, const std::byte* from, int64_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  void Zero(std::byte* to, int64_t bytes) override { std::memset(to, 0, bytes); }

 private:
  void ShedCaches() override { launcher_.weights().Clear(); }

  Launcher launcher_;
};

}  // namespace

std::shared_ptr<Device> CreateDevice(int number, int threads,
                                     std::shared_ptr<Telemetry> telemetry) {
  return std::make_shared<CpuDevice>(number, threads, std::move(telemetry));
}

const Launcher& LauncherOf(Device& device) { return static_cast<CpuDevice&>(device).launcher(); }

ThreadPool& PoolOf(Device& device) { return LauncherOf(device).pool(); }

}  // namespace stitchjit::devices::cpu
