// The vector loops along one row of a kernel.
#pragma once

#include <functional>

#include "absl/functional/function_ref.h"
#include "jit/evaluator.h"

namespace stitchjit::jit::cpu {

struct Span {
  Val begin, end;
};

struct TileBounds {
  Span blocks, columns;
};

// The lanes from `column` that lie before `end`.
Val LanesBefore(Val end, Val column, int lanes);

// Visits whole vectors of `columns`, then masked ones as far as `padded_end`.
void Sweep(const Evaluator& row, Span columns, Val padded_end, int lanes,
           absl::FunctionRef<void(Evaluator&)> body);

struct RowContext {
  Span columns;
  int lanes;
  Val is_first = {};                                 // Of its block, in a kernel with runs.
  std::function<void(Evaluator&)> supply = nullptr;  // Binds a matmul's product.
};

// Emits every pass over the row, and its effects.
void LowerRow(Evaluator row, const RowContext& context);

}  // namespace stitchjit::jit::cpu
