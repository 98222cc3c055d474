#include "capture/training/custom_gradient.h"

#include <algorithm>
#include <utility>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "ir/error.h"
#include "ir/primitives/routines.h"

namespace stitchjit::capture {
namespace {

TapeRef NewEntry(ir::Op op, ir::Integers attributes) {
  TapeRef entry = TapeRef::Adopt(new TapeEntry);
  entry->op = op;
  entry->attributes.assign(attributes.begin(), attributes.end());
  return entry;
}

TapeRef OutputEntry(const TapeRef& call, size_t output, ir::DType dtype) {
  if (!IsFloat(dtype)) return {};
  TapeRef entry = NewEntry(ir::Op::kResult, Encode(ir::Result{static_cast<int64_t>(output)}));
  entry->operands.push_back({call, {}, dtype, {}});
  return entry;
}

Place& PlaceOfAny(absl::Span<const Tensor> gradients) {
  return std::ranges::find_if(gradients, [](const Tensor& g) { return !!g; })->place();
}

}  // namespace

void AttachRule(std::shared_ptr<const GradientRule> rule, absl::Span<const Tensor> inputs,
                absl::Span<Tensor> outputs) {
  for (Tensor& y : outputs) y.tape = {};
  if (std::ranges::none_of(inputs, [](const Tensor& x) { return !!x.tape; })) return;
  const TapeRef call = NewEntry(ir::Op::kRoutine,
                                Encode(ir::Routine{ir::RoutineKind::kCustom, std::ssize(outputs)}));
  for (const absl::Span<const Tensor> list : {inputs, absl::Span<const Tensor>(outputs)}) {
    for (const Tensor& x : list) {
      call->operands.push_back(
          {x.tape, rule->Saves(call->operands.size()) ? x.node : NodeRef(), x.dtype(), x.shape()});
    }
  }
  call->rule = std::move(rule);
  for (size_t i = 0; i < outputs.size(); ++i)
    outputs[i].tape = OutputEntry(call, i, outputs[i].dtype());
}

RuleApplication::RuleApplication(const TapeRef& call, std::vector<Tensor> gradients,
                                 bool create_graph)
    : rule_(call->rule),
      inputs_(call->operands.begin(),
              call->operands.end() - ir::As<ir::Routine>(*call).result_count),
      request_{*PlaceOfAny(gradients).context, {}, {}, {}, {}, create_graph} {
  Place& place = PlaceOfAny(gradients);
  request_.wanted.resize(inputs_.size());
  for (const TapeEntry::Operand& x : inputs_)
    request_.inputs.push_back({x.value, create_graph ? x.tape : TapeRef()});
  gradients.resize(call->operands.size() - inputs_.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    const TapeEntry::Operand& y = call->operands[inputs_.size() + i];
    request_.outputs.push_back({y.value, create_graph ? OutputEntry(call, i, y.dtype) : TapeRef()});
    if (!gradients[i] && IsFloat(y.dtype)) gradients[i] = Full(place, 0, y.dtype, y.shape);
  }
  request_.gradients = std::move(gradients);
}

std::vector<Tensor> RuleApplication::Run() const {
  std::vector<Tensor> found = rule_->Apply(request_);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    Tensor& g = found[i];
    if (!request_.wanted[i]) g = {};
    if (!g) continue;
    if (g.shape() != inputs_[i].shape || IsComplex(g.dtype())) {
      Fail(ErrorCode::kValue, rule_->name(), " gave ", g.Describe(), " for input ", i,
           ", which is ", ir::Describe(inputs_[i].dtype, inputs_[i].shape));
    }
    g = Cast(g, inputs_[i].dtype);
  }
  return found;
}

}  // namespace stitchjit::capture
