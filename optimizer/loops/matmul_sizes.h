// The sizes of a matmul, and the choice between our kernel and a vendor's library.
#pragma once

#include <limits>

#include "ir/graph.h"
#include "optimizer/facts/size_class.h"

namespace stitchjit::optimizer {

// A matmul as `batch` products of [rows, depth] by [depth, columns]. If the right operand is a
// single matrix, all leading axes of the left operand count as rows.
struct MatmulSizes {
  ir::SymbolicShape batch, rows;
  ir::Polynomial depth, columns;
};
MatmulSizes SizesOf(const ir::Graph& graph, const ir::Node& matmul);

// The greatest size or stride that the library takes, since its parameters are ints.
inline constexpr int64_t kMaxLibrarySide = std::numeric_limits<int32_t>::max();

// The library sums in its own order, so this depends on the dtype and the sizes alone.
bool SuitsLibrary(const ir::Graph& graph, const ir::Node& matmul, SizeClass& size_class);

}  // namespace stitchjit::optimizer
