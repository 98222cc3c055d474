// Brings the library's threads to rest when the process forks or exits.
#pragma once

#include <cstdint>
#include <memory>

namespace stitchjit::devices {

// Holds a lock or runs a thread. Participants pause in the order of their stages, and resume in
// the opposite order.
class Participant {
 public:
  enum class Stage : uint8_t {
    kSubmitters,  // Stop new work,
    kStreams,     // finish what is queued,
    kBackground,  // and what that asked for,
    kThreadPools,
    kScheduler,  // let go of oneTBB,
    kLocks,      // and take the locks that all of those used.
  };

  virtual ~Participant() = default;
  virtual Stage stage() const = 0;
  // Must not wait for host code, but for a custom kernel.
  virtual void Pause() = 0;
  // Whether this thread has a lock that Pause takes. Nothing is paused then, as for AtWork.
  virtual bool IsHeldHere() { return false; }
  // In the child, only the calling thread exists.
  virtual void Resume(bool in_child) = 0;
};

// Enlists a participant for as long as it lives. Call it with no other lock held.
void Enlist(const std::shared_ptr<Participant>& participant);

// Exit runs its handlers latest first. Call this after loading a library whose own would take away
// what queued work needs.
void FinishWorkAtExit();

// Marks queued work that waits for other processes. An exit with an error does not finish that.
class RemoteWork {
 public:
  RemoteWork();
  RemoteWork(const RemoteWork&) = delete;
  RemoteWork& operator=(const RemoteWork&) = delete;
  ~RemoteWork();

  static bool is_abandoned();
};

// Marks a thread that a pause waits for. If a custom kernel or a signal's handler exits or forks
// there, nothing is paused, since the thread's work could never finish.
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
