#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"

namespace stitchjit::devices::cpu {

// Fork-join parallelism for a caller and its helper threads. Launches come microseconds apart, so a
// helper spins after each, and the next launch reaches it by a store, with no scheduler between.
class SpinningWorkers final : public std::enable_shared_from_this<SpinningWorkers> {
 public:
  using Work = absl::FunctionRef<void(int member)>;
  // Arranges for some other thread to run `helper`, sooner or later.
  using Recruit = absl::FunctionRef<void(const std::function<void()>& helper)>;

  explicit SpinningWorkers(int size) : recruited_(size) {}

  // Runs `work` as member 0, and on each other member that arrives before member 0 has finished.
  // Waits for those members, and rethrows the first exception.
  void Run(int members, Work work, Recruit recruit);
  // Tells the helpers to stop for good, without waiting for them.
  void Dismiss() { dismissed_ = true; }

 private:
  struct ParallelRegion;

  void TakePart(ParallelRegion& region, int member) noexcept;
  void Help(int member);

  std::vector<std::atomic<bool>> recruited_;  // By member.
  std::atomic<bool> dismissed_ = false;
  alignas(64) std::atomic<uint64_t> regions_posted_ = 0;
  std::atomic<ParallelRegion*> region_ = nullptr;
  alignas(64) std::atomic<int> visitors_ = 0;  // The helpers that may be using the region.
};

}  // namespace stitchjit::devices::cpu
