#include "devices/cpu/team.h"

#include <chrono>
#include <exception>

#include "devices/float_mode.h"
#include "devices/lifecycle.h"
#include "devices/spin.h"

namespace stitchjit::devices::cpu {
namespace {

using Clock = std::chrono::steady_clock;

// Then a helper goes back to its scheduler, which may have other teams to serve.
constexpr std::chrono::milliseconds kTenure(20);

}  // namespace

struct Team::Job {
  int members;
  Work work;
  Recruit recruit;
  std::atomic<bool> failed = false;
  std::exception_ptr failure = nullptr;
};

void Team::Run(int members, Work work, Recruit recruit) {
  Job job{members, work, recruit};
  job_ = &job;
  ++jobs_posted_;
  TakePart(job, 0);
  job_ = nullptr;
  if (!SpinUntil([&] { return visitors_ == 0; })) {
    for (int visitors; (visitors = visitors_) != 0;) visitors_.wait(visitors);
  }
  if (job.failure) std::rethrow_exception(job.failure);
}

// Each member recruits two, so a large team gathers quickly.
void Team::TakePart(Job& job, int member) noexcept {
  try {
    for (const int next : {2 * member + 1, 2 * member + 2}) {
      if (next >= job.members || recruited_[next].exchange(true)) continue;
      try {
        job.recruit([self = shared_from_this(), next] { self->Help(next); });
      } catch (const std::exception&) {
        recruited_[next] = false;  // The others do its share, and the next job tries again.
      }
    }
    job.work(member);
  } catch (...) {
    if (!job.failed.exchange(true)) job.failure = std::current_exception();
  }
}

void Team::Help(int member) {
  const AtWork at_work;
  const StandardFloatMode float_mode;
  const Clock::time_point retirement = Clock::now() + kTenure;
  uint64_t seen = 0;
  while (SpinUntil([&] { return jobs_posted_ != seen || dismissed_; }) && !dismissed_) {
    seen = jobs_posted_;
    ++visitors_;
    if (Job* const job = job_; job && member < job->members) TakePart(*job, member);
    const bool retires = Clock::now() > retirement;
    if (retires) recruited_[member] = false;  // In time for the next job to replace it.
    if (--visitors_ == 0) visitors_.notify_one();
    if (retires) return;
  }
  recruited_[member] = false;
}

}  // namespace stitchjit::devices::cpu
