#include "formats/export/stored_program.h"

#include "capture/record/record.h"
#include "formats/export/container.h"
#include "formats/export/encoding.h"
#include "ir/hash_tables.h"

namespace stitchjit::formats {

using capture::Value;

struct StoredValue {
  struct Parts {
    std::vector<size_t> weights;  // One, or the real and the imaginary.
  };
  std::variant<std::monostate, capture::Known, Parts, std::vector<StoredValue>> content;
};

STITCHJIT_FIELDS(StoredValue, content)
STITCHJIT_FIELDS(StoredValue::Parts, weights)
STITCHJIT_FIELDS(Weight, dtype, shape, offset)
STITCHJIT_FIELDS(SizeRange, name, low, high, step, formula)
STITCHJIT_FIELDS(capture::Port, name, dtype, axes)
STITCHJIT_FIELDS(capture::Port::Axis, size, name)
STITCHJIT_FIELDS(capture::Block, parameters, calls, results)
STITCHJIT_FIELDS(capture::Argument, name, content)

void Fields(auto& archive, capture::Known& known) { archive(known.dtype, known.shape, known.bits); }

void Fields(auto& archive, capture::Call& call) {
  archive(call.op, call.version, call.arguments, call.results, call.label);
}

namespace {

// A tensor that several constants share is stored once.
class WeightTable {
 public:
  StoredValue Store(const Value& value) {
    if (!value) return {};
    if (value.known() != nullptr) return {*value.known()};
    if (value.is_sequence()) {
      std::vector<StoredValue> items;
      for (const Value& item : value.items()) items.push_back(Store(item));
      return {std::move(items)};
    }
    capture::NodeRefs nodes;
    AppendParts(value.tensor().node, nodes);
    StoredValue::Parts parts;
    for (const capture::NodeRef& node : nodes) parts.weights.push_back(NumberOf(node));
    return {std::move(parts)};
  }

  std::vector<Weight> weights;
  capture::NodeRefs sources;
  int64_t bytes = 0;

 private:
  size_t NumberOf(const capture::NodeRef& node) {
    const auto [place, is_new] = numbers_.emplace(node.get(), weights.size());
    if (is_new) {
      weights.push_back({node->dtype, node->shape, bytes});
      sources.push_back(node);
      bytes = AlignWeight(bytes + node->bytes());
    }
    return place->second;
  }

  HashMap<const capture::Node*, size_t> numbers_;
};

Value Restore(const StoredValue& stored, const std::vector<capture::Tensor>& weights,
              capture::Place& place) {
  if (const auto* known = std::get_if<capture::Known>(&stored.content)) {
    capture::CheckShape(known->shape);
    Decoder::Require(!IsComplex(known->dtype) &&
                     std::ssize(known->bits) == ir::ElementCount(known->shape));
    return Value::Constant(place, *known);
  }
  if (const auto* parts = std::get_if<StoredValue::Parts>(&stored.content)) {
    const std::vector<size_t>& numbers = parts->weights;
    Decoder::Require(numbers.size() == 1 || numbers.size() == 2);
    Decoder::Require(std::ranges::max(numbers) < weights.size());
    const capture::Tensor& first = weights[numbers.front()];
    const capture::Tensor& last = weights[numbers.back()];
    if (numbers.size() == 1) return first;
    Decoder::Require(IsFloat(first.dtype()) && !IsHalf(first.dtype()) &&
                     first.dtype() == last.dtype() && first.shape() == last.shape());
    return Pair(first, last);
  }
  const auto* const sequence = std::get_if<std::vector<StoredValue>>(&stored.content);
  if (sequence == nullptr) return {};
  std::vector<Value> items;
  for (const StoredValue& item : *sequence) items.push_back(Restore(item, weights, place));
  return Value(std::move(items));
}

}  // namespace

EncodedProgram EncodeProgram(const capture::Code& code, const std::vector<SizeRange>& ranges) {
  WeightTable table;
  std::vector<StoredValue> constants;
  constants.reserve(code.constants.size());
  for (const Value& constant : code.constants) constants.push_back(table.Store(constant));
  return {Encode(code.inputs, code.outputs, code.body, constants, table.weights, ranges),
          std::move(table.sources), table.bytes};
}

DecodedProgram DecodeProgram(std::string_view bytes, int64_t weight_bytes, capture::Place& place,
                             absl::FunctionRef<capture::Tensor(const Weight&)> fetch) {
  DecodedProgram program;
  capture::Code& code = program.code;
  std::vector<StoredValue> constants;
  std::vector<Weight> weights;
  Decoder{bytes}(code.inputs, code.outputs, code.body, constants, weights, program.ranges);
  std::vector<capture::Tensor> tensors;
  for (const Weight& weight : weights) {
    capture::CheckShape(weight.shape);
    Decoder::Require(!IsComplex(weight.dtype) && weight.offset >= 0 &&
                     weight.offset <= weight_bytes - weight.bytes() &&
                     weight.offset == AlignWeight(weight.offset));
    tensors.push_back(fetch(weight));
  }
  code.constants.reserve(constants.size());
  for (const StoredValue& constant : constants)
    code.constants.push_back(Restore(constant, tensors, place));
  return program;
}

}  // namespace stitchjit::formats
