#include "devices/cpu/spinning_workers.h"

#include <chrono>
#include <exception>

#include "devices/float_mode.h"
#include "devices/lifecycle.h"
#include "devices/spin.h"

namespace stitchjit::devices::cpu {
namespace {

using Clock = std::chrono::steady_clock;

// After this long a helper returns to its scheduler, which may have other work for the thread.
constexpr std::chrono::milliseconds kTenure(20);

}  // namespace

struct SpinningWorkers::ParallelRegion {
  int members;
  Work work;
  Recruit recruit;
  std::atomic<bool> failed = false;
  std::exception_ptr failure = nullptr;
};

void SpinningWorkers::Run(int members, Work work, Recruit recruit) {
  ParallelRegion region{members, work, recruit};
  region_ = &region;
  ++regions_posted_;
  TakePart(region, 0);
  region_ = nullptr;
  if (!SpinUntil([&] { return visitors_ == 0; })) {
    for (int visitors; (visitors = visitors_) != 0;) visitors_.wait(visitors);
  }
  if (region.failure) std::rethrow_exception(region.failure);
}

// Each member recruits two more, so that many threads start quickly.
void SpinningWorkers::TakePart(ParallelRegion& region, int member) noexcept {
  try {
    for (const int next : {2 * member + 1, 2 * member + 2}) {
      if (next >= region.members || recruited_[next].exchange(true)) continue;
      try {
        region.recruit([self = shared_from_this(), next] { self->Help(next); });
      } catch (const std::exception&) {
        recruited_[next] = false;  // The others do its share, and the next region tries again.
      }
    }
    region.work(member);
  } catch (...) {
    if (!region.failed.exchange(true)) region.failure = std::current_exception();
  }
}

void SpinningWorkers::Help(int member) {
  const AtWork at_work;
  const StandardFloatMode float_mode;
  const Clock::time_point retirement = Clock::now() + kTenure;
  uint64_t seen = 0;
  while (SpinUntil([&] { return regions_posted_ != seen || dismissed_; }) && !dismissed_) {
    seen = regions_posted_;
    ++visitors_;
    if (ParallelRegion* const region = region_; region && member < region->members)
      TakePart(*region, member);
    const bool retires = Clock::now() > retirement;
    if (retires) recruited_[member] = false;  // So that the next region can replace it.
    if (--visitors_ == 0) visitors_.notify_one();
    if (retires) return;
  }
  recruited_[member] = false;
}

}  // namespace stitchjit::devices::cpu
