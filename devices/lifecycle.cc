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

// `pausing` comes before any lock of a participant, and `reading` after them all. Changing
// `enlisted` takes both.
struct Roster {
  std::mutex pausing, reading;
  std::vector<std::weak_ptr<Participant>> enlisted;
  std::vector<std::shared_ptr<Participant>> paused;
};

Roster& TheRoster() {
  static Roster& roster = *new Roster;
  return roster;
}

// A signal's handler may exit or fork in the middle of a pause. Only the outermost one counts.
constinit thread_local int nesting = 0;
constinit thread_local bool has_paused = false;

// Allocates nothing, since a signal's handler may ask. Enlist moves entries only towards the front,
// so a walk from the back misses none.
bool HoldsAnyUpTo(Participant::Stage last) {
  Roster& roster = TheRoster();
  for (size_t left = SIZE_MAX;;) {
    std::unique_lock lock(roster.reading);
    left = std::min(left, roster.enlisted.size());
    if (left == 0) return false;
    const auto participant = roster.enlisted[--left].lock();
    lock.unlock();  // This may have become its last owner.
    if (participant && participant->stage() <= last && participant->IsHeldHere()) return true;
  }
}

// A thread that holds a participant must not wait for `pausing`, whose owner may be waiting for it.
void PauseUpTo(Participant::Stage last) {
  if (++nesting > 1 || AtWork::is_active() || HoldsAnyUpTo(last)) return;
  Roster& roster = TheRoster();
  roster.pausing.lock();
  for (const auto& weak : roster.enlisted) {
    auto participant = weak.lock();
    if (participant && participant->stage() <= last) roster.paused.push_back(participant);
  }
  std::ranges::stable_sort(roster.paused, {}, &Participant::stage);
  for (const auto& participant : roster.paused) participant->Pause();
  roster.reading.lock();  // Or a child could inherit it from another thread.
  has_paused = true;
}

void ResumeAll(bool in_child) {
  if (nesting == 1 && std::exchange(has_paused, false)) {
    Roster& roster = TheRoster();
    roster.reading.unlock();
    const auto paused = std::move(roster.paused);
    std::for_each(paused.rbegin(), paused.rend(), [&](auto& p) { p->Resume(in_child); });
    roster.pausing.unlock();
  }
  --nesting;
}

void FinishWork() {
  PauseUpTo(Participant::Stage::kBackground);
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
  // A driver's compiler adds handlers while it runs. Only the exiting thread's own destructors are
  // sure to come before those, but they are not told whether the exit is a failure.
  struct LastWish {
    ~LastWish() {
      if (remote_work == 0) FinishWork();
    }
  };
  if (gettid() == getpid()) {
    thread_local const LastWish wish;
  }
}

void Enlist(const std::shared_ptr<Participant>& participant) {
  static std::once_flag hooked;
  std::call_once(hooked, [] {
    pthread_atfork([] { PauseUpTo(Participant::Stage::kLocks); }, [] { ResumeAll(false); },
                   [] { ResumeAll(true); });
    FinishWorkAtExit();
  });
  Roster& roster = TheRoster();
  const AtWork holding_the_roster;
  const std::lock_guard first(roster.pausing), second(roster.reading);
  std::erase_if(roster.enlisted, [](const auto& weak) { return weak.expired(); });
  roster.enlisted.push_back(participant);
}

}  // namespace stitchjit::devices

// The linker sends here every static destructor that this library registers, and none is ever run.
// LLVM makes statics as it compiles, which exit would destroy under a compile that is still going.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }
