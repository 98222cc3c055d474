#include "optimizer/loops/matmul_sizes.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace stitchjit::optimizer {
namespace {

using ir::Polynomial;

// With fewer multiplications, fusing the epilogue saves more than the library gains.
constexpr int64_t kMinProducts = int64_t{1} << 26;
constexpr int64_t kMinSide = 64;

}  // namespace

MatmulSizes SizesOf(const ir::Graph& graph, const ir::Node& matmul) {
  const ir::SymbolicShape& shape = matmul.shape;
  const auto* rows = graph.operand(matmul, 1).shape.size() == 2 ? shape.begin() : shape.end() - 2;
  return {.batch = {shape.begin(), rows},
          .rows = {rows, shape.end() - 1},
          .depth = graph.operand(matmul, 0).shape.back(),
          .columns = shape.back()};
}

bool SuitsLibrary(const ir::Graph& graph, const ir::Node& matmul, SizeClass& size_class) {
  const MatmulSizes sizes = SizesOf(graph, matmul);
  const auto has_whole_batch = [&](ir::NodeId operand) {
    return std::equal(sizes.batch.begin(), sizes.batch.end(), graph[operand].shape.begin());
  };
  if (!IsFloat(matmul.dtype) || IsHalf(matmul.dtype) ||
      !std::ranges::all_of(matmul.operands, has_whole_batch))
    return false;
  std::vector<std::pair<Polynomial, Polynomial>> bounds = {
      {kMinProducts, matmul.element_count() * sizes.depth},
      {Product(sizes.batch), kMaxLibrarySide}};
  for (const Polynomial& side : {Product(sizes.rows), sizes.depth, sizes.columns}) {
    bounds.insert(bounds.end(), {{kMinSide, side}, {side, kMaxLibrarySide}});
  }
  return size_class.AllAtMost(bounds);
}

}  // namespace stitchjit::optimizer
