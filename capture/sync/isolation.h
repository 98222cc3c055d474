// Syncs whose signatures can be known ahead of time, as those of an export must be.
#pragma once

#include <memory>
#include <utility>

#include "capture/context.h"
#include "capture/sync/trace.h"

namespace stitchjit::capture {

// Takes the place of the plan cache and the device. It is called under the context's lock.
class Submitter {
 public:
  virtual ~Submitter() = default;
  // The replay has the trace's slots and inputs, but no plan. Returns as devices::Submit does.
  // If `is_last`, no op will be recorded on its results.
  virtual devices::Buffers Submit(const Trace& trace, devices::Replay&& replay, bool is_last) = 0;
};

// While one lives, what this thread's syncs compute and store follows from the ops alone: they take
// no held tensor along, learn nothing from earlier syncs, and no trace is cut. No host's code runs
// on the thread, and all that it records must be on one device.
class Isolation {
 public:
  explicit Isolation(Submitter& submitter)
      : submitter(submitter), outer_(std::exchange(current_, this)) {}
  Isolation(const Isolation&) = delete;
  Isolation& operator=(const Isolation&) = delete;
  ~Isolation() { current_ = outer_; }

  static Isolation* current() { return current_; }  // Or null.

  Submitter& submitter;
  bool is_ending = false;

 private:
  static inline thread_local constinit Isolation* current_ = nullptr;
  Isolation* outer_;
  QuietWaits quiet_;
};

// For a Submitter that has no plan: the place's planner's, which admits the slots in `registers`.
std::shared_ptr<const devices::Plan> PlanIsolated(Place& place, const Trace& trace,
                                                  devices::Registers& registers);

}  // namespace stitchjit::capture
