#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <mutex>
#include <optional>
#include "devices/plan/plan.h"
#include "devices/stream.h"
#include "devices/telemetry.h"
#include "ir/hash_tables.h"
#include "jit/backend.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::jit {

// Kernels by structure. Thread-safe.
class KernelCache {
 public:
  static constexpr size_t kDefaultCapacity = 2048;

  KernelCache(std::shared_ptr<Backend> backend, const std::string& disk_folder,
              std::shared_ptr<devices::Telemetry> telemetry, size_t capacity = kDefaultCapacity);

  ~KernelCache();

  enum Purpose : uint8_t { kFirstVersion, kSpecialised };

  // The kernel is compiled when it is first loaded. Beyond the cache's capacity, the least
  // recently found that no plan uses are dropped, with their code.
  std::shared_ptr<devices::Kernel> Find(const optimizer::Kernel& structure,
                                        Purpose purpose = kFirstVersion);
  // Starts loading it on a thread of the cache's.
  void LoadInBackground(std::shared_ptr<devices::Kernel> kernel);
  bool IsIdle() const { return background_->Reached(background_->last()); }  // That thread.

  // The answer to a measurement, from this process or an earlier one.
  std::optional<size_t> Recall(const std::string& question) const;
  void Remember(const std::string& question, size_t answer);

  size_t size() const {
    const std::lock_guard lock(mutex_);
    return entries_.size();
  }

 private:
  struct Toolchain;
  class LazyKernel;
  struct Entry {
    std::shared_ptr<devices::Kernel> kernel;
    int64_t last_found = 0;
  };

  void Evict();

  std::shared_ptr<Toolchain> toolchain_;
  std::shared_ptr<devices::Stream> background_;
  mutable std::mutex mutex_;
  HashMap<std::string, Entry> entries_;
  size_t capacity_;
  int64_t clock_ = 0;
  int64_t created_ = 0;
};

}  // namespace stitchjit::jit
