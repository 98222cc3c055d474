#include "capture/program/builtins.h"

#include <algorithm>
#include <string_view>

#include "capture/loops/run.h"
#include "capture/ops/axes.h"
#include "capture/ops/subscripts.h"

namespace stitchjit::capture {
namespace {

template <typename List>
const auto& Only(const Argument& argument, const char* what) {
  const auto* list = std::get_if<List>(&argument.content);
  if (list == nullptr || list->size() != 1) Fail(ErrorCode::kType, "an argument must be ", what);
  return list->front();
}

// Size arithmetic follows Python's integers, but a result beyond 64 bits is an error.
using Wide = __int128;

Wide FloorDivide(Wide a, Wide b) {
  if (b == 0) Fail(ErrorCode::kValue, "a size is divided by zero");
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

struct Arithmetic {
  std::string_view op;
  Wide (*apply)(Wide, Wide);
};
constexpr Arithmetic kArithmetic[] = {
    {"size_add", [](Wide a, Wide b) { return a + b; }},
    {"size_subtract", [](Wide a, Wide b) { return a - b; }},
    {"size_multiply", [](Wide a, Wide b) { return a * b; }},
    {"size_floor_divide", FloorDivide},
    {"size_remainder", [](Wide a, Wide b) { return a - FloorDivide(a, b) * b; }},
    {"size_minimum", [](Wide a, Wide b) { return std::min(a, b); }},
    {"size_maximum", [](Wide a, Wide b) { return std::max(a, b); }},
    {"size_equal", [](Wide a, Wide b) { return Wide{a == b}; }},
    {"size_less", [](Wide a, Wide b) { return Wide{a < b}; }},
};

Tensor TensorAt(const Frame& frame, const Call& call, size_t position) {
  return ValueOf(frame, call.arguments[position]).On(frame.place());
}

void Size(Frame& frame, const Call& call) {
  const Tensor x = TensorAt(frame, call, 0);
  const int64_t axis = ResolveAxis(x, IntegerOf(frame, call.arguments[1]));
  frame.Set(call.results[0], Value::Size(x.shape()[axis]));
}

void Item(Frame& frame, const Call& call) {
  frame.Set(call.results[0], Value::Size(IntegerOf(frame, call.arguments[0])));
}

void Require(Frame& frame, const Call& call) {
  if (IntegerOf(frame, call.arguments[0]) == 0) Fail(ErrorCode::kValue, TextOf(call.arguments[1]));
}

void Seed(Frame& frame, const Call& call) { frame.Seed(IntegerOf(frame, call.arguments[0])); }

void IdentityMap(Frame& frame, const Call& call) {
  frame.Set(call.results[0], IndexMap::Identity(TensorAt(frame, call, 0)).positions());
}

void WriteThroughMap(Frame& frame, const Call& call) {
  const Tensor base = TensorAt(frame, call, 0);
  const Tensor positions = TensorAt(frame, call, 1);
  const IndexMap map(positions.node);
  if (!positions.node->is_index_map || map.base_shape() != base.shape() ||
      map.Has(ir::Op::kBroadcast) || map.Has(ir::Op::kWindows)) {
    Fail(ErrorCode::kValue, "needs a view of an index_map of ", base.Describe(),
         " that shows no element twice");
  }
  frame.Set(call.results[0], IndexUpdate(base, map, {}, TensorAt(frame, call, 2)));
}

void If(Frame& frame, const Call& call) {
  const bool holds = IntegerOf(frame, call.arguments[0]) != 0;
  const auto& branches = std::get<Argument::Blocks>(call.arguments[1].content);
  std::vector<Value> results = frame.Run(branches[holds ? 0 : 1], {});
  for (size_t i = 0; i < results.size(); ++i) frame.Set(call.results[i], std::move(results[i]));
}

void CheckBranches(const Call& call) {
  RequireCounts(call, 2, call.results.size());
  const auto* branches = std::get_if<Argument::Blocks>(&call.arguments[1].content);
  if (branches == nullptr || branches->size() != 2) Fail(ErrorCode::kValue, "needs two branches");
  for (const Block& branch : *branches) {
    if (branch.results.size() == call.results.size()) continue;
    Fail(ErrorCode::kValue, "has ", call.results.size(), " results, but a branch gives ",
         branch.results.size());
  }
}

// The arguments of a loop.
enum LoopArgument : uint8_t { kCarries, kScanned, kLength, kReversed, kHasCondition, kBody };

const Argument::Values& ListAt(const Call& call, size_t position) {
  const auto* ids = std::get_if<Argument::Values>(&call.arguments[position].content);
  if (ids == nullptr) Fail(ErrorCode::kType, "argument ", position + 1, " must be a list");
  return *ids;
}

void Loop(Frame& frame, const Call& call) {
  const bool reversed = IntegerOf(frame, call.arguments[kReversed]) != 0;
  LoopRequest request{.has_condition = IntegerOf(frame, call.arguments[kHasCondition]) != 0};
  const auto is_wanted = [&](size_t result) {
    return std::ranges::count(call.last_uses, call.results[result]) == 0;
  };
  for (const ValueId id : ListAt(call, kCarries))
    request.carries.push_back({frame[id], is_wanted(request.carries.size())});
  for (const ValueId id : ListAt(call, kScanned))
    request.scanned.push_back({frame[id].On(frame.place()), reversed});
  request.stacks.assign(call.results.size() - request.carries.size(), {reversed});
  if (const Value& length = ValueOf(frame, call.arguments[kLength]))
    request.turns = length.Integer();
  const Block& body = Only<Argument::Blocks>(call.arguments[kBody], "one block");
  std::vector<Value> results = RunLoop(frame.place(), request, [&](absl::Span<const Value> given) {
    std::vector<Value> values = frame.Run(body, given);
    for (size_t i = request.carries.size(); i < std::min(values.size(), call.results.size()); ++i) {
      if (!is_wanted(i)) values[i] = {};
    }
    return values;
  });
  for (size_t i = 0; i < results.size(); ++i) frame.Set(call.results[i], std::move(results[i]));
}

void CheckLoop(const Call& call) {
  RequireCounts(call, kBody + 1, call.results.size());
  const size_t carries = ListAt(call, kCarries).size();
  if (call.results.size() < carries)
    Fail(ErrorCode::kValue, "has ", carries, " carries, but only ", call.results.size(),
         " results");
}

}  // namespace

void RequireCounts(const Call& call, size_t arguments, size_t results) {
  if (call.arguments.size() != arguments)
    Fail(ErrorCode::kValue, "takes ", arguments, " arguments, but got ", call.arguments.size());
  if (call.results.size() != results)
    Fail(ErrorCode::kValue, "has ", results, " results, but got room for ", call.results.size());
}

ir::Shape IntegersOf(const Frame& frame, const Argument& argument) {
  if (const auto* given = std::get_if<Argument::Integers>(&argument.content))
    return {given->begin(), given->end()};
  const auto* ids = std::get_if<Argument::Values>(&argument.content);
  if (ids == nullptr) Fail(ErrorCode::kType, "an argument must be integers");
  ir::Shape integers;
  for (const ValueId id : *ids) integers.push_back(frame[id].Integer());
  return integers;
}

int64_t IntegerOf(const Frame& frame, const Argument& argument) {
  const ir::Shape integers = IntegersOf(frame, argument);
  if (integers.size() != 1) Fail(ErrorCode::kType, "an argument must be one integer");
  return integers[0];
}

double RealOf(const Frame& frame, const Argument& argument) {
  return std::holds_alternative<Argument::Reals>(argument.content)
             ? Only<Argument::Reals>(argument, "one number")
             : static_cast<double>(IntegerOf(frame, argument));
}

const std::string& TextOf(const Argument& argument) {
  return Only<Argument::Texts>(argument, "text");
}

const Value& ValueOf(const Frame& frame, const Argument& argument) {
  return frame[Only<Argument::Values>(argument, "one tensor")];
}

Operator BindBuiltin(const Call& call) {
  if (const auto* found = std::ranges::find(kArithmetic, call.op, &Arithmetic::op);
      found != std::end(kArithmetic)) {
    RequireCounts(call, 2, 1);
    return [apply = found->apply](Frame& frame, const Call& call) {
      const Wide size =
          apply(IntegerOf(frame, call.arguments[0]), IntegerOf(frame, call.arguments[1]));
      if (size < INT64_MIN || size > INT64_MAX)
        Fail(ErrorCode::kOverflow, "a size exceeds 64 bits");
      frame.Set(call.results[0], Value::Size(static_cast<int64_t>(size)));
    };
  }
  if (call.op == "size") return RequireCounts(call, 2, 1), Size;
  if (call.op == "item") return RequireCounts(call, 1, 1), Item;
  if (call.op == "require") return RequireCounts(call, 2, 0), Require;
  if (call.op == "seed") return RequireCounts(call, 1, 0), Seed;
  if (call.op == "index_map") return RequireCounts(call, 1, 1), IdentityMap;
  if (call.op == "write") return RequireCounts(call, 3, 1), WriteThroughMap;
  if (call.op == "if") return CheckBranches(call), If;
  if (call.op == "loop") return CheckLoop(call), Loop;
  return nullptr;
}

}  // namespace stitchjit::capture
