// A program as data, which is built, imported or exported. Calls use the ops' public names, so the
// data means the same in every release.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "capture/program/value.h"

namespace stitchjit::capture {

class Frame;
struct Block;
struct Call;

// Names a value, which is set once: as a constant, an input, a parameter of a block or a result.
using ValueId = int32_t;
// An operand or result that is left out.
inline constexpr ValueId kAbsent = -1;

struct Argument {
  using Values = std::vector<ValueId>;
  using Integers = std::vector<int64_t>;
  using Reals = std::vector<double>;
  using Texts = std::vector<std::string>;
  using Blocks = std::vector<Block>;

  std::string name;  // Empty for a positional argument.
  std::variant<std::monostate, Values, Integers, Reals, Texts, Blocks> content;
};

// Records a call's ops, and sets its results in the frame. It may run on several threads at once.
using Operator = std::function<void(Frame&, const Call&)>;

struct Call {
  std::string op;       // "add", "size" or "onnx.Conv".
  int32_t version = 0;  // Of the op's definition: for ONNX, the opset.
  std::vector<Argument> arguments;
  std::vector<ValueId> results;
  std::string label;  // For errors to quote. It may be empty.

  // Filled in by Program's constructor.
  Operator run = {};
  std::vector<ValueId> last_uses = {};  // Values of its block that no later call needs.
  const char* interned_op = nullptr;
  const char* interned_label = nullptr;
};

// A block may use the values that enclosing blocks set before it.
struct Block {
  std::vector<ValueId> parameters;
  std::vector<Call> calls;
  std::vector<ValueId> results;
};

// An input or output.
struct Port {
  static constexpr int64_t kDynamic = -1;
  struct Axis {
    int64_t size = kDynamic;
    std::string name;  // Of a dynamic size. It may be empty.
  };

  std::string name;
  // A run checks an input against whichever of these is present. For an output they are hints.
  std::optional<ir::DType> dtype;
  std::optional<std::vector<Axis>> axes;
};

// A constant that a run may replace, by giving an input of this name.
struct OptionalInput {
  Port port;
  ValueId id;
};

struct Code {
  ValueId NewValue() {
    constants.emplace_back();
    return static_cast<ValueId>(constants.size() - 1);
  }
  ValueId NewConstant(Value value) {
    const ValueId id = NewValue();
    constants[id] = std::move(value);
    return id;
  }
  void DropUnusedConstants();

  std::vector<Port> inputs, outputs;  // The parameters and the results of the body.
  std::vector<Value> constants;       // By id. Empty for a value that is not constant.
  Block body;
  std::vector<OptionalInput> optional_inputs;  // An export keeps only their constants.
};

// Calls `visit` with each value that the call reads, in its blocks too.
void ForEachUse(const Call& call, const std::function<void(ValueId)>& visit);

// "f32[batch,3]", with "?" for what is not stated.
std::string Describe(const Port& port);

}  // namespace stitchjit::capture
