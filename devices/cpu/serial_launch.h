// A launch that a loop runs many times, each time whole and on one thread. Its packed
// weights are found once for a round of turns, so that a run only gathers the arguments.
#pragma once

#include "absl/container/inlined_vector.h"
#include "devices/device.h"

namespace stitchjit::devices::cpu {

class SerialLaunch {
 public:
  // Prepares for `runs` runs, whose frames differ from this one only in their pointers and scratch.
  // The device is a CPU.
  SerialLaunch(Device& device, const Launch& launch, void* entry, const ReplayFrame& frame,
               int64_t runs);

  // Several threads may call this at once, each with a frame of its own.
  void Run(const ReplayFrame& frame) const;
  // As Run, and its time stands for that of every run. Call it once, on one thread.
  void RunTimed(const ReplayFrame& frame);

 private:
  const Launch& launch_;
  void* entry_;
  int64_t runs_;
  absl::InlinedVector<BufferRef, 2> panels_;  // By dispatch. Null if it is not prepacked.
};

}  // namespace stitchjit::devices::cpu
