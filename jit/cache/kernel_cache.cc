#include "jit/cache/kernel_cache.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "devices/float_mode.h"
#include "ir/error.h"
#include "jit/cache/disk_cache.h"

namespace stitchjit::jit {

using devices::Telemetry;

struct KernelCache::Toolchain {
  std::shared_ptr<Backend> backend;
  DiskCache disk;
  std::shared_ptr<Telemetry> telemetry;
};

class KernelCache::LazyExecutable final : public devices::Executable {
 public:
  LazyExecutable(std::shared_ptr<Toolchain> tools, optimizer::Kernel structure, int64_t number,
                 Purpose purpose)
      : Executable(number),
        tools_(std::move(tools)),
        structure_(std::move(structure)),
        purpose_(purpose) {}

  bool may_compile() const override { return true; }

  bool Produce(std::shared_ptr<void>& code) override {
    Telemetry& telemetry = *tools_->telemetry;
    const Telemetry::Span span(telemetry, "load kernel", number());
    const auto start = Telemetry::Clock::now();
    const std::string key = structure_.ToString();
    // A log of the compiler's output would be empty on a hit, so logging bypasses the disk cache.
    const bool watched = telemetry.Logs(devices::Topic::kIr) ||
                         telemetry.Logs(devices::Topic::kLlvm) ||
                         telemetry.Logs(devices::Topic::kAsm);
    if (const auto stored = watched ? std::nullopt : tools_->disk.Find(key))
      Quietly([&] { code = tools_->backend->Load(*stored); });
    const bool compiles = !code;
    if (compiles) {
      const std::string image = tools_->backend->Compile(structure_, telemetry);
      code = tools_->backend->Load(image);
      Quietly([&] { tools_->disk.Insert(key, image); });
    }
    structure_ = {};
    ++(!compiles                   ? telemetry.kernels_loaded
       : purpose_ == kFirstVersion ? telemetry.kernels_compiled
                                   : telemetry.kernels_specialised);
    if (compiles && purpose_ == kFirstVersion) {
      telemetry.compile_nanoseconds +=
          std::chrono::nanoseconds(Telemetry::Clock::now() - start).count();
    }
    return compiles;
  }

 private:
  std::shared_ptr<Toolchain> tools_;
  optimizer::Kernel structure_;  // Cleared by Load.
  Purpose purpose_;
};

KernelCache::KernelCache(const std::shared_ptr<Backend>& backend, const std::string& disk_folder,
                         std::shared_ptr<Telemetry> telemetry, size_t capacity)
    : toolchain_(new Toolchain{backend, {disk_folder, backend->Identity()}, std::move(telemetry)}),
      background_(devices::Stream::Create(devices::Participant::Phase::kBackground)),
      capacity_(capacity) {}

KernelCache::~KernelCache() { background_->Close(); }

std::shared_ptr<devices::Executable> KernelCache::Find(const optimizer::Kernel& structure,
                                                       Purpose purpose) {
  const std::string key = structure.ToString();
  const std::lock_guard lock(mutex_);
  if (!entries_.contains(key)) {
    if (entries_.size() >= capacity_) Evict();
    entries_.emplace(
        key, Entry{std::make_shared<LazyExecutable>(toolchain_, structure, created_++, purpose)});
  }
  Entry& entry = entries_.at(key);
  entry.last_found = ++clock_;
  return entry.kernel;
}

void KernelCache::LoadInBackground(std::shared_ptr<devices::Executable> kernel) {
  background_->Submit(devices::Stream::TaskOf([kernel = std::move(kernel)] {
    const devices::StandardFloatMode float_mode;
    Quietly([&] { kernel->Load(); });  // On failure, the first version stays in use.
  }));
}

std::optional<size_t> KernelCache::Recall(const std::string& key) const {
  const std::optional<std::string> text = toolchain_->disk.Find(key);
  size_t outcome = 0;
  return text && absl::SimpleAtoi(*text, &outcome) ? std::optional(outcome) : std::nullopt;
}

void KernelCache::Remember(const std::string& key, size_t outcome) {
  toolchain_->disk.Insert(key, absl::StrCat(outcome));
}

// Drops the older half of the executables that no plan uses.
void KernelCache::Evict() {
  const auto unused = [](const Entry& entry) { return entry.kernel.use_count() == 1; };
  std::vector<int64_t> times;
  for (const auto& [key, entry] : entries_) {
    if (unused(entry)) times.push_back(entry.last_found);
  }
  if (times.empty()) return;
  const auto median = times.begin() + std::ssize(times) / 2;
  std::ranges::nth_element(times, median);
  std::erase_if(entries_, [&](const auto& item) {
    return unused(item.second) && item.second.last_found <= *median;
  });
}

}  // namespace stitchjit::jit
