// Brings the library's threads to rest when the process forks or exits.
#pragma once

#include <cstdint>
#include <memory>

namespace stitchjit::devices {

// An object that has a lock or a thread, and must be paused for a fork or an exit. Participants
// pause in the order of their phases, and resume in the opposite order.
class Participant {
 public:
  enum class Phase : uint8_t {
    kSubmitters,  // Stop new work,
    kStreams,     // finish what is queued,
    kBackground,  // and the compiles that it started,
    kThreadPools,
    kScheduler,  // let go of oneTBB,
    kLocks,      // and take the locks that all of those used.
  };

  virtual ~Participant() = default;
  virtual Phase phase() const = 0;
  // Must not wait for any of the host's code, except for a custom op's kernel.
  virtual void Pause() = 0;
  // Whether this thread holds a lock that Pause takes. If so, nothing is paused, as with AtWork.
  virtual bool IsHeldHere() { return false; }
  // In the child, only the calling thread exists.
  virtual void Resume(bool in_child) = 0;
};

// Enlists a participant for as long as it lives. Call it with no other lock held.
void Enlist(const std::shared_ptr<Participant>& participant);

// Makes exit finish the queued work first. Exit runs the latest handler first, so call this after
// loading a library whose own handlers would destroy something that the work needs.
void FinishWorkAtExit();

// Marks queued work that waits for other processes. An exit with an error abandons such work.
class RemoteWork {
 public:
  RemoteWork();
  RemoteWork(const RemoteWork&) = delete;
  RemoteWork& operator=(const RemoteWork&) = delete;
  ~RemoteWork();

  static bool is_abandoned();
};

// Marks a thread that a pause waits for. If a custom op or a signal handler exits or forks on such
// a thread, nothing is paused, because the pause would wait for itself.
class AtWork {
 public:
  AtWork() { ++depth_; }
  AtWork(const AtWork&) = delete;
  AtWork& operator=(const AtWork&) = delete;
  ~AtWork() { --depth_; }

  static bool is_active() { return depth_ > 0; }

 private:
  static inline thread_local constinit int depth_ = 0;
};

// The process's one participant of a type, which is never destroyed. The first call enlists it.
template <typename T>
T& Singleton() {
  static const std::shared_ptr<T>& instance = *[] {
    auto* created = new std::shared_ptr<T>(std::make_shared<T>());
    Enlist(*created);
    return created;
  }();
  return *instance;
}

}  // namespace stitchjit::devices
