#include "capture/optimizers.h"

#include <cmath>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "capture/host_access.h"
#include "capture/ops/elementwise.h"
#include "capture/sync.h"

namespace stitchjit::capture {
namespace {

using Assignment = std::pair<Handle*, Tensor>;

// The old values are kept only to be put back on failure, so their buffers can be donated.
void AssignAndEvaluate(std::vector<Assignment> assignments) {
  NodeRefs fresh;
  NodeRefs old;
  std::vector<TapeRef> old_tapes;
  fresh.reserve(assignments.size());
  old.reserve(assignments.size());
  old_tapes.reserve(assignments.size());
  try {
    for (auto& [handle, value] : assignments) {
      fresh.push_back(value.node);
      Tensor previous = handle->Assign(std::move(value));
      old.push_back(std::move(previous.node));
      old_tapes.push_back(std::move(previous.tape));
    }
    Evaluate(fresh, old);
  } catch (...) {
    for (size_t i = 0; i < old.size(); ++i) assignments[i].first->Exchange({old[i], old_tapes[i]});
    throw;
  }
}

void Validate(const AdamW& a) {
  const auto require = [](const char* name, double value, double below) {
    if (value >= 0 && value < below) return;
    Fail(ErrorCode::kValue, name, " is ", value, ", but must be at least 0 and below ", below);
  };
  require("learning_rate", a.learning_rate, INFINITY);
  require("beta1", a.beta1, 1);
  require("beta2", a.beta2, 1);
  require("epsilon", a.epsilon, INFINITY);
  require("weight_decay", a.weight_decay, INFINITY);
  if (a.step < 1) Fail(ErrorCode::kValue, "step is ", a.step, ", but counts from 1");
}

void Validate(absl::Span<const AdamWSlot> slots) {
  absl::flat_hash_set<const Handle*> seen;
  for (size_t i = 0; i < slots.size(); ++i) {
    const auto& [handle, gradient, mean, square] = slots[i];
    if (!seen.insert(handle).second || !seen.insert(mean).second || !seen.insert(square).second) {
      Fail(ErrorCode::kValue, "parameter ", i, " or one of its moments is listed twice");
    }
    const Tensor parameter = handle->value();
    for (const Tensor& x : {parameter, gradient, mean->value(), square->value()}) {
      if (!IsFloat(x.dtype()) || x.shape() != parameter.shape()) {
        Fail(IsFloat(x.dtype()) ? ErrorCode::kValue : ErrorCode::kType, "parameter ", i,
             ", its gradient and its moments must be floats of shape ",
             ir::Describe(parameter.shape()), ", but one is ", x.Describe());
      }
      if (const Failure failure = KnownFailure(x.node)) throw EarlierError(*failure);
    }
  }
}

void RecordUpdate(const AdamW& a, const AdamWSlot& slot, std::vector<Assignment>& assignments) {
  const auto steps = static_cast<double>(a.step);
  const Tensor p = slot.parameter->Read(false);
  const Tensor m = slot.mean->Read(false);
  const Tensor v = slot.square->Read(false);
  const Tensor g = Widened(slot.gradient.Detached());
  const Tensor mean = Widened(m) * a.beta1 + g * (1 - a.beta1);
  const Tensor square = Widened(v) * a.beta2 + g * g * (1 - a.beta2);
  const Tensor spread = Sqrt(square) * (1 / std::sqrt(1 - std::pow(a.beta2, steps))) + a.epsilon;
  const Tensor moved = Widened(p) * (1 - a.learning_rate * a.weight_decay) -
                       mean / spread * (a.learning_rate / (1 - std::pow(a.beta1, steps)));
  assignments.emplace_back(slot.parameter, Cast(moved, p.dtype()));
  assignments.emplace_back(slot.mean, Cast(mean, m.dtype()));
  assignments.emplace_back(slot.square, Cast(square, v.dtype()));
}

}  // namespace

void Step(const AdamW& adamw, absl::Span<const AdamWSlot> slots) {
  Validate(adamw);
  Validate(slots);
  if (slots.empty()) return;
  // The backward pass goes first, with whatever else is held. Nothing pending then reads the old
  // parameters, and the updates, all alike, make one launch in place.
  NodeRefs gradients;
  for (const AdamWSlot& slot : slots) gradients.push_back(slot.gradient.node);
  EvaluateWithHeld(*gradients[0]->place->context, gradients);

  std::vector<Assignment> assignments;
  for (const AdamWSlot& slot : slots) RecordUpdate(adamw, slot, assignments);
  AssignAndEvaluate(std::move(assignments));
}

}  // namespace stitchjit::capture
