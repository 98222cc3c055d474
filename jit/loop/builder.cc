#include "jit/loop/builder.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "ir/error.h"

namespace stitchjit::jit::loop {
namespace {

using ir::DType;

Val FirstValue(absl::Span<const Val> operands) {
  for (const Val& operand : operands) {
    if (!operand.is_number()) return operand;
  }
  Unreachable("numbers alone have no type");
}

int MostLanes(absl::Span<const Val> operands) {
  int lanes = 1;
  for (const Val& operand : operands) {
    if (!operand.is_number()) lanes = std::max(lanes, operand.lanes());
  }
  return lanes;
}

}  // namespace

Type Val::type() const { return builder_->function().instructions[id_].type; }

Val Builder::Emit(Opcode opcode, Type type, absl::Span<const Val> operands, int64_t immediate) {
  Instruction instruction{.opcode = opcode, .type = type, .immediate = immediate};
  std::ranges::transform(operands, instruction.operands.begin(), &Val::id);
  function_.instructions.push_back(instruction);
  return {this, static_cast<InstructionId>(function_.instructions.size() - 1)};
}

Val Builder::Constant(ir::Scalar value, int lanes) {
  return Emit(Opcode::kConstant, {value.dtype, lanes}, {}, static_cast<int64_t>(value.bits));
}

Val Builder::As(Type type, Val value) {
  if (value.is_number()) {
    const long double number = value.number();
    if (IsFloat(type.dtype)) {
      return Constant(ir::Scalar::FromDouble(type.dtype, static_cast<double>(number)), type.lanes);
    }
    const auto integer = number < 0 ? static_cast<int64_t>(number)
                                    : static_cast<int64_t>(static_cast<uint64_t>(number));
    return Constant(ir::Scalar::FromInteger(type.dtype, integer), type.lanes);
  }
  if (value.type() == type) return value;
  if (value.type() != Type{type.dtype, 1}) Unreachable("loop IR operands differ in type");
  return Emit(Opcode::kSplat, type, {value});
}

int64_t Builder::AddList(std::vector<uint64_t> list) {
  auto& lists = function_.lists;
  const int64_t number = std::ranges::find(lists, list) - lists.begin();
  if (number == std::ssize(lists)) lists.push_back(std::move(list));
  return number;
}

void Builder::For(Val begin, Val end, int64_t step, absl::FunctionRef<void(Val)> body) {
  body(Emit(Opcode::kFor, {}, {Index(begin), Index(end)}, step));
  Emit(Opcode::kEnd, {});
}

void Builder::If(Val condition, absl::FunctionRef<void()> body) {
  Emit(Opcode::kIf, {}, {condition});
  body();
  Emit(Opcode::kEnd, {});
}

void Builder::IfRarely(Val condition, absl::FunctionRef<void()> body) {
  Emit(Opcode::kIf, {}, {condition}, kRare);
  body();
  Emit(Opcode::kEnd, {});
}

void Builder::If(Val condition, absl::FunctionRef<void()> body,
                 absl::FunctionRef<void()> otherwise) {
  If(condition, [&] {
    body();
    Emit(Opcode::kElse, {});
    otherwise();
  });
}

Variable::Variable(Val initial)
    : place_(initial.builder().Emit(Opcode::kVariable, initial.type())) {
  set(initial);
}

Val Variable::get() const { return place_.builder().Emit(Opcode::kGet, place_.type(), {place_}); }

void Variable::set(Val value) const {
  place_.builder().Emit(Opcode::kSet, place_.type(), {place_, Like(place_, value)});
}

std::vector<Variable> Zeros(Builder& builder, Type type, int count) {
  std::vector<Variable> zeros;
  zeros.reserve(count);
  for (int i = 0; i < count; ++i) zeros.emplace_back(builder.As(type, 0));
  return zeros;
}

Val Apply(Opcode opcode, absl::Span<const Val> operands) {
  const Val first = FirstValue(operands);
  Type type{first.dtype(), MostLanes(operands)};
  absl::InlinedVector<Val, 3> typed;
  for (const Val& operand : operands) typed.push_back(first.builder().As(type, operand));
  if (opcode >= Opcode::kEq && opcode <= Opcode::kLe) type.dtype = DType::kBool;
  return first.builder().Emit(opcode, type, typed);
}

Val Select(Val condition, Val yes, Val no) {
  Builder& builder = condition.builder();
  const Type type{FirstValue({yes, no}).dtype(), MostLanes({condition, yes, no})};
  return builder.Emit(Opcode::kSelect, type,
                      {condition, builder.As(type, yes), builder.As(type, no)});
}

Val Convert(Val x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (dtype == DType::kBool) return x != 0;
  return x.builder().Emit(Opcode::kConvert, {dtype, x.lanes()}, {x});
}

Val Bitcast(Val x, DType dtype) {
  return x.builder().Emit(Opcode::kBitcast, {dtype, x.lanes()}, {x});
}

Val Shuffle(Val a, Val b, std::vector<uint64_t> lanes) {
  const Type type{a.dtype(), static_cast<int>(lanes.size())};
  return a.builder().Emit(Opcode::kShuffle, type, {a, b}, a.builder().AddList(std::move(lanes)));
}

Val Subvector(Val vector, int first, int lanes) {
  std::vector<uint64_t> picks(lanes);
  std::iota(picks.begin(), picks.end(), first);
  return Shuffle(vector, vector, std::move(picks));
}

Val Extract(Val vector, Val lane) {
  if (vector.lanes() == 1) return vector;
  return vector.builder().Emit(Opcode::kExtract, {vector.dtype()},
                               {vector, vector.builder().Index(lane)});
}

Val Insert(Val vector, Val lane, Val scalar) {
  if (vector.lanes() == 1) return scalar;
  return vector.builder().Emit(Opcode::kInsert, vector.type(),
                               {vector, vector.builder().Index(lane), scalar});
}

Val Any(Val predicate) {
  if (predicate.lanes() == 1) return predicate;
  return predicate.builder().Emit(Opcode::kAny, {DType::kBool}, {predicate});
}

Val Load(Type type, Val pointer, Val offset, Mask mask) {
  Builder& builder = pointer.builder();
  if (offset.is_number()) offset = builder.Index(offset);
  return builder.Emit(Opcode::kLoad, type, {pointer, offset, mask.value_or(Val())});
}

void Store(Val pointer, Val offset, Val value, Mask mask) {
  Builder& builder = pointer.builder();
  if (offset.is_number()) offset = builder.Index(offset);
  builder.Emit(Opcode::kStore, value.type(), {pointer, offset, value, mask.value_or(Val())});
}

Val ReduceLanes(Val vector, absl::FunctionRef<Val(Val, Val)> combine) {
  for (int half = vector.lanes() / 2; half > 1; half /= 2)
    vector = combine(Subvector(vector, 0, half), Subvector(vector, half, half));
  return vector.lanes() == 1 ? vector : combine(Extract(vector, 0), Extract(vector, 1));
}

void ForLanesWhere(Val needed, absl::FunctionRef<void(Val lane)> body) {
  Builder& builder = needed.builder();
  builder.If(Any(needed), [&] {
    const Val flags = Convert(needed, DType::kI32);
    builder.For(0, needed.lanes(), 1,
                [&](Val lane) { builder.If(Extract(flags, lane) != 0, [&] { body(lane); }); });
  });
}

}  // namespace stitchjit::jit::loop
