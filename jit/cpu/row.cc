#include "jit/cpu/row.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include <numeric>
#include "devices/cpu/topology.h"
#include "jit/cpu/load_groups.h"
#include "jit/cpu/lower.h"
#include "jit/elements.h"
#include "jit/elementwise.h"
#include "jit/math/support.h"
#include "jit/shuffles.h"

namespace stitchjit::jit::cpu {
namespace {

using ir::DType;
using ir::Op;
using loop::Variable;
using optimizer::Effect;
using optimizer::kColumnsPerBlock;
using optimizer::Value;

using devices::cpu::kCacheLine;
constexpr int64_t kPrefetchBytes = 2048;

// Maps a float's bits to an integer of the same order, and back again.
Val ToggleOrder(Val bits) {
  return bits ^ Bitcast(Bitcast(bits >> (BitWidth(bits.dtype()) - 1),
                                ir::UnsignedOfWidth(ByteWidth(bits.dtype()))) >>
                            1,
                        bits.dtype());
}

// Whether the order of a fold shows in its result.
bool Rounds(Op op, DType dtype) {
  return IsFloat(dtype) && (op == Op::kAdd || op == Op::kMultiply);
}

// Folds one block of a row.
//
// Where the op rounds, successive vectors go to four accumulators in turn, which hides its latency;
// they rotate, so that the loop need not be unrolled. The extreme of floats is found among
// integers, which takes one quick instruction where NaN and signed zeros would take five.
class BlockFold {
 public:
  BlockFold(loop::Builder& builder, Op op, DType dtype, int lanes)
      : op_(op),
        as_integers_(IsFloat(dtype) && !Rounds(op, dtype)),
        neutral_(ToKey(Neutral(builder, op, dtype, lanes))) {
    for (int i = Rounds(op, dtype) ? 4 : 1; i > 0; --i) parts_.emplace_back(neutral_);
  }

  void Add(Val vector, const loop::Mask& mask) const {
    if (const int lanes = neutral_.lanes(); vector.lanes() > lanes) {
      std::vector<uint64_t> picks(lanes);
      for (int first = 0; first < vector.lanes(); first += lanes) {
        std::iota(picks.begin(), picks.end(), first);
        Add(Shuffle(vector, vector, picks), mask);
      }
      return;
    }
    const Val key = ToKey(vector);
    const Val folded = Fold(parts_[0].get(), mask ? Select(*mask, key, neutral_) : key);
    for (size_t i = 0; i + 1 < parts_.size(); ++i) parts_[i].set(parts_[i + 1].get());
    parts_.back().set(folded);
  }

  Val Result() const {
    const auto part = [&](size_t i) { return parts_[i].get(); };
    const Val vector =
        parts_.size() == 1 ? part(0) : Fold(Fold(part(0), part(2)), Fold(part(1), part(3)));
    const Val key = FoldLanes(vector, [&](Val a, Val b) { return Fold(a, b); });
    return as_integers_ ? math::FromBits(ToggleOrder(key)) : key;
  }

 private:
  Val Fold(Val a, Val b) const { return LowerElementwise(op_, a.dtype(), {a, b}); }

  // A NaN becomes the key that wins, which is also that of a NaN.
  Val ToKey(Val x) const {
    if (!as_integers_) return x;
    const Val key = ToggleOrder(math::Bits(x));
    const DType word = key.dtype();
    const ir::Scalar winner =
        op_ == Op::kMaximum ? ir::Scalar::Highest(word) : ir::Scalar::Lowest(word);
    return Select(IsNan(x), x.builder().Constant(winner, x.lanes()), key);
  }

  Op op_;
  bool as_integers_;
  Val neutral_;
  std::vector<Variable> parts_;
};

class RowLowering {
 public:
  RowLowering(Evaluator row, const RowContext& context)
      : row_(std::move(row)), context_(context), kernel_(row_.kernel()), builder_(row_.builder()) {}

  void Run() {
    const int last = kernel_.last_pass();
    for (int pass = 0; pass < last; ++pass) ReducePass(pass);
    WritePass(last);
    const std::vector<Effect> per_row =
        kernel_.EffectsWhere([](const Effect& e) { return e.per_row; });
    Perform(per_row, row_);
  }

