// Softmax, norms and losses.
#include <utility>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/public/nn.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/operation.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

Tensor Hardmax(const Tensor& x, int64_t axis) {
  if (x.element_count() == 0) return x;
  const Tensor positions = PositionsAlong(x.place(), x.shape(), axis);
  return Cast(Equal(positions, ArgExtreme(Op::kMax, x, axis, true)), x.dtype());
}

// The standard wants a log-probability near 0 to its last digits, so the 1 that the greatest class
// adds to the sum stays out of it.
Tensor PreciseLogSoftmax(const Tensor& x, int64_t axis) {
  if (x.element_count() == 0) return x;
  const Axes axes = Axes::One(axis);
  const Tensor wide = Widened(x);
  const Tensor shifted = wide - Reduce(Op::kMax, wide.Detached(), axes, true);
  const Tensor is_greatest = Cast(Equal(shifted, 0), wide.dtype());
  const Tensor others = Reduce(Op::kSum, Exp(shifted) - is_greatest, axes, true) +
                        (Reduce(Op::kSum, is_greatest, axes, true) - 1);
  return Cast(shifted - Unary(Op::kLog1p, others), x.dtype());
}

// Softmax and its relatives. Before opset 13, they worked over all the axes from "axis" on.
Value OverAxis(const Operation& op, Tensor (*function)(const Tensor&, int64_t)) {
  const Tensor x = op[0];
  const int64_t axis = op.Has("axis") ? op.Axis() : AxisAmong(x.rank(), op.opset() < 13 ? 1 : -1);
  if (op.opset() >= 13 || axis == x.rank() - 1) return function(x, axis);
  const Tensor rows = Reshape(x, {CountOver(x.shape(), 0, axis), CountOver(x.shape(), axis)});
  return Reshape(function(rows, 1), x.shape());
}

struct Standardized {
  Standardized(const Tensor& x, ir::AxisSet set, double epsilon) {
    const Tensor wide = Widened(x);
    const Axes axes = Axes::Resolved(set);
    mean = Mean(wide, axes, true);
    const Tensor centred = wide - mean;
    factor = Rsqrt(Mean(Square(centred), axes, true) + epsilon);
    result = Cast(centred * factor, x.dtype());
  }

  Tensor mean, factor, result;
};

Tensor PerChannel(const Tensor& x, const Tensor& scale, const Tensor& bias) {
  return x * Along(scale, 1, x.rank()) + Along(bias, 1, x.rank());
}

Value RunLayerNorm(const Operation& op) {
  const Tensor x = op[0];
  const Standardized norm(x, AxesFrom(x, op.Axis()), op.Real("epsilon"));
  if (op.Wants(1)) op.Set(1, Cast(norm.mean, op.Type("stash_type", DType::kF32)));
  if (op.Wants(2)) op.Set(2, Cast(norm.factor, op.Type("stash_type", DType::kF32)));
  const Tensor scaled = norm.result * op[1];
  return op.value(2) ? scaled + op[2] : scaled;
}

Value RunRmsNorm(const Operation& op) {
  const Tensor x = Widened(op[0]);
  const Tensor mean = Mean(Square(x), Axes::Resolved(AxesFrom(x, op.Axis())), true);
  const Tensor scale = op[1];
  return Cast(x * Rsqrt(mean + op.Real("epsilon")), scale.dtype()) * scale;
}

Value RunInstanceNorm(const Operation& op) {
  const Tensor x = op.OfRank(0, 2, ir::kMaxRank);
  return PerChannel(Standardized(x, AxesFrom(x, 2), op.Real("epsilon")).result, op[1], op[2]);
}

