#include "formats/export/writer.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "capture/host/to_host.h"
#include "capture/program/isolated_run.h"
#include "capture/record/record.h"
#include "devices/cpu/objects.h"
#include "devices/cpu/thread_pool.h"
#include "devices/float_mode.h"
#include "formats/export/container.h"
#include "formats/export/coverage.h"
#include "formats/export/stored_plans.h"
#include "formats/export/stored_program.h"
#include "ir/hash_tables.h"

namespace stitchjit::formats {
namespace {

using capture::Place;
using capture::Tensor;
using devices::NamedTarget;
using Targets = std::vector<const NamedTarget*>;

constexpr char kNoData[] = "it reads a size or a condition from the data of its inputs";

Targets ParseTargets(const std::optional<std::string>& list, const devices::Device& device) {
  const bool on_x86 = !device.driver() && devices::HostFamily() == NamedTarget::Family::kX86;
  const std::string names = list.value_or(on_x86 ? "host,x86-64-v3,x86-64-v4" : "host");
  if (names == "none") return {};
  Targets targets;
  for (const absl::string_view part : absl::StrSplit(names, ',')) {
    const std::string name(absl::StripAsciiWhitespace(part));
    targets.push_back(name == "host" ? OwnTarget(device) : devices::FindTarget(name));
    if (targets.back() != nullptr) continue;
    if (name == "host") {
      Fail(ErrorCode::kValue, "kernels for ", device.name(),
           " cannot be exported; name a CPU or CUDA target, or \"none\"");
    }
    std::string known;
    for (const NamedTarget& target : devices::kNamedTargets) known.append(target.name).append(", ");
    Fail(ErrorCode::kValue, "there is no target \"", name, "\"; give some of ", known,
         "host, or else none");
  }
  std::ranges::sort(targets);
  targets.erase(std::ranges::unique(targets).begin(), targets.end());
  return targets;
}

// The node's elements, dense and in the host's memory.
capture::LentArray LendDensely(const capture::NodeRef& node) {
  capture::LentArray lent = Lend(node, true);
  return lent.strides == ir::DenseStrides(node->shape) ? lent : Lend(node, false);
}

// Decodes the program as loading will, so that it records the same signatures, but on a CPU.
capture::Program ReloadOnHost(const EncodedProgram& encoded, Place& host,
                              const capture::Binder& bind) {
  const auto* source = encoded.weights.begin();
  const auto fetch = [&](const Weight& weight) {
    const capture::LentArray lent = LendDensely(*source++);
    return RecordInput(host, weight.dtype, weight.shape,
                       devices::BufferRef(new devices::Buffer(lent.data),
                                          [owner = lent.owner](auto* buffer) { delete buffer; }));
  };
  return {DecodeProgram(encoded.bytes, encoded.weight_bytes, host, fetch).code, host, bind,
          capture::Program::Folding::kDone};
}

// Records and plans a program for each target. The inputs, and values computed from them, have
// shapes but no memory. Their buffer holds a failure, so that any attempt to read them throws.
class DryRuns final : private capture::Submitter {
 public:
  DryRuns(const capture::Program& program, const SizeSpace& space,
          std::vector<std::unique_ptr<devices::Planner>> planners)
      : program_(program), space_(space), planners_(std::move(planners)), sets_(planners_.size()) {
    no_data_->failure = std::make_shared<Error>(ErrorCode::kValue, kNoData);
  }

  void Run(ir::Integers sizes, PlanObserver observer) {
    observer_ = &observer;
    try {
      std::vector<Tensor> inputs;
      for (const capture::Port& port : program_.code().inputs)
        inputs.push_back(Placeholder(port.dtype.value(), space_.ShapeOf(inputs.size(), sizes)));
      RunIsolated(program_, inputs, *this);
    } catch (const Error& error) {
      if (absl::StrContains(error.what(), kNoData)) {
        Fail(ErrorCode::kValue, "the program cannot be compiled ahead of time, as ", kNoData,
             "; export it with the target \"none\"");
      }
      Fail(error.code(), "the program fails", sizes.empty() ? "" : " at ", space_.Describe(sizes),
           ": ", error.what());
    }
  }

  const std::vector<PlanSet>& sets() const { return sets_; }

 private:
  Tensor Placeholder(ir::DType dtype, ir::Integers shape) const {
    const auto part = [&] {
      return RecordInput(program_.place(), PartType(dtype), shape, no_data_);
    };
    return IsComplex(dtype) ? Pair(part(), part()) : part();
  }

  // Plans the trace for every target, and returns how many outputs it has.
  size_t AddPlans(const capture::Trace& trace, const devices::Registers& slots) {
    const size_t entry = NumberOf(trace.signature());
    size_t outputs = 0;
    for (size_t target = 0; target < sets_.size(); ++target) {
      devices::Registers registers = slots;
      const devices::Plan& plan = Find(target, entry, trace, registers);
      (*observer_)(plan, registers);
      outputs = plan.outputs.size();
    }
    return outputs;
  }