 private:
  // A value to fold along the row, and what becomes of each block's result.
  struct Reduction {
    Op op;
    ValueId value;
    std::function<void(Val start, Val result)> finish_block;
  };

  void ReducePass(int pass) {
    std::vector<Reduction> reductions;
    std::vector<std::pair<ValueId, Variable>> totals;
    for (ValueId id = 0; id < std::ssize(kernel_.values); ++id) {
      const Value& value = kernel_[id];
      if (value.kind != Value::Kind::kRowReduce || value.stage != pass + 1) continue;
      const DType wide = WideType(value.op, value.dtype);
      const Variable total(Neutral(builder_, value.op, wide));
      totals.emplace_back(id, total);
      reductions.push_back(
          {value.op, value.operands[0], [=](Val, Val result) {
             total.set(LowerElementwise(value.op, wide, {total.get(), Convert(result, wide)}));
           }});
    }
    Pass(pass, reductions, {});
    for (const auto& [id, total] : totals) row_.Bind(id, Cast(total.get(), kernel_[id].dtype));
  }

  void WritePass(int pass) {
    std::vector<Reduction> reductions;
    for (const Effect& effect : kernel_.effects) {
      if (effect.kind != Effect::Kind::kRowPartial) continue;
      const Val pointer = row_[effect.address.pointer];
      const Val base = row_[effect.address.base];
      const DType dtype = kernel_[effect.value].dtype;
      reductions.push_back({effect.op, effect.value, [=](Val start, Val result) {
                              Store(pointer, base + start / kColumnsPerBlock,
                                    Encode(dtype, result));
                            }});
    }
    const std::vector<Effect> effects = kernel_.EffectsWhere(
        [](const Effect& e) { return !e.per_row && e.kind != Effect::Kind::kRowPartial; });
    if (!reductions.empty() || !effects.empty()) Pass(pass, reductions, effects);
  }

  void Pass(int pass, const std::vector<Reduction>& reductions,
            const std::vector<Effect>& effects) {
    std::vector<ValueId> roots = Inputs(effects);
    for (const Reduction& reduction : reductions) roots.push_back(reduction.value);
    row_.Compute(roots);
    std::vector<Ahead> ahead;
    if (kernel_.prefetches) ahead = DenseReads(row_, kPrefetchBytes);
    if (pass == PrefetchingPass() && context_.next_row) ahead = DenseReads(*context_.next_row, 0);
    std::vector<BlockFold> folds;
    const auto sweep = [&](Span columns) {
      Stretch stretch = {columns, context_.lanes, kernel_.vectors};
      if (kernel_.streams && !effects.empty()) AlignForStreaming(stretch);
      Sweep(row_, stretch, [&](Evaluator& at) {
        if (!at.mask()) Prefetch(ahead, at);
        if (context_.supply) context_.supply(at);
        if (!kernel_.quads.empty() && !at.mask()) FetchQuads(row_, at);
        ExchangeKept(pass, at);
        at.Compute(roots);
        for (size_t i = 0; i < folds.size(); ++i) folds[i].Add(at[reductions[i].value], at.mask());
        Perform(effects, at);
      });
    };
    if (reductions.empty()) return sweep(context_.columns);
    const auto fold_block = [&](Span block) {
      for (const Reduction& reduction : reductions) {
        folds.emplace_back(builder_, reduction.op, kernel_[reduction.value].dtype, context_.lanes);
      }
      sweep(block);
      for (size_t i = 0; i < folds.size(); ++i)
        reductions[i].finish_block(block.begin, folds[i].Result());
    };
    const auto rounds = [&](const Reduction& r) { return Rounds(r.op, kernel_[r.value].dtype); };
    if (pass < kernel_.last_pass() && std::ranges::none_of(reductions, rounds))
      return fold_block(context_.columns);
    builder_.For(context_.columns.begin, context_.columns.end, kColumnsPerBlock, [&](Val start) {
      fold_block({start, Min(start + kColumnsPerBlock, context_.columns.end)});
    });
  }

