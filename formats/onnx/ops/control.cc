// Branches, loops, sequences and optional values. A branch is chosen while recording, so a
// condition that depends on data waits for it.
#include <algorithm>

#include "capture/loops/run.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/public/arranging.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/operation.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;
using Values = std::vector<Value>;

Value RunIf(const Operation& op) {
  return op.SetAll(op.frame().Run(op.Graph(op.Flag("cond") ? "then_branch" : "else_branch"), {}));
}

std::vector<Tensor> TensorsOf(Place& place, const Values& values) {
  std::vector<Tensor> tensors;
  for (const Value& value : values) tensors.push_back(value.On(place));
  return tensors;
}

// The stacks for the results of the body that follow the first `carried`.
std::vector<LoopRequest::Stack> StacksOf(const Operation& op, size_t carried) {
  const size_t results = op.Graph("body").results.size();
  if (results < carried)
    Fail(ErrorCode::kValue, "its body has ", results, " outputs, but carries ", carried, " values");
  std::vector<LoopRequest::Stack> stacks;
  for (size_t i = carried; i < results; ++i)
    stacks.push_back({false, op.Operand(kEmptyOutputs, i)});
  return stacks;
}

Value TurnNumber(int64_t turn) {
  return Value(Known{DType::kI64, {}, {static_cast<uint64_t>(turn)}, true});
}

// The carries are the condition, the number of the turn, and then the node's own. The body takes
// the first two the other way round, and does not give the number.
Value RunCountedLoop(const Operation& op) {
  LoopRequest request{.has_condition = true};
  if (op.Has("M")) request.turns = std::max<int64_t>(op.Integer("M"), 0);
  request.carries = {{op.Has("cond") ? op.value(1) : Scalar(DType::kBool, 1), false},
                     {TurnNumber(0), false}};
  for (Value& value : op.Values(2)) request.carries.push_back({std::move(value)});
  request.stacks = StacksOf(op, request.carries.size() - 1);
  Values results = RunLoop(op.place(), request, [&](absl::Span<const Value> carries) {
    Values values(carries.begin(), carries.end());
    std::swap(values[0], values[1]);
    values = op.frame().Run(op.Graph("body"), values);
    const Value& turn = carries[1];
    values.insert(values.begin() + 1,
                  turn.known() ? TurnNumber(turn.Integer() + 1) : turn.tensor() + 1);
    return values;
  });
  results.erase(results.begin(), results.begin() + 2);
  return op.SetAll(std::move(results));
}

// The inputs are the carried values, and then the scanned ones.
Values Scanned(const Operation& op, const Values& inputs) {
  const size_t count = op.Integer("num_scan_inputs");
  if (count > inputs.size()) RequireLength(inputs.size(), count, "inputs");
  const size_t carried = inputs.size() - count;
  const ir::Shape axes = op.Integers("scan_input_axes", count, 0);
  const ir::Shape backwards =
      op.Integers(op.opset() < 9 ? "directions" : "scan_input_directions", count, 0);
  LoopRequest request{.stacks = StacksOf(op, carried)};
  for (size_t i = 0; i < carried; ++i) request.carries.push_back({inputs[i]});
  for (size_t i = 0; i < count; ++i) {
    const Tensor x = MoveAxes(inputs[carried + i].On(op.place()), {axes[i]}, {0});
    request.scanned.push_back({x, backwards[i] != 0});
    RequireLength(x.shape()[0], request.scanned[0].rows.shape()[0], "a scanned input");
  }
  const ir::Shape prepends = op.Integers("scan_output_directions", request.stacks.size(), 0);
  const ir::Shape output_axes = op.Integers("scan_output_axes", request.stacks.size(), 0);
  for (size_t i = 0; i < prepends.size(); ++i) request.stacks[i].reversed = prepends[i] != 0;
  Values results = RunLoop(op.place(), request, [&](absl::Span<const Value> arguments) {
    return op.frame().Run(op.Graph("body"), arguments);
  });
  for (size_t i = 0; i < output_axes.size(); ++i)
    results[carried + i] = MoveAxes(results[carried + i].On(op.place()), {0}, {output_axes[i]});
  return results;
}

// In opset 8, each input has a batch axis first, and input 0 may give each sequence's length. The
// collected outputs are padded with zeros.
Values ScannedInBatches(const Operation& op) {
  const int64_t states = std::ssize(op.Values(1)) - op.Integer("num_scan_inputs");
  if (states < 0) RequireLength(op.Values(1).size(), op.Integer("num_scan_inputs"), "inputs");
  const ir::Shape shape = op.OfRank(1 + states, 2, ir::kMaxRank).shape();
  if (shape[0] == 0) Fail(ErrorCode::kValue, "its batch is empty");
  if (op.value(0)) RequireShape(op[0], {shape[0]}, "sequence_lens");
  const ir::Shape lengths = op.value(0) ? op.value(0).Integers() : ir::Shape();
  std::vector<std::vector<Tensor>> outputs;
  for (int64_t row = 0; row < shape[0]; ++row) {
    const int64_t length = lengths.empty() ? shape[1] : lengths[row];
    if (length < 0 || length > shape[1])
      Fail(ErrorCode::kValue, "a sequence has the length ", length, ", but needs 0 to ", shape[1]);
    Values inputs;
    for (size_t i = 1; i < op.input_count(); ++i) {
      const Tensor x = At(op[i], 0, row);
      inputs.emplace_back(std::ssize(inputs) < states ? x : Between(x, 0, 0, length));
    }
    const std::vector<Tensor> results = TensorsOf(op.place(), Scanned(op, inputs));
    outputs.resize(results.size());
    for (int64_t i = 0; i < std::ssize(results); ++i) {
      outputs[i].push_back(i < states ? results[i]
                                      : ZeroPadded(results[i], 0, 0, shape[1] - length));
    }
  }
  Values stacks;
  for (const std::vector<Tensor>& rows : outputs) stacks.emplace_back(Stack(rows, 0));
  return stacks;
}

