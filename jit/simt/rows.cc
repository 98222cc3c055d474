// The threads of a team take a row's vectors round-robin, so that a warp's accesses coalesce. A
// reduction first reduces each thread's columns, and then reduces across the team.
//
// With narrow dtypes threads are coarsened: one does the work of two or four. It has a separate
// accumulator for each of those, so the order of a sum does not depend on the vector width.

#include <algorithm>
#include <bit>

#include "jit/emit/elements.h"
#include "jit/emit/elementwise.h"
#include "jit/simt/forms.h"

namespace stitchjit::jit::simt {
namespace {

using optimizer::kElementsPerThread;

// Above this Kernel::Cost, a row's values would not all stay in registers.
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
        coarsening_(std::max(grid_.lanes / kThreadLanes, 1)),
        lanes_(kernel_.LiteralOf(kernel_.columns) == 1 ? 1 : coarsening_ * kThreadLanes) {}

  // A team past the end must still reach the barriers, so it runs the last row with no columns.
  void Run() {
    const Val team = threads_.id() >> bits_;
    const MaybeCondition exists =
        FillsEveryBlock() ? MaybeCondition() : team < threads_[grid_.count];
    if (kernel_.last_pass() == 0 && !kernel_.Has(Effect::Kind::kRowPartial)) {
      return When(exists, [&] { Work(team, std::nullopt); });
    }
    Work(exists ? Min(team, threads_[grid_.count] - 1) : team, exists);
  }

 private:
  struct RowReduction {
    ir::Op op;
    ValueId value;
  };

  bool FillsEveryBlock() const {
    const auto count = kernel_.LiteralOf(grid_.count);
    const auto bits = kernel_.LiteralOf(grid_.team_bits);
    return count && bits && (*count << *bits) % kThreadsPerBlock == 0;
  }

  void Work(Val team, const MaybeCondition& active) {
    const Emitter top = threads_.Top();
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
    const Emitter in_block = top.AtBlock(block);
    if (kernel_.last_pass() == 0) return DownColumns(in_block, first, end);
    builder_.For(0, height, 1, [&](Val i) {
      Row(in_block.AtRow(Min(first + i, end - 1)), Both(active, first + i < end), i == 0);
    });
  }

  loop::Mask MaskAt(Val column) const {
    return lanes_ == 1 ? std::nullopt : threads_.MaskAt(column, columns_, kernel_.columns, lanes_);
  }

  // Each thread takes one vector of columns down the rows, with its partials in registers.
  void DownColumns(const Emitter& block, Val first_row, Val end_row) {
    const std::vector<Effect> reductions =
        kernel_.EffectsWhere([](auto& e) { return e.kind == Effect::Kind::kColumnPartial; });
    const std::vector<Effect> others =
        kernel_.EffectsWhere([](auto& e) { return e.kind != Effect::Kind::kColumnPartial; });
    const Val column = ((part_ << bits_) + member_) * lanes_;
    builder_.If(column < columns_, [&] {
      Emitter down = block.AtColumns(column, lanes_, MaskAt(column));
      down.Compute(OperandsOf(kernel_.effects));
      const ColumnPartials partials(reductions, down);
      builder_.For(first_row, end_row, 1, [&](Val row) {
        Emitter at = down.AtRow(row);
        partials.Add(at);
        Perform(others, at);
      });
      partials.Store();
    });
  }

