#include "formats/export/reader.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "capture/host/from_host.h"
#include "devices/targets.h"
#include "formats/backings.h"
#include "formats/export/stored_program.h"

namespace stitchjit::formats {
namespace {

using capture::Tensor;

std::string DescribeDevice(const devices::Device& device) {
  if (device.driver())
    return device.name() + ", which is " + device.driver()->description().architecture;
  return "this processor, which is " + std::string(OwnTarget(device)->name);
}

}  // namespace

Export::Export(const std::string& path, capture::Place& place, const Options& options,
               capture::Code& code)
    : context_(capture::Ref<capture::Context>::Share(place.context)),
      place_(place),
      has_compiler_(options.has_compiler),
      file_(Container::Open(path, context_->settings().cache_folder)),
      compiled_(CompiledSection::Decode(file_.compiled)) {
  const CompiledSection::Target* const chosen = Choose(path, options);
  const auto fetch = [&](const Weight& weight) {
    const auto buffer =
        std::make_shared<devices::Buffer>(file_.weights.data() + weight.offset, file_.copy.bytes);
    buffer->is_constant = true;
    if (file_.copy.is_mapped_file) buffer->backing = MappedBacking(buffer->data(), weight.bytes());
    return FromHostBuffer(place, weight.dtype, weight.shape, buffer);
  };
  DecodedProgram decoded = DecodeProgram(file_.program, std::ssize(file_.weights), place, fetch);
  code = std::move(decoded.code);
  ranges_ = std::move(decoded.ranges);
  if (chosen == nullptr) return;
  target_ = chosen->name;
  kernels_ =
      std::make_unique<Kernels>(SizeSpace(code.inputs, ranges_),
                                StoredPlans(chosen->contents, file_.copy.bytes, *place.device));
}

// The targets of a family are stored from worst to best.
const CompiledSection::Target* Export::Choose(const std::string& path,
                                              const Options& options) const {
  const auto lack = [&](const auto&... reason) -> const CompiledSection::Target* {
    if (has_compiler_ && !options.target) return nullptr;
    Fail(ErrorCode::kValue, "\"", path, "\" ", reason...,
         has_compiler_ ? "" : "; the small runtime has no compiler");
  };
  const std::vector<CompiledSection::Target>& targets = compiled_.targets;
  if (options.target == "none") return has_compiler_ ? nullptr : lack("cannot run without kernels");
  if (targets.empty()) return lack("has no kernels");
  if (compiled_.source_digest != kSourceDigest) {
    return lack("has kernels for another build: stitchjit ", compiled_.release, " with the digest ",
                compiled_.source_digest, " wrote it, and this library's is ", kSourceDigest);
  }
  bool has_wanted = !options.target;
  for (auto target = targets.rbegin(); target != targets.rend(); ++target) {
    if (options.target.value_or(target->name) != target->name) continue;
    has_wanted = true;
    const devices::NamedTarget* const named = devices::FindTarget(target->name);
    if (named != nullptr && Suits(*named, *place_.device)) return &*target;
  }
  const std::string names = absl::StrJoin(
      targets, ", ", [](std::string* text, const auto& target) { *text += target.name; });
  if (!has_wanted)
    return lack("has kernels for ", names, ", but not for ", options.target.value_or(""));
  return lack("has kernels for ", options.target.value_or(names), ", which do not suit ",
              DescribeDevice(*place_.device));
}

std::string Export::Describe() const {
  std::string text;
  for (const SizeRange& range : ranges_)
    absl::StrAppend(&text, "size    ", formats::Describe(range), "\n");
  for (const CompiledSection::Target& target : compiled_.targets) {
    absl::StrAppend(&text, "target  ", target.name, ": ", target.plan_count, " plans, ",
                    target.kernel_count, " kernels", target.name == target_ ? ", in use\n" : "\n");
  }
  absl::StrAppend(&text, "export  by stitchjit ", compiled_.release,
                  compiled_.source_digest == kSourceDigest ? "" : " of another build", ", with ",
                  file_.weights.size(), " bytes of weights\n");
  return text;
}

std::vector<Tensor> Export::Run(const capture::Program& program, absl::Span<const Tensor> inputs) {
  if (!kernels_) return program.Run(inputs);
  const std::vector<Tensor> prepared = program.PrepareInputs(inputs);
  std::optional<std::string> complaint = kernels_->space.Complaint(prepared);
  if (std::ranges::any_of(prepared, [](const Tensor& x) { return !!x.tape; }))
    complaint = "an input needs a gradient, and an export has no kernels for that";
  if (!complaint) return RunIsolated(program, prepared, *this);
  if (!has_compiler_) Fail(ErrorCode::kValue, *complaint);
  return program.Run(prepared);
}

std::shared_ptr<const devices::Plan> Export::PlanFor(const capture::Trace& trace,
                                                     devices::Registers& registers) {
  if (auto plan = kernels_->plans.Find(trace.signature(), registers)) {
    ++context_->telemetry().plan_hits;
    return plan;
  }
  if (has_compiler_) return PlanIsolated(place_, trace, registers);
  Fail(ErrorCode::kValue,
       "the export has no plan for inputs of these sizes, which its search of the ranges passed "
       "over; export again with narrower ranges, or steps");
}

devices::Buffers Export::Submit(const capture::Trace& trace, devices::Replay&& replay, bool) {
  replay.plan = PlanFor(trace, replay.registers);
  return devices::Submit(*place_.device, std::move(replay));
}

}  // namespace stitchjit::formats
