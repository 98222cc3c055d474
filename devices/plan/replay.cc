#include "devices/plan/replay.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "devices/float_mode.h"
#include "devices/headroom.h"
#include "devices/plan/check.h"
#include "devices/plan/custom_call.h"
#include "devices/plan/failures.h"

namespace stitchjit::devices {
namespace {

bool IsLoaded(const Launch& launch) { return !launch.kernel || launch.kernel->entry() != nullptr; }

// Whether it is ready, as far as other streams than its device's go.
bool HasArrived(const BufferRef& input) {
  return !input->producer || input->producer->Reached(input->ready);
}

int64_t NanosecondsOf(absl::FunctionRef<void()> work) {
  const auto start = Telemetry::Clock::now();
  work();
  return std::chrono::nanoseconds(Telemetry::Clock::now() - start).count();
}

bool IsTimed(const Launch& launch) { return launch.site && !launch.site->settled(); }

void* EntryFor(const Launch& launch, const Frame& frame) {
  return launch.site ? launch.site->Enter(launch, frame.registers) : launch.kernel->entry();
}

// A replay with its memory.
class Execution {
 public:
  Execution(Device& device, Replay& replay) : device_(device), replay_(replay) {}

  void Run(const Buffers& outputs, const Buffer* arena) noexcept {
    for (const BufferRef& input : replay_.inputs) {
      if (!HasArrived(input)) input->producer->Wait(input->ready);
    }
    const StandardFloatMode float_mode;
    const Telemetry::Span span(device_.telemetry(), "replay");
    try {
      device_.RequireUsable();
      for (const BufferRef& input : replay_.inputs) {
        if (input->borrowed()) device_.KeepUntilDone(input);
      }
      failures_ = InheritFailures(plan(), replay_.inputs, replay_.registers);
      std::vector<ir::ReferenceArray> expected;
      if (replay_.check)
        expected = Expect(device_, *replay_.check, replay_.registers, replay_.inputs);
      Load();
      SetPointers(outputs, arena);
      if (fault_bytes() != 0) device_.Zero(faults_ = arena->data(), fault_bytes());
      Start({replay_.registers.data(),
             arena ? arena->data() + replay_.registers[plan().scratch_offset] : nullptr,
             replay_.inputs});
      ReadFaults();
      MarkFailures(plan(), failures_, outputs);
      if (replay_.check) Compare(device_, expected, outputs);
    } catch (...) {
      const Failure failure = CurrentFailure();
      for (const BufferRef& output : outputs) output->failure = failure;
    }
    for (const BufferRef& output : outputs) output->derived = {};
  }

 private:
  const Plan& plan() const { return *replay_.plan; }

  int64_t fault_bytes() const { return std::ssize(plan().fault_sites) * int64_t{sizeof(Fault)}; }

  // It waits for the kernels so far.
  void ReadFaults() {
    if (fault_bytes() == 0) return;
    absl::InlinedVector<Fault, 4> faults(plan().fault_sites.size());
    device_.Finish();
    device_.Download(reinterpret_cast<std::byte*>(faults.data()), faults_, fault_bytes());
    AddFaults(plan(), replay_.registers, faults, replay_.inputs, failures_);
  }

  void Load() {
    std::vector<Kernel*> missing;
    for (const Launch& launch : plan().launches) {
      if (!IsLoaded(launch) && std::ranges::find(missing, launch.kernel.get()) == missing.end()) {
        missing.push_back(launch.kernel.get());
      }
    }
    if (!missing.empty() && device_.Load(missing)) ++device_.telemetry().compile_waits;
  }

  void SetPointers(const Buffers& outputs, const Buffer* arena) {
    using Into = Plan::Pointer::Into;
    Registers& registers = replay_.registers;
    for (const auto& [into, where] : plan().pointers) {
      const std::byte* address = into == Into::kInput    ? replay_.inputs[where]->data()
                                 : into == Into::kOutput ? outputs[where]->data()
                                                         : arena->data() + registers[where];
      registers.push_back(reinterpret_cast<intptr_t>(address));
    }
  }