  void Row(Emitter row, const MaybeCondition& active, Val is_first) {
    KeepInRegisters(row, active);
    for (int pass = 0; pass < kernel_.last_pass(); ++pass) {
      const std::vector<ValueId> ids = kernel_.ReductionsIn(pass);
      std::vector<RowReduction> reductions;
      reductions.reserve(ids.size());
      for (const ValueId id : ids) reductions.push_back({kernel_[id].op, kernel_[id].operands[0]});
      const std::vector<Val> results = Pass(row, active, reductions, {}, {});
      for (size_t i = 0; i < ids.size(); ++i)
        row.Bind(ids[i], Cast(results[i], kernel_[ids[i]].dtype));
    }

    const auto is_partial = [](const Effect& e) { return e.kind == Effect::Kind::kRowPartial; };
    const std::vector<Effect> partials = kernel_.EffectsWhere(is_partial);
    std::vector<RowReduction> reductions;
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
  std::vector<Val> Pass(Emitter& row, const MaybeCondition& active,
                        const std::vector<RowReduction>& reductions,
                        const std::vector<Effect>& effects, Val is_first) {
    std::vector<ValueId> roots = OperandsOf(effects);
    std::vector<std::vector<Accumulator>> totals;
    for (const auto& [op, value] : reductions) {
      roots.push_back(value);
      totals.emplace_back();
      for (int i = 0; i < coarsening_; ++i)
        totals.back().emplace_back(builder_, op, ComputeType(kernel_[value].dtype));
    }
    if (roots.empty()) return {};
    row.Compute(roots);
    ForEachVector(row, active, [&](Emitter& at) {
      at.Compute(roots);
      for (size_t i = 0; i < totals.size(); ++i) {
        const ir::Op op = reductions[i].op;
        const auto combine = [&](Val a, Val b) { return LowerElementwise(op, a.dtype(), {a, b}); };
        Val vector = at[reductions[i].value];
        if (at.mask()) vector = Select(*at.mask(), vector, Neutral(builder_, op, vector.dtype()));
        for (int j = 0; j < coarsening_; ++j)
          totals[i][j].Add(ReduceLanes(ShareOf(vector, j), combine));
      }
      Perform(effects, at, is_first);
    });
    std::vector<Val> results(totals.size());
    for (size_t i = 0; i < totals.size(); ++i)
      results[i] = threads_.ReduceTeam(reductions[i].op, ReduceTotals(reductions[i].op, totals[i]));
    return results;
  }

  // The lanes of one of the threads that were coarsened into this one.
  Val ShareOf(Val vector, int number) const {
    return coarsening_ == 1 ? vector : Subvector(vector, number * kThreadLanes, kThreadLanes);
  }

  // Reduces a coarsened thread's accumulators, as the first steps of ReduceTeam's tree would.
  static Val ReduceTotals(ir::Op op, absl::Span<const Accumulator> totals) {
    if (totals.size() == 1) return totals[0].get();
    const Val low = ReduceTotals(op, totals.first(totals.size() / 2));
    return LowerElementwise(op, low.dtype(),
                            {low, ReduceTotals(op, totals.last(totals.size() / 2))});
  }

  // If the rows are known to be short, unrolls the loop over a thread's vectors. Later passes then
  // reuse, in registers, whatever earlier passes loaded or computed.
  void KeepInRegisters(const Emitter& row, const MaybeCondition& active) {
    const auto columns = kernel_.LiteralOf(kernel_.columns);
    const auto bits = kernel_.LiteralOf(grid_.team_bits);
    if (kernel_.last_pass() == 0 || !columns || !bits ||
        *columns > coarsening_ * kElementsPerThread << *bits ||
        kernel_.Cost() * std::max(coarsening_ / 2, 1) > kMaxResidentCost)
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

  void ForEachVector(const Emitter& row, const MaybeCondition& active,
                     absl::FunctionRef<void(Emitter&)> body) {
    for (Emitter& at : resident_) {
      at.Inherit(row);
      body(at);
    }
    if (!resident_.empty()) return;
    const Val stride = lanes_ << bits_;
    const Val width = coarsening_ * kElementsPerThread << bits_;
    const Val first = part_ * width + member_ * lanes_;
    Val end = kernel_.last_pass() > 0 ? columns_ : Min((part_ + 1) * width, columns_);
    if (active) end = Select(*active, end, 0);
    const Val iterations =
        (end - first + stride - 1) >> (bits_ + std::countr_zero<unsigned>(lanes_));
    builder_.For(0, iterations, 1, [&](Val iteration) {
      const Val column = first + iteration * stride;
      Emitter at = row.AtColumns(column, lanes_, MaskAt(column));
      body(at);
    });
  }

  DType TypeOf(const Effect& effect) const { return kernel_[effect.value].dtype; }

  Threads& threads_;
  const optimizer::Kernel& kernel_;
  const optimizer::Grid& grid_;
  loop::Builder& builder_;
  const Val columns_, bits_;
  const Val member_;      // This thread's index in its team.
  const int coarsening_;  // How many threads' work this thread does.
  const int lanes_;
  Val part_;
  std::vector<Emitter> resident_;
};

}  // namespace

void LowerRows(Threads& threads) { RowLowering(threads).Run(); }

}  // namespace stitchjit::jit::simt
