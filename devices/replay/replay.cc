#include "devices/replay/replay.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "devices/float_mode.h"
#include "devices/headroom.h"
#include "devices/replay/check.h"
#include "devices/replay/failures.h"

namespace stitchjit::devices {
namespace {

using Executables = std::vector<Executable*>;

// The plan's kernels that are not loaded yet, each once.
Executables Unloaded(const Plan& plan) {
  Executables missing;
  ForEachLaunch(plan.steps, [&](const Launch& launch) {
    Executable* const executable = launch.executable.get();
    if (executable->entry() == nullptr && std::ranges::count(missing, executable) == 0)
      missing.push_back(executable);
  });
  return missing;
}

// False while another stream, such as a collective's, is still computing the input.
bool HasArrived(const BufferRef& input) {
  return !input->producer || input->producer->Reached(input->ready);
}

const Routine& RoutineOf(const RoutineCall& call, const Device& device, const Replay& replay) {
  return call.holder ? RoutineIn(*replay.inputs[*call.holder])
                     : *device.driver()->FindRoutine(call.kind);
}

int64_t NanosecondsOf(absl::FunctionRef<void()> work) {
  const auto start = Telemetry::Clock::now();
  work();
  return std::chrono::nanoseconds(Telemetry::Clock::now() - start).count();
}

bool IsTimed(const Launch& launch) { return launch.tuner && !launch.tuner->settled(); }

// One run of a replay, whose memory has been allocated.
class Execution {
 public:
  Execution(Device& device, Replay& replay, const Buffers& outputs, const Buffer* arena)
      : device_(device),
        telemetry_(device.telemetry()),
        replay_(replay),
        plan_(*replay.plan),
        outputs_(outputs),
        arena_(arena ? arena->data() : nullptr) {}

  void Run() noexcept {
    for (const BufferRef& input : replay_.inputs) {
      if (!HasArrived(input)) input->producer->Wait(input->ready);
    }
    const StandardFloatMode float_mode;
    const Telemetry::Span span(telemetry_, "replay");
    try {
      device_.RequireUsable();
      for (const BufferRef& input : replay_.inputs) {
        if (input->borrowed()) device_.KeepUntilDone(input);
      }
      failures_ = InheritFailures(plan_, replay_.inputs, replay_.registers);
      std::vector<ir::ReferenceArray> expected;
      if (replay_.check)
        expected = Expect(device_, *replay_.check, replay_.registers, replay_.inputs);
      RunSteps();
      MarkFailures(plan_, failures_, outputs_);
      if (replay_.check) Compare(device_, expected, outputs_);
    } catch (...) {
      const Failure failure = CurrentFailure();
      for (const BufferRef& output : outputs_) output->failure = failure;
    }
    for (const BufferRef& output : outputs_) output->derived = {};
  }

 private:
  int64_t At(Register number) const { return replay_.registers[number]; }

  std::byte* Resolve(BufferAddress address) const {
    if (address.space == BufferAddress::Space::kInput) return replay_.inputs[address.index]->data();
    if (address.space == BufferAddress::Space::kOutput) return outputs_[address.index]->data();
    return arena_ + At(address.index);
  }

  int64_t fault_bytes() const { return std::ssize(plan_.checked_nodes) * int64_t{sizeof(Fault)}; }

  // Waits for the kernels so far, and fails the nodes in which they found a bad index.
  void ReadFaults() {
    if (fault_bytes() == 0) return;
    absl::InlinedVector<Fault, 4> faults(plan_.checked_nodes.size());
    device_.Finish();
    device_.Download(reinterpret_cast<std::byte*>(faults.data()), arena_, fault_bytes());
    AddFaults(plan_, replay_.registers, faults, replay_.inputs, failures_);
  }

  void RunSteps() {
    if (const Executables missing = Unloaded(plan_); !missing.empty() && device_.Load(missing))
      ++telemetry_.compile_waits;
    for (const BufferAddress address : plan_.pointers)
      replay_.registers.push_back(reinterpret_cast<intptr_t>(Resolve(address)));
    frame_ = {replay_.registers.data(), arena_ ? arena_ + At(plan_.scratch_offset) : nullptr,
              replay_.inputs};
    if (fault_bytes() != 0) device_.Zero(arena_, fault_bytes());
    telemetry_.bytes_written += At(plan_.bytes_written);
    for (const PlanStep& step : plan_.steps)
      std::visit([this](const auto& alternative) { RunStep(alternative); }, step);
    ReadFaults();
  }

  void RunStep(const Launch& launch) {
    const Telemetry::Span span(telemetry_, "kernel", launch.executable->number());
    RunKernel(launch);
    Count({&launch, 1});
  }

