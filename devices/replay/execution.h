// Runs the steps of a plan on memory that has been allocated: once for a replay, or once for each
// turn of a loop.
#pragma once

#include <vector>

#include "absl/container/inlined_vector.h"
#include "devices/cpu/serial_launch.h"
#include "devices/device.h"
#include "devices/replay/failures.h"

namespace stitchjit::devices {

using Executables = std::vector<Executable*>;

// The plan's kernels that are not loaded yet, each once.
Executables Unloaded(const Plan& plan);

const Routine& RoutineOf(const RoutineCall& call, const Device& device,
                         absl::Span<const BufferRef> inputs);

// Only a device's tasks and tiny replays may make one.
class Execution {
 public:
  // Loads the plan's kernels. `registers` are as Plan::Admit left them, and gain the pointers.
  // `buffers` are the inputs. `arena` is on the device, or null if the plan needs none.
  Execution(Device& device, const Plan& plan, Registers& registers,
            absl::Span<const BufferRef> buffers, std::byte* arena);

  void RunSteps();

  // A CPU can run a plan that needs no routine and no bands on one thread, with less work for each
  // step. Prepare once for several `runs`, and time one of them if they are tuned. Executions of
  // one plan and the same slots may share what one has prepared, and may then run at once.
  using Prepared = absl::InlinedVector<cpu::SerialLaunch, 4>;
  bool CanRunSerially() const;
  Prepared Prepare(int64_t runs, bool is_tuned);
  void RunSerially(Prepared& launches, bool is_timed);

  // Waits for the kernels so far, and fails the nodes in which they found a bad index.
  void ReadFaults();
  const NodeFailures& failures() const { return failures_; }

  // Where the next run finds its arrays. The inputs start at their buffers. One may be moved only
  // if its buffer is borrowed and not constant, so that no packed copy is kept of it. On a CPU,
  // each output must start on a cache line.
  absl::InlinedVector<std::byte*, 16> inputs, outputs;

 private:
  int64_t At(Register number) const { return registers_[number]; }
  int64_t fault_bytes() const { return std::ssize(plan_.checked_nodes) * int64_t{sizeof(Fault)}; }
  void ResolvePointers();
  std::byte* Resolve(BufferAddress address) const;
  absl::InlinedVector<RoutineArray, 4> Resolve(
      const std::vector<RoutineCall::Array>& arguments) const;

  void RunStep(const Launch& launch);
  void RunStep(const Copy& copy);
  void RunStep(const Chain& chain);
  void RunStep(const RoutineCall& call);
  void RunKernel(const Launch& launch);
  bool HoldsAllRows(const Chain& chain) const;
  void RunChain(const Chain& chain, int64_t height);
  void* EntryFor(const Launch& launch) const;
  void Count(absl::Span<const Launch> launches, int64_t runs = 1);

  Device& device_;
  Telemetry& telemetry_;
  const Plan& plan_;
  Registers& registers_;
  absl::Span<const BufferRef> buffers_;
  std::byte* const arena_;
  NodeFailures failures_;
  ReplayFrame frame_ = {};
};

}  // namespace stitchjit::devices
