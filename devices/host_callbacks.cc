#include "devices/host_callbacks.h"

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "devices/lifecycle.h"
#include "ir/error.h"

namespace stitchjit::devices {
namespace {

class CallbackQueue final : public Participant {
 public:
  void Post(std::function<void()> callback) {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(callback));
    if (!serving_) std::thread([this] { Serve(); }).detach();
    serving_ = true;
    has_work_.notify_one();
  }

  Phase phase() const override { return Phase::kLocks; }
  void Pause() override { mutex_.lock(); }
  void Resume(bool in_child) override {
    if (in_child) {
      queue_.clear();  // They are the parent's to run.
      serving_ = false;
      std::construct_at(&has_work_);
    }
    mutex_.unlock();
  }

 private:
  [[noreturn]] void Serve() {
    for (;;) Take()();
  }

  std::function<void()> Take() {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [&] { return !queue_.empty(); });
    std::function<void()> callback = std::move(queue_.front());
    queue_.pop_front();
    return callback;
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<std::function<void()>> queue_;
  bool serving_ = false;
};

}  // namespace

void RunHostCallback(std::function<void()> callback) noexcept {
  // If no thread can be started, the callback stays queued, and the next call tries again.
  Quietly([&] { Singleton<CallbackQueue>().Post(std::move(callback)); });
}

void PrepareHostCallbacks() { Singleton<CallbackQueue>(); }

}  // namespace stitchjit::devices
