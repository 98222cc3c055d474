// Writes loop IR as ordinary C++ expressions: `Select(x < 0, -x, x * 0.5)`.
//
// A C++ number takes the type of the other operand. A scalar is splat if the other is a vector.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "ir/scalar.h"
#include "jit/loop/function.h"

namespace stitchjit::jit::loop {

class Builder;

// The result of an instruction, or a C++ number that has no type yet.
class Val {
 public:
  Val() = default;
  Val(Builder* builder, InstructionId id) : builder_(builder), id_(id) {}
  template <typename T>
    requires std::integral<T> || std::floating_point<T>
  Val(T number) : number_(static_cast<long double>(number)) {}  // Implicit, on purpose.

  bool is_number() const { return builder_ == nullptr; }
  long double number() const { return number_; }
  Builder& builder() const { return *builder_; }
  InstructionId id() const { return id_; }
  Type type() const;
  ir::DType dtype() const { return type().dtype; }
  int lanes() const { return type().lanes; }

 private:
  Builder* builder_ = nullptr;
  InstructionId id_ = kAbsent;
  long double number_ = 0;
};

using Mask = std::optional<Val>;  // The active lanes. Absent if all lanes are active.

class Builder {
 public:
  // `native_half`: the target converts between f16 and f32.
  explicit Builder(bool native_half) : native_half_(native_half) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Val Emit(Opcode opcode, Type type, absl::Span<const Val> operands = {}, int64_t immediate = 0);
  Val Constant(ir::Scalar value, int lanes = 1);
  // Makes a C++ number a constant of `type`, or splats a scalar to `type`.
  Val As(Type type, Val value);
  Val Index(Val value) { return As({}, value); }
  int64_t AddList(std::vector<uint64_t> list);
  Val Bound(int word) { return Emit(Opcode::kBound, {}, {}, word); }
  Val Scratch(Val bytes) { return Emit(Opcode::kScratch, {}, {Index(bytes)}); }
  Val LaneIds(ir::DType dtype, int lanes) { return Emit(Opcode::kLaneIds, {dtype, lanes}); }

  void For(Val begin, Val end, int64_t step, absl::FunctionRef<void(Val)> body);
  void If(Val condition, absl::FunctionRef<void()> body);
  // The body is kept out of the way of the code around it.
  void IfRarely(Val condition, absl::FunctionRef<void()> body);
  void If(Val condition, absl::FunctionRef<void()> body, absl::FunctionRef<void()> otherwise);

  // Emits a kArgument or kPointer. If a launch batches calls, ChooseCall says whose to read.
  Val Argument(Opcode opcode, Type type, int64_t number) {
    return Emit(opcode, type, {call_}, number);
  }
  void ChooseCall(Val call) { call_ = call; }

  bool native_half() const { return native_half_; }
  const Function& function() const { return function_; }
  Function Finish() { return std::move(function_); }

 private:
  Function function_;
  Val call_;
  bool native_half_;
};

// A mutable local, for values that cross a For or an If. Renderers keep it in a register.
class Variable {
 public:
  explicit Variable(Val initial);
  Val get() const;
  void set(Val value) const;

 private:
  Val place_;
};

// `count` variables that start at zero, such as the accumulators of a tile.
std::vector<Variable> Zeros(Builder& builder, Type type, int count);

// Emits `opcode`, after giving numbers a type and splatting scalars.
Val Apply(Opcode opcode, absl::Span<const Val> operands);

inline Val operator+(Val a, Val b) { return Apply(Opcode::kAdd, {a, b}); }
inline Val operator-(Val a, Val b) { return Apply(Opcode::kSub, {a, b}); }
inline Val operator*(Val a, Val b) { return Apply(Opcode::kMul, {a, b}); }
inline Val operator/(Val a, Val b) { return Apply(Opcode::kDiv, {a, b}); }
inline Val operator%(Val a, Val b) { return Apply(Opcode::kRem, {a, b}); }
inline Val operator&(Val a, Val b) { return Apply(Opcode::kAnd, {a, b}); }
inline Val operator|(Val a, Val b) { return Apply(Opcode::kOr, {a, b}); }
inline Val operator^(Val a, Val b) { return Apply(Opcode::kXor, {a, b}); }
inline Val operator<<(Val a, Val b) { return Apply(Opcode::kShl, {a, b}); }
inline Val operator>>(Val a, Val b) { return Apply(Opcode::kShr, {a, b}); }
inline Val operator==(Val a, Val b) { return Apply(Opcode::kEq, {a, b}); }
inline Val operator!=(Val a, Val b) { return Apply(Opcode::kNe, {a, b}); }
inline Val operator<(Val a, Val b) { return Apply(Opcode::kLt, {a, b}); }
inline Val operator<=(Val a, Val b) { return Apply(Opcode::kLe, {a, b}); }
inline Val operator>(Val a, Val b) { return b < a; }
inline Val operator>=(Val a, Val b) { return b <= a; }
inline Val operator-(Val a) { return Apply(Opcode::kNeg, {a}); }
inline Val operator~(Val a) { return a ^ -1; }

inline Val Min(Val a, Val b) { return Apply(Opcode::kMin, {a, b}); }
inline Val Max(Val a, Val b) { return Apply(Opcode::kMax, {a, b}); }
inline Val Abs(Val x) { return Apply(Opcode::kAbs, {x}); }
inline Val Sqrt(Val x) { return Apply(Opcode::kSqrt, {x}); }
inline Val Floor(Val x) { return Apply(Opcode::kFloor, {x}); }
inline Val Trunc(Val x) { return Apply(Opcode::kTrunc, {x}); }
inline Val CopySign(Val x, Val sign) { return Apply(Opcode::kCopySign, {x, sign}); }
inline Val MulHigh(Val a, Val b) { return Apply(Opcode::kMulHigh, {a, b}); }
inline Val Fma(Val a, Val b, Val c) { return Apply(Opcode::kFma, {a, b, c}); }
inline Val MulAdd(Val a, Val b, Val c) { return Apply(Opcode::kMulAdd, {a, b, c}); }
inline Val IsNan(Val x) { return x != x; }  // NOLINT(misc-redundant-expression)

// `number` in the type of `like`.
inline Val Like(Val like, Val number) { return like.builder().As(like.type(), number); }
inline Val Splat(Val x, int lanes) { return x.builder().As({x.dtype(), lanes}, x); }

Val Select(Val condition, Val yes, Val no);
Val Convert(Val x, ir::DType dtype);
Val Bitcast(Val x, ir::DType dtype);
Val Shuffle(Val a, Val b, std::vector<uint64_t> lanes);
Val Subvector(Val vector, int first, int lanes);
Val Extract(Val vector, Val lane);
Val Insert(Val vector, Val lane, Val scalar);
Val Any(Val predicate);

// Offsets count elements. Masked lanes load as zero.
Val Load(Type type, Val pointer, Val offset, Mask mask = std::nullopt);
void Store(Val pointer, Val offset, Val value, Mask mask = std::nullopt);

// Reduces a vector to a scalar, by combining its low half with its high half repeatedly.
Val ReduceLanes(Val vector, absl::FunctionRef<Val(Val, Val)> combine);

// Runs `body` as scalar code for each lane where `needed` holds. A rare, long path then costs
// little time, and its code appears once.
void ForLanesWhere(Val needed, absl::FunctionRef<void(Val lane)> body);

}  // namespace stitchjit::jit::loop
