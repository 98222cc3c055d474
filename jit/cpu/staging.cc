#include "jit/cpu/staging.h"

#include <vector>

#include "jit/elements.h"
#include "jit/shuffles.h"

namespace stitchjit::jit::cpu {
namespace {

using optimizer::Kernel;
using optimizer::kMinStagedRows;

// A kernel with one pass stages this many columns at a time.
constexpr int64_t kChunk = optimizer::kColumnsPerBlock;
// Between staged rows, so that they fall in different sets of the cache.
constexpr int64_t kGap = 16;

// The last square of a run ends with the run, so it may begin before its block does.
int64_t RowsOfStage(const Kernel& kernel) {
  return kMinStagedRows + kernel[kernel.block_rows].immediate;
}

int64_t BytesPerColumn(const Kernel& kernel) {
  int64_t bytes = 0;
  for (const ValueId load : kernel.staged)
    bytes += RowsOfStage(kernel) * ByteWidth(kernel[load].dtype);
  return bytes;
}

void Stage(Evaluator first_row, ValueId id, Span rows, Val run_end, Span columns, int lanes,
           Val stage, Val pitch) {
  loop::Builder& builder = first_row.builder();
  const optimizer::Value& load = first_row.kernel()[id];
  const Val pointer = first_row[load.operands[0]];
  const Val base = first_row[load.operands[1]];
  const Val step = first_row[load.operands[2]];
  builder.For(columns.begin, columns.end, lanes, [&](Val column) {
    std::vector<Val> starts(lanes);
    for (int i = 0; i < lanes; ++i) starts[i] = base + step * Min(column + i, columns.end - 1);
    builder.For(rows.begin, rows.end, lanes, [&](Val row) {
      const Val down = Min(row, run_end - lanes) - rows.begin;
      std::vector<Val> square(lanes);
      for (int i = 0; i < lanes; ++i)
        square[i] = Load({StorageType(load.dtype), lanes}, pointer, starts[i] + down);
      square = Transpose(std::move(square));
      const Val to = (down + kMinStagedRows) * pitch + (column - columns.begin);
      for (int i = 0; i < lanes; ++i) Store(stage, i * pitch + to, square[i]);
    });
  });
}

}  // namespace

CallingNeeds StagingNeeds(const Kernel& kernel) {
  const int64_t bytes = BytesPerColumn(kernel);
  if (kernel.last_pass() == 0) return {.scratch_bytes = bytes * (kChunk + kGap)};
  return {.scratch_bytes = bytes * kGap, .scratch_lines = bytes / 8};
}

void LowerStagedRows(const Evaluator& block, Span rows, Val run_end, const RowContext& context,
                     absl::FunctionRef<void(Val row, RowContext)> lower_row) {
  const Kernel& kernel = block.kernel();
  loop::Builder& builder = block.builder();
  const Val padded = (block.known(kernel.columns) + (kColumnPadding - 1)) & -kColumnPadding;
  const Val pitch = (kernel.last_pass() == 0 ? builder.Index(kChunk) : padded) + kGap;
  std::vector<Val> stages;
  Val used = padded * (8 * std::ssize(kernel.kept));
  for (const ValueId load : kernel.staged) {
    stages.push_back(builder.Emit(loop::Opcode::kScratch, {}, {used}));
    used = used + pitch * (RowsOfStage(kernel) * ByteWidth(kernel[load].dtype));
  }

  const auto lower_chunk = [&](Span columns) {
    for (size_t i = 0; i < stages.size(); ++i) {
      Stage(block.AtRow(rows.begin), kernel.staged[i], rows, run_end, columns, context.lanes,
            stages[i], pitch);
    }
    builder.For(rows.begin, rows.end, 1, [&](Val row) {
      const Val start = (row - rows.begin + kMinStagedRows) * pitch - columns.begin;
      RowContext staged = context;
      staged.columns = columns;
      staged.supply = [&](Evaluator& at) {
        for (size_t i = 0; i < stages.size(); ++i) {
          const ir::DType dtype = kernel[kernel.staged[i]].dtype;
          at.Bind(kernel.staged[i], Decode(dtype, Load({StorageType(dtype), at.lanes()}, stages[i],
                                                       start + at.column())));
        }
      };
      lower_row(row, staged);
    });
  };
  if (kernel.last_pass() > 0) return lower_chunk(context.columns);
  builder.For(context.columns.begin, context.columns.end, kChunk,
              [&](Val begin) { lower_chunk({begin, Min(begin + kChunk, context.columns.end)}); });
}

}  // namespace stitchjit::jit::cpu
