#include "devices/stream.h"

#include <chrono>
#include <utility>

#include "devices/host_callbacks.h"
#include "devices/spin.h"

namespace stitchjit::devices {
namespace {

constexpr Event kMaxQueuedTasks = 32;
constexpr int64_t kMaxQueuedBytes = int64_t{256} << 20;

}  // namespace

std::shared_ptr<Stream> Stream::Create(Phase phase) {
  std::shared_ptr<Stream> stream(new Stream(phase));
  Enlist(stream);
  return stream;
}

// This must not block on the lock: another stream's task may call it, while a pause holds the lock
// and waits for that task. A paused stream has no thread to wake.
void Stream::Close() {
  closed_ = true;
  for (; !pausing_; std::this_thread::yield()) {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) return has_work_.notify_one();
  }
}

Event Stream::Submit(std::unique_ptr<Task> task) {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread([self = shared_from_this()] { self->Serve(); });
  queue_.push_back(std::move(task));
  queued_bytes_ += queue_.back()->bytes;
  has_work_.notify_one();
  return ++submitted_;
}

// Takes no lock. Other streams wait here, and a fork holds the locks of some streams while it joins
// the threads of the rest.
void Stream::Wait(Event event) {
  if (SpinUntil([&] { return Reached(event); })) return;
  for (Event finished; (finished = finished_) < event;) finished_.wait(finished);
}

bool Stream::WaitFor(Event event, std::chrono::milliseconds patience) {
  if (SpinUntil([&] { return Reached(event); })) return true;
  std::unique_lock lock(mutex_);
  return has_progress_.wait_for(lock, patience, [&] { return Reached(event); });
}

// One task may always queue behind the running task, whatever their sizes.
Event Stream::Congestion() const {
  const Event finished = finished_;
  const Event queued = last() - finished;
  return queued >= kMaxQueuedTasks || (queued > 1 && queued_bytes_ > kMaxQueuedBytes) ? finished + 1
                                                                                      : 0;
}

void Stream::Notify(Event event, std::function<void()> callback) {
  const std::lock_guard lock(mutex_);
  if (Reached(event)) return RunHostCallback(std::move(callback));
  callbacks_.emplace(event, std::move(callback));
}

std::unique_ptr<Stream::Task> Stream::NextTask() {
  SpinUntil([&] { return !Reached(last()); });
  std::unique_lock lock(mutex_);
  has_work_.wait(lock, [&] { return !queue_.empty() || closed_ || pausing_; });
  if (queue_.empty()) {
    if (thread_.joinable()) thread_.detach();  // Closed, and nobody is left to join it.
    return nullptr;
  }
  std::unique_ptr<Task> task = std::move(queue_.front());
  queue_.pop_front();
  return task;
}

void Stream::Serve() {
  const AtWork at_work;
  while (std::unique_ptr<Task> task = NextTask()) {
    task->Run();
    queued_bytes_ -= task->bytes;
    task.reset();
    const std::lock_guard lock(mutex_);
    const Event reached = ++finished_;
    finished_.notify_all();
    has_progress_.notify_all();
    while (!callbacks_.empty() && callbacks_.begin()->first <= reached) {
      RunHostCallback(std::move(callbacks_.extract(callbacks_.begin()).mapped()));
    }
  }
}

// The thread is joined, not merely idle: oneTBB lets go of its workers only once every thread that
// used it has ended.
void Stream::Pause() {
  std::unique_lock lock(mutex_);
  pausing_ = true;
  has_work_.notify_one();
  std::thread thread = std::move(thread_);
  lock.unlock();
  if (thread.joinable()) thread.join();
  mutex_.lock();
}

void Stream::Resume(bool in_child) {
  if (in_child) std::construct_at(&has_progress_);  // It may count the parent's waiters.
  pausing_ = false;
  mutex_.unlock();
}

}  // namespace stitchjit::devices
