#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "capture/sync/cuts.h"

namespace stitchjit::capture {

// While one exists, this thread records a loop's body, once for all its turns. No trace is cut.
class RecordingBody : DeferredCuts {
 public:
  RecordingBody() : outer_(std::exchange(current_, ++latest_)) {}
  RecordingBody(const RecordingBody&) = delete;
  RecordingBody& operator=(const RecordingBody&) = delete;
  // Its ops were recorded for want of values, and catching up would not have helped.
  ~RecordingBody() {
    current_ = outer_;
    ForgetDelays();
  }

  // A number for the innermost body, or 0.
  static uint32_t current() { return current_; }
  static bool active() { return current_ != 0; }

 private:
  static inline std::atomic<uint32_t> latest_ = 0;
  static inline thread_local constinit uint32_t current_ = 0;

  uint32_t outer_;
};

}  // namespace stitchjit::capture
