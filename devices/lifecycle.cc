#include "devices/lifecycle.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

namespace stitchjit::devices {
namespace {

// Lock order: `pausing`, then the participants' locks, then `reading`. Changing `enlisted` takes
// both.
struct Registry {
  std::mutex pausing, reading;
  std::vector<std::weak_ptr<Participant>> enlisted;
  std::vector<std::shared_ptr<Participant>> paused;
};

Registry& TheRegistry() {
  static Registry& registry = *new Registry;
  return registry;
}

// A signal handler may exit or fork in the middle of a pause. Only the outermost pause counts.
constinit thread_local int nesting = 0;
constinit thread_local bool has_paused = false;

// Allocates nothing, since a signal handler may call it. Enlist moves entries only towards the
// front, so a walk from the back misses none.
bool HoldsAnyUpTo(Participant::Phase last) {
  Registry& registry = TheRegistry();
  for (size_t left = SIZE_MAX;;) {
    std::unique_lock lock(registry.reading);
    left = std::min(left, registry.enlisted.size());
    if (left == 0) return false;
    const auto participant = registry.enlisted[--left].lock();
    lock.unlock();  // This may have become its last owner.
    if (participant && participant->phase() <= last && participant->IsHeldHere()) return true;
  }
}

// A thread that holds a participant's lock must not wait for `pausing`, whose owner may be waiting
// for that lock.
void PauseUpTo(Participant::Phase last) {
  if (++nesting > 1 || AtWork::is_active() || HoldsAnyUpTo(last)) return;
  Registry& registry = TheRegistry();
  registry.pausing.lock();
  for (const auto& weak : registry.enlisted) {
    auto participant = weak.lock();
    if (participant && participant->phase() <= last) registry.paused.push_back(participant);
  }
  std::ranges::stable_sort(registry.paused, {}, &Participant::phase);
  for (const auto& participant : registry.paused) participant->Pause();
  registry.reading.lock();  // Otherwise a child could inherit it locked by another thread.
  has_paused = true;
}

void ResumeAll(bool in_child) {
  if (nesting == 1 && std::exchange(has_paused, false)) {
    Registry& registry = TheRegistry();
    registry.reading.unlock();
    const auto paused = std::move(registry.paused);
    std::for_each(paused.rbegin(), paused.rend(), [&](auto& p) { p->Resume(in_child); });
    registry.pausing.unlock();
  }
  --nesting;
}

void FinishWork() {
  PauseUpTo(Participant::Phase::kBackground);
  ResumeAll(false);
}

constinit std::atomic<int64_t> remote_work = 0;
constinit std::atomic<bool> is_failing = false;

void OnExit(int status, void*) {
  is_failing = status != 0;
  FinishWork();
}

}  // namespace

RemoteWork::RemoteWork() { ++remote_work; }
RemoteWork::~RemoteWork() { --remote_work; }
bool RemoteWork::is_abandoned() { return is_failing; }

void FinishWorkAtExit() {
  on_exit(OnExit, nullptr);  // Not atexit: see below.
  // A driver's compiler registers exit handlers while it runs. Only the exiting thread's
  // thread-local destructors are sure to run before those, but they are not told whether the exit
  // is a failure.
  struct FinishAtThreadExit {
    ~FinishAtThreadExit() {
      if (remote_work == 0) FinishWork();
    }
  };
  if (gettid() == getpid()) {
    thread_local const FinishAtThreadExit finisher;
  }
}

void Enlist(const std::shared_ptr<Participant>& participant) {
  static std::once_flag hooked;
  std::call_once(hooked, [] {
    pthread_atfork([] { PauseUpTo(Participant::Phase::kLocks); }, [] { ResumeAll(false); },
                   [] { ResumeAll(true); });
    FinishWorkAtExit();
  });
  Registry& registry = TheRegistry();
  const AtWork holding_the_registry;
  const std::lock_guard first(registry.pausing), second(registry.reading);
  std::erase_if(registry.enlisted, [](const auto& weak) { return weak.expired(); });
  registry.enlisted.push_back(participant);
}

}  // namespace stitchjit::devices

// The linker sends here every static destructor that this library registers, and none is ever run.
// LLVM makes statics as it compiles, which exit would destroy under a compile that is still going.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }
