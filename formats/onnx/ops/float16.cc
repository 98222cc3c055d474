#include "formats/onnx/ops/float16.h"

#include "absl/strings/match.h"
#include "formats/onnx/ops/integers.h"

namespace stitchjit::formats::onnx {
namespace {

using capture::Frame;
using std::string_view;

// These use only the input's type or shape, choose their own precision, or pass values into a
// subgraph or a sequence.
constexpr string_view kRoundingOps =
    "Bernoulli Cast CastLike DequantizeLinear EyeLike IsInf Loop Optional OptionalGetElement "
    "OptionalHasElement QuantizeLinear RandomNormalLike RandomUniformLike Scan SequenceConstruct "
    "SequenceInsert SequenceMap Shape Size SplitToSequence";

// These use float32 only to pass an unrounded value on to another op. A table of embeddings or a
// KV cache is thus never copied to float32.
constexpr string_view kPassingOps =
    "Attention CenterCropPad Clip Compress Concat DepthToSpace Dropout Expand Flatten Gather "
    "GatherElements GatherND Identity Max Min Pad Reshape ReverseSequence Scatter ScatterElements "
    "ScatterND Slice SpaceToDepth Split Squeeze TensorScatter Tile Transpose Trilu Unsqueeze";

// These widen their own weights, last of all, so that a product can read and pack them as float16.
constexpr string_view kWeightedOps = "Conv ConvTranspose Einsum GRU Gemm LSTM MatMul RNN";

bool IsAmong(string_view op, string_view names) {
  return absl::StrContains(absl::StrCat(" ", std::string(names), " "),
                           absl::StrCat(" ", std::string(op), " "));
}

// For each output, the number of the input whose dtype it has, or "-". Other ops follow input 0.
constexpr std::pair<string_view, string_view> kTypedLike[] = {{"Attention", "0020"},
                                                              {"BatchNormalization", "03434"},
                                                              {"LayerNormalization", "0--"},
                                                              {"LinearAttention", "033"},
                                                              {"OneHot", "2"},
                                                              {"RMSNormalization", "1"},
                                                              {"Where", "1"}};

bool Is(const Value& x, DType dtype) { return x && !x.is_sequence() && x.dtype() == dtype; }

// Null unless arithmetic gave the input. Only arithmetic sees past a Cast to float16.
const Value* Computed(const Operation& op, size_t input) {
  const Frame::Unrounded* const found = op.frame().unrounded(op.input_id(input));
  return found && !found->is_cast ? &found->value : nullptr;
}

}  // namespace

Float16Rule::Float16Rule(string_view op)
    : reads_(IsAmong(op, kRoundingOps)  ? Reads::kRounded
             : IsAmong(op, kPassingOps) ? Reads::kWidenedInChains
                                        : Reads::kWidened),
      has_weights_(IsAmong(op, kWeightedOps)) {
  for (const auto& [name, inputs] : kTypedLike) {
    if (name == op) typed_like_ = inputs;
  }
}

bool Float16Rule::Widens(const Operation& op) const {
  bool widens = false;
  for (size_t i = 0; reads_ != Reads::kRounded && i < op.input_count(); ++i)
    widens |= reads_ == Reads::kWidened ? Is(op.value(i), DType::kF16) : Computed(op, i) != nullptr;
  for (size_t i = 0; widens && reads_ == Reads::kWidenedInChains && i < op.output_count(); ++i)
    widens = !op.frame().IsOutput(op.output_id(i));
  return widens;
}

bool Float16Rule::GivesFloat16(const Operation& op, size_t output) const {
  const char like = output < typed_like_.size() ? typed_like_[output] : '0';
  return like != '-' && Is(op.value(op.value(like - '0') ? like - '0' : 0), DType::kF16);
}

void Float16Rule::Run(const Operation& op, Value (*run)(const Operation&)) const {
  if (!Widens(op)) return op.Set(0, run(op));
  Frame& frame = op.frame();
  std::vector<Value> inputs = op.Values();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!Is(inputs[i], DType::kF16)) continue;
    const Frame::Unrounded* const found = frame.unrounded(op.input_id(i));
    if (found) {
      inputs[i] = found->value;
    } else if (i == 0 || !has_weights_) {
      inputs[i] = Converted(op.place(), inputs[i], DType::kF32);
    }
  }
  op.Set(0, run(op.WithInputs(inputs)));
  for (size_t i = 0; i < op.output_count(); ++i) {
    const Value wide = frame[op.output_id(i)];
    if (!Is(wide, DType::kF32) || !GivesFloat16(op, i)) continue;
    op.Set(i, Converted(op.place(), wide, DType::kF16));
    frame.SetUnrounded(op.output_id(i), {wide, false});
  }
}

Value CastInput(const Operation& op, DType dtype) {
  const Value* const computed = Computed(op, 0);
  const Value x = computed ? *computed : op.value(0);
  if (dtype == DType::kF16 && x.dtype() != dtype)
    op.frame().SetUnrounded(op.output_id(0), {Converted(op.place(), x, DType::kF32), !computed});
  return Truncated(op.place(), x, dtype);
}

}  // namespace stitchjit::formats::onnx
