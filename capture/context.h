#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "capture/places.h"
#include "capture/settings.h"
#include "capture/support/ref.h"
#include "devices/device.h"
#include "devices/plan/planner.h"

namespace stitchjit::capture {

class Trace;

// A wait that has begun, as a host's waiter sees it.
struct PendingWait {
  // Blocks for no longer than it is told, and returns whether the wait is over.
  using Poll = absl::FunctionRef<bool(std::chrono::milliseconds)>;
  Poll wait_for;
};

// Devices, caches and statistics. It lives as long as anything that was made in it.
class Context final : public Counted {
 public:
  static Ref<Context> Create(const Options& options, const PlannerFactory& make_planner);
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
  Trace& trace() const { return *trace_; }  // Reused by each holder of the lock.
  // Held while a tape is walked. Take it before the other.
  std::mutex& tape_lock();

  // Blocks until the event is reached, or throws if the host's waiter gives up. The waiter may run
  // any code of the host's, so call this with neither lock held, or within a QuietWaits.
  void Await(devices::Stream& stream, devices::Event event) const;
  void Await(PendingWait::Poll wait_for) const;
  // For what has been started on its devices, and on the streams that were added.
  void AwaitAll();
  void AddStream(const std::shared_ptr<devices::Stream>& stream);
  // The waiter returns false to give up. Set it before the context is shared.
  void SetWaiter(std::function<bool(PendingWait&)> waiter) { waiter_ = std::move(waiter); }

  void CountOp();
  int64_t ops_recorded() const;

  // On each device. It also lowers the bytes that a pending trace may pin.
  void SetMemoryLimit(int64_t bytes);
  int64_t max_pinned_bytes() const { return max_pinned_bytes_.load(std::memory_order_relaxed); }

 private:
  struct Locks;
  // The first thread to use one owns it, and counts with no atomic addition.
  struct alignas(64) Stripe {
    std::atomic<uintptr_t> owner = 0;
    std::atomic<int64_t> by_owner = 0, by_others = 0;
  };

  Context(Settings settings, const PlannerFactory& make_planner);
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
  std::atomic<int64_t> max_pinned_bytes_;
  std::array<Stripe, 16> ops_recorded_;  // Striped, so that recording threads share no cache line.
};

// While one lives, this thread's waits bypass the host's waiter.
class QuietWaits {
 public:
  QuietWaits() { ++depth_; }
  QuietWaits(const QuietWaits&) = delete;
  QuietWaits& operator=(const QuietWaits&) = delete;
  ~QuietWaits() { --depth_; }

  static bool active() { return depth_ > 0; }

 private:
  static inline thread_local constinit int depth_ = 0;
};

}  // namespace stitchjit::capture
