// Isolated syncs, whose signatures do not depend on history. Exports need this.
#pragma once

#include <memory>
#include <utility>

#include "capture/context.h"
#include "capture/sync/trace.h"

namespace stitchjit::capture {

// Replaces the plan cache and the device in an isolated sync. Called under the context's lock.
class Submitter {
 public:
  virtual ~Submitter() = default;
  // A plan for the trace that admits the slots in `registers`. A loop's body is planned by this
  // alone, and runs as part of a later replay.
  virtual std::shared_ptr<const devices::Plan> PlanFor(const Trace& trace,
                                                       devices::Registers& registers) = 0;
  // The replay has the trace's slots and inputs, but no plan. Returns as devices::Submit does.
  // If `is_last`, no op will be recorded on its results.
  virtual devices::Buffers Submit(const Trace& trace, devices::Replay&& replay, bool is_last) = 0;
};

// While an Isolation exists, the recorded ops alone decide what this thread's syncs compute and
// store: held tensors are ignored, nothing is learnt from earlier syncs, and no trace is cut. No
// host code runs on the thread, and all its ops must be on one device.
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
  UninterruptibleWaits quiet_;
};

// Finds or builds a plan that admits the slots in `registers`, for a Submitter that has none.
std::shared_ptr<const devices::Plan> PlanIsolated(Place& place, const Trace& trace,
                                                  devices::Registers& registers);

}  // namespace stitchjit::capture
