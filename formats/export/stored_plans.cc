#include "formats/export/stored_plans.h"

#include <algorithm>

#include "devices/cpu/objects.h"
#include "devices/targets.h"
#include "formats/export/encoding.h"

namespace stitchjit::formats {

using devices::Chain;
using devices::Launch;
using devices::Plan;
using devices::RoutineCall;

struct StoredTerm {
  int64_t coefficient;
  ir::Polynomial::Factors factors;
};

STITCHJIT_FIELDS(StoredTerm, coefficient, factors)
STITCHJIT_FIELDS(CompiledSection, release, source_digest, targets)
STITCHJIT_FIELDS(CompiledSection::Target, name, plan_count, kernel_count, contents)
STITCHJIT_FIELDS(StoredPlans::Entry, signature, records)
STITCHJIT_FIELDS(ir::Node, op, dtype, shape, operands, attributes, slots)
STITCHJIT_FIELDS(ir::Graph, nodes, outputs, input_count, slot_count)
STITCHJIT_FIELDS(Plan::Arithmetic, op, a, b)
STITCHJIT_FIELDS(Plan::RangeCheck, checked, low, high)
STITCHJIT_FIELDS(Plan::Output, bytes, donors)
STITCHJIT_FIELDS(devices::BufferAddress, space, index)
STITCHJIT_FIELDS(Launch::PackingKey, input, layout)
STITCHJIT_FIELDS(Launch::Rounds, count, last_blocks)
STITCHJIT_FIELDS(Launch::Dispatch, arguments, blocks, columns, work, panel_bytes, key, rounds)
STITCHJIT_FIELDS(devices::Copy, to, from, bytes)
STITCHJIT_FIELDS(Chain::Intermediate, pointer, row_bytes)
STITCHJIT_FIELDS(Chain::Share, of_columns, per_row, granule)
STITCHJIT_FIELDS(ir::StridedAxis<devices::Register>, size, stride)
STITCHJIT_FIELDS(RoutineCall::Array, dtype, address, offset, axes)
STITCHJIT_FIELDS(RoutineCall, kind, holder, node, operands, results)

void Fields(auto& archive, StoredPlans::Record& record) {
  archive(record.admission, record.work, record.graph);
}

void Fields(Encoder& archive, ir::Polynomial& polynomial) {
  archive(polynomial.terms().size());
  for (const auto& [coefficient, factors] : polynomial.terms())
    archive(StoredTerm{coefficient, {factors.begin(), factors.end()}});
}

void Fields(Decoder& archive, ir::Polynomial& polynomial) {
  absl::InlinedVector<StoredTerm, 1> terms;
  archive(terms);
  for (const auto& [coefficient, factors] : terms)
    polynomial += ir::Polynomial({coefficient, factors});
}

// An export has no tuners, and lists its executables apart from its plans.
void Fields(auto& archive, Launch& launch) {
  auto& [executable, tuner, dispatches, granule, rows_per_block, scratch, at_once] = launch;
  archive(dispatches, granule, rows_per_block, scratch, at_once);
}

void Fields(auto& archive, Chain& chain) {
  auto& [stages, shares, matrices, matrix_rows, height, halo, held_rows, intermediates, panels,
         tuner] = chain;
  archive(stages, shares, matrices, matrix_rows, height, halo, held_rows, intermediates, panels);
}

namespace {

using KernelNumbers = std::vector<size_t>;  // In the order of ForEachLaunch.

// The two parts of a StoredPlans::Record.
void AdmissionOf(auto&& archive, auto& plan) {
  archive(plan.graph.slot_count, plan.arithmetic, plan.guards);
}

void WorkOf(auto&& archive, auto& plan, KernelNumbers& kernels) {
  auto& [graph, arithmetic, guards, pointers, outputs, steps, checked, arena, scratch, work,
         written] = plan;
  archive(pointers, outputs, steps, checked, arena, scratch, work, written, kernels);
}

class StoredExecutable final : public devices::Executable {
 public:
  StoredExecutable(std::string_view image, int64_t number, std::shared_ptr<const void> mapping,
                   const devices::Device& device)
      : Executable(number),
        image_(image),
        mapping_(std::move(mapping)),
        driver_(device.driver()),
        telemetry_(device.shared_telemetry()) {}

