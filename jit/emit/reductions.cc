#include "jit/emit/reductions.h"

#include "jit/emit/elementwise.h"
#include "jit/math/support.h"

namespace stitchjit::jit {
namespace {

using ir::DType;
using ir::Op;

// Maps a float's bits to an integer that compares as the float does. It is its own inverse.
Val ToggleOrder(Val bits) {
  return bits ^ Bitcast(Bitcast(bits >> (BitWidth(bits.dtype()) - 1),
                                ir::UnsignedOfWidth(ByteWidth(bits.dtype()))) >>
                            1,
                        bits.dtype());
}

}  // namespace

bool IsOrderSensitive(ir::Op op, ir::DType dtype) {
  return IsFloat(dtype) && (op == ir::Op::kAdd || op == ir::Op::kMultiply);
}

ir::DType AccumulatorType(ir::Op op, ir::DType dtype) {
  return IsOrderSensitive(op, dtype) ? ir::DType::kF64 : ComputeType(dtype);
}

Val Neutral(loop::Builder& builder, ir::Op op, ir::DType dtype, int lanes) {
  return builder.Constant(Identity(op, ComputeType(dtype)), lanes);
}

void Accumulator::Add(Val value) const {
  total_.set(LowerElementwise(op_, dtype_, {get(), Convert(value, ComputeType(dtype_))}));
}

BlockReduction::BlockReduction(loop::Builder& builder, Op op, DType dtype, int lanes)
    : op_(op),
      as_integers_(IsFloat(dtype) && !IsOrderSensitive(op, dtype)),
      neutral_(ToKey(Neutral(builder, op, dtype, lanes))) {
  for (int i = IsOrderSensitive(op, dtype) ? 4 : 1; i > 0; --i)
    accumulators_.emplace_back(neutral_);
}

void BlockReduction::Add(Val vector, const loop::Mask& mask) const {
  if (const int lanes = neutral_.lanes(); vector.lanes() > lanes) {
    for (int first = 0; first < vector.lanes(); first += lanes)
      Add(Subvector(vector, first, lanes), mask);
    return;
  }
  const Val key = ToKey(vector);
  const Val total = Apply(accumulators_[0].get(), mask ? Select(*mask, key, neutral_) : key);
  for (size_t i = 0; i + 1 < accumulators_.size(); ++i)
    accumulators_[i].set(accumulators_[i + 1].get());
  accumulators_.back().set(total);
}

Val BlockReduction::Result() const {
  const auto part = [&](size_t i) { return accumulators_[i].get(); };
  const Val vector =
      accumulators_.size() == 1 ? part(0) : Apply(Apply(part(0), part(2)), Apply(part(1), part(3)));
  const Val key = ReduceLanes(vector, [&](Val a, Val b) { return Apply(a, b); });
  return as_integers_ ? math::FromBits(ToggleOrder(key)) : key;
}

Val BlockReduction::Apply(Val a, Val b) const { return LowerElementwise(op_, a.dtype(), {a, b}); }

// A NaN gets the key that beats all others. That key also maps back to a NaN.
Val BlockReduction::ToKey(Val x) const {
  if (!as_integers_) return x;
  const Val key = ToggleOrder(math::Bits(x));
  const DType word = key.dtype();
  const ir::Scalar winner =
      op_ == Op::kMaximum ? ir::Scalar::Highest(word) : ir::Scalar::Lowest(word);
  return Select(IsNan(x), x.builder().Constant(winner, x.lanes()), key);
}

}  // namespace stitchjit::jit
