#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "devices/plan.h"
#include "devices/telemetry.h"
#include "jit/cpu/target.h"
#include "optimizer/kernel.h"

namespace stitchjit::jit {

// Kernels by structure. One thread at a time may call it; its kernels load on any thread.
class KernelCache {
 public:
  static constexpr size_t kDefaultCapacity = 2048;

  KernelCache(cpu::Target target, const std::string& disk_folder,
              std::shared_ptr<devices::Telemetry> telemetry, size_t capacity = kDefaultCapacity);

  // The kernel is compiled when it is first loaded. Beyond the cache's capacity, the least
  // recently found that no plan uses are dropped, with their code.
  std::shared_ptr<devices::Kernel> Find(const optimizer::Kernel& structure);

  size_t size() const { return entries_.size(); }

 private:
  struct Toolchain;
  class LazyKernel;
  struct Entry {
    std::shared_ptr<devices::Kernel> kernel;
    int64_t last_found = 0;
  };

  void Evict();

  std::shared_ptr<Toolchain> toolchain_;
  absl::flat_hash_map<std::string, Entry> entries_;
  size_t capacity_;
  int64_t clock_ = 0;
  int64_t created_ = 0;
};

}  // namespace stitchjit::jit