  // Only the first pass reads memory, and the processor would idle it during the others. So the
  // costliest of those fetches the next row.
  int PrefetchingPass() const {
    std::vector<int> costs(kernel_.last_pass() + 1);
    for (const Value& value : kernel_.values) {
      if (value.kind == Value::Kind::kApply && (value.varies & optimizer::kByColumn) != 0)
        costs[value.stage] += Info(value.op).cost;
    }
    return costs.size() == 1
               ? -1
               : static_cast<int>(std::max_element(costs.begin() + 1, costs.end()) - costs.begin());
  }

  struct Ahead {
    ir::DType dtype;
    Val pointer, base;
  };

  bool IsArithmetic(ValueId id) const {
    const Value& value = kernel_[id];
    return value.kind <= Value::Kind::kQuotient &&
           std::ranges::all_of(value.operands, [&](ValueId x) {
             return x == optimizer::kNoValue || IsArithmetic(x);
           });
  }

  // So many bytes on from where `row` reads.
  std::vector<Ahead> DenseReads(Evaluator row, int64_t bytes) const {
    std::vector<Ahead> reads;
    for (const Value& value : kernel_.values) {
      if (value.kind != Value::Kind::kLoad) continue;
      const auto [pointer, base, step, condition, unused] = value.operands;
      const bool dense = kernel_.LiteralOf(step) == 1 && condition == optimizer::kNoValue;
      const bool moves_on = kernel_[base].varies == optimizer::kByRow ||
                            (kernel_[base].varies == 0 && !kernel_.HasRows());
      if (dense && moves_on && IsArithmetic(base)) {
        reads.push_back(
            {StorageType(value.dtype), row[pointer], row[base] + bytes / ByteWidth(value.dtype)});
      }
    }
    return reads;
  }

  void Prefetch(const std::vector<Ahead>& reads, const Evaluator& at) const {
    for (const auto& [dtype, pointer, base] : reads) {
      for (int lane = 0; lane < at.lanes(); lane += kCacheLine / ByteWidth(dtype)) {
        builder_.Emit(loop::Opcode::kPrefetch, {dtype}, {pointer, base + (at.column() + lane)});
      }
    }
  }

  // Arrays begin on cache lines, so the stores of one width at one offset align together.
  void AlignForStreaming(Stretch& stretch) {
    const Effect& first = *std::ranges::find_if(
        kernel_.effects, [&](const Effect& e) { return kernel_.StoresDensely(e); });
    streamed_ = &first;
    stretch.line = kCacheLine / ByteWidth(kernel_[first.value].dtype);
    const Val begin = stretch.columns.begin;
    stretch.aligned = begin + (-(row_[first.address.base] + begin) & (stretch.line - 1));
  }

  bool IsStreamed(const Effect& effect) const {
    return streamed_ && kernel_.StoresDensely(effect) &&
           effect.address.base == streamed_->address.base &&
           ByteWidth(kernel_[effect.value].dtype) == ByteWidth(kernel_[streamed_->value].dtype);
  }

  Val ScratchLine(int64_t number) {
    const Val padded = (row_[kernel_.columns] + (kColumnPadding - 1)) & -kColumnPadding;
    return builder_.Emit(loop::Opcode::kScratch, {}, {padded * (8 * number)});
  }

  // Reads what earlier passes kept, and keeps what this one computes. Scratch is padded, so it
  // needs no mask.
  void ExchangeKept(int pass, Evaluator& at) {
    for (int64_t line = 0; line < std::ssize(kernel_.kept); ++line) {
      const auto [id, first_pass] = kernel_.kept[line];
      if (first_pass >= pass) continue;
      const DType dtype = ComputeType(kernel_[id].dtype);
      at.Bind(id, Decode(dtype,
                         Load({StorageType(dtype), at.lanes()}, ScratchLine(line), at.column())));
    }
    for (int64_t line = 0; line < std::ssize(kernel_.kept); ++line) {
      const auto [id, first_pass] = kernel_.kept[line];
      if (first_pass != pass) continue;
      Store(ScratchLine(line), at.column(), Encode(ComputeType(kernel_[id].dtype), at[id]));
    }
  }

