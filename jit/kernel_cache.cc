#include "jit/kernel_cache.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "jit/cpu/lower.h"
#include "jit/disk_cache.h"
#include "jit/native/compiler.h"
#include "jit/native/loader.h"

namespace stitchjit::jit {

using devices::Telemetry;

struct KernelCache::Toolchain {
  Toolchain(cpu::Target target, const std::string& disk_folder, std::shared_ptr<Telemetry> sink)
      : compiler(std::move(target)),
        disk(disk_folder, compiler.Identity()),
        telemetry(std::move(sink)) {}

  native::Compiler compiler;
  native::Loader loader;
  DiskCache disk;
  std::shared_ptr<Telemetry> telemetry;
};

class KernelCache::LazyKernel final : public devices::Kernel {
 public:
  LazyKernel(std::shared_ptr<Toolchain> tools, optimizer::Kernel structure, int64_t number)
      : tools_(std::move(tools)), structure_(std::move(structure)), number_(number) {}

  int64_t number() const override { return number_; }

  bool Load() override {
    const std::lock_guard lock(mutex_);
    if (code_) return false;
    Telemetry& telemetry = *tools_->telemetry;
    const Telemetry::Span span(telemetry, "load kernel", number_);
    const auto start = Telemetry::Clock::now();
    const std::string key = structure_.ToString();
    // Whoever asks to see the compiler's work wants it to happen.
    const bool watched = telemetry.Logs(devices::Topic::kIr) ||
                         telemetry.Logs(devices::Topic::kLlvm) ||
                         telemetry.Logs(devices::Topic::kAsm);
    std::optional<std::string> object = watched ? std::nullopt : tools_->disk.Find(key);
    const bool compiles = !object;
    if (compiles) {
      object =
          tools_->compiler.Compile(cpu::Lower(structure_, tools_->compiler.target()), telemetry);
      tools_->disk.Insert(key, *object);
    }
    code_ = tools_->loader.Load(*object);
    structure_ = {};
    ++(compiles ? telemetry.kernels_compiled : telemetry.kernels_loaded);
    if (compiles) {
      telemetry.compile_nanoseconds +=
          std::chrono::nanoseconds(Telemetry::Clock::now() - start).count();
    }
    entry_.store(code_.get(), std::memory_order_release);
    return compiles;
  }

 private:
  std::shared_ptr<Toolchain> tools_;
  optimizer::Kernel structure_;  // Until it is loaded.
  int64_t number_;
  std::mutex mutex_;
  std::shared_ptr<void> code_;
};

KernelCache::KernelCache(cpu::Target target, const std::string& disk_folder,
                         std::shared_ptr<Telemetry> telemetry, size_t capacity)
    : toolchain_(std::make_shared<Toolchain>(std::move(target), disk_folder, std::move(telemetry))),
      capacity_(capacity) {}

std::shared_ptr<devices::Kernel> KernelCache::Find(const optimizer::Kernel& structure) {
  const std::string key = structure.ToString();
  if (!entries_.contains(key)) {
    if (entries_.size() >= capacity_) Evict();
    entries_.emplace(key, Entry{std::make_shared<LazyKernel>(toolchain_, structure, created_++)});
  }
  Entry& entry = entries_.at(key);
  entry.last_found = ++clock_;
  return entry.kernel;
}

// Drops the older half of the unused ones.
void KernelCache::Evict() {
  const auto unused = [](const Entry& entry) { return entry.kernel.use_count() == 1; };
  std::vector<int64_t> times;
  for (const auto& [key, entry] : entries_) {
    if (unused(entry)) times.push_back(entry.last_found);
  }
  if (times.empty()) return;
  const auto median = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, median);
  absl::erase_if(entries_, [&](const auto& item) {
    return unused(item.second) && item.second.last_found <= *median;
  });
}

}  // namespace stitchjit::jit
