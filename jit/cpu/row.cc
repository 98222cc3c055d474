#include "jit/cpu/row.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>
#include <vector>

#include "jit/cpu/lower.h"
#include "jit/elements.h"
#include "jit/elementwise.h"

namespace stitchjit::jit::cpu {
namespace {

using ir::DType;
using ir::Op;
using loop::Variable;
using optimizer::Effect;
using optimizer::kColumnsPerBlock;
using optimizer::Value;

// Folds one block of a row. Successive vectors go to four accumulators in turn, which hides the
// latency of the op; they rotate, so that the loop need not be unrolled.
class BlockFold {
 public:
  BlockFold(loop::Builder& builder, Op op, DType dtype, int lanes)
      : op_(op),
        neutral_(Neutral(builder, op, dtype, lanes)),
        parts_{Variable(neutral_), Variable(neutral_), Variable(neutral_), Variable(neutral_)} {}

  void Add(Val vector, const loop::Mask& mask) const {
    const Val folded = Fold(parts_[0].get(), mask ? Select(*mask, vector, neutral_) : vector);
    for (size_t i = 0; i + 1 < parts_.size(); ++i) parts_[i].set(parts_[i + 1].get());
    parts_.back().set(folded);
  }

  Val Result() const {
    const Val vector =
        Fold(Fold(parts_[0].get(), parts_[2].get()), Fold(parts_[1].get(), parts_[3].get()));
    return FoldLanes(vector, [&](Val a, Val b) { return Fold(a, b); });
  }

 private:
  Val Fold(Val a, Val b) const { return LowerElementwise(op_, a.dtype(), {a, b}); }

  Op op_;
  Val neutral_;
  std::array<Variable, 4> parts_;
};

class RowLowering {
 public:
  RowLowering(Evaluator row, const RowContext& context)
      : row_(std::move(row)), context_(context), kernel_(row_.kernel()), builder_(row_.builder()) {}

  void Run() {
    const int last = kernel_.last_pass();
    for (int pass = 0; pass < last; ++pass) ReducePass(pass);
    WritePass(last);
    const std::vector<Effect> per_row = EffectsWhere([](const Effect& e) { return e.per_row; });
    Perform(per_row, row_);
  }

 private:
  // A value to fold along the row, and what becomes of each block's result.
  struct Reduction {
    Op op;
    ValueId value;
    std::function<void(Val start, Val result)> finish_block;
  };

  template <typename Predicate>
  std::vector<Effect> EffectsWhere(Predicate wanted) const {
    std::vector<Effect> effects;
    std::ranges::copy_if(kernel_.effects, std::back_inserter(effects), wanted);
    return effects;
  }

  static std::vector<ValueId> Inputs(const std::vector<Effect>& effects) {
    std::vector<ValueId> inputs;
    for (const Effect& e : effects) {
      inputs.insert(inputs.end(), {e.value, e.address.pointer, e.address.base, e.address.step});
    }
    return inputs;
  }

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
    const std::vector<Effect> effects = EffectsWhere(
        [](const Effect& e) { return !e.per_row && e.kind != Effect::Kind::kRowPartial; });
    if (!reductions.empty() || !effects.empty()) Pass(pass, reductions, effects);
  }

  void Pass(int pass, const std::vector<Reduction>& reductions,
            const std::vector<Effect>& effects) {
    std::vector<ValueId> roots = Inputs(effects);
    for (const Reduction& reduction : reductions) roots.push_back(reduction.value);
    row_.Compute(roots);
    std::vector<BlockFold> folds;
    const auto sweep = [&](Span columns) {
      Sweep(row_, columns, columns.end, context_.lanes, [&](Evaluator& at) {
        if (context_.supply) context_.supply(at);
        ExchangeKept(pass, at);
        at.Compute(roots);
        for (size_t i = 0; i < folds.size(); ++i) folds[i].Add(at[reductions[i].value], at.mask());
        Perform(effects, at);
      });
    };
    if (reductions.empty()) return sweep(context_.columns);
    builder_.For(context_.columns.begin, context_.columns.end, kColumnsPerBlock, [&](Val start) {
      for (const Reduction& reduction : reductions) {
        folds.emplace_back(builder_, reduction.op, kernel_[reduction.value].dtype, context_.lanes);
      }
      sweep({start, Min(start + kColumnsPerBlock, context_.columns.end)});
      for (size_t i = 0; i < folds.size(); ++i)
        reductions[i].finish_block(start, folds[i].Result());
    });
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
    for (const Effect& effect : effects) {
      const DType dtype = kernel_[effect.value].dtype;
      at.Store(dtype, effect.address, ValueToStore(effect, dtype, at));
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
};

}  // namespace

Val LanesBefore(Val end, Val column, int lanes) {
  const Val ids = column.builder().Emit(loop::Opcode::kLaneIds, {DType::kI32, lanes});
  return ids < Convert(Min(end - column, lanes), DType::kI32);
}

void Sweep(const Evaluator& row, Span columns, Val padded_end, int lanes,
           absl::FunctionRef<void(Evaluator&)> body) {
  const Val whole_end = columns.end - ((columns.end - columns.begin) & (lanes - 1));
  row.builder().For(columns.begin, whole_end, lanes, [&](Val column) {
    Evaluator at = row.AtColumns(column, lanes, std::nullopt);
    body(at);
  });
  const auto masked = [&](Val column) {
    Evaluator at = row.AtColumns(column, lanes, LanesBefore(columns.end, column, lanes));
    body(at);
  };
  if (padded_end.id() == columns.end.id()) {
    row.builder().If(whole_end < columns.end, [&] { masked(whole_end); });
  } else {
    row.builder().For(whole_end, padded_end, lanes, masked);
  }
}

void LowerRow(Evaluator row, const RowContext& context) {
  RowLowering(std::move(row), context).Run();
}

}  // namespace stitchjit::jit::cpu