  std::shared_ptr<const devices::Plan> PlanFor(const capture::Trace& trace,
                                               devices::Registers& registers) override {
    AddPlans(trace, registers);
    return PlanIsolated(program_.place(), trace, registers);
  }

  devices::Buffers Submit(const capture::Trace& trace, devices::Replay&& replay,
                          bool is_last) override {
    const size_t outputs = AddPlans(trace, replay.registers);
    if (is_last || std::ranges::count(replay.inputs, no_data_) > 0)
      return devices::Buffers(outputs, no_data_);
    // This value depends on sizes alone, and later recording depends on it, so compute it.
    replay.plan = PlanIsolated(program_.place(), trace, replay.registers);
    return devices::Submit(*program_.place().device, std::move(replay));
  }

  size_t NumberOf(absl::Span<const uint64_t> signature) {
    if (const auto found = numbers_.find(signature); found != numbers_.end()) return found->second;
    for (PlanSet& set : sets_) set.entries.push_back({{signature.begin(), signature.end()}, {}});
    return numbers_[sets_[0].entries.back().signature] = sets_[0].entries.size() - 1;
  }

  const devices::Plan& Find(size_t target, size_t entry, const capture::Trace& trace,
                            devices::Registers& registers) {
    auto& plans = sets_[target].entries[entry].plans;
    for (const auto& plan : plans) {
      if (plan->Admit(registers)) return *plan;
    }
    plans.push_back(planners_[target]->Build(trace.ToGraph(), registers));
    if (!plans.back()->Admit(registers))
      Unreachable("a plan refuses the sizes that it was built for");
    return *plans.back();
  }

  const capture::Program& program_;
  const SizeSpace& space_;
  std::vector<std::unique_ptr<devices::Planner>> planners_;
  std::vector<PlanSet> sets_;  // Each has the same signatures in the same order.
  HashMap<absl::Span<const uint64_t>, size_t> numbers_;
  devices::BufferRef no_data_ = std::make_shared<devices::Buffer>(nullptr);
  const PlanObserver* observer_ = nullptr;
};

// Compiles in parallel, on a stream of its own, so that the devices stay free.
void Compile(std::vector<devices::Executable*> kernels, int threads) {
  const auto pool = devices::cpu::ThreadPool::Create(threads);
  const auto stream = devices::Stream::Create();
  Failure failure;
  const devices::Event done = stream->Submit(devices::Stream::TaskOf([&] {
    try {
      const devices::StandardFloatMode float_mode;
      LoadAll(*pool, kernels);
    } catch (...) {
      failure = CurrentFailure();
    }
  }));
  stream->Close();
  stream->Wait(done);
  if (failure) throw Error(*failure);
}

std::string CompileSection(const EncodedProgram& encoded, Place& host, const Targets& targets,
                           const ExportRequest& request) {
  CompiledSection section{request.release, kSourceDigest, {}};
  if (targets.empty()) return section.Encode();
  std::vector<std::unique_ptr<devices::Planner>> planners;
  for (const NamedTarget* const target : targets) planners.push_back(request.make_planner(*target));
  const capture::Program program = ReloadOnHost(encoded, host, request.bind);
  const SizeSpace space(program.code().inputs, request.ranges);
  DryRuns runs(program, space, std::move(planners));
  Cover(space.free(),
        [&](ir::Integers sizes, PlanObserver observer) { runs.Run(sizes, observer); });

  std::deque<std::string> contents;
  for (const NamedTarget* const target : targets) {
    const PlanSet& set = runs.sets()[contents.size()];
    const std::vector<devices::Executable*> kernels = set.Kernels();
    Compile(kernels, host.context->settings().threads);
    // Link each kernel now, so that a problem shows here and not where the export is deployed.
    for (const devices::Executable* const kernel : kernels) {
      if (target->family != NamedTarget::Family::kCuda)
        devices::cpu::Link(*static_cast<const std::string*>(kernel->entry()));
    }
    int64_t plans = 0;
    for (const PlanSet::Entry& entry : set.entries) plans += std::ssize(entry.plans);
    section.targets.push_back({std::string(target->name), plans, std::ssize(kernels),
                               contents.emplace_back(set.Encode())});
  }
  return section.Encode();
}

}  // namespace

void WriteExport(const capture::Program& program, const std::string& path,
                 const ExportRequest& request) {
  const Targets targets = ParseTargets(request.targets, *program.place().device);
  const bool has_ranges = !targets.empty() || !request.ranges.empty();
  if (has_ranges) SizeSpace(program.code().inputs, request.ranges);
  ContainerWriter file(path);
  const EncodedProgram encoded = EncodeProgram(program.code(), request.ranges);
  file.Begin(encoded.bytes, CompileSection(encoded, HostOf(program.place()), targets, request),
             encoded.weight_bytes);
  for (const capture::NodeRef& weight : encoded.weights)
    file.AddWeight(LendDensely(weight).data, weight->bytes());
  file.Commit();
}

}  // namespace stitchjit::formats