  void Start(const Frame& frame) {
    Telemetry& telemetry = device_.telemetry();
    telemetry.bytes_written += frame.registers[plan().bytes_written];
    for (absl::Span<const Launch> rest = plan().launches; !rest.empty();) {
      const Launch& first = rest[0];
      const absl::Span<const Launch> launches = rest.first(first.chain ? first.chain->length : 1);
      rest.remove_prefix(launches.size());
      if (!first.kernel) {
        const std::vector<Register>& arguments = first.calls[0].arguments;
        first.custom    ? CallCustom(*first.custom, arguments, frame)
        : first.product ? Multiply(*first.product, arguments, frame)
                        : Copy(arguments, frame);
        continue;
      }
      const Telemetry::Span span(telemetry, first.chain ? "chain from kernel" : "kernel",
                                 first.kernel->number());
      first.chain ? RunChain(*first.chain, launches, frame) : RunAlone(first, frame);
      ++telemetry.kernels_launched;
      for (const Launch& launch : launches) {
        if (launch.is_matmul()) telemetry.matmuls_run += std::ssize(launch.calls);
      }
    }
  }

  void Copy(const std::vector<Register>& arguments, const Frame& frame) {
    auto* to = std::bit_cast<std::byte*>(frame.registers[arguments[0]]);
    const auto* from = std::bit_cast<const std::byte*>(frame.registers[arguments[1]]);
    if (to == from) return;
    device_.Copy(to, from, frame.registers[arguments[2]]);
    device_.telemetry().bytes_written += frame.registers[arguments[2]];
  }

  void Multiply(ir::DType dtype, const std::vector<Register>& arguments, const Frame& frame) {
    const auto at = [&](size_t i) { return frame.registers[arguments[i]]; };
    const auto side = [&](size_t i) {
      return gpu::Product::Side{
          std::bit_cast<const std::byte*>(at(i)) + at(i + 1) * ByteWidth(dtype), at(i + 2),
          at(i + 3), at(i + 4) != 0};
    };
    const Telemetry::Span span(device_.telemetry(), "library");
    device_.driver()->Multiply(
        {dtype, std::bit_cast<std::byte*>(at(0)), at(1), at(2), at(3), at(4), {side(5), side(10)}});
    ++device_.telemetry().kernels_launched;
    ++device_.telemetry().matmuls_run;
  }

  // Others' code is not given what a failure has left, which may be anything. Only a GPU is not
  // stopped to ask for bad indices.
  void CallCustom(ir::NodeId node, const std::vector<Register>& arguments, const Frame& frame) {
    if (!device_.driver()) ReadFaults();
    if (!failures_.empty() && failures_[node]) return;
    absl::InlinedVector<std::byte*, 8> pointers;
    for (const Register source : arguments)
      pointers.push_back(std::bit_cast<std::byte*>(frame.registers[source]));
    const auto& call = *reinterpret_cast<const CustomCall*>(pointers[0]);
    const Telemetry::Span span(device_.telemetry(), "custom op");
    ++device_.telemetry().kernels_launched;
    try {
      call.Run(device_, {pointers.data() + 1, pointers.size() - 2}, pointers.back());
    } catch (...) {
      AddFailure(plan(), node, CurrentFailure(), frame.inputs, failures_);
    }
  }

  void RunAlone(const Launch& launch, const Frame& frame) {
    void* const entry = EntryFor(launch, frame);
    if (!IsTimed(launch)) return device_.Run(launch, entry, frame);
    launch.site->Leave(NanosecondsOf([&] { device_.Run(launch, entry, frame); }));
  }

  // Heights are compared only once the kernels have stopped changing.
  void RunChain(const Chain& chain, absl::Span<const Launch> launches, const Frame& frame) {
    if (!chain.site || std::ranges::any_of(launches, IsTimed))
      return RunChain(chain, 0, launches, frame);
    int64_t work = 0;
    for (const Launch& launch : launches) work += frame.registers[launch.calls[0].work];
    const int64_t height = chain.site->Enter(work);
    chain.site->Leave(NanosecondsOf([&] { RunChain(chain, height, launches, frame); }));
  }

  void RunChain(const Chain& chain, int64_t height, absl::Span<const Launch> launches,
                const Frame& frame) {
    const int64_t held = frame.registers[chain.held_rows];
    const bool whole = held == frame.registers[chain.matrices] * frame.registers[chain.matrix_rows];
    if (whole && (height == 0 || height * device_.workers() > held)) {
      for (const Launch& launch : launches) RunAlone(launch, frame);
      return;
    }
    absl::InlinedVector<Stage, 4> stages;
    for (const Launch& launch : launches) stages.push_back({&launch, EntryFor(launch, frame)});
    device_.RunInBands(chain, height == 0 ? Chain::kHeights[0] : height, absl::MakeSpan(stages),
                       frame);
    for (const Stage& stage : stages) {
      if (IsTimed(*stage.launch)) stage.launch->site->Leave(stage.nanoseconds);
    }
  }