// Before opset 21, the scale and the bias have an entry for each group.
Value RunGroupNorm(const Operation& op) {
  const Tensor x = op.OfRank(0, 2, ir::kMaxRank);
  const int64_t groups = op.Integer("num_groups");
  const Tensor grouped =
      Reshape(x, {x.shape()[0], groups, x.shape()[1] / groups, CountOver(x.shape(), 2)});
  const Tensor unit = Standardized(grouped, AxesFrom(grouped, 2), op.Real("epsilon")).result;
  return op.opset() < 21 ? Reshape(PerChannel(unit, op[1], op[2]), x.shape())
                         : PerChannel(Reshape(unit, x.shape()), op[1], op[2]);
}

Value RunBatchNorm(const Operation& op) {
  const ir::Shape& shape = op.value(0).shape();
  const Tensor x =
      Widened(shape.size() == 1 ? ExpandDims(op[0], 1) : op.OfRank(0, 2, ir::kMaxRank));
  const bool is_spatial = op.Flag("spatial");
  const auto parameter = [&](size_t input) {
    const Tensor given = Cast(op[input], x.dtype());
    return is_spatial ? Along(given, 1, x.rank()) : given;
  };
  Tensor mean = parameter(3);
  Tensor variance = parameter(4);
  if (op.Flag("training_mode") || op.Wants(1) || op.Wants(2) || op.Wants(3) || op.Wants(4)) {
    const Axes axes = Axes::Resolved(ir::AxisBit(0) | (is_spatial ? AxesFrom(x, 2) : 0));
    const double momentum = op.Real("momentum");
    const auto update = [&](size_t output, Tensor& running, const Tensor& seen) {
      const Value& given = op.value(output + 2);
      const Tensor blend = std::exchange(running, seen) * momentum + seen * (1 - momentum);
      op.Set(output, Cast(Reshape(blend, given.shape()), given.dtype()));
    };
    update(1, mean, Mean(x, axes, true));
    update(2, variance, Variance(x, axes, 0, true));
    // ONNX Runtime's "saved_var" is the inverse of the standard deviation.
    const Tensor saved[] = {mean, Rsqrt(variance + op.Real("epsilon"))};
    for (size_t i = 3; i < 5; ++i)
      op.Set(i, Cast(Reshape(saved[i - 3], op.value(i).shape()), op.value(i).dtype()));
  }
  const Tensor factor = parameter(1) / Sqrt(variance + op.Real("epsilon"));
  return Reshape(Cast(x * factor + (parameter(2) - mean * factor), op.value(0).dtype()), shape);
}

Value RunMeanVarianceNorm(const Operation& op) {
  const Tensor x = Widened(op[0]);
  ir::Shape listed = op.Has("axes")               ? op.Integers("axes")
                     : op.Flag("across_channels") ? ir::Shape{0, 1, 2, 3}
                                                  : ir::Shape{0, 2, 3};
  while (!op.Has("axes") && !listed.empty() && listed.back() >= x.rank()) listed.pop_back();
  const Axes axes = listed.empty() ? Axes::All() : Axes::Listed(listed);
  const Tensor centred = x - Mean(x, axes, true);
  if (!op.Flag("normalize_variance")) return Cast(centred, op.value(0).dtype());
  // ONNX Runtime has a kernel for float32, which adds no epsilon.
  const bool adds_epsilon = op.opset() >= 29 || op.value(0).dtype() != DType::kF32;
  const double epsilon = adds_epsilon ? op.Real("epsilon") : 0;
  return Cast(centred / (StandardDeviation(x, axes, 0, true) + epsilon), op.value(0).dtype());
}

Value RunLpNorm(const Operation& op) {
  const int64_t p = op.Integer("p");
  const Tensor x = Widened(op[0]);
  const Tensor powers = p == 1 ? Abs(x) : Pow(Abs(x), HostScalar(op.place(), p));
  const Tensor sum = Reduce(Op::kSum, powers, Axes::One(op.Axis()), true);
  const Tensor norm = p == 1   ? sum
                      : p == 2 ? Sqrt(sum)
                               : Pow(sum, HostScalar(op.place(), 1 / static_cast<double>(p)));
  return Cast(Where(Equal(norm, 0), 0, x / norm), op.value(0).dtype());
}

