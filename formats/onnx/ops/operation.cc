#include "formats/onnx/ops/operation.h"

#include <algorithm>

#include "capture/ops/indexing.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/dtypes.h"

namespace stitchjit::formats::onnx {

using namespace capture;
using std::string_view;

Operation::Operation(Frame& frame, const Call& call, absl::Span<const Parameter> parameters,
                     Op primitive, Generator* generator)
    : frame_(frame),
      call_(call),
      inputs_(std::get<Argument::Values>(call.arguments[0].content)),
      parameters_(parameters),
      primitive_(primitive),
      generator_(generator) {}

Operation Operation::WithInputs(absl::Span<const Value> inputs) const {
  Operation other = *this;
  other.replaced_inputs_ = inputs;
  return other;
}

ValueId Operation::input_id(size_t input) const {
  return input < inputs_.size() ? inputs_[input] : kAbsent;
}

const Value& Operation::value(size_t input) const {
  return input < replaced_inputs_.size() ? replaced_inputs_[input] : frame_[input_id(input)];
}

std::vector<Value> Operation::Values(size_t first) const {
  std::vector<Value> values;
  for (size_t i = first; i < inputs_.size(); ++i) values.push_back(value(i));
  return values;
}

Tensor Operation::Optional(size_t input) const { return value(input) ? (*this)[input] : Tensor(); }

Tensor Operation::operator[](size_t input) const { return value(input).On(place()); }

Tensor Operation::OfRank(size_t input, int64_t least, int64_t most) const {
  Tensor x = (*this)[input];
  if (x.rank() >= least && x.rank() <= std::max(least, most)) return x;
  Fail(ErrorCode::kValue, "input ", input, " is ", x.Describe(), ", but needs ", least,
       most <= least          ? ""
       : most == ir::kMaxRank ? " or more"
                              : absl::StrCat(" to ", most),
       " axes");
}

ValueId Operation::output_id(size_t output) const {
  return output < call_.results.size() ? call_.results[output] : kAbsent;
}

void Operation::Set(size_t output, Value value) const {
  frame_.Set(output_id(output), std::move(value));
}

Value Operation::SetAll(std::vector<Value> values) const {
  if (values.size() < output_count())
    Fail(ErrorCode::kValue, "has ", output_count(), " outputs, but makes only ", values.size());
  for (size_t i = 1; i < values.size(); ++i) Set(i, std::move(values[i]));
  return values.empty() ? Value() : std::move(values[0]);
}

const Parameter& Operation::Find(string_view name) const {
  const auto* const found = std::ranges::find(parameters_, name, &Parameter::name);
  if (found == parameters_.end()) Unreachable("a parameter is not in its op's signature");
  return *found;
}

template <typename List>
const List* Operation::Attribute(const Parameter& parameter) const {
  return parameter.argument < 0 ? nullptr
                                : std::get_if<List>(&call_.arguments[parameter.argument].content);
}

bool Operation::Has(string_view name) const {
  const Parameter& parameter = Find(name);
  return parameter.argument >= 0 || value(parameter.input);
}

bool Operation::IsFixed(string_view name) const {
  const Value& given = value(Find(name).input);
  return !given || (given.known() && !given.known()->varies);
}

int64_t Operation::Integer(string_view name) const {
  const Parameter& parameter = Find(name);
  if (const auto* integers = Attribute<Argument::Integers>(parameter)) return integers->at(0);
  if (const Value& given = value(parameter.input)) return given.Integer();
  return static_cast<int64_t>(Real(name));
}

double Operation::Real(string_view name) const {
  const Parameter& parameter = Find(name);
  if (const auto* reals = Attribute<Argument::Reals>(parameter)) return reals->at(0);
  if (const Value& given = value(parameter.input)) {
    RequireLength(ir::ElementCount(given.shape()), 1, std::string(name).c_str());
    return given.Read()[0].AsDouble();
  }
  if (parameter.choice.empty()) Fail(ErrorCode::kValue, "needs \"", std::string(name), "\"");
  return parameter.number;
}

ir::Shape Operation::Integers(string_view name) const {
  const Parameter& parameter = Find(name);
  if (const auto* integers = Attribute<Argument::Integers>(parameter))
    return {integers->begin(), integers->end()};
  const Value& given = value(parameter.input);
  return given ? given.Integers() : ir::Shape();
}

ir::Shape Operation::Integers(const char* name, size_t length, int64_t otherwise) const {
  ir::Shape list = Has(name) ? Integers(name) : ir::Shape(length, otherwise);
  RequireLength(list.size(), length, name);
  return list;
}

std::vector<double> Operation::Reals(string_view name) const {
  const Parameter& parameter = Find(name);
  if (const auto* reals = Attribute<Argument::Reals>(parameter)) return *reals;
  const Value& given = value(parameter.input);
  const Known known = given ? given.Read() : Known();
  std::vector<double> reals(known.bits.size());
  for (size_t i = 0; i < reals.size(); ++i) reals[i] = known[i].AsDouble();
  return reals;
}

string_view Operation::Text(string_view name) const {
  const Parameter& parameter = Find(name);
  const auto* const texts = Attribute<Argument::Texts>(parameter);
  return texts ? texts->at(0) : parameter.choice;
}

absl::Span<const std::string> Operation::Texts(string_view name) const {
  const auto* const texts = Attribute<Argument::Texts>(Find(name));
  return texts ? *texts : absl::Span<const std::string>();
}

DType Operation::Type(string_view name, DType otherwise) const {
  return Has(name) ? DTypeOf(Integer(name)).value_or(otherwise) : otherwise;
}

const Block& Operation::Graph(string_view name) const {
  return std::get<Argument::Blocks>(call_.arguments.at(Find(name).argument).content).at(0);
}

Value Operation::Operand(string_view name, size_t position) const {
  const Parameter& parameter = Find(name);
  if (const auto* ids = Attribute<Argument::Values>(parameter))
    return frame_[position < ids->size() ? (*ids)[position] : kAbsent];
  if (const auto* reals = Attribute<Argument::Reals>(parameter))
    return Scalar(ir::Scalar::FromDouble(DType::kF32, reals->at(0)));
  return value(parameter.input);
}

int64_t Operation::Axis(int64_t extra) const {
  return AxisAmong(std::ssize(value(0).shape()) + extra, Integer("axis"));
}

int64_t AxisAmong(int64_t rank, int64_t axis) {
  if (axis < -rank || axis >= rank)
    Fail(ErrorCode::kAxis, "axis ", axis, " is out of range for ", rank, " axes");
  return axis < 0 ? axis + rank : axis;
}

void RequireLength(size_t length, size_t wanted, const char* what) {
  if (length != wanted)
    Fail(ErrorCode::kValue, "\"", what, "\" has ", length, " entries, but needs ", wanted);
}

void RequireShape(const Tensor& x, ir::Integers shape, const char* what) {
  if (x.shape() == shape) return;
  Fail(ErrorCode::kValue, "\"", what, "\" is ", x.Describe(), ", but needs the shape ",
       ir::Describe(shape));
}

int64_t CountOver(ir::Integers shape, size_t first, size_t end) {
  return ir::ElementCount(shape.subspan(first, end - first));
}

ir::AxisSet AxesFrom(const Tensor& x, int64_t first) {
  return Axes::All().Of(x) & ~(ir::AxisBit(first) - 1);
}

Tensor Concatenated(absl::Span<const Tensor> parts, int64_t axis) {
  const auto is_empty = [](const Tensor& part) { return part.element_count() == 0; };
  if (std::ranges::none_of(parts, is_empty)) return Concat(parts, axis);
  const auto* const full = std::ranges::find_if_not(parts, is_empty);
  const Tensor& model = full == parts.end() ? parts[0] : *full;
  axis = AxisAmong(model.rank(), axis);
  std::vector<Tensor> kept;
  for (const Tensor& part : parts) {
    const int64_t size = part.rank() == model.rank() ? part.shape()[axis] : 0;
    const ir::Shape shape = WithSize(model.shape(), axis, size);
    kept.push_back(is_empty(part) && ir::ElementCount(shape) == 0 ? Reshape(part, shape) : part);
  }
  return Concat(kept, axis);
}

Tensor ZeroPadded(const Tensor& x, int64_t axis, int64_t before, int64_t after) {
  const ir::Shape none(x.rank());
  return Pad(x, WithSize(none, axis, before), WithSize(none, axis, after), PadMode::kConstant, {});
}

Tensor At(const Tensor& x, int64_t axis, int64_t position) {
  return Squeeze(Between(x, axis, position, position + 1), Axes::One(ResolveAxis(x, axis)));
}

Tensor Along(const Tensor& vector, int64_t axis, int64_t rank) {
  return Reshape(vector,
                 WithSize(ir::Shape(rank, 1), AxisAmong(rank, axis), vector.element_count()));
}

}  // namespace stitchjit::formats::onnx
