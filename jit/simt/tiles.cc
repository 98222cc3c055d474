// Tiled transposes. A block copies a tile of each staged load to shared memory. Adjacent threads
// take adjacent rows for that copy, and adjacent columns afterwards, so all accesses coalesce.

#include "jit/emit/elements.h"
#include "jit/simt/forms.h"

namespace stitchjit::jit::simt {

using optimizer::kTilePitch;
using optimizer::kTileSide;

static_assert(kTileSide * kTileSide == kThreadsPerBlock * kThreadLanes);

void LowerTiles(Threads& threads) {
  const optimizer::Kernel& kernel = threads.kernel();
  loop::Builder& builder = threads.builder();
  const Val rows = threads[threads.grid().count];
  const Val columns = threads[kernel.columns];
  const Division tile = Divide(threads.block(), threads[threads.grid().parts]);
  const Val first_row = tile.quotient * kTileSide;
  const Val first_column = tile.remainder * kTileSide;
  const Emitter top = threads.Top();

  std::vector<Val> buffers;
  buffers.reserve(kernel.staged.size());
  for (const ValueId load : kernel.staged)
    buffers.push_back(threads.Shared(StorageType(kernel[load].dtype), kTileSide * kTilePitch));

  // A tile that crosses an edge repeats the last row or column.
  const Division reading = Divide(threads.thread(), builder.Index(kTileSide));
  Emitter row = top.AtRow(Min(first_row + reading.remainder, rows - 1));
  row.Compute(kernel.staged);
  for (int64_t more = 0; more < kTileSide; more += kThreadsPerBlock / kTileSide) {
    const Val across = reading.quotient + more;
    Emitter at = row.AtColumns(Min(first_column + across, columns - 1), 1, std::nullopt);
    for (size_t i = 0; i < buffers.size(); ++i) {
      Store(buffers[i], reading.remainder * kTilePitch + across,
            Encode(kernel[kernel.staged[i]].dtype, at[kernel.staged[i]]));
    }
  }
  threads.Barrier();

  const Division writing = Divide(threads.thread() * kThreadLanes, builder.Index(kTileSide));
  const Val column = first_column + writing.remainder;
  builder.If((first_row + writing.quotient < rows) & (column < columns), [&] {
    Emitter at =
        top.AtRow(first_row + writing.quotient)
            .AtColumns(column, kThreadLanes, threads.MaskAt(column, columns, kernel.columns));
    const Val places = writing.quotient * kTilePitch + writing.remainder +
                       builder.LaneIds(ir::DType::kI64, kThreadLanes);
    for (size_t i = 0; i < buffers.size(); ++i) {
      const ir::DType dtype = kernel[kernel.staged[i]].dtype;
      at.Bind(kernel.staged[i],
              Decode(dtype, Load({StorageType(dtype), kThreadLanes}, buffers[i], places)));
    }
    Perform(kernel.effects, at);
  });
}

}  // namespace stitchjit::jit::simt
