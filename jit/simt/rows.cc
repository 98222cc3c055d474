// A team's threads take turns along a row, a vector each, so that a warp's accesses coalesce. A
// reduction folds each thread's columns, and then the team. A thread that stands for several keeps
// a total for each, so the order of a sum does not depend on the width of the vectors.

#include <algorithm>
#include <bit>
#include <numeric>

#include "jit/elements.h"
#include "jit/elementwise.h"
#include "jit/simt/forms.h"

namespace stitchjit::jit::simt {
namespace {

using ir::DType;
using loop::Variable;
using optimizer::Effect;
using optimizer::kElementsPerThread;
using optimizer::Value;

// Beyond this, in the units of the op table, a row's values would not all stay in registers.
constexpr int64_t kMaxResidentCost = 120;

class RowLowering {
 public:
  explicit RowLowering(Threads& threads)
      : threads_(threads),
        kernel_(threads.kernel()),
        grid_(threads.grid()),
        builder_(threads.builder()),
        columns_(threads[kernel_.columns]),
        bits_(threads[grid_.team_bits]),
        member_(threads.thread() & ((1 << bits_) - 1)),
        merged_(std::max(grid_.lanes / kThreadLanes, 1)),
        lanes_(kernel_.LiteralOf(kernel_.columns) == 1 ? 1 : merged_ * kThreadLanes) {}

  // A team that is past the end still has to reach the barriers, so it goes through the last one's
  // motions with no columns.
  void Run() {
    const Val team = threads_.id() >> bits_;
    const Guard exists = FillsEveryBlock() ? Guard() : team < threads_[grid_.count];
    if (kernel_.last_pass() == 0 && !kernel_.Has(Effect::Kind::kRowPartial)) {
      return When(exists, [&] { Work(team, std::nullopt); });
    }
    Work(exists ? Min(team, threads_[grid_.count] - 1) : team, exists);
  }

 private:
  struct Reduction {
    ir::Op op;
    ValueId value;
  };

  bool FillsEveryBlock() const {
    const auto count = kernel_.LiteralOf(grid_.count);
    const auto bits = kernel_.LiteralOf(grid_.team_bits);
    return count && bits && (*count << *bits) % kThreadsPerBlock == 0;
  }

  void Work(Val team, const Guard& active) {
    const Evaluator top = threads_.Top();
    const Val zero = builder_.Index(0);
    const auto [block, part] = kernel_.LiteralOf(grid_.parts) == 1 ? Division{team, zero}
                               : grid_.parts == grid_.count ? Division{zero, team}
                                                            : Divide(team, threads_[grid_.parts]);
    part_ = part;
    if (kernel_.run == optimizer::kNoValue) return Row(top.AtRow(block), active, {});

    const Val run = threads_[kernel_.run];
    const Val height = Min(threads_[kernel_.block_rows], run);
    const auto [outer, within] = Divide(block, Divide(run + height - 1, height).quotient);
    const Val first = outer * run + within * height;
    const Val end = Min(first + height, (outer + 1) * run);
    const Evaluator in_block = top.AtBlock(block);
    if (kernel_.last_pass() == 0) return DownColumns(in_block, first, end);
    builder_.For(0, height, 1, [&](Val i) {
      Row(in_block.AtRow(Min(first + i, end - 1)), Both(active, first + i < end), i == 0);
    });
  }

  loop::Mask MaskAt(Val column) const {
    return lanes_ == 1 ? std::nullopt : threads_.MaskAt(column, columns_, kernel_.columns, lanes_);
  }

  // Each thread takes one vector of columns down the rows, with its partials in registers.
  void DownColumns(const Evaluator& block, Val first_row, Val end_row) {
    const std::vector<Effect> folds =
        kernel_.EffectsWhere([](auto& e) { return e.kind == Effect::Kind::kColumnPartial; });
    const std::vector<Effect> others =
        kernel_.EffectsWhere([](auto& e) { return e.kind != Effect::Kind::kColumnPartial; });
    const Val column = ((part_ << bits_) + member_) * lanes_;
    builder_.If(column < columns_, [&] {
      Evaluator down = block.AtColumns(column, lanes_, MaskAt(column));
      down.Compute(Inputs(kernel_.effects));
      std::vector<Variable> totals;
      totals.reserve(folds.size());
      for (const Effect& fold : folds)
        totals.emplace_back(Neutral(builder_, fold.op, TypeOf(fold), lanes_));
      builder_.For(first_row, end_row, 1, [&](Val row) {
        Evaluator at = down.AtRow(row);
        for (size_t i = 0; i < folds.size(); ++i) {
          totals[i].set(LowerElementwise(folds[i].op, TypeOf(folds[i]),
                                         {totals[i].get(), at[folds[i].value]}));
        }
        Perform(others, at);
      });
      for (size_t i = 0; i < folds.size(); ++i)
        down.Store(TypeOf(folds[i]), folds[i].address, totals[i].get());
    });
  }