  bool Produce(std::shared_ptr<void>& code) override {
    const devices::Telemetry::Span span(*telemetry_, "load kernel", number());
    code = driver_ ? driver_->Load(std::string(image_))
                   : devices::cpu::Load(devices::cpu::Link(image_));
    ++telemetry_->kernels_loaded;
    return false;
  }

 private:
  std::string_view image_;
  std::shared_ptr<const void> mapping_;
  std::shared_ptr<devices::gpu::Driver> driver_;
  std::shared_ptr<devices::Telemetry> telemetry_;
};

}  // namespace

CompiledSection CompiledSection::Decode(std::string_view bytes) {
  CompiledSection section;
  Decoder{bytes}(section);
  return section;
}

std::string CompiledSection::Encode() const { return formats::Encode(*this); }

std::vector<devices::Executable*> PlanSet::Kernels() const {
  std::vector<devices::Executable*> kernels;
  for (const Entry& entry : entries) {
    for (const auto& plan : entry.plans) {
      ForEachLaunch(plan->steps, [&](const Launch& launch) {
        if (std::ranges::count(kernels, launch.executable.get()) == 0)
          kernels.push_back(launch.executable.get());
      });
    }
  }
  return kernels;
}

std::string PlanSet::Encode() const {
  const std::vector<devices::Executable*> kernels = Kernels();
  std::vector<std::string_view> images;
  images.reserve(kernels.size());
  for (const devices::Executable* const kernel : kernels)
    images.push_back(*static_cast<const std::string*>(kernel->entry()));
  std::vector<std::string> graphs;
  std::deque<std::string> parts;
  std::vector<StoredPlans::Entry> stored;
  for (const auto& [signature, plans] : entries) {
    stored.push_back({signature, {}});
    for (const auto& plan : plans) {
      KernelNumbers numbers;
      ForEachLaunch(plan->steps, [&](const Launch& launch) {
        numbers.push_back(std::ranges::find(kernels, launch.executable.get()) - kernels.begin());
      });
      Encoder admission, work;
      AdmissionOf(admission, *plan);
      WorkOf(work, *plan, numbers);
      std::string graph = formats::Encode(plan->graph);
      const size_t position = std::ranges::find(graphs, graph) - graphs.begin();
      if (position == graphs.size()) graphs.push_back(std::move(graph));
      stored.back().records.push_back({parts.emplace_back(std::move(admission).Finish()),
                                       parts.emplace_back(std::move(work).Finish()), position});
    }
  }
  return formats::Encode(images, graphs, stored);
}

StoredPlans::StoredPlans(std::string_view contents, const std::shared_ptr<const void>& mapping,
                         const devices::Device& device)
    : mapping_(mapping), workers_(device.workers()) {
  std::vector<std::string_view> images;
  Decoder{contents}(images, graphs_, entries_);
  for (const std::string_view image : images)
    kernels_.push_back(std::make_shared<StoredExecutable>(image, kernels_.size(), mapping, device));
  for (Entry& entry : entries_) by_signature_.emplace(entry.signature, &entry);
}

std::shared_ptr<const Plan> StoredPlans::Find(absl::Span<const uint64_t> signature,
                                              devices::Registers& registers) {
  const auto found = by_signature_.find(signature);
  if (found == by_signature_.end()) return nullptr;
  for (Record& record : found->second->records) {
    if (!record.plan) {
      auto plan = std::make_shared<Plan>();
      AdmissionOf(Decoder(record.admission), *plan);
      plan->arithmetic.at(devices::kWorkersConstant).a = workers_;
      record.plan = std::move(plan);
    }
    if (!record.plan->Admit(registers)) continue;
    if (!record.is_whole) Complete(record);
    return record.plan;
  }
  return nullptr;
}

// Decodes the rest of a plan. If this throws, the record is unchanged.
void StoredPlans::Complete(Record& record) const {
  Plan plan = *record.plan;
  KernelNumbers numbers;
  WorkOf(Decoder(record.work), plan, numbers);
  Decoder{graphs_.at(record.graph)}(plan.graph);
  size_t next = 0;
  ForEachLaunch(plan.steps,
                [&](Launch& launch) { launch.executable = kernels_.at(numbers.at(next++)); });
  *record.plan = std::move(plan);
  record.is_whole = true;
}

}  // namespace stitchjit::formats
