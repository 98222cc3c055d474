#include "jit/emit/emitter.h"

#include <algorithm>
#include <cstddef>
#include <numeric>

#include "absl/container/inlined_vector.h"
#include "devices/plan/plan.h"
#include "ir/error.h"
#include "jit/emit/elements.h"
#include "jit/emit/elementwise.h"
#include "jit/emit/shuffles.h"
#include "optimizer/schedule/grid.h"

namespace stitchjit::jit {
namespace {

using optimizer::Address;
using optimizer::kNoValue;
using Kind = Value::Kind;

// Complementing a negative numerator before and after makes unsigned division round down.
Val FloorQuotient(Val numerator, Val divisor) {
  const Val sign = numerator >> 63;
  const Val magnitude = Bitcast(numerator ^ sign, DType::kU64) / Bitcast(divisor, DType::kU64);
  return Bitcast(magnitude, DType::kI64) ^ sign;
}

// A GPU thread stalls at the first use of a load. If there are few loads, issue them all first.
void PutLoadsFirst(const optimizer::Kernel& kernel, std::vector<ValueId>& due) {
  constexpr int kMostInFlight = 8;
  const auto is_load = [&](ValueId id) { return kernel[id].kind == Kind::kLoad; };
  if (std::ranges::count_if(due, is_load) > kMostInFlight) return;
  std::vector<bool> early(kernel.values.size());
  for (auto id = due.rbegin(); id != due.rend(); ++id) {
    if (!early[*id] && !is_load(*id)) continue;
    early[*id] = true;
    for (const ValueId operand : kernel[*id].inputs()) early[operand] = true;
  }
  std::ranges::stable_partition(due, [&](ValueId id) { return early[id]; });
}

}  // namespace

std::vector<ValueId> OperandsOf(const std::vector<Effect>& effects) {
  std::vector<ValueId> operands;
  for (const Effect& e : effects) {
    operands.insert(operands.end(), {e.value, e.address.pointer, e.address.base, e.address.step});
  }
  return operands;
}

Val CountAccumulators(Val partials) {
  Val accumulators = Like(partials, 1);
  for (int64_t more = 2; more <= optimizer::kThreadsPerBlock; more *= 2)
    accumulators = Select(partials > more / 2 * optimizer::kElementsPerThread, more, accumulators);
  return accumulators;
}

Emitter::Emitter(const optimizer::Kernel& kernel, loop::Builder& builder)
    : kernel_(&kernel), builder_(&builder), known_(kernel.values.size()) {
  indices_[kColumnLoop] = builder.Index(0);
}

Emitter Emitter::At(optimizer::Variance loop, Val index) const {
  Emitter inner = *this;
  inner.entered_ |= loop;
  inner.indices_[std::countr_zero(loop)] = index;
  return inner;
}

Emitter Emitter::AtColumns(Val column, int lanes, loop::Mask mask) const {
  Emitter inner = At(optimizer::kByColumn, column);
  inner.lanes_ = lanes;
  inner.mask_ = mask;
  return inner;
}

void Emitter::Compute(absl::Span<const ValueId> roots) {
  std::vector<ValueId> due = kernel_->Closure(roots, [&](ValueId id) { return !!known_[id]; });
  std::erase_if(due, [&](ValueId id) { return ((*kernel_)[id].varies & ~entered_) != 0; });
  if (kernel_->grid) PutLoadsFirst(*kernel_, due);
  for (const ValueId id : due) known_[id] = Emit((*kernel_)[id]);
}

void Emitter::ComputeAll() {
  std::vector<ValueId> everything(known_.size());
  std::iota(everything.begin(), everything.end(), 0);
  Compute(everything);
}

void Emitter::Inherit(const Emitter& outer) {
  for (size_t id = 0; id < known_.size(); ++id) {
    if (!known_[id]) known_[id] = outer.known_[id];
  }
}

Val Emitter::operator[](ValueId id) {
  if (!known_[id]) Compute({id});
  return Splat(known(id), lanes_);
}

Val Emitter::Emit(const Value& value) const {
  const auto operand = [&](size_t position) { return known(value.operands[position]); };
  switch (value.kind) {
    case Kind::kArgument:
      return Decode(value.dtype, builder_->Argument(Opcode::kArgument, {StorageType(value.dtype)},
                                                    value.immediate));
    case Kind::kPointer:
      return builder_->Argument(Opcode::kPointer, {}, value.immediate);
    case Kind::kLiteral:
      return Decode(value.dtype, builder_->Constant({StorageType(value.dtype),
                                                     static_cast<uint64_t>(value.immediate)}));
    case Kind::kLoop:
      if (value.varies != optimizer::kByColumn) return indices_[std::countr_zero(value.varies)];
      return lanes_ == 1 ? column() : column() + builder_->LaneIds(DType::kI64, lanes_);
    case Kind::kApply: {
      absl::InlinedVector<Val, 3> operands;
      for (int i = 0; i < Info(value.op).arity; ++i) operands.push_back(operand(i));
      return LowerElementwise(value.op, value.dtype, operands);
    }
    case Kind::kQuotient:
      return FloorQuotient(operand(0), operand(1));
    case Kind::kLoad:
      if (value.operands[3] != kNoValue) return MaskedLoad(value);
      if (value.VariesByColumn()) return Load(value.dtype, value.address());
      return LoadAt(value.dtype, operand(0), operand(1), 1);
    case Kind::kCheck:
      return Check(operand(0), operand(1), operand(2), operand(3));
    case Kind::kGuarded:
      return Splat(operand(0), std::max(operand(0).lanes(), operand(1).lanes()));
    case Kind::kCombine:
      return Combine(value);
    case Kind::kSearch:
      return Search(value);
    case Kind::kRangeReduce:
      return ReduceRange(value);
    case Kind::kRowReduce:
    case Kind::kProduct:
      break;
  }
  Unreachable("a kernel's value is used before its loop has made it");
}

Val Emitter::Offset(const Address& address) const {
  const Val base = known(address.base);
  if ((entered_ & optimizer::kByColumn) == 0) return base;
  const std::optional<int64_t> step = kernel_->LiteralOf(address.step);
  if (step == 0) return Splat(base, lanes_);
  if (step == 1 && base.lanes() == 1) return base + column();
  const Val stride = known(address.step);
  if (lanes_ == 1) return base + stride * column();
  return base + stride * column() + stride * builder_->LaneIds(DType::kI64, lanes_);
}

Val Emitter::LoadAt(DType dtype, Val pointer, Val offset, int lanes) const {
  const loop::Type type{StorageType(dtype), lanes};
  if (lanes == 1 || !mask_) return Decode(dtype, loop::Load(type, pointer, offset));
  if (offset.lanes() == 1) return Decode(dtype, loop::Load(type, pointer, offset, mask_));
  // Inactive lanes gather a valid element, which is cheaper than a branch for each lane. They use
  // lane 0's offset if they can: no array is empty, but a chain's band may not hold offset 0.
  const Val safe = Select(Extract(*mask_, 0), Extract(offset, 0), 0);
  return Decode(dtype, loop::Load(type, pointer, Select(*mask_, offset, safe)));
}

bool Emitter::IsStrided(const Address& address) const {
  if (kernel_->grid || mask_ || lanes_ == 1 || (entered_ & optimizer::kByColumn) == 0) return false;
  const std::optional<int64_t> step = kernel_->LiteralOf(address.step);
  return step != 0 && step != 1 && known(address.base).lanes() == 1;
}

Val Emitter::Load(DType dtype, const Address& address) const {
  const Value& step = (*kernel_)[address.step];
  const Val base = known(address.base);
  if (step.kind == Kind::kLiteral && step.immediate != 0 && step.immediate != 1 &&
      std::abs(step.immediate) <= kMaxShuffledStride && base.lanes() == 1 && lanes_ > 1 && !mask_) {
    return Decode(dtype, LoadStrided({StorageType(dtype), lanes_}, known(address.pointer),
                                     base + column() * step.immediate, step.immediate));
  }
  if (IsStrided(address)) {
    const Val stride = known(address.step);
    return Decode(dtype, LoadByLane({StorageType(dtype), lanes_}, known(address.pointer),
                                    base + stride * column(), stride));
  }
  return LoadAt(dtype, known(address.pointer), Offset(address), lanes_);
}

// If no lane is active, this loads at the array's start, because some processors are slow to
// suppress the fault of a masked load from an unmapped page.
Val Emitter::MaskedLoad(const Value& load) const {
  const Address address = load.address();
  const Val pointer = known(address.pointer);
  const Val wanted = known(load.operands[3]);
  const Val base = known(address.base);
  if (base.lanes() == 1 && kernel_->LiteralOf(address.step) == 0) {
    return LoadAt(load.dtype, pointer, Select(Any(wanted), base, 0), 1);
  }
  Emitter masked = *this;
  masked.mask_ = mask_ ? wanted & *mask_ : Splat(wanted, lanes_);
  const Val offset = Offset(address);
  return masked.LoadAt(load.dtype, pointer,
                       offset.lanes() == 1 ? Select(Any(wanted), offset, 0) : offset, lanes_);
}

void Emitter::Store(DType dtype, const Address& address, Val value) const {
  if (IsStrided(address)) {
    const Val stride = known(address.step);
    return StoreByLane(known(address.pointer), known(address.base) + stride * column(), stride,
                       Encode(dtype, value));
  }
  loop::Store(known(address.pointer), Offset(address), Encode(dtype, value), mask_);
}

void Emitter::Stream(DType dtype, const Address& address, Val value) const {
  const Val stored = Encode(dtype, value);
  builder_->Emit(Opcode::kStream, stored.type(), {known(address.pointer), Offset(address), stored});
}

void Emitter::Perform(const Effect& effect, Val is_first_row) {
  const DType dtype = (*kernel_)[effect.value].dtype;
  Val value = (*this)[effect.value];
  if (effect.kind != Effect::Kind::kStore) {
    Val so_far = Load(dtype, effect.address);
    if (effect.kind == Effect::Kind::kColumnPartial)
      so_far = Select(is_first_row, Neutral(*builder_, effect.op, dtype), so_far);
    value = LowerElementwise(effect.op, dtype, {so_far, value});
  }
  Store(dtype, effect.address, value);
}

Val Emitter::ReducePartials(const Value& value, Val first, Val step, Val count) const {
  const Address address = value.address();
  const int lanes = value.VariesByColumn() ? lanes_ : 1;
  const Val stride = known(value.operands[3]);
  const Val start =
      (value.VariesByColumn() ? Offset(address) : known(address.base)) + first * stride;
  const Val distance = step * stride;
  const Accumulator total(*builder_, value.op, AccumulatorType(value.op, value.dtype), lanes);
  builder_->For(0, count, 1, [&](Val i) {
    total.Add(LoadAt(value.dtype, known(address.pointer), start + i * distance, lanes));
  });
  return total.get();
}

Val Emitter::Combine(const Value& value) const {
  const Val count = known(value.operands[4]);
  if (!kernel_->grid) return Cast(ReducePartials(value, 0, 1, count), value.dtype);
  const Val step = CountAccumulators(count);
  const Accumulator total(*builder_, value.op, AccumulatorType(value.op, value.dtype),
                          value.VariesByColumn() ? lanes_ : 1);
  builder_->For(0, step, 1, [&](Val first) {
    total.Add(ReducePartials(value, first, step, (count - first + step - 1) / step));
  });
  return Cast(total.get(), value.dtype);
}

// A branchless binary search. All lanes take the same number of steps, and stay inside the array.
Val Emitter::Search(const Value& value) const {
  const Val count = known(value.operands[1]);
  const Val key = SortKey(known(value.operands[2]));
  const DType dtype = (*kernel_)[value.operands[2]].dtype;
  const auto comes_first = [&](Val position) {
    const Val other = SortKey(LoadAt(dtype, known(value.operands[0]), position, key.lanes()));
    return value.op == Op::kLess ? other < key : other <= key;
  };
  const loop::Variable low(builder_->As({DType::kI64, key.lanes()}, 0));
  const loop::Variable length(count);
  const Val bit_width = (Bitcast(Convert(count, DType::kF64), DType::kI64) >> 52) - 1022;
  builder_->For(0, bit_width, 1, [&](Val) {
    const Val half = length.get() >> 1;
    const Val middle = low.get() + half;
    low.set(Select(comes_first(middle), middle, low.get()));
    length.set(length.get() - half);
  });
  return low.get() + Convert(comes_first(low.get()), DType::kI64);
}

Val Emitter::Check(Val index, Val wrap, Val size, Val fault) const {
  const Val position = Select(index < 0, index + wrap, index);
  const Val outside = Bitcast(position, DType::kU64) >= Bitcast(size, DType::kU64);
  const Val wrong = mask_ && index.lanes() > 1 ? outside & *mask_ : outside;
  // A scalar is mended in the rare branch, which keeps a select out of every address.
  const bool is_scalar = index.lanes() == 1;
  const Variable safe(is_scalar ? position : Select(outside, 0, position));
  builder_->IfRarely(Any(wrong), [&] {
    if (is_scalar) safe.set(0);
    const Val culprit = ReduceLanes(Select(wrong, index, INT64_MIN), loop::Max);
    loop::Store(fault, offsetof(devices::Fault, index) / sizeof(int64_t), culprit);
    loop::Store(fault, offsetof(devices::Fault, raised) / sizeof(int64_t), builder_->Index(1));
  });
  return safe.get();
}

ColumnPartials::ColumnPartials(const std::vector<Effect>& effects, const Emitter& at,
                               std::optional<Val> is_first_row)
    : at_(at) {
  for (const Effect& effect : effects) {
    const DType dtype = at.kernel()[effect.value].dtype;
    Val initial = Neutral(at.builder(), effect.op, dtype, at.lanes());
    if (is_first_row) initial = Select(*is_first_row, initial, at.Load(dtype, effect.address));
    totals_.emplace_back(effect, Accumulator(effect.op, dtype, initial));
  }
}

void ColumnPartials::Add(Emitter& row) const {
  for (const auto& [effect, total] : totals_) total.Add(row[effect.value]);
}

void ColumnPartials::Store() const {
  for (const auto& [effect, total] : totals_)
    at_.Store(at_.kernel()[effect.value].dtype, effect.address, total.get());
}

}  // namespace stitchjit::jit