  void Row(Evaluator row, const Guard& active, Val is_first) {
    KeepInRegisters(row, active);
    for (int pass = 0; pass < kernel_.last_pass(); ++pass) {
      std::vector<ValueId> ids;
      std::vector<Reduction> reductions;
      for (ValueId id = 0; id < std::ssize(kernel_.values); ++id) {
        const Value& value = kernel_[id];
        if (value.kind != Value::Kind::kRowReduce || value.stage != pass + 1) continue;
        ids.push_back(id);
        reductions.push_back({value.op, value.operands[0]});
      }
      const std::vector<Val> results = Pass(row, active, reductions, {}, {});
      for (size_t i = 0; i < ids.size(); ++i)
        row.Bind(ids[i], Cast(results[i], kernel_[ids[i]].dtype));
    }

    const auto is_partial = [](const Effect& e) { return e.kind == Effect::Kind::kRowPartial; };
    const std::vector<Effect> partials = kernel_.EffectsWhere(is_partial);
    std::vector<Reduction> reductions;
    reductions.reserve(partials.size());
    for (const Effect& partial : partials) reductions.push_back({partial.op, partial.value});
    const std::vector<Val> results =
        Pass(row, active, reductions,
             kernel_.EffectsWhere([&](auto& e) { return !e.per_row && !is_partial(e); }), is_first);

    const std::vector<Effect> per_row =
        kernel_.EffectsWhere([&](auto& e) { return e.per_row && !is_partial(e); });
    if (partials.empty() && per_row.empty()) return;
    When(Both(active, member_ == 0), [&] {
      Perform(per_row, row);
      for (size_t i = 0; i < partials.size(); ++i) {
        const optimizer::Address& to = partials[i].address;
        Store(row[to.pointer], row[to.base] + part_, Encode(TypeOf(partials[i]), results[i]));
      }
    });
  }

  // Returns the result of each reduction.
  std::vector<Val> Pass(Evaluator& row, const Guard& active,
                        const std::vector<Reduction>& reductions,
                        const std::vector<Effect>& effects, Val is_first) {
    std::vector<ValueId> roots = Inputs(effects);
    std::vector<std::vector<Variable>> totals;
    for (const auto& [op, value] : reductions) {
      roots.push_back(value);
      totals.emplace_back();
      for (int i = 0; i < merged_; ++i)
        totals.back().emplace_back(Neutral(builder_, op, kernel_[value].dtype));
    }
    if (roots.empty()) return {};
    row.Compute(roots);
    Sweep(row, active, [&](Evaluator& at) {
      at.Compute(roots);
      for (size_t i = 0; i < totals.size(); ++i) {
        const ir::Op op = reductions[i].op;
        const auto fold = [&](Val a, Val b) { return LowerElementwise(op, a.dtype(), {a, b}); };
        Val vector = at[reductions[i].value];
        if (at.mask()) vector = Select(*at.mask(), vector, Neutral(builder_, op, vector.dtype()));
        for (int j = 0; j < merged_; ++j)
          totals[i][j].set(fold(totals[i][j].get(), FoldLanes(ShareOf(vector, j), fold)));
      }
      Perform(effects, at, is_first);
    });
    std::vector<Val> results(totals.size());
    for (size_t i = 0; i < totals.size(); ++i)
      results[i] = threads_.FoldTeam(reductions[i].op, FoldTotals(reductions[i].op, totals[i]));
    return results;
  }

  // The lanes of one of the threads that this one stands for.
  Val ShareOf(Val vector, int number) const {
    if (merged_ == 1) return vector;
    std::vector<uint64_t> lanes(kThreadLanes);
    std::iota(lanes.begin(), lanes.end(), number * kThreadLanes);
    return Shuffle(vector, vector, std::move(lanes));
  }

  // The first levels of the team's tree.
  static Val FoldTotals(ir::Op op, absl::Span<const Variable> totals) {
    if (totals.size() == 1) return totals[0].get();
    const Val low = FoldTotals(op, totals.first(totals.size() / 2));
    return LowerElementwise(op, low.dtype(), {low, FoldTotals(op, totals.last(totals.size() / 2))});
  }

  // Where the rows are known to be short, a thread's few vectors are unrolled. Later passes then
  // find all that earlier ones loaded or computed.
  void KeepInRegisters(const Evaluator& row, const Guard& active) {
    const auto columns = kernel_.LiteralOf(kernel_.columns);
    const auto bits = kernel_.LiteralOf(grid_.team_bits);
    if (kernel_.last_pass() == 0 || !columns || !bits ||
        *columns > merged_ * kElementsPerThread << *bits ||
        kernel_.Cost() * std::max(merged_ / 2, 1) > kMaxResidentCost)
      return;
    const int64_t stride = int64_t{lanes_} << *bits;
    for (int64_t start = 0; start < *columns; start += stride) {
      const Val column = member_ * lanes_ + start;
      const Val end = active ? Select(*active, columns_, 0) : columns_;
      const bool whole = !active && start + stride <= *columns;
      resident_.push_back(row.AtColumns(
          column, lanes_, whole ? loop::Mask() : threads_.LanesBefore(column, end, lanes_)));
    }
  }

  void Sweep(const Evaluator& row, const Guard& active, absl::FunctionRef<void(Evaluator&)> body) {
    for (Evaluator& at : resident_) {
      at.Inherit(row);
      body(at);
    }
    if (!resident_.empty()) return;
    const Val stride = lanes_ << bits_;
    const Val width = merged_ * kElementsPerThread << bits_;
    const Val first = part_ * width + member_ * lanes_;
    Val end = kernel_.last_pass() > 0 ? columns_ : Min((part_ + 1) * width, columns_);
    if (active) end = Select(*active, end, 0);
    const Val turns = (end - first + stride - 1) >> (bits_ + std::countr_zero<unsigned>(lanes_));
    builder_.For(0, turns, 1, [&](Val turn) {
      const Val column = first + turn * stride;
      Evaluator at = row.AtColumns(column, lanes_, MaskAt(column));
      body(at);
    });
  }

  DType TypeOf(const Effect& effect) const { return kernel_[effect.value].dtype; }

  Threads& threads_;
  const optimizer::Kernel& kernel_;
  const optimizer::Grid& grid_;
  loop::Builder& builder_;
  const Val columns_, bits_, member_;
  const int merged_;  // The threads that one stands for.
  const int lanes_;
  Val part_;
  std::vector<Evaluator> resident_;
};

}  // namespace

void LowerRows(Threads& threads) { RowLowering(threads).Run(); }

}  // namespace stitchjit::jit::simt
