// How an ONNX operator is defined, and what it sees of a call while it runs.
#pragma once

#include <string_view>
#include <vector>

#include "capture/program/frame.h"
#include "formats/onnx/ops/known.h"

namespace stitchjit::formats::onnx {

// An attribute of Loop and Scan that is not ONNX's, as blocks have no types: for each output of the
// body, a stack of no values of the type that it declares, or kAbsent.
inline constexpr std::string_view kEmptyOutputs = "empty_outputs";

// Where a call gives a named parameter: as an input, as an attribute, or not at all (both are -1).
struct Parameter {
  std::string_view name;
  int input = -1;
  int argument = -1;
  // The default, as text and as a number. The text is empty if there is none.
  std::string_view choice = {};
  float number = 0;
};

// One run of a call that has been checked against its signature.
class Operation {
 public:
  Operation(capture::Frame& frame, const capture::Call& call,
            absl::Span<const Parameter> parameters, Op primitive, capture::Generator* generator);
  // The same call with other values for its inputs, which must outlive the result.
  Operation WithInputs(absl::Span<const Value> inputs) const;

  capture::Frame& frame() const { return frame_; }
  capture::Place& place() const { return frame_.place(); }
  int32_t opset() const { return call_.version; }
  Op primitive() const { return primitive_; }
  const char* label() const { return call_.interned_label; }  // Or null.
  // The node's own random stream, for an op that has a "seed".
  capture::Generator& generator() const { return frame_.generator(*generator_); }

  // Inputs by position. For an omitted input, `value` and `Optional` are empty, and `[]` throws.
  size_t input_count() const { return inputs_.size(); }
  capture::ValueId input_id(size_t input) const;
  const Value& value(size_t input) const;
  std::vector<Value> Values(size_t first = 0) const;
  Tensor Optional(size_t input) const;
  Tensor operator[](size_t input) const;
  Tensor OfRank(size_t input, int64_t least, int64_t most = 0) const;  // By default, exactly.

  size_t output_count() const { return call_.results.size(); }
  capture::ValueId output_id(size_t output) const;
  bool Wants(size_t output) const { return output_id(output) != capture::kAbsent; }
  void Set(size_t output, Value value) const;
  // Sets the other outputs, and returns the first. Throws if there are too few values.
  Value SetAll(std::vector<Value> values) const;

  // Parameters by name, since many attributes became inputs in later opsets. Reading an input waits
  // unless it is known. For a missing parameter with no default, a list is empty and the rest
  // throw.
  bool Has(std::string_view name) const;
  // Whether the parameter is the same whatever the sizes and elements of the program's inputs.
  bool IsFixed(std::string_view name) const;
  int64_t Integer(std::string_view name) const;
  bool Flag(std::string_view name) const { return Integer(name) != 0; }
  double Real(std::string_view name) const;
  ir::Shape Integers(std::string_view name) const;
  // A list that must have `length` entries, which are all `otherwise` if the call does not give it.
  ir::Shape Integers(const char* name, size_t length, int64_t otherwise) const;
  std::vector<double> Reals(std::string_view name) const;
  std::string_view Text(std::string_view name) const;
  absl::Span<const std::string> Texts(std::string_view name) const;
  DType Type(std::string_view name, DType otherwise) const;
  const capture::Block& Graph(std::string_view name) const;
  // The parameter as a tensor, in which a float is a known f32, or nothing. It never waits.
  Value Operand(std::string_view name, size_t position = 0) const;
  // The attribute "axis", from 0, in a result with `extra` more axes than the first input.
  int64_t Axis(int64_t extra = 0) const;

 private:
  const Parameter& Find(std::string_view name) const;
  template <typename List>
  const List* Attribute(const Parameter& parameter) const;

  capture::Frame& frame_;
  const capture::Call& call_;
  const capture::Argument::Values& inputs_;
  absl::Span<const Parameter> parameters_;
  Op primitive_;
  capture::Generator* generator_;
  absl::Span<const Value> replaced_inputs_;
};

struct Definition {
  std::string_view name;
  int32_t first_opset;
  // "inputs -> outputs; attributes", which covers all of the op's opsets.
  //
  // An input may be left out if it ends in "?", and the last input or output stands for any number
  // if it ends in "*". An attribute is "name:kind=default", and is needed if it ends in "!". The
  // kinds are integer, size (from 0), count (from 1), dtype, real, text, tensor, graph and any, or
  // with an "s" a list of those. Without a kind, "1" is an integer, "1.0" a real, and "a|b" a text
  // that must be one of those, by default the first.
  std::string_view signature;
  Value (*run)(const Operation&);  // Returns the first output, and sets any others.
  Op primitive = Op::kInput;       // For a function that serves several ops.
};
using Definitions = absl::Span<const Definition>;

// A `run` that is one expression of `op`.
#define STITCHJIT_FORMULA(...) [](const Operation& op) -> Value { return __VA_ARGS__; }

// The tables of operators, one for each file in this folder.
Definitions AttentionOps();
Definitions ControlOps();
Definitions ElementwiseOps();
Definitions ImageOps();
Definitions IndexingOps();
Definitions LayerOps();
Definitions QuantizationOps();
Definitions RandomOps();
Definitions RecurrentOps();
Definitions ReductionOps();
Definitions ShapeOps();
Definitions SignalOps();
Definitions WindowOps();

// The axis counted from 0. Throws unless it is one of `rank` axes.
int64_t AxisAmong(int64_t rank, int64_t axis);
// The axes of x from `first` to the last.
ir::AxisSet AxesFrom(const Tensor& x, int64_t first);
// These throw unless the list has the wanted length, or x the shape. `what` names it in the error.
void RequireLength(size_t length, size_t wanted, const char* what);
void RequireShape(const Tensor& x, ir::Integers shape, const char* what);
// The product of the sizes of the axes from `first` up to `end`.
int64_t CountOver(ir::Integers shape, size_t first, size_t end = ir::kMaxRank);
// As Concat, but an empty part need not match the shape of the others.
Tensor Concatenated(absl::Span<const Tensor> parts, int64_t axis);
Tensor ZeroPadded(const Tensor& x, int64_t axis, int64_t before, int64_t after);
// x[position] along an axis, without that axis.
Tensor At(const Tensor& x, int64_t axis, int64_t position);
// A vector, laid along one of `rank` axes.
Tensor Along(const Tensor& vector, int64_t axis, int64_t rank);

}  // namespace stitchjit::formats::onnx
