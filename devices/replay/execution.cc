#include "devices/replay/execution.h"

#include <algorithm>
#include <cstring>

#include "absl/functional/function_ref.h"

namespace stitchjit::devices {
namespace {

int64_t NanosecondsOf(absl::FunctionRef<void()> work) {
  const auto start = Telemetry::Clock::now();
  work();
  return std::chrono::nanoseconds(Telemetry::Clock::now() - start).count();
}

bool IsTimed(const Launch& launch) { return launch.tuner && !launch.tuner->settled(); }

}  // namespace

Executables Unloaded(const Plan& plan) {
  Executables missing;
  ForEachLaunch(plan.steps, [&](const Launch& launch) {
    Executable* const executable = launch.executable.get();
    if (executable->entry() == nullptr && std::ranges::count(missing, executable) == 0)
      missing.push_back(executable);
  });
  return missing;
}

const Routine& RoutineOf(const RoutineCall& call, const Device& device,
                         absl::Span<const BufferRef> inputs) {
  return call.holder ? RoutineIn(*inputs[*call.holder]) : *device.driver()->FindRoutine(call.kind);
}

Execution::Execution(Device& device, const Plan& plan, Registers& registers,
                     absl::Span<const BufferRef> buffers, std::byte* arena)
    : outputs(plan.outputs.size()),
      device_(device),
      telemetry_(device.telemetry()),
      plan_(plan),
      registers_(registers),
      buffers_(buffers),
      arena_(arena),
      failures_(InheritFailures(plan, buffers, registers)) {
  for (const BufferRef& buffer : buffers) inputs.push_back(buffer->data());
  if (const Executables missing = Unloaded(plan); !missing.empty() && device.Load(missing))
    ++telemetry_.compile_waits;
  registers.resize(registers.size() + plan.pointers.size());
  frame_ = {registers.data(), arena ? arena + At(plan.scratch_offset) : nullptr, buffers};
  if (fault_bytes() != 0) device.Zero(arena, fault_bytes());
}

void Execution::ResolvePointers() {
  int64_t* pointer = registers_.end() - plan_.pointers.size();
  for (const BufferAddress address : plan_.pointers)
    *pointer++ = reinterpret_cast<intptr_t>(Resolve(address));
}

void Execution::RunSteps() {
  ResolvePointers();
  telemetry_.bytes_written += At(plan_.bytes_written);
  for (const PlanStep& step : plan_.steps)
    std::visit([this](const auto& alternative) { RunStep(alternative); }, step);
}

bool Execution::HoldsAllRows(const Chain& chain) const {
  return At(chain.held_rows) == At(chain.matrices) * At(chain.matrix_rows);
}

bool Execution::CanRunSerially() const {
  return !device_.driver() && std::ranges::all_of(plan_.steps, [&](const PlanStep& step) {
    const auto* const chain = std::get_if<Chain>(&step);
    return chain ? HoldsAllRows(*chain) : !std::holds_alternative<RoutineCall>(step);
  });
}

Execution::Prepared Execution::Prepare(int64_t runs, bool is_tuned) {
  ResolvePointers();
  telemetry_.bytes_written += runs * At(plan_.bytes_written);
  Prepared launches;
  ForEachLaunch(plan_.steps, [&](const Launch& launch) {
    launches.emplace_back(device_, launch, is_tuned ? EntryFor(launch) : launch.executable->entry(),
                          frame_, runs);
    Count({&launch, 1}, runs);
  });
  // Packing runs the start of a kernel, which may check an index that no step has computed yet.
  if (fault_bytes() != 0) device_.Zero(arena_, fault_bytes());
  return launches;
}

void Execution::RunSerially(Prepared& launches, bool is_timed) {
  ResolvePointers();
  cpu::SerialLaunch* launch = launches.data();
  for (const PlanStep& step : plan_.steps) {
    if (const auto* const copy = std::get_if<Copy>(&step)) {
      if (Resolve(copy->to) == Resolve(copy->from)) continue;
      std::memcpy(Resolve(copy->to), Resolve(copy->from), At(copy->bytes));
      telemetry_.bytes_written += At(copy->bytes);
    } else {
      const auto* const chain = std::get_if<Chain>(&step);
      for (size_t left = chain ? chain->stages.size() : 1; left > 0; --left, ++launch)
        is_timed ? launch->RunTimed(frame_) : launch->Run(frame_);
    }
  }
}

void Execution::ReadFaults() {
  if (fault_bytes() == 0) return;
  absl::InlinedVector<Fault, 4> faults(plan_.checked_nodes.size());
  device_.Finish();
  device_.Download(reinterpret_cast<std::byte*>(faults.data()), arena_, fault_bytes());
  AddFaults(plan_, registers_, faults, buffers_, failures_);
}

std::byte* Execution::Resolve(BufferAddress address) const {
  if (address.space == BufferAddress::Space::kInput) return inputs[address.index];
  if (address.space == BufferAddress::Space::kOutput) return outputs[address.index];
  return arena_ + At(address.index);
}

void Execution::RunStep(const Launch& launch) {
  const Telemetry::Span span(telemetry_, "kernel", launch.executable->number());
  RunKernel(launch);
  Count({&launch, 1});
}

void Execution::RunStep(const Copy& copy) {
  std::byte* const to = Resolve(copy.to);
  const std::byte* const from = Resolve(copy.from);
  if (to == from) return;
  device_.Copy(to, from, At(copy.bytes));
  telemetry_.bytes_written += At(copy.bytes);
}

// Band heights are compared only once the stages' own tuning has finished.
void Execution::RunStep(const Chain& chain) {
  const Telemetry::Span span(telemetry_, "chain from kernel", chain.stages[0].executable->number());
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
void Execution::RunStep(const RoutineCall& call) {
  if (!device_.driver()) ReadFaults();
  if (!failures_.empty() && failures_[call.node]) return;
  const Telemetry::Span span(telemetry_, Info(call.kind).name);
  ++telemetry_.kernels_launched;
  try {
    RoutineOf(call, device_, buffers_).Run(device_, Resolve(call.operands), Resolve(call.results));
  } catch (...) {
    AddFailure(plan_, call.node, CurrentFailure(), buffers_, failures_);
  }
}

absl::InlinedVector<RoutineArray, 4> Execution::Resolve(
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
void Execution::Count(absl::Span<const Launch> launches, int64_t runs) {
  telemetry_.kernels_launched += runs;
  for (const Launch& launch : launches) {
    if (launch.is_matmul()) telemetry_.matmuls_run += runs * std::ssize(launch.dispatches);
  }
}

void* Execution::EntryFor(const Launch& launch) const {
  return launch.tuner ? launch.tuner->Choose(launch, frame_.registers) : launch.executable->entry();
}

void Execution::RunKernel(const Launch& launch) {
  void* const entry = EntryFor(launch);
  if (!IsTimed(launch)) return device_.Run(launch, entry, frame_);
  launch.tuner->Report(NanosecondsOf([&] { device_.Run(launch, entry, frame_); }));
}

// If the intermediates have room for all rows, the kernels run one after another, unless the
// tuner has chosen a `height` that gives every worker a band.
void Execution::RunChain(const Chain& chain, int64_t height) {
  if (HoldsAllRows(chain) && (height == 0 || height * device_.workers() > At(chain.held_rows))) {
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

}  // namespace stitchjit::devices