  // Every load comes before every store, so a result may overwrite an operand.
  void Perform(const std::vector<Effect>& effects, Evaluator& at) {
    at.Compute(Inputs(effects));
    for (auto effect = effects.begin(); effect != effects.end();) {
      const DType dtype = kernel_[effect->value].dtype;
      const optimizer::Address& to = effect->address;
      const bool whole = at.lanes() > 1 && !at.mask();
      if (const int count = effect->interleaves;
          whole && count > 1 && at.known(to.base).lanes() == 1) {
        std::vector<Val> vectors(count);
        for (Val& vector : vectors) vector = Encode(dtype, at[effect++->value]);
        StoreInterleaved(at.known(to.pointer), at.known(to.base) + at.column() * count, vectors);
      } else if (whole && IsStreamed(*effect)) {
        at.Stream(dtype, to, at[effect++->value]);
      } else {
        at.Store(dtype, to, ValueToStore(*effect++, dtype, at));
      }
    }
  }

  Val ValueToStore(const Effect& effect, DType dtype, Evaluator& at) {
    const Val value = at[effect.value];
    if (effect.kind == Effect::Kind::kStore) return value;
    if (effect.kind == Effect::Kind::kAccumulate) {
      return LowerElementwise(effect.op, dtype, {at.Load(dtype, effect.address), value});
    }
    const auto continued = [&](DType type, Val so_far) {
      const Val start = Select(context_.is_first, Neutral(builder_, effect.op, type), so_far);
      return LowerElementwise(effect.op, type, {start, Convert(value, so_far.dtype())});
    };
    if (effect.kind == Effect::Kind::kColumnPartial) {
      return continued(dtype, at.Load(dtype, effect.address));
    }
    const DType wide = WideType(effect.op, dtype);
    const Val carries = ScratchLine(std::ssize(kernel_.kept));
    const Val carry = continued(wide, Load({wide, at.lanes()}, carries, at.column()));
    Store(carries, at.column(), carry);
    return Cast(carry, dtype);
  }

  Evaluator row_;
  const RowContext& context_;
  const optimizer::Kernel& kernel_;
  loop::Builder& builder_;
  const Effect* streamed_ = nullptr;  // The store that the last pass is aligned to.
};

}  // namespace

void Sweep(const Evaluator& row, const Stretch& stretch, absl::FunctionRef<void(Evaluator&)> body) {
  loop::Builder& builder = row.builder();
  const auto [begin, end] = stretch.columns;
  const int lanes = stretch.lanes;
  const int step = lanes * stretch.vectors;
  const Val whole_begin = stretch.aligned ? Min(*stretch.aligned, end) : begin;
  const Val whole_end = end - ((end - whole_begin) & (std::max(step, stretch.line) - 1));
  builder.For(whole_begin, whole_end, step, [&](Val column) {
    Evaluator at = row.AtColumns(column, step, std::nullopt);
    body(at);
  });
  const auto masked = [&](Val column, Val limit) {
    const Val ids = builder.Emit(loop::Opcode::kLaneIds, {DType::kI32, lanes});
    Evaluator at = row.AtColumns(column, lanes, ids < Convert(limit - column, DType::kI32));
    body(at);
  };
  if (stretch.aligned) {
    return builder.For(0, 2, 1, [&](Val side) {
      const Val limit = Select(side == 0, whole_begin, stretch.columns.end);
      builder.For(Select(side == 0, stretch.columns.begin, whole_end), limit, lanes,
                  [&](Val column) { masked(column, limit); });
    });
  }
  const auto last = [&](Val column) { masked(column, stretch.columns.end); };
  if (step == lanes && !stretch.padded_end)
    return builder.If(whole_end < end, [&] { last(whole_end); });
  builder.For(whole_end, stretch.padded_end.value_or(end), lanes, last);
}

void LowerRow(Evaluator row, const RowContext& context) {
  RowLowering(std::move(row), context).Run();
}

}  // namespace stitchjit::jit::cpu
