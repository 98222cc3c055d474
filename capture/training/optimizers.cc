#include "capture/training/optimizers.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "capture/host/to_host.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/public/gradients.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "capture/sync/sync.h"
#include "ir/hash_tables.h"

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
    const auto is_elsewhere = [&](const NodeRef& node) { return node->place != fresh[0]->place; };
    std::ranges::any_of(fresh, is_elsewhere) ? Evaluate(fresh) : Evaluate(fresh, old);
  } catch (...) {
    for (size_t i = 0; i < old.size(); ++i) assignments[i].first->Exchange({old[i], old_tapes[i]});
    throw;
  }
}

void RequireBelow(const char* name, double value, double bound) {
  if (value >= 0 && value < bound) return;
  Fail(ErrorCode::kValue, name, " is ", value, ", but must be at least 0 and below ", bound);
}

void Validate(absl::Span<const Trainable> all) {
  HashSet<const Handle*> seen;
  for (size_t i = 0; i < all.size(); ++i) {
    std::vector<Tensor> values;
    for (const Handle* handle : all[i].handles) {
      if (!seen.insert(handle).second) {
        Fail(ErrorCode::kValue, "parameter ", i, " or a part of its state is listed twice");
      }
      values.push_back(handle->value());
    }
    if (all[i].master != nullptr && !seen.insert(all[i].master).second)
      Fail(ErrorCode::kValue, "the master copy of parameter ", i, " is listed twice");
    values.push_back(all[i].gradient);
    for (const Tensor& x : values) {
      if (!IsFloat(x.dtype()) || x.shape() != values[0].shape()) {
        Fail(IsFloat(x.dtype()) ? ErrorCode::kValue : ErrorCode::kType, "parameter ", i,
             ", its gradient and its state must be floats of shape ",
             ir::Describe(values[0].shape()), ", but one is ", x.Describe());
      }
    }
    // Skips the gradient: whether its failure is known yet depends on timing, and ranks must agree.
    values.pop_back();
    for (const Tensor& x : values) {
      if (const Failure failure = KnownFailure(x.node)) throw EarlierError(*failure);
    }
  }
}

Tensor Rescue(const Tensor& value, const Tensor& old) {
  return Record({ir::Op::kRescue, old.dtype(), old.shape(), {}, {0}},
                BroadcastTo(Cast(value, old.dtype()), old.shape()), old);
}

// Updates `values`, a parameter and its state, from the gradient. Half types arrive widened.
using UpdateRule = absl::FunctionRef<void(const Tensor& gradient, absl::Span<Tensor> values)>;

// The parameter in float32. An element of the master copy is used only if it rounds to the
// parameter's element, so an assignment to the parameter since the last step takes precedence.
Tensor WithMasterPrecision(const Tensor& parameter, const Tensor& master) {
  return Where(Equal(Cast(master, parameter.dtype()), parameter), master, Widened(parameter));
}

// A master copy of the wrong dtype, shape or device is reset from the parameter.
Tensor ReadMaster(const Handle& master, const Tensor& parameter) {
  const Tensor value = master.Read(false);
  const bool suits = value.dtype() == ir::DType::kF32 && value.shape() == parameter.shape() &&
                     &value.place() == &parameter.place();
  return suits ? value : Widened(parameter);
}

void RecordUpdate(UpdateRule rule, const Trainable& trainable,
                  std::vector<Assignment>& assignments) {
  const auto& handles = trainable.handles;
  const Tensor parameter = handles[0]->Read(false);
  absl::InlinedVector<Tensor, 3> old = {parameter};
  for (size_t i = 1; i < handles.size(); ++i) old.push_back(Widened(handles[i]->Read(false)));
  absl::InlinedVector<Tensor, 3> values = old;
  Handle* master = nullptr;
  Tensor old_master;
  if (IsHalf(parameter.dtype())) {
    master = trainable.master ? trainable.master : &handles.back()->MasterCopy(parameter);
    old_master = ReadMaster(*master, parameter);
    values[0] = WithMasterPrecision(parameter, old_master);
  }
  rule(Widened(trainable.gradient.Detached()), absl::MakeSpan(values));
  // A wider gradient must round as the master copy does, or the two would disagree.
  if (master != nullptr) values[0] = Cast(values[0], ir::DType::kF32);
  for (size_t i = 0; i < values.size(); ++i)
    assignments.emplace_back(handles[i], Rescue(values[i], old[i]));
  if (master != nullptr) assignments.emplace_back(master, Rescue(values[0], old_master));
}

