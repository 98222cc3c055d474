// The loop of a kRangeReduce, whose bounds come from data. docs/numerics.md gives the order of its
// sums, which depends only on the length of the range and on whether the result has columns.
#include <algorithm>
#include <vector>

#include "devices/cpu/topology.h"
#include "jit/emit/elements.h"
#include "jit/emit/elementwise.h"
#include "jit/emit/emitter.h"

namespace stitchjit::jit {
namespace {

using devices::cpu::kCacheLine;
using Kind = Value::Kind;

// A shorter line is summed by one loop, because each further loop may cost a mispredicted branch.
constexpr int64_t kMinLongLine = 64;
// A long line deals its terms round-robin to this many accumulators, to hide the op's latency. If
// the order does not matter, a vector may have more.
constexpr int kAccumulators = 4, kWideVector = 16;
constexpr int64_t kPrefetchDistance = 32;  // In terms.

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
        range_{at.known(reduction.operands[1]), at.known(reduction.operands[2])},
        loop_(kernel_.LoopOf(reduction)) {}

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

  // For an op whose order matters.
  Val DealtRoundRobin() const {
    const Accumulator total(builder_, op_, dtype_);
    const LoopRange rest = TakeGroups(kAccumulators, kMinLongLine, [&](LoopRange groups) {
      total.Add(Cast(IsDense() ? ByVectors(groups) : ByScalars(groups), dtype_));
    });
    return Finish(total, rest);
  }

  Val InAnyOrder() const {
    const BlockReduction total(builder_, op_, dtype_, 1);
    const auto by_vectors = [&](LoopRange groups) {
      const BlockReduction vectors(builder_, op_, dtype_, kWideVector);
      builder_.For(groups.begin, groups.end, kWideVector,
                   [&](Val i) { vectors.Add(Terms(i, kWideVector), std::nullopt); });
      total.Add(vectors.Result(), std::nullopt);
    };
    const LoopRange rest =
        IsDense() ? TakeGroups(kWideVector, 2 * kWideVector, by_vectors) : range_;
    builder_.For(rest.begin, rest.end, 1, [&](Val i) { total.Add(TermAt(i), std::nullopt); });
    return total.Result();
  }

 private:
  // If the range has at least `least` terms, gives `reduce` its whole groups. Returns what is left.
  LoopRange TakeGroups(int size, int64_t least, absl::FunctionRef<void(LoopRange)> reduce) const {
    const Variable rest(range_.begin);
    const Val length = range_.end - range_.begin;
    builder_.If(length >= least, [&] {
      const Val end = range_.end - (length & (size - 1));
      reduce({range_.begin, end});
      rest.set(end);
    });
    return {rest.get(), range_.end};
  }

  Val Term(Emitter at) const {
    at.Compute({reduction_.operands[0]});
    return at.known(reduction_.operands[0]);
  }

  Val TermAt(Val position) const {
    if (kernel_.prefetches) PrefetchGathers(position);
    return Term(at_.AtTerm(position));
  }

  Val Finish(const Accumulator& total, LoopRange range) const {
    builder_.For(range.begin, range.end, 1, [&](Val i) { total.Add(TermAt(i)); });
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
      for (int i = 0; i < kAccumulators; ++i) totals[i].Add(TermAt(first + i));
    });
    return Combine(Combine(totals[0].get(), totals[2].get()),
                   Combine(totals[1].get(), totals[3].get()));
  }

  Val ByVectors(LoopRange groups) const {
    const Accumulator total(builder_, op_, wide_, kAccumulators);
    builder_.For(groups.begin, groups.end, kAccumulators,
                 [&](Val i) { total.Add(Terms(i, kAccumulators)); });
    return ReduceLanes(total.get(), [&](Val a, Val b) { return Combine(a, b); });
  }

  // A vector of consecutive terms. Only if IsDense.
  Val Terms(Val first, int lanes) const {
    Emitter scalar = at_.AtTerm(first);
    Emitter vector = at_.AtTerm(first + builder_.LaneIds(DType::kI64, lanes));
    for (const ValueId id : loop_) {
      const Value& value = kernel_[id];
      if (value.kind != Kind::kLoad) continue;
      const auto [pointer, base, step] = value.address();
      scalar.Compute({base});
      vector.Bind(id, Decode(value.dtype, Load({StorageType(value.dtype), lanes},
                                               scalar.known(pointer), scalar.known(base))));
    }
    return Splat(Term(vector), lanes);
  }

  // Fetches what a later term gathers. That term may be in a later range, since ranges are short.
  void PrefetchGathers(Val position) const {
    const Val last = at_.known(reduction_.operands[3]) - 1;
    Emitter ahead = at_.AtTerm(Min(position + kPrefetchDistance, last));
    for (const ValueId id : loop_) {
      const Value& load = kernel_[id];
      if (!load.IsUnmaskedLoad() || !IsGathered(load.address())) continue;
      ahead.Compute({load.address().base});
      const DType dtype = StorageType(load.dtype);
      const int lanes = load.VariesByColumn() ? at_.lanes() : 1;
      const Val first = ahead.Offset(load.address());
      for (int lane = 0; first.lanes() == 1 && lane < lanes; lane += kCacheLine / ByteWidth(dtype))
        builder_.Emit(Opcode::kPrefetch, {dtype},
                      {ahead.known(load.address().pointer), first + lane});
    }
  }

  bool IsGathered(const optimizer::Address& address) const {
    return std::ranges::any_of(kernel_.Closure({address.base}), [&](ValueId id) {
      return kernel_[id].kind == Kind::kLoad && kernel_[id].VariesByTerm();
    });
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
    return std::ranges::all_of(loop_, [&](ValueId id) {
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
  const std::vector<ValueId> loop_;
};

}  // namespace

Val Emitter::ReduceRange(const Value& reduction) const {
  const RangeReduction range(*this, reduction);
  if (reduction.immediate == 0 || kernel().grid) return range.InBlocks();
  return IsOrderSensitive(reduction.op, reduction.dtype) ? range.DealtRoundRobin()
                                                         : range.InAnyOrder();
}

}  // namespace stitchjit::jit
