// Random ops. Each node has a stream of its own, which goes on from run to run.
#include "capture/ops/random.h"

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "formats/onnx/ops/operation.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

// A draw has the shape and by default the dtype of the input, if there is one.
Value Draw(const Operation& op, decltype(RandomUniform)* distribution, double offset,
           double scale) {
  const Value& like = op.value(0);
  const DType dtype = op.Type("dtype", like ? like.dtype() : DType::kF32);
  const ir::Shape shape = like ? like.shape() : op.Integers("shape");
  return distribution(op.place(), dtype, shape, op.generator()) * scale + offset;
}

Value RunUniform(const Operation& op) {
  return Draw(op, RandomUniform, op.Real("low"), op.Real("high") - op.Real("low"));
}

Value RunNormal(const Operation& op) {
  return Draw(op, RandomNormal, op.Real("mean"), op.Real("scale"));
}

Tensor Chance(const Operation& op) {
  return RandomUniform(op.place(), DType::kF32, op.value(0).shape(), op.generator());
}

Value RunDropout(const Operation& op) {
  const Value& x = op.value(0);
  if (!op.Has("training_mode") || !op.Flag("training_mode")) {
    // Before opset 12, ONNX Runtime's mask says which elements were dropped.
    const DType dtype = op.opset() < 10 ? x.dtype() : DType::kBool;
    if (op.Wants(1)) op.Set(1, Full(op.place(), op.opset() < 12 ? 0 : 1, dtype, x.shape()));
    return x;
  }
  const double ratio = op.Real("ratio");
  if (!(ratio >= 0 && ratio < 1))
    Fail(ErrorCode::kValue, "the ratio is ", ratio, ", but must be at least 0 and below 1");
  const Tensor kept = Chance(op) >= ratio;
  op.Set(1, kept);
  return Where(kept, op[0] * (1 / (1 - ratio)), 0);
}

constexpr Definition kOps[] = {
    {"Bernoulli", 15, "input -> output; dtype:dtype seed:real",
     STITCHJIT_FORMULA(Cast(Chance(op) < op[0], op.Type("dtype", op.value(0).dtype())))},
    {"Dropout", 7, "data ratio? training_mode? -> output mask; ratio=0.5 seed", RunDropout},
    {"RandomNormal", 1, "-> output; dtype:dtype mean=0.0 scale=1.0 seed:real shape:integers!",
     RunNormal},
    {"RandomNormalLike", 1, "input -> output; dtype:dtype mean=0.0 scale=1.0 seed:real", RunNormal},
    {"RandomUniform", 1, "-> output; dtype:dtype high=1.0 low=0.0 seed:real shape:integers!",
     RunUniform},
    {"RandomUniformLike", 1, "input -> output; dtype:dtype high=1.0 low=0.0 seed:real", RunUniform},
};

}  // namespace

Definitions RandomOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