void Update(absl::Span<const Trainable> all, UpdateRule rule) {
  Validate(all);
  if (all.empty()) return;
  // Runs the backward pass and all held tensors first. No pending op then reads the old parameters,
  // so the updates run in place, batched into one launch.
  NodeRefs gradients;
  for (const Trainable& trainable : all) gradients.push_back(trainable.gradient.node);
  EvaluateWithHeld(gradients);

  std::vector<Assignment> assignments;
  for (const Trainable& trainable : all) RecordUpdate(rule, trainable, assignments);
  AssignAndEvaluate(std::move(assignments));
}

}  // namespace

void ApplyOptimizer(const AdamW& a, absl::Span<const Trainable> all) {
  RequireBelow("learning_rate", a.learning_rate, INFINITY);
  RequireBelow("beta1", a.beta1, 1);
  RequireBelow("beta2", a.beta2, 1);
  RequireBelow("epsilon", a.epsilon, INFINITY);
  RequireBelow("weight_decay", a.weight_decay, INFINITY);
  if (a.step < 1) Fail(ErrorCode::kValue, "step is ", a.step, ", but counts from 1");
  const auto steps = static_cast<double>(a.step);
  Update(all, [&](const Tensor& g, absl::Span<Tensor> values) {
    const Tensor& mean = values[1] = values[1] * a.beta1 + g * (1 - a.beta1);
    const Tensor& square = values[2] = values[2] * a.beta2 + g * g * (1 - a.beta2);
    const Tensor spread = Sqrt(square) * (1 / std::sqrt(1 - std::pow(a.beta2, steps))) + a.epsilon;
    values[0] = values[0] * (1 - a.learning_rate * a.weight_decay) -
                mean / spread * (a.learning_rate / (1 - std::pow(a.beta1, steps)));
  });
}

void ApplyOptimizer(const Sgd& sgd, absl::Span<const Trainable> all) {
  RequireBelow("learning_rate", sgd.learning_rate, INFINITY);
  RequireBelow("momentum", sgd.momentum, INFINITY);
  RequireBelow("weight_decay", sgd.weight_decay, INFINITY);
  Update(all, [&](const Tensor& g, absl::Span<Tensor> values) {
    Tensor direction = g + values[0] * sgd.weight_decay;
    if (values.size() > 1) {
      const Tensor& velocity = values[1] = values[1] * sgd.momentum + direction;
      direction = sgd.nesterov ? direction + velocity * sgd.momentum : velocity;
    }
    values[0] = values[0] - direction * sgd.learning_rate;
  });
}

Tensor UnlessFailed(const Tensor& value, const Tensor& fallback) {
  Evaluate({value.node});
  return Rescue(value.Detached(), Cast(fallback.Detached(), fallback.dtype()));
}

// Squares are summed in f64, where those of exploding f32 gradients do not overflow.
Clipped ClipGradNorm(absl::Span<const Tensor> gradients, double max_norm) {
  if (gradients.empty()) Fail(ErrorCode::kValue, "needs at least one gradient");
  if (!(max_norm >= 0))
    Fail(ErrorCode::kValue, "max_norm is ", max_norm, ", but must be at least 0");
  Tensor total;
  ir::DType dtype = ir::DType::kF32;
  for (const Tensor& g : gradients) {
    if (!IsFloat(g.dtype())) Fail(ErrorCode::kType, "needs floats, but got ", g.Describe());
    const Tensor squares =
        Reduce(ir::Op::kSum, Square(Cast(g, ir::DType::kF64)), Axes::All(), false);
    total = total ? total + squares : squares;
    dtype = Promote(dtype, g.dtype());
  }
  const Tensor norm = Sqrt(total);
  const Tensor scale = Minimum(max_norm / (norm + 1e-6), 1);
  std::vector<Tensor> clipped;
  clipped.reserve(gradients.size());
  for (const Tensor& g : gradients)
    clipped.push_back(Cast(Widened(g) * Cast(scale, ComputeType(g.dtype())), g.dtype()));
  return {std::move(clipped), Cast(norm, dtype)};
}

}  // namespace stitchjit::capture
