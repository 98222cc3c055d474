#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "capture/places.h"
#include "capture/settings.h"
#include "capture/support/ref.h"
#include "capture/support/striped_counter.h"

namespace stitchjit::capture {

class Trace;

// A trace is cut once it alone keeps this many bytes of buffers alive; see capture/sync/cuts.h.
inline constexpr int64_t kMaxRetainedBytes = int64_t{1} << 30;

// A wait in progress, as passed to the host's waiter; see Context::SetWaiter.
struct PendingWait {
  // Blocks for at most the given time, and returns whether the wait is over.
  using Poll = absl::FunctionRef<bool(std::chrono::milliseconds)>;
  Poll wait_for;
};

// Devices, caches and statistics. Every object made in a context keeps the context alive.
class Context final : public Counted {
 public:
  // The one-op kernels must be for the same processor as the CPU's planner.
  static Ref<Context> Create(const Options& options, const PlannerFactory& make_planner,
                             const devices::one_op::Kernels* one_op_kernels = nullptr);
  static void Destroy(Context* context);

  const Settings& settings() const { return settings_; }
  devices::Telemetry& telemetry() const { return *telemetry_; }
  const std::shared_ptr<devices::Telemetry>& shared_telemetry() const { return telemetry_; }
  Places& places() { return places_; }
  const Places& places() const { return places_; }
  Place& default_place() const { return default_place_; }

  // Until a transfer is recorded, no sync has to look for one.
  void NoteTransfer() { has_transfers_.store(true, std::memory_order_relaxed); }
  bool has_transfers() const { return has_transfers_.load(std::memory_order_relaxed); }

  // Held while a trace is walked and submitted, but not to record an op or to wait for a result.
  std::mutex& lock();
  Trace& trace() const { return *trace_; }  // Scratch space for the holder of lock().
  // Held while a tape is walked. Take it before lock().
  std::mutex& tape_lock();

  // Blocks until the event is reached, or throws if the host's waiter gives up. The waiter may run
  // arbitrary host code, so hold neither lock, unless an UninterruptibleWaits is active.
  void Await(devices::Stream& stream, devices::Event event) const;
  void Await(PendingWait::Poll wait_for) const;
  // Waits while too much work is queued on the stream.
  void AwaitQueueSpace(devices::Stream& stream) const;
  // Waits for all work started on the context's devices, and on streams given to AddStream.
  void AwaitAll();
  void AddStream(const std::shared_ptr<devices::Stream>& stream);
  // The waiter lets a host wrap each blocking wait, to release the GIL for example. It returns
  // false to interrupt the wait. Set it before other threads have the context.
  void SetWaiter(std::function<bool(PendingWait&)> waiter) { waiter_ = std::move(waiter); }

  void CountOp() { ops_recorded_.Increment(); }
  void CountOpRunAtOnce() { ops_run_at_once_.Increment(); }
  int64_t ops_recorded() const { return ops_recorded_.total(); }
  int64_t ops_run_at_once() const { return ops_run_at_once_.total(); }

  // Applies to each device. A low limit also lowers max_retained_bytes().
  void SetMemoryLimit(int64_t bytes);
  int64_t max_retained_bytes() const { return max_retained_bytes_.load(std::memory_order_relaxed); }

 private:
  struct Locks;

  Context(Settings settings, const PlannerFactory& make_planner,
          const devices::one_op::Kernels* one_op_kernels);
  Place& FindDefault();
  void AskWaiter(PendingWait::Poll wait_for) const;
  ~Context();

  Settings settings_;
  std::shared_ptr<devices::Telemetry> telemetry_;
  std::shared_ptr<Locks> locks_;
  Places places_;
  Place& default_place_;
  std::atomic<bool> has_transfers_ = false;
  std::unique_ptr<Trace> trace_;
  std::function<bool(PendingWait&)> waiter_;
  std::vector<std::weak_ptr<devices::Stream>> added_streams_;  // Under the lock.
  std::atomic<int64_t> max_retained_bytes_ = kMaxRetainedBytes;
  StripedCounter ops_recorded_, ops_run_at_once_;
};

// A mode that the current thread is in for as long as it has an object of this type.
template <typename Tag>
class ThreadMode {
 public:
  ThreadMode() { ++depth_; }
  ThreadMode(const ThreadMode&) = delete;
  ThreadMode& operator=(const ThreadMode&) = delete;
  ~ThreadMode() { --depth_; }

  static bool active() { return depth_ > 0; }

 private:
  static inline thread_local constinit int depth_ = 0;
};

// Waits bypass the host's waiter, so no host code runs on the thread.
using UninterruptibleWaits = ThreadMode<struct UninterruptibleTag>;

}  // namespace stitchjit::capture