Value RunScan(const Operation& op) {
  return op.SetAll(op.opset() < 9 ? ScannedInBatches(op) : Scanned(op, op.Values()));
}

Value RunSequenceMap(const Operation& op) {
  const size_t length = op.value(0).items().size();
  const Block& body = op.Graph("body");
  std::vector<Values> collected(body.results.size());
  for (size_t turn = 0; turn < length; ++turn) {
    Values elements = op.Values();
    for (Value& element : elements) {
      if (!element.is_sequence()) continue;
      RequireLength(element.items().size(), length, "a sequence");
      element = Value(element.items()[turn]);
    }
    elements = op.frame().Run(body, elements);
    for (size_t i = 0; i < collected.size(); ++i) collected[i].push_back(elements[i]);
  }
  Values sequences;
  for (Values& items : collected) sequences.emplace_back(std::move(items));
  return op.SetAll(std::move(sequences));
}

// The input "position", from 0, and by default the last. An insertion has `more` = 1 extra place.
int64_t PositionIn(const Operation& op, int64_t more) {
  const int64_t length = std::ssize(op.value(0).items());
  const int64_t position = op.Has("position") ? op.Integer("position") : length + more - 1;
  if (position < -length || position >= length + more)
    Fail(ErrorCode::kIndex, "position ", position, " is out of range for a sequence of ", length);
  return position < 0 ? position + length : position;
}

// Sequences hold only tensors, so they cannot nest without bound.
const Value& Item(const Value& value) {
  value.dtype();
  return value;
}

Value RunSequenceConstruct(const Operation& op) {
  Values items;
  for (size_t i = 0; i < op.input_count(); ++i) items.push_back(Item(op.value(i)));
  return Value(std::move(items));
}

Value RunSequenceInsert(const Operation& op) {
  Values items = op.value(0).items();
  items.insert(items.begin() + PositionIn(op, 1), Item(op.value(1)));
  return Value(std::move(items));
}

Value RunSequenceErase(const Operation& op) {
  Values items = op.value(0).items();
  items.erase(items.begin() + PositionIn(op, 0));
  return Value(std::move(items));
}

Value RunConcatFromSequence(const Operation& op) {
  const std::vector<Tensor> parts = TensorsOf(op.place(), op.value(0).items());
  return (op.Flag("new_axis") ? Stack : Concatenated)(parts, op.Integer("axis"));
}

Value RunOptionalGetElement(const Operation& op) {
  if (!op.value(0)) Fail(ErrorCode::kValue, "its input has no element");
  return op.value(0);
}

constexpr Definition kOps[] = {
    {"If", 1, "cond -> outputs*; then_branch:graph! else_branch:graph!", RunIf},
    {"Loop", 1, "M? cond? v_initial* -> outputs*; body:graph! empty_outputs:tensors",
     RunCountedLoop},
    {"Scan", 8,
     "inputs* -> outputs*; body:graph! empty_outputs:tensors num_scan_inputs:count! "
     "scan_input_axes:integers scan_input_directions:integers scan_output_axes:integers "
     "scan_output_directions:integers directions:integers",
     RunScan},

    {"ConcatFromSequence", 11, "input_sequence -> concat_result; axis! new_axis=0",
     RunConcatFromSequence},
    {"SequenceAt", 11, "input_sequence position -> tensor",
     STITCHJIT_FORMULA(op.value(0).items()[PositionIn(op, 0)])},
    {"SequenceConstruct", 11, "inputs* -> output_sequence", RunSequenceConstruct},
    {"SequenceEmpty", 11, "-> output; dtype:dtype", RunSequenceConstruct},
    {"SequenceErase", 11, "input_sequence position? -> output_sequence", RunSequenceErase},
    {"SequenceInsert", 11, "input_sequence tensor position? -> output_sequence", RunSequenceInsert},
    {"SequenceLength", 11, "input_sequence -> length",
     STITCHJIT_FORMULA(Value(Known{DType::kI64, {}, {op.value(0).items().size()}, true}))},
    {"SequenceMap", 17, "input_sequence inputs* -> sequences*; body:graph!", RunSequenceMap},

    {"Optional", 15, "input? -> output; type:any", STITCHJIT_FORMULA(op.value(0))},
    {"OptionalGetElement", 15, "input -> output", RunOptionalGetElement},
    {"OptionalHasElement", 15, "input? -> output",
     STITCHJIT_FORMULA(Scalar(DType::kBool, op.value(0) ? 1 : 0))},
};

}  // namespace

Definitions ControlOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
