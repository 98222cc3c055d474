#include "jit/cpu/lower.h"

#include "jit/cpu/forms.h"
#include "jit/cpu/row.h"
#include "jit/emit/emitter.h"

namespace stitchjit::jit::cpu {
namespace {

// The tile's blocks are the original rows, which WithRowsAsColumns has made the columns.
void LowerUnrolledRows(Emitter& top, LoopRange all, int lanes) {
  loop::Builder& builder = top.builder();
  if (top.kernel().period == optimizer::kNoValue) {
    return LowerRow(top.AtRow(builder.Index(0)), {.columns = all, .lanes = lanes});
  }
  const Val period = top[top.kernel().period];
  builder.For(all.begin / period, (all.end - 1) / period + 1, 1, [&](Val row) {
    const LoopRange columns = {Max(row * period, all.begin), Min((row + 1) * period, all.end)};
    LowerRow(top.AtRow(row), {.columns = columns, .lanes = lanes});
  });
}

void LowerRows(Emitter& top, const TileBounds& tile, int lanes) {
  const Kernel& kernel = top.kernel();
  loop::Builder& builder = top.builder();
  if (kernel.rows_as_columns) return LowerUnrolledRows(top, tile.blocks, lanes);
  // With several passes a tile spans whole rows, whose length may be a literal in the kernel.
  const LoopRange columns =
      kernel.last_pass() == 0 ? tile.columns : LoopRange{builder.Index(0), top[kernel.columns]};
  if (kernel.run == optimizer::kNoValue) {
    builder.For(tile.blocks.begin, tile.blocks.end, 1, [&](Val row) {
      LowerRow(top.AtRow(row),
               {.columns = columns, .lanes = lanes, .next_row = top.AtRow(row + 1)});
    });
    return;
  }
  const Val run = top[kernel.run];
  const Val block_rows = top[kernel.block_rows];
  const Val blocks_per_run = (run + block_rows - 1) / block_rows;
  builder.For(tile.blocks.begin, tile.blocks.end, 1, [&](Val block) {
    const Val run_start = block / blocks_per_run * run;
    const Val first = run_start + block % blocks_per_run * block_rows;
    const Emitter in_block = top.AtBlock(block);
    const LoopRange rows = {first, Min(first + block_rows, run_start + run)};
    const RowContext whole = {.columns = columns, .lanes = lanes};
    const auto lower_row = [&](Val row, RowContext context) {
      context.is_first = row == first;
      context.next_row = in_block.AtRow(row + 1);
      LowerRow(in_block.AtRow(row), context);
    };
    if (!kernel.staged.empty())
      return LowerStagedRows(in_block, rows, run_start + run, whole, lower_row);
    const Val rest = kernel.jammed_rows > 1 ? ReduceJammedRows(in_block, rows, whole) : rows.begin;
    if (kernel.jammed_rows == optimizer::kRowsPerBlock) return;
    builder.For(rest, rows.end, 1, [&](Val row) { lower_row(row, whole); });
  });
}

}  // namespace

loop::Function Lower(const Kernel& kernel, const Target& target) {
  loop::Builder builder(target.native_half);
  const TileBounds tile = {{builder.Bound(0), builder.Bound(1)},
                           {builder.Bound(2), builder.Bound(3)}};

  Emitter top(kernel, builder);
  top.ComputeAll();
  if (kernel.contraction) {
    LowerMatmul(top, tile, target.lanes());
  } else if (kernel.Has(Effect::Kind::kSort)) {
    LowerSort(top, tile, target.lanes());
  } else {
    LowerRows(top, tile, target.lanes());
  }
  if (kernel.streams) builder.Emit(loop::Opcode::kFence, {});
  return builder.Finish();
}

CallingNeeds NeedsOf(const Kernel& kernel) {
  if (kernel.contraction) return MatmulNeeds(kernel);
  if (kernel.Has(Effect::Kind::kSort)) return SortNeeds();
  const int64_t granule = kernel.last_pass() > 0                  ? 0
                          : kernel.Has(Effect::Kind::kRowPartial) ? optimizer::kColumnsPerBlock
                                                                  : kColumnPadding;
  const CallingNeeds staging = StagingNeeds(kernel);
  return {.column_granule = granule,
          .scratch_bytes = staging.scratch_bytes,
          .scratch_rows = std::ssize(kernel.saved) + (kernel.Has(Effect::Kind::kScan) ? 1 : 0) +
                          staging.scratch_rows};
}

}  // namespace stitchjit::jit::cpu
