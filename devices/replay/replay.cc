#include "devices/replay/replay.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "devices/float_mode.h"
#include "devices/headroom.h"
#include "devices/replay/check.h"
#include "devices/replay/execution.h"

namespace stitchjit::devices {
namespace {

// False while another stream, such as a collective's, is still computing the input.
bool HasArrived(const BufferRef& input) {
  return !input->producer || input->producer->Reached(input->ready);
}

// Runs a replay whose memory has been allocated.
void Run(Device& device, Replay& replay, const Buffers& outputs, const Buffer* arena) noexcept {
  for (const BufferRef& input : replay.inputs) {
    if (!HasArrived(input)) input->producer->Wait(input->ready);
  }
  const StandardFloatMode float_mode;
  const Telemetry::Span span(device.telemetry(), "replay");
  try {
    device.RequireUsable();
    for (const BufferRef& input : replay.inputs) {
      if (input->borrowed()) device.KeepUntilDone(input);
    }
    Execution execution(device, *replay.plan, replay.registers, replay.inputs,
                        arena ? arena->data() : nullptr);
    for (size_t i = 0; i < outputs.size(); ++i) execution.outputs[i] = outputs[i]->data();
    std::vector<ir::ReferenceArray> expected;
    if (replay.check) expected = Expect(device, *replay.check, replay.registers, replay.inputs);
    execution.RunSteps();
    execution.ReadFaults();
    MarkFailures(*replay.plan, execution.failures(), outputs);
    if (replay.check) Compare(device, expected, outputs);
  } catch (...) {
    const Failure failure = CurrentFailure();
    for (const BufferRef& output : outputs) output->failure = failure;
  }
  for (const BufferRef& output : outputs) output->derived = {};
}

// The memory that only a queued replay keeps alive.
int64_t BytesHeld(const Replay& replay, const Buffers& outputs) {
  int64_t total = 0;
  for (const BufferRef& output : outputs) total += output->capacity();
  for (size_t i = 0; i < replay.inputs.size(); ++i) {
    if (replay.dying[i]) total += replay.inputs[i]->capacity();
  }
  return total;
}

Buffers AllocateOutputs(Device& device, const Replay& replay) {
  auto available = replay.dying;
  Buffers outputs;
  int64_t donated = 0;
  for (const auto& [bytes, donors] : replay.plan->outputs) {
    const auto donor = std::ranges::find_if(donors, [&](int32_t input) {
      return available[input] && replay.inputs[input]->may_be_donated();
    });
    if (donor == donors.end()) {
      outputs.push_back(device.Allocate(replay.registers[bytes]));
      continue;
    }
    available[*donor] = false;
    outputs.push_back(replay.inputs[*donor]);
    ++donated;
  }
  device.telemetry().buffers_donated += donated;
  device.telemetry().buffers_allocated += std::ssize(outputs) - donated;
  return outputs;
}

// Kernels normally compile on the stream, after inputs have been donated, so a failed compile loses
// those inputs. Compile ahead if the plan has a `rescue` op, whose fallback input must survive any
// failure, or if memory is too tight for the device's threads to compile.
void LoadIfRisky(Device& device, const Plan& plan, const Executables& missing) {
  const bool is_tight = missing[0]->may_compile() && !Headroom::Exists(device.workers() + 1);
  if (!is_tight && !HasRescue(plan)) return;
  if (is_tight) device.MakeRoomToCompile();
  const StandardFloatMode float_mode;
  bool compiled = false;
  for (Executable* const executable : missing) compiled |= device.Load({executable});
  device.telemetry().compile_waits += compiled;
}

bool MovesBytes(const Copy& copy, const Replay& replay, const Buffers& outputs) {
  const bool is_donated = copy.to.space == BufferAddress::Space::kOutput &&
                          copy.from.space == BufferAddress::Space::kInput &&
                          outputs[copy.to.index] == replay.inputs[copy.from.index];
  return copy.to != copy.from && !is_donated;
}

// Whether the replay takes less time than handing it to the stream's thread would.
bool IsTiny(const Device& device, const Replay& replay, const Buffers& outputs) {
  int64_t work = replay.registers[replay.plan->work];
  for (const PlanStep& step : replay.plan->steps) {
    const auto* const call = std::get_if<RoutineCall>(&step);
    if (call != nullptr && !RoutineOf(*call, device, replay.inputs).IsBrief()) return false;
    const auto* const copy = std::get_if<Copy>(&step);
    if (copy != nullptr && work < ir::kMaxElements && MovesBytes(*copy, replay, outputs))
      work += replay.registers[copy->bytes];
  }
  return device.IsTiny(work);
}

}  // namespace

Buffers Submit(Device& device, Replay&& replay) {
  const Plan& plan = *replay.plan;
  const int64_t arena_bytes = replay.registers[plan.arena_bytes];
  BufferRef arena = arena_bytes == 0 ? nullptr : device.Arena(arena_bytes);
  Buffers outputs = AllocateOutputs(device, replay);
  Executables missing = Unloaded(plan);
  if (!missing.empty()) {
    LoadIfRisky(device, plan, missing);
    missing = Unloaded(plan);
  }

  Stream& stream = device.stream();
  if (missing.empty() && IsTiny(device, replay, outputs) && stream.Reached(stream.last()) &&
      std::ranges::all_of(replay.inputs, HasArrived)) {
    Run(device, replay, outputs, arena.get());
    return outputs;
  }
  const int64_t bytes = BytesHeld(replay, outputs);
  auto run = [device = device.shared_from_this(), replay = std::move(replay), outputs,
              arena]() mutable { Run(*device, replay, outputs, arena.get()); };
  const Event done = device.Enqueue(Stream::TaskOf(std::move(run), bytes));
  for (const BufferRef& output : outputs) output->ready = done;
  return outputs;
}

}  // namespace stitchjit::devices
