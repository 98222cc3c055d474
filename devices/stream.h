#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "devices/lifecycle.h"

namespace stitchjit::devices {

// A point in a stream: reached once that many of its tasks have finished. 0 is always reached.
using Event = uint64_t;

// Runs tasks in order on a thread of its own, which the first task starts. Thread-safe.
class Stream final : public Participant, public std::enable_shared_from_this<Stream> {
 public:
  class Task {
   public:
    virtual ~Task() = default;
    virtual void Run() noexcept = 0;

    int64_t bytes = 0;  // The memory that it holds while it waits.
  };

  // The function must not throw.
  template <typename Function>
  static std::unique_ptr<Task> TaskOf(Function&& function, int64_t bytes = 0) {
    struct FunctionTask final : Task {
      explicit FunctionTask(Function&& given) : function(std::forward<Function>(given)) {}
      void Run() noexcept override { function(); }
      std::decay_t<Function> function;
    };
    auto task = std::make_unique<FunctionTask>(std::forward<Function>(function));
    task->bytes = bytes;
    return task;
  }

  static std::shared_ptr<Stream> Create(Phase phase = Phase::kStreams);
  // Lets the thread end after the queued tasks. Does not wait.
  void Close();

  // The task is destroyed before its event is reached.
  Event Submit(std::unique_ptr<Task> task);
  Event last() const { return submitted_.load(std::memory_order_acquire); }
  bool Reached(Event event) const { return finished_.load(std::memory_order_acquire) >= event; }
  void Wait(Event event);
  // Remembers that the host has waited for a reached event. A race may forget a later one.
  void NoteAwaited(Event event) {
    if (!WasAwaited(event)) awaited_.store(event, std::memory_order_release);
  }
  bool WasAwaited(Event event) const { return awaited_.load(std::memory_order_acquire) >= event; }
  // Waits no longer than `patience`, and returns whether the event is reached.
  bool WaitFor(Event event, std::chrono::milliseconds patience);
  // Backpressure. If the queue is too long or holds too much memory, returns the event to wait for
  // before submitting more. Otherwise returns 0.
  Event Congestion() const;
  // Passes `callback` to RunHostCallback once the event is reached.
  void Notify(Event event, std::function<void()> callback);

  Phase phase() const override { return phase_; }
  void Pause() override;
  void Resume(bool in_child) override;

 private:
  explicit Stream(Phase phase) : phase_(phase) {}
  void Serve();
  std::unique_ptr<Task> NextTask();

  const Phase phase_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_progress_;
  std::deque<std::unique_ptr<Task>> queue_;
  std::multimap<Event, std::function<void()>> callbacks_;
  std::atomic<Event> submitted_ = 0;
  std::atomic<Event> finished_ = 0;
  std::atomic<Event> awaited_ = 0;
  std::atomic<int64_t> queued_bytes_ = 0;
  std::thread thread_;
  std::atomic<bool> closed_ = false, pausing_ = false;
};

}  // namespace stitchjit::devices