  Device& device_;
  Replay& replay_;
  std::byte* faults_ = nullptr;  // On the device.
  NodeFailures failures_;
};

class QueuedReplay final : public Stream::Task {
 public:
  QueuedReplay(Device& device, Replay&& replay, Buffers outputs, BufferRef arena)
      : device_(device.shared_from_this()),
        replay_(std::move(replay)),
        outputs_(std::move(outputs)),
        arena_(std::move(arena)) {}

  void Run() noexcept override { Execution(*device_, replay_).Run(outputs_, arena_.get()); }

  int64_t bytes() const override {
    int64_t total = 0;
    for (const BufferRef& output : outputs_) total += output->capacity();
    for (size_t i = 0; i < replay_.inputs.size(); ++i) {
      if (replay_.dying[i]) total += replay_.inputs[i]->capacity();
    }
    return total;
  }

 private:
  std::shared_ptr<Device> device_;
  Replay replay_;
  Buffers outputs_;
  BufferRef arena_;
};

Buffers AllocateOutputs(Device& device, const Replay& replay) {
  auto available = replay.dying;
  Buffers outputs;
  int64_t donated = 0;
  for (const auto& [bytes, donors] : replay.plan->outputs) {
    const auto donor = std::ranges::find_if(donors, [&](int32_t input) {
      const Buffer& buffer = *replay.inputs[input];
      return available[input] && !buffer.borrowed() && !buffer.producer && buffer.transfers == 0;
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

// Once inputs are donated, a compile that fails spoils the results. So it comes first for a rescue,
// which promises its old value whatever fails, and if the device's threads might find no memory.
void LoadIfRisky(Device& device, const Plan& plan) {
  const auto missing = std::ranges::find_if_not(plan.launches, IsLoaded);
  if (missing == plan.launches.end()) return;
  const bool is_tight = missing->kernel->may_compile() && !Headroom::Exists(device.workers() + 1);
  if (!is_tight && !HasRescue(plan)) return;
  if (is_tight) device.MakeRoomToCompile();
  const StandardFloatMode float_mode;
  bool compiled = false;
  for (const Launch& launch : plan.launches) {
    if (!IsLoaded(launch)) compiled |= device.Load({launch.kernel.get()});
  }
  device.telemetry().compile_waits += compiled;
}

const Plan::Pointer& PointerOf(const Launch& launch, size_t argument, const Replay& replay) {
  return replay.plan->pointers[launch.calls[0].arguments[argument] - replay.registers.size()];
}

// The work of the plan, with the copies whose result has not taken over their source.
int64_t WorkOf(const Replay& replay, const Buffers& outputs) {
  using Into = Plan::Pointer::Into;
  int64_t work = replay.registers[replay.plan->work];
  for (const Launch& launch : replay.plan->launches) {
    if (!launch.is_copy()) continue;
    const Plan::Pointer& to = PointerOf(launch, 0, replay);
    const Plan::Pointer& from = PointerOf(launch, 1, replay);
    const bool stays = &to == &from || (to.into == Into::kOutput && from.into == Into::kInput &&
                                        outputs[to.where] == replay.inputs[from.where]);
    if (!stays && work < ir::kMaxElements) work += replay.registers[launch.calls[0].arguments[2]];
  }
  return work;
}

// Whether it can run on the caller's thread, as part of tiny work.
bool IsPrompt(const Launch& launch, const Replay& replay) {
  if (!launch.custom) return IsLoaded(launch);
  const Buffer& call = *replay.inputs[PointerOf(launch, 0, replay).where];
  return reinterpret_cast<const CustomCall*>(call.data())->IsBrief();
}

}  // namespace

Buffers Submit(Device& device, Replay&& replay) {
  const Plan& plan = *replay.plan;
  const int64_t arena_bytes = replay.registers[plan.arena_bytes];
  BufferRef arena = arena_bytes == 0 ? nullptr : device.Arena(arena_bytes);
  Buffers outputs = AllocateOutputs(device, replay);
  LoadIfRisky(device, plan);

  Stream& stream = device.stream();
  if (device.IsTiny(WorkOf(replay, outputs)) && stream.Reached(stream.last()) &&
      std::ranges::all_of(replay.inputs, HasArrived) &&
      std::ranges::all_of(plan.launches, [&](auto& launch) { return IsPrompt(launch, replay); })) {
    Execution(device, replay).Run(outputs, arena.get());
    return outputs;
  }
  const Event done =
      device.Enqueue(std::make_unique<QueuedReplay>(device, std::move(replay), outputs, arena));
  for (const BufferRef& output : outputs) output->ready = done;
  return outputs;
}

}  // namespace stitchjit::devices
