#include "jit/emit/ranges.h"

#include <algorithm>
#include <vector>

#include "jit/emit/elements.h"
#include "jit/emit/elementwise.h"

namespace stitchjit::jit {
namespace {

using Kind = Value::Kind;

// A shorter line is reduced by one loop, because each further loop may cost a mispredicted branch.
constexpr int64_t kMinLongLine = 32;
// A long line deals its terms round-robin to this many accumulators, to hide the op's latency. If
// the order does not matter, a vector may have more.
constexpr int kAccumulators = 4, kWideVector = 16;

class RangeReduction {
 public:
  RangeReduction(const Emitter& at, const Value& reduction)
      : at_(at),
        kernel_(at.kernel()),
        builder_(at.builder()),
        reduction_(reduction),
        op_(reduction.op),
        dtype_(ComputeType(reduction.dtype)),
        wide_(AccumulatorType(op_, dtype_)),
        range_{at.known(reduction.operands[1]), at.known(reduction.operands[2])} {}

  Val InBlocks() const {
    const int lanes = reduction_.VariesByColumn() ? at_.lanes() : 1;
    const auto in_order = [&](LoopRange range) {
      return Finish(Accumulator(builder_, op_, dtype_, lanes), range);
    };
    if (wide_ == dtype_) return in_order(range_);
    const Accumulator total(builder_, op_, wide_, lanes);
    builder_.For(range_.begin, range_.end, optimizer::kRowsPerBlock, [&](Val begin) {
      total.Add(in_order({begin, Min(begin + optimizer::kRowsPerBlock, range_.end)}));
    });
    return Cast(total.get(), dtype_);
  }

  Val AlongLine() const {
    const Accumulator total(builder_, op_, dtype_);
    const Variable rest(range_.begin);
    const Val length = range_.end - range_.begin;
    builder_.If(length >= kMinLongLine, [&] {
      const bool is_dense = IsDense();
      const int lanes = is_dense && !IsOrderSensitive(op_, dtype_) ? kWideVector : kAccumulators;
      const LoopRange groups = {range_.begin, range_.end - (length & (lanes - 1))};
      total.Add(Cast(is_dense ? ByVectors(groups, lanes) : ByScalars(groups), dtype_));
      rest.set(groups.end);
    });
    return Finish(total, {rest.get(), range_.end});
  }

 private:
  Val Term(Emitter at) const {
    at.Compute({reduction_.operands[0]});
    return at.known(reduction_.operands[0]);
  }

  Val Finish(const Accumulator& total, LoopRange range) const {
    builder_.For(range.begin, range.end, 1, [&](Val i) { total.Add(Term(at_.AtTerm(i))); });
    return total.get();
  }

  Val Combine(Val a, Val b) const { return LowerElementwise(op_, wide_, {a, b}); }

  // Scalar loads are quicker than a vector's gather. The order is that of ByVectors.
  Val ByScalars(LoopRange groups) const {
    static_assert(kAccumulators == 4);
    std::vector<Accumulator> totals;
    totals.reserve(kAccumulators);
    for (int i = 0; i < kAccumulators; ++i) totals.emplace_back(builder_, op_, wide_);
    builder_.For(groups.begin, groups.end, kAccumulators, [&](Val first) {
      for (int i = 0; i < kAccumulators; ++i) totals[i].Add(Term(at_.AtTerm(first + i)));
    });
    return Combine(Combine(totals[0].get(), totals[2].get()),
                   Combine(totals[1].get(), totals[3].get()));
  }

  Val ByVectors(LoopRange groups, int lanes) const {
    const Accumulator total(builder_, op_, wide_, lanes);
    builder_.For(groups.begin, groups.end, lanes, [&](Val first) {
      Emitter scalar = at_.AtTerm(first);
      Emitter vector = at_.AtTerm(first + builder_.LaneIds(DType::kI64, lanes));
      for (const ValueId id : kernel_.LoopOf(reduction_)) {
        const Value& value = kernel_[id];
        if (value.kind != Kind::kLoad) continue;
        const auto [pointer, base, step] = value.address();
        scalar.Compute({base});
        vector.Bind(id, Decode(value.dtype, Load({StorageType(value.dtype), lanes},
                                                 scalar.known(pointer), scalar.known(base))));
      }
      total.Add(Term(vector));
    });
    return ReduceLanes(total.get(), [&](Val a, Val b) { return Combine(a, b); });
  }

  // Whether a value is the term's position, plus numbers that do not vary with the term.
  bool IsConsecutive(ValueId id) const {
    const Value& value = kernel_[id];
    if (value.kind == Kind::kLoop) return value.VariesByTerm();
    return value.kind == Kind::kApply && value.op == Op::kAdd && value.dtype == DType::kI64 &&
           !kernel_[value.operands[0]].VariesByTerm() && IsConsecutive(value.operands[1]);
  }

  // Whether the term is arithmetic on arrays that it reads one element after another.
  bool IsDense() const {
    return std::ranges::all_of(kernel_.LoopOf(reduction_), [&](ValueId id) {
      const Value& value = kernel_[id];
      return value.kind == Kind::kLoop || value.kind == Kind::kApply ||
             (value.IsUnmaskedLoad() && IsConsecutive(value.address().base));
    });
  }

  const Emitter& at_;
  const Kernel& kernel_;
  loop::Builder& builder_;
  const Value& reduction_;
  const Op op_;
  const DType dtype_, wide_;
  const LoopRange range_;
};

}  // namespace

Val ReduceRange(const Emitter& at, const Value& reduction) {
  const RangeReduction range(at, reduction);
  return reduction.immediate != 0 && !at.kernel().grid ? range.AlongLine() : range.InBlocks();
}

}  // namespace stitchjit::jit