  void RunStep(const Copy& copy) {
    std::byte* const to = Resolve(copy.to);
    const std::byte* const from = Resolve(copy.from);
    if (to == from) return;
    device_.Copy(to, from, At(copy.bytes));
    telemetry_.bytes_written += At(copy.bytes);
  }

  // Band heights are compared only once the stages' own tuning has finished.
  void RunStep(const Chain& chain) {
    const Telemetry::Span span(telemetry_, "chain from kernel",
                               chain.stages[0].executable->number());
    if (!chain.tuner || std::ranges::any_of(chain.stages, IsTimed)) {
      RunChain(chain, 0);
    } else {
      int64_t work = 0;
      for (const Launch& stage : chain.stages) work += At(stage.dispatches[0].work);
      const int64_t height = chain.tuner->Choose(work);
      chain.tuner->Report(NanosecondsOf([&] { RunChain(chain, height); }));
    }
    Count(chain.stages);
  }

  // A failed operand may hold anything, so the routine is skipped. A GPU is not stopped to look for
  // bad indices first, because that would drain its queue.
  void RunStep(const RoutineCall& call) {
    if (!device_.driver()) ReadFaults();
    if (!failures_.empty() && failures_[call.node]) return;
    const Telemetry::Span span(telemetry_, Info(call.kind).name);
    ++telemetry_.kernels_launched;
    try {
      RoutineOf(call, device_, replay_).Run(device_, Resolve(call.operands), Resolve(call.results));
    } catch (...) {
      AddFailure(plan_, call.node, CurrentFailure(), replay_.inputs, failures_);
    }
  }

  absl::InlinedVector<RoutineArray, 4> Resolve(
      const std::vector<RoutineCall::Array>& arguments) const {
    absl::InlinedVector<RoutineArray, 4> arrays;
    for (const auto& [dtype, address, offset, axes] : arguments) {
      RoutineArray& array = arrays.emplace_back();
      array.dtype = dtype;
      array.data = Resolve(address) + At(offset) * ByteWidth(dtype);
      for (const auto& [size, stride] : axes) array.axes.push_back({At(size), At(stride)});
    }
    return arrays;
  }

  // A chain counts as one launch.
  void Count(absl::Span<const Launch> launches) {
    ++telemetry_.kernels_launched;
    for (const Launch& launch : launches) {
      if (launch.is_matmul()) telemetry_.matmuls_run += std::ssize(launch.dispatches);
    }
  }

  void* EntryFor(const Launch& launch) const {
    return launch.tuner ? launch.tuner->Choose(launch, frame_.registers)
                        : launch.executable->entry();
  }

  void RunKernel(const Launch& launch) {
    void* const entry = EntryFor(launch);
    if (!IsTimed(launch)) return device_.Run(launch, entry, frame_);
    launch.tuner->Report(NanosecondsOf([&] { device_.Run(launch, entry, frame_); }));
  }

  // If the intermediates have room for all rows, the kernels run one after another, unless the
  // tuner has chosen a `height` that gives every worker a band.
  void RunChain(const Chain& chain, int64_t height) {
    const int64_t held = At(chain.held_rows);
    const bool holds_all = held == At(chain.matrices) * At(chain.matrix_rows);
    if (holds_all && (height == 0 || height * device_.workers() > held)) {
      for (const Launch& launch : chain.stages) RunKernel(launch);
      return;
    }
    absl::InlinedVector<ChainStage, 4> stages;
    for (const Launch& launch : chain.stages) stages.push_back({&launch, EntryFor(launch)});
    device_.RunInBands(chain, height == 0 ? At(chain.height) : height, absl::MakeSpan(stages),
                       frame_);
    for (const ChainStage& stage : stages) {
      if (IsTimed(*stage.launch)) stage.launch->tuner->Report(stage.nanoseconds);
    }
  }

  Device& device_;
  Telemetry& telemetry_;
  Replay& replay_;
  const Plan& plan_;
  const Buffers& outputs_;
  std::byte* const arena_;  // On the device. Null if the plan needs none.
  ReplayFrame frame_ = {};
  NodeFailures failures_;
};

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
    if (call != nullptr && !RoutineOf(*call, device, replay).IsBrief()) return false;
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
    Execution(device, replay, outputs, arena.get()).Run();
    return outputs;
  }
  const int64_t bytes = BytesHeld(replay, outputs);
  auto run = [device = device.shared_from_this(), replay = std::move(replay), outputs,
              arena]() mutable { Execution(*device, replay, outputs, arena.get()).Run(); };
  const Event done = device.Enqueue(Stream::TaskOf(std::move(run), bytes));
  for (const BufferRef& output : outputs) output->ready = done;
  return outputs;
}

}  // namespace stitchjit::devices
