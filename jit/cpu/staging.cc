// Tiled transposes. A load that is contiguous down the rows would touch a new cache line for each
// column. So a block of rows first transposes its elements into scratch, in tiles of lanes x lanes.
#include <vector>

#include "jit/cpu/forms.h"
#include "jit/emit/elements.h"
#include "jit/emit/shuffles.h"

namespace stitchjit::jit::cpu {
namespace {

using optimizer::kMinStagedRows;

// A kernel with one pass transposes this many columns at a time.
constexpr int64_t kChunk = optimizer::kColumnsPerBlock;
// Padding between staged rows, in elements, so that they fall in different cache sets.
constexpr int64_t kGap = 16;

// A run's last tile is moved back to end where the run ends, so it may begin before its block. The
// buffer has kMinStagedRows extra rows at its start for that.
int64_t BufferRows(const Kernel& kernel) {
  return kMinStagedRows + kernel[kernel.block_rows].immediate;
}

int64_t BytesPerColumn(const Kernel& kernel) {
  int64_t bytes = 0;
  for (const ValueId load : kernel.staged)
    bytes += BufferRows(kernel) * ByteWidth(kernel[load].dtype);
  return bytes;
}

void Stage(Emitter first_row, ValueId id, LoopRange rows, Val run_end, LoopRange columns, int lanes,
           Val buffer, Val pitch) {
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
      std::vector<Val> tile(lanes);
      for (int i = 0; i < lanes; ++i)
        tile[i] = Load({StorageType(load.dtype), lanes}, pointer, starts[i] + down);
      tile = Transpose(std::move(tile));
      const Val to = (down + kMinStagedRows) * pitch + (column - columns.begin);
      for (int i = 0; i < lanes; ++i) Store(buffer, i * pitch + to, tile[i]);
    });
  });
}

}  // namespace

CallingNeeds StagingNeeds(const Kernel& kernel) {
  const int64_t bytes = BytesPerColumn(kernel);
  if (kernel.last_pass() == 0) return {.scratch_bytes = bytes * (kChunk + kGap)};
  return {.scratch_bytes = bytes * kGap, .scratch_rows = bytes / 8};
}

void LowerStagedRows(const Emitter& block, LoopRange rows, Val run_end, const RowContext& context,
                     absl::FunctionRef<void(Val row, RowContext)> lower_row) {
  const Kernel& kernel = block.kernel();
  loop::Builder& builder = block.builder();
  const Val padded = PadColumns(block.known(kernel.columns));
  const Val pitch = (kernel.last_pass() == 0 ? builder.Index(kChunk) : padded) + kGap;
  std::vector<Val> buffers;
  Val used = padded * (8 * std::ssize(kernel.saved));
  for (const ValueId load : kernel.staged) {
    buffers.push_back(builder.Scratch(used));
    used = used + pitch * (BufferRows(kernel) * ByteWidth(kernel[load].dtype));
  }

  const auto lower_chunk = [&](LoopRange columns) {
    for (size_t i = 0; i < buffers.size(); ++i) {
      Stage(block.AtRow(rows.begin), kernel.staged[i], rows, run_end, columns, context.lanes,
            buffers[i], pitch);
    }
    builder.For(rows.begin, rows.end, 1, [&](Val row) {
      const Val start = (row - rows.begin + kMinStagedRows) * pitch - columns.begin;
      RowContext staged = context;
      staged.columns = columns;
      staged.bind_inputs = [&](Emitter& at) {
        for (size_t i = 0; i < buffers.size(); ++i) {
          const ir::DType dtype = kernel[kernel.staged[i]].dtype;
          at.Bind(kernel.staged[i], Decode(dtype, Load({StorageType(dtype), at.lanes()}, buffers[i],
                                                       start + at.column())));
        }
      };
      lower_row(row, staged);
    });
  };
  if (kernel.last_pass() > 0) return lower_chunk(context.columns);
  ForEachChunk(context.columns, kChunk, lower_chunk);
}

}  // namespace stitchjit::jit::cpu
