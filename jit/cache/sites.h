// A site is a kernel together with the arguments that have never changed. Launches at one site
// share their heat, so that the many short launches of an unrolled loop add up to one hot one.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "ir/hash_tables.h"
#include "optimizer/kernel/versions.h"

namespace stitchjit::jit {

// Thread-safe.
class Sites {
 public:
  // The nanoseconds that a site's launches have run since its last compile was requested.
  using Heat = std::atomic<int64_t>;

  // `kernel` is the executable, which is the same for equal kernels.
  std::shared_ptr<Heat> HeatOf(const void* kernel, const optimizer::Constants& constants) {
    const std::lock_guard lock(mutex_);
    if (heats_.size() >= sweep_at_) {
      std::erase_if(heats_, [](const auto& site) { return site.second.expired(); });
      sweep_at_ = std::max(sweep_at_, 2 * heats_.size());
    }
    std::weak_ptr<Heat>& known = heats_[{kernel, constants}];
    std::shared_ptr<Heat> heat = known.lock();
    if (!heat) known = heat = std::make_shared<Heat>(0);
    return heat;
  }

 private:
  std::mutex mutex_;
  HashMap<std::pair<const void*, optimizer::Constants>, std::weak_ptr<Heat>> heats_;
  size_t sweep_at_ = 1024;
};

}  // namespace stitchjit::jit
