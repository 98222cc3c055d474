// The vector loops along one row of a kernel.
#pragma once

#include <functional>
#include <optional>

#include "absl/functional/function_ref.h"
#include "jit/emit/emitter.h"

namespace stitchjit::jit::cpu {

// Emits a loop over `whole` in chunks of `size`. The last chunk may be shorter.
void ForEachChunk(LoopRange whole, int64_t size, absl::FunctionRef<void(LoopRange)> body);

// The part of a kernel's iteration space that one invocation computes.
struct TileBounds {
  LoopRange blocks, columns;
};

struct VectorLoop {
  LoopRange columns;
  int lanes;
  int vectors = 1;                               // The unroll factor of the main loop.
  std::optional<Val> padded_end = std::nullopt;  // If given, the masked tail continues to here.
  // If given, the main loop starts at column `aligned` and covers whole cache lines, of `line`
  // columns each. A masked head takes the columns before it.
  std::optional<Val> aligned = std::nullopt;
  int line = 1;
};

// Emits a main loop over whole vectors of columns, and a masked tail for the rest.
void ForEachVector(const Emitter& row, const VectorLoop& shape,
                   absl::FunctionRef<void(Emitter&)> body);

// Rounds up to a multiple of kColumnPadding.
Val PadColumns(Val columns);

struct RowContext {
  LoopRange columns;
  int lanes;
  Val is_first = {};  // Whether this is its block's first row. Only for a kernel with runs.
  std::optional<Emitter> next_row = std::nullopt;  // To prefetch. It may be past the last row.
  // Called at each vector, to bind values that are in scratch: a matmul's product, or staged loads.
  std::function<void(Emitter&)> bind_inputs = nullptr;
};

// Emits every pass over the row, and its effects.
void LowerRow(Emitter row, const RowContext& context);

}  // namespace stitchjit::jit::cpu
