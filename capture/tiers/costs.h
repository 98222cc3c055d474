// What it would cost to run a trace op by op, and to plan it. The estimates decide only when a plan
// is made, and never a result, so they can be rough.
#pragma once

#include <cstdint>

#include "capture/sync/trace.h"

namespace stitchjit::capture {

// Times are in nanoseconds.
struct Costs {
  double run = 0;    // Op by op.
  double waste = 0;  // The part of that which a plan would save.
  double planning = 0;
  double compiling = 0;  // If no kernel is in a cache.

  bool can_run = true;     // The one-op kernels can do every op, in about the memory of a plan.
  bool is_brief = true;    // Running it takes less time than handing it to another thread.
  int64_t bytes_held = 0;  // By outputs, temporaries, and inputs that only the trace refers to.
};

Costs CostsOf(const Trace& trace);

}  // namespace stitchjit::capture
