// Branches, loops, sequences and optional values. All are resolved while recording, so a loop is
// unrolled, and a condition that depends on data waits for it.
#include <algorithm>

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

// Runs a loop's body. Its first results are carried into the next turn, and the rest are collected.
class Iteration {
 public:
  Iteration(const Operation& op, Values carried)
      : op_(op), body_(op.Graph("body")), carried_(std::move(carried)) {
    if (body_.results.size() < carried_.size()) {
      Fail(ErrorCode::kValue, "its body has ", body_.results.size(), " outputs, but carries ",
           carried_.size(), " values");
    }
    collected_.resize(body_.results.size() - carried_.size());
  }

  const Values& carried() const { return carried_; }
  std::vector<Values>& collected() { return collected_; }

  void Step(Values before, const Values& after) {
    before.insert(before.end(), carried_.begin(), carried_.end());
    before.insert(before.end(), after.begin(), after.end());
    const Values results = op_.frame().Run(body_, before);
    std::copy_n(results.begin(), carried_.size(), carried_.begin());
    for (size_t i = 0; i < collected_.size(); ++i)
      collected_[i].push_back(results[carried_.size() + i]);
  }

  // The carried values, and then each collected output stacked along its axis, by default 0.
  Values Finish(ir::Integers axes) const {
    Values results = carried_;
    for (size_t i = 0; i < collected_.size(); ++i) {
      const int64_t axis = i < axes.size() ? axes[i] : 0;
      results.emplace_back(collected_[i].empty()
                               ? MoveAxes(Empty(carried_.size() + i), {0}, {axis})
                               : Stack(TensorsOf(op_.place(), collected_[i]), axis));
    }
    return results;
  }

 private:
  Tensor Empty(size_t output) const {
    const Value declared = op_.Operand(kEmptyOutputs, output);
    if (!declared) Fail(ErrorCode::kValue, "its body never ran, and does not declare its outputs");
    return declared.On(op_.place());
  }

  const Operation& op_;
  const Block& body_;
  Values carried_;
  std::vector<Values> collected_;
};

Value RunLoop(const Operation& op) {
  const int64_t most = op.Has("M") ? op.Integer("M") : INT64_MAX;
  Values carried = op.Values(2);
  carried.insert(carried.begin(), op.Has("cond") ? op.value(1) : Scalar(DType::kBool, 1));
  Iteration loop(op, std::move(carried));
  for (int64_t turn = 0; turn < most && loop.carried()[0].Integer() != 0; ++turn)
    loop.Step({Value(Known{DType::kI64, {}, {static_cast<uint64_t>(turn)}, true})}, {});
  Values results = loop.Finish({});
  results.erase(results.begin());
  return op.SetAll(std::move(results));
}

// The inputs are the carried values, and then the scanned ones.
Values Scanned(const Operation& op, Values carried) {
  const size_t count = op.Integer("num_scan_inputs");
  if (count > carried.size()) RequireLength(carried.size(), count, "inputs");
  const ir::Shape axes = op.Integers("scan_input_axes", count, 0);
  const ir::Shape backwards =
      op.Integers(op.opset() < 9 ? "directions" : "scan_input_directions", count, 0);
  std::vector<Tensor> scanned;
  for (size_t i = 0; i < count; ++i) {
    const Tensor x = MoveAxes(carried[carried.size() - count + i].On(op.place()), {axes[i]}, {0});
    scanned.push_back(backwards[i] != 0 ? Flip(x, Axes::One(0)) : x);
    RequireLength(x.shape()[0], scanned[0].shape()[0], "a scanned input");
  }
  carried.resize(carried.size() - count);
  Iteration scan(op, std::move(carried));
  for (int64_t turn = 0; turn < scanned[0].shape()[0]; ++turn) {
    Values elements;
    for (const Tensor& x : scanned) elements.emplace_back(At(x, 0, turn));
    scan.Step({}, elements);
  }
  const ir::Shape prepends = op.Integers("scan_output_directions", scan.collected().size(), 0);
  for (size_t i = 0; i < prepends.size(); ++i) {
    if (prepends[i] != 0) std::ranges::reverse(scan.collected()[i]);
  }
  return scan.Finish(op.Integers("scan_output_axes", prepends.size(), 0));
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
    const std::vector<Tensor> results = TensorsOf(op.place(), Scanned(op, std::move(inputs)));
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
  Iteration map(op, {});
  for (size_t turn = 0; turn < length; ++turn) {
    Values elements = op.Values();
    for (Value& element : elements) {
      if (!element.is_sequence()) continue;
      RequireLength(element.items().size(), length, "a sequence");
      element = Value(element.items()[turn]);
    }
    map.Step({}, elements);
  }
  Values sequences;
  for (Values& items : map.collected()) sequences.emplace_back(std::move(items));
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
    {"Loop", 1, "M? cond? v_initial* -> outputs*; body:graph! empty_outputs:tensors", RunLoop},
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
