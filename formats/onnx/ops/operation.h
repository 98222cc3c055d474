// How an ONNX operator is defined, and what it sees of a call while it runs.
#pragma once

#include <string_view>
#include <vector>

#include "capture/program/frame.h"

namespace stitchjit::formats::onnx {

using capture::Known;
using capture::Tensor;
using capture::Value;
using ir::DType;
using ir::Op;

// Where a call has an input or an attribute. It has at most one of the two.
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

  // Inputs by position. One that is left out is nothing, or null, or makes the last two throw.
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
  // Sets them all, and returns the first. Throws if there are too few.
  Value SetAll(std::vector<Value> values) const;

  // Attributes or inputs by name, as many an attribute became an input in a later opset. These wait
  // for an input that is not known. Without a default, a list is empty and the others throw.
  bool Has(std::string_view name) const;
  // Whether it is the same whatever the sizes and elements of the program's inputs.
  bool IsFixed(std::string_view name) const;
  int64_t Integer(std::string_view name) const;
  bool Flag(std::string_view name) const { return Integer(name) != 0; }
  double Real(std::string_view name) const;
  ir::Shape Integers(std::string_view name) const;
  std::vector<double> Reals(std::string_view name) const;
  std::string_view Text(std::string_view name) const;
  absl::Span<const std::string> Texts(std::string_view name) const;
  DType Type(std::string_view name, DType otherwise) const;
  const capture::Block& Graph(std::string_view name) const;
  // A tensor, a float as a known f32, or nothing. It does not wait.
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

// Each is in the file of its name.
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

// Counted from 0. Throws unless it is one of `rank` axes.
int64_t AxisAmong(int64_t rank, int64_t axis);
// Throws unless `what` has so many entries.
void RequireLength(size_t length, size_t wanted, const char* what);
// Throws unless x, which `what` names, has the shape.
void RequireShape(const Tensor& x, ir::Integers shape, const char* what);
// The product of the sizes from one axis up to another.
int64_t CountOver(ir::Integers shape, size_t first, size_t end = ir::kMaxRank);
// The parts joined along an axis, without any that are empty and do not suit the others' shape.
Tensor Concatenated(absl::Span<const Tensor> parts, int64_t axis);
// x[start:stop] along an axis, and x[position] there without that axis.
Tensor Between(const Tensor& x, int64_t axis, int64_t start, int64_t stop);
Tensor At(const Tensor& x, int64_t axis, int64_t position);
// A vector, laid along one of `rank` axes.
Tensor Along(const Tensor& vector, int64_t axis, int64_t rank);

}  // namespace stitchjit::formats::onnx
