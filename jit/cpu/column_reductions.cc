// Unroll-and-jam for kernels that only reduce down the columns. The partial results stay in
// registers across the jammed rows, instead of being loaded and stored for each row.
#include <vector>

#include "jit/cpu/forms.h"

namespace stitchjit::jit::cpu {
namespace {

Emitter EnterRow(const Emitter& block, Val number) {
  Emitter row = block.AtRow(number);
  row.Compute(OperandsOf(block.kernel().effects));
  return row;
}

void AddRow(const ColumnPartials& partials, const Emitter& row, const Emitter& at) {
  Emitter element = row.AtColumns(at.column(), at.lanes(), at.mask());
  partials.Add(element);
}

}  // namespace

Val ReduceJammedRows(const Emitter& block, LoopRange rows, const RowContext& context) {
  loop::Builder& builder = block.builder();
  const int count = block.kernel().jammed_rows;
  const VectorLoop shape = {context.columns, context.lanes, block.kernel().vectors};
  if (count == optimizer::kRowsPerBlock) {
    ForEachVector(EnterRow(block, rows.begin), shape, [&](Emitter& at) {
      const ColumnPartials partials(block.kernel().effects, at);
      builder.For(rows.begin, rows.end, 1,
                  [&](Val row) { AddRow(partials, EnterRow(block, row), at); });
      partials.Store();
    });
    return rows.end;
  }
  const Val rest = rows.end - ((rows.end - rows.begin) & (count - 1));
  builder.For(rows.begin, rest, count, [&](Val first) {
    std::vector<Emitter> jammed;
    jammed.reserve(count);
    for (int i = 0; i < count; ++i) jammed.push_back(EnterRow(block, first + i));
    ForEachVector(jammed[0], shape, [&](Emitter& at) {
      const ColumnPartials partials(block.kernel().effects, at, first == rows.begin);
      for (const Emitter& row : jammed) AddRow(partials, row, at);
      partials.Store();
    });
  });
  return rest;
}

}  // namespace stitchjit::jit::cpu
