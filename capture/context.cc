#include "capture/context.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "capture/support/spin_lock.h"
#include "capture/sync/trace.h"

namespace stitchjit::capture {

struct Context::Locks final : devices::Participant {
  Phase phase() const override { return Phase::kSubmitters; }
  void Pause() override {
    tape.lock();
    trace.lock();
  }
  // Relies on glibc recording the owner of each mutex.
  bool IsHeldHere() override {
    const auto is_ours = [](std::mutex& mutex) {
      return std::atomic_ref(mutex.native_handle()->__data.__owner).load() == gettid();
    };
    return is_ours(tape) || is_ours(trace);
  }
  void Resume(bool in_child) override {
    if (in_child) SpinLock::NoteForkInChild();
    trace.unlock();
    tape.unlock();
  }

  std::mutex tape, trace;
};

Context::Context(Settings settings, const PlannerFactory& make_planner,
                 const devices::one_op::Kernels* one_op_kernels)
    : settings_(std::move(settings)),
      telemetry_(std::make_shared<devices::Telemetry>(settings_.log_topics, settings_.profile)),
      locks_(std::make_shared<Locks>()),
      places_(*this, make_planner, one_op_kernels),
      default_place_(FindDefault()),
      trace_(std::make_unique<Trace>()) {
  Enlist(locks_);
}

Place& Context::FindDefault() {
  try {
    return places_.Find(settings_.device);
  } catch (const Error& error) {
    Fail(error.code(), settings_.device_setting, " is set, but ", error.what());
  }
}

Context::~Context() = default;

Ref<Context> Context::Create(const Options& options, const PlannerFactory& make_planner,
                             const devices::one_op::Kernels* one_op_kernels) {
  return Ref<Context>::Adopt(new Context(Resolve(options), make_planner, one_op_kernels));
}

[[gnu::noinline]] void Context::Destroy(Context* context) { delete context; }

std::mutex& Context::lock() { return locks_->trace; }
std::mutex& Context::tape_lock() { return locks_->tape; }

void Context::AskWaiter(PendingWait::Poll wait_for) const {
  PendingWait wait{wait_for};
  if (waiter_ && !UninterruptibleWaits::active() && !waiter_(wait)) {
    Fail(ErrorCode::kInterrupted, "the wait was interrupted");
  }
}

void Context::Await(devices::Stream& stream, devices::Event event) const {
  if (!stream.Reached(event)) {
    AskWaiter([&](std::chrono::milliseconds patience) { return stream.WaitFor(event, patience); });
    stream.Wait(event);
  }
  stream.NoteAwaited(event);
}

void Context::Await(PendingWait::Poll wait_for) const {
  if (wait_for({})) return;
  AskWaiter(wait_for);
  while (!wait_for(std::chrono::hours(1))) continue;
}

void Context::AwaitQueueSpace(devices::Stream& stream) const {
  while (const devices::Event event = stream.Congestion())
    Await([&](std::chrono::milliseconds patience) { return stream.WaitFor(event, patience); });
}

void Context::AwaitAll() {
  for (const auto& place : places_.added())
    Await(place->device->stream(), place->device->stream().last());
  std::unique_lock hold(lock());
  const auto streams = added_streams_;
  hold.unlock();
  for (const auto& weak : streams) {
    if (const auto stream = weak.lock()) Await(*stream, stream->last());
  }
}

void Context::AddStream(const std::shared_ptr<devices::Stream>& stream) {
  const std::lock_guard hold(lock());
  std::erase_if(added_streams_, [](const auto& weak) { return weak.expired(); });
  added_streams_.push_back(stream);
}

void Context::SetMemoryLimit(int64_t bytes) {
  places_.SetMemoryLimit(bytes);
  max_retained_bytes_ = std::min(kMaxRetainedBytes, bytes / 4);
}

}  // namespace stitchjit::capture
