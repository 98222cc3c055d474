#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "devices/plan/executable.h"
#include "devices/stream.h"
#include "devices/telemetry.h"
#include "ir/hash_tables.h"
#include "jit/backend/backend.h"
#include "jit/cache/sites.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::jit {

// Executables, keyed by the structure of their kernels. Thread-safe.
class KernelCache {
 public:
  static constexpr size_t kDefaultCapacity = 2048;

  KernelCache(const std::shared_ptr<Backend>& backend, const std::string& disk_folder,
              std::shared_ptr<devices::Telemetry> telemetry, size_t capacity = kDefaultCapacity);

  ~KernelCache();

  enum Purpose : uint8_t { kFirstVersion, kSpecialised };

  // The kernel is compiled when the executable is first loaded. A full cache drops the least
  // recently found executables that no plan uses, and frees their code.
  std::shared_ptr<devices::Executable> Find(const optimizer::Kernel& structure,
                                            Purpose purpose = kFirstVersion);
  // Starts loading on the cache's own thread. IsIdle tells whether that thread has finished.
  void LoadInBackground(std::shared_ptr<devices::Executable> kernel);
  bool IsIdle() const { return background_->Reached(background_->last()); }

  Sites& sites() { return sites_; }
  // The outcomes of tuning, which last on disk from one process to the next.
  std::optional<size_t> Recall(const std::string& key) const;
  void Remember(const std::string& key, size_t outcome);

 private:
  struct Toolchain;
  class LazyExecutable;
  struct Entry {
    std::shared_ptr<devices::Executable> kernel;
    int64_t last_found = 0;
  };

  void Evict();

  std::shared_ptr<Toolchain> toolchain_;
  std::shared_ptr<devices::Stream> background_;
  Sites sites_;
  std::mutex mutex_;
  HashMap<std::string, Entry> entries_;
  size_t capacity_;
  int64_t clock_ = 0;
  int64_t created_ = 0;
};

}  // namespace stitchjit::jit
