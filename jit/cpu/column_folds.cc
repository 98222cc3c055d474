#include "jit/cpu/column_folds.h"

#include <vector>

#include "jit/elementwise.h"

namespace stitchjit::jit::cpu {
namespace {

using optimizer::Effect;

// The partials at one vector of columns, in registers.
class Partials {
 public:
  Partials(const Evaluator& at, std::optional<Val> is_first) : at_(at) {
    for (const Effect& effect : at.kernel().effects) {
      const Val neutral = Neutral(at.builder(), effect.op, TypeOf(effect), at.lanes());
      totals_.emplace_back(
          is_first ? Select(*is_first, neutral, at.Load(TypeOf(effect), effect.address)) : neutral);
    }
  }

  void Fold(const Evaluator& row) const {
    Evaluator at = row.AtColumns(at_.column(), at_.lanes(), at_.mask());
    const loop::Variable* total = totals_.data();
    for (const Effect& effect : at.kernel().effects) {
      total->set(LowerElementwise(effect.op, TypeOf(effect), {total->get(), at[effect.value]}));
      ++total;
    }
  }

  void Store() const {
    const loop::Variable* total = totals_.data();
    for (const Effect& effect : at_.kernel().effects)
      at_.Store(TypeOf(effect), effect.address, total++->get());
  }

 private:
  ir::DType TypeOf(const Effect& effect) const { return at_.kernel()[effect.value].dtype; }

  const Evaluator& at_;
  std::vector<loop::Variable> totals_;
};

Evaluator EnterRow(const Evaluator& block, Val number) {
  Evaluator row = block.AtRow(number);
  row.Compute(Inputs(block.kernel().effects));
  return row;
}

}  // namespace

Val FoldJammedRows(const Evaluator& block, Span rows, const RowContext& context) {
  loop::Builder& builder = block.builder();
  const int count = block.kernel().jammed_rows;
  const Stretch stretch = {context.columns, context.lanes, block.kernel().vectors};
  if (count == optimizer::kRowsPerBlock) {
    Sweep(EnterRow(block, rows.begin), stretch, [&](Evaluator& at) {
      const Partials partials(at, std::nullopt);
      builder.For(rows.begin, rows.end, 1, [&](Val row) { partials.Fold(EnterRow(block, row)); });
      partials.Store();
    });
    return rows.end;
  }
  const Val rest = rows.end - ((rows.end - rows.begin) & (count - 1));
  builder.For(rows.begin, rest, count, [&](Val first) {
    std::vector<Evaluator> together;
    together.reserve(count);
    for (int i = 0; i < count; ++i) together.push_back(EnterRow(block, first + i));
    Sweep(together[0], stretch, [&](Evaluator& at) {
      const Partials partials(at, first == rows.begin);
      for (const Evaluator& row : together) partials.Fold(row);
      partials.Store();
    });
  });
  return rest;
}

}  // namespace stitchjit::jit::cpu