// The classes are on axis 1.
Tensor NegativeLogLikelihood(const Operation& op, const Tensor& log_probabilities) {
  const Tensor x = Widened(log_probabilities);
  const Tensor given = op[1];
  RequireShape(ExpandDims(given, 1), WithSize(x.shape(), 1, 1), "target");
  const Tensor counts = op.Has("ignore_index") ? NotEqual(given, op.Integer("ignore_index"))
                                               : Full(op.place(), 1, DType::kBool, given.shape());
  const Tensor labels = Where(counts, given, 0);
  Tensor weights = Cast(counts, x.dtype());
  if (op.value(2)) weights = Where(counts, Take(Cast(op[2], x.dtype()), labels, 0), 0);
  const Tensor chosen = Reshape(TakeAlongAxis(x, ExpandDims(labels, 1), 1), labels.shape());
  Tensor loss = Where(counts, -chosen * weights, 0);
  const std::string_view reduction = op.Text("reduction");
  if (reduction != "none") loss = Reduce(Op::kSum, loss, Axes::All(), false);
  // Without weights it is a ReduceMean, which gives 0 for no elements.
  const bool is_zero = given.element_count() == 0 && !op.value(2) && !op.Has("ignore_index");
  if (reduction == "mean" && !is_zero) loss = loss / Reduce(Op::kSum, weights, Axes::All(), false);
  return Cast(loss, op.value(0).dtype());
}

Value RunCrossEntropy(const Operation& op) {
  const Tensor log_probabilities = PreciseLogSoftmax(Widened(op.OfRank(0, 2, ir::kMaxRank)), 1);
  if (op.Wants(1)) op.Set(1, Cast(log_probabilities, op.value(0).dtype()));
  return NegativeLogLikelihood(op, log_probabilities);
}

constexpr std::string_view kOverAxis = "input -> output; axis";

constexpr Definition kOps[] = {
    {"Hardmax", 1, kOverAxis, STITCHJIT_FORMULA(OverAxis(op, Hardmax))},
    {"LogSoftmax", 1, kOverAxis, STITCHJIT_FORMULA(OverAxis(op, PreciseLogSoftmax))},
    {"Softmax", 1, kOverAxis, STITCHJIT_FORMULA(OverAxis(op, Softmax))},

    {"BatchNormalization", 7,
     "X scale B mean var -> Y running_mean running_var saved_mean saved_var; "
     "epsilon=1.0e-5 momentum=0.9 spatial=1 training_mode=0",
     RunBatchNorm},
    {"GroupNormalization", 18,
     "X scale bias -> Y; epsilon=1.0e-5 num_groups:count! stash_type:dtype", RunGroupNorm},
    {"InstanceNormalization", 6, "input scale B -> output; epsilon=1.0e-5", RunInstanceNorm},
    {"LayerNormalization", 1,
     "X Scale B? -> Y Mean InvStdDev; axis=-1 epsilon=1.0e-5 stash_type:dtype", RunLayerNorm},
    {"LpNormalization", 1, "input -> output; axis=-1 p:count=2", RunLpNorm},
    {"MeanVarianceNormalization", 1,
     "X -> Y; axes:integers epsilon=1.0e-9 across_channels=0 normalize_variance=1",
     RunMeanVarianceNorm},
    {"RMSNormalization", 23, "X scale -> Y; axis=-1 epsilon=1.0e-5 stash_type:dtype", RunRmsNorm},

    {"NegativeLogLikelihoodLoss", 12,
     "input target weight? -> loss; ignore_index reduction=mean|sum|none",
     STITCHJIT_FORMULA(NegativeLogLikelihood(op, op.OfRank(0, 2, ir::kMaxRank)))},
    {"SoftmaxCrossEntropyLoss", 12,
     "scores labels weights? -> output log_prob; ignore_index reduction=mean|sum|none",
     RunCrossEntropy},
};

}  // namespace

Definitions LayerOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
