#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"

namespace stitchjit::devices::cpu {

// A leader and its helpers. Launches come microseconds apart, so a helper lingers after each, and
// the next one reaches it by a store, with no scheduler between.
class Team final : public std::enable_shared_from_this<Team> {
 public:
  using Work = absl::FunctionRef<void(int member)>;
  // Has some other thread run a helper, sooner or later.
  using Recruit = absl::FunctionRef<void(const std::function<void()>& helper)>;

  explicit Team(int size) : recruited_(size) {}

  // Runs `work` as member 0, and on those of the other members that come before it has returned.
  // Waits for those, and rethrows what one throws.
  void Run(int members, Work work, Recruit recruit);
  // Helpers leave for good. It does not wait for them.
  void Dismiss() { dismissed_ = true; }

 private:
  struct Job;

  void TakePart(Job& job, int member) noexcept;
  void Help(int member);

  std::vector<std::atomic<bool>> recruited_;  // By member.
  std::atomic<bool> dismissed_ = false;
  alignas(64) std::atomic<uint64_t> jobs_posted_ = 0;
  std::atomic<Job*> job_ = nullptr;
  alignas(64) std::atomic<int> visitors_ = 0;  // The helpers that may be using the job.
};

}  // namespace stitchjit::devices::cpu
