#include "optimizer/schedule/library.h"

#include <algorithm>
#include <limits>

namespace stitchjit::optimizer {
namespace {

// Below this many products, a fused epilogue saves more than the library gains.
constexpr int64_t kMinProducts = int64_t{1} << 26;
constexpr int64_t kMinSide = 64;
constexpr int64_t kMaxSide = std::numeric_limits<int32_t>::max();

std::optional<StridedMatrix> MatrixOf(Formulas& formulas, StatementId id, size_t side,
                                      SizeClass& size_class) {
  const Inliner& inliner = formulas.inliner();
  IndexAlgebra& algebra = inliner.algebra();
  const MatmulSizes sizes =
      SizesOf(inliner.graph(), inliner.graph()[formulas.program().statements[id].node]);
  const PackedTerm factor = formulas.In(formulas.Natural(id), id).factors[side];
  const Term term = inliner[factor.term];
  if (term.kind != Term::Kind::kRead || !term.operands.empty()) return std::nullopt;

  Polynomial lines = side == 0 ? Product(sizes.rows) : sizes.depth;
  Polynomial length = side == 0 ? sizes.depth : sizes.columns;
  if (factor.transposed) std::swap(lines, length);
  const auto [base, step] = algebra.SplitColumn(term.index);
  StridedMatrix matrix{.array = term.id,
                       .offset = 0,
                       .line_stride = 0,
                       .batch_stride = 0,
                       .transposed = factor.transposed};
  std::tie(matrix.line_stride, matrix.offset) = base.SplitBy(algebra.Loop(kByRow, lines));
  if (const Polynomial number = algebra.Loop(kByBlock, Product(sizes.batch)); number != 0) {
    std::tie(matrix.batch_stride, matrix.offset) = matrix.offset.SplitBy(number);
  }
  const bool is_linear = step == 1 && algebra.IsFromSlots(matrix.offset) &&
                         algebra.IsFromSlots(matrix.line_stride) &&
                         algebra.IsFromSlots(matrix.batch_stride);
  // Guards are on slots themselves, not on their quotients.
  const auto has_only_slots = [&](const Polynomial& stride) {
    return std::ranges::all_of(stride.terms(), [&](const Polynomial::Term& part) {
      return part.factors.empty() || part.factors.back() < inliner.graph().slot_count;
    });
  };
  if (!is_linear || !has_only_slots(matrix.line_stride) || !has_only_slots(matrix.batch_stride) ||
      !size_class.AllAtMost({{length, matrix.line_stride},
                             {matrix.line_stride, kMaxSide},
                             {0, matrix.batch_stride}})) {
    return std::nullopt;
  }
  return matrix;
}

}  // namespace

bool SuitsLibrary(const ir::Graph& graph, const ir::Node& matmul, SizeClass& size_class) {
  const MatmulSizes sizes = SizesOf(graph, matmul);
  const auto has_whole_batch = [&](ir::NodeId operand) {
    return std::equal(sizes.batch.begin(), sizes.batch.end(), graph[operand].shape.begin());
  };
  if (!IsFloat(matmul.dtype) || IsHalf(matmul.dtype) ||
      !std::ranges::all_of(matmul.operands, has_whole_batch))
    return false;
  std::vector<std::pair<Polynomial, Polynomial>> bounds = {
      {kMinProducts, matmul.element_count() * sizes.depth}, {Product(sizes.batch), kMaxSide}};
  for (const Polynomial& side : {Product(sizes.rows), sizes.depth, sizes.columns}) {
    bounds.insert(bounds.end(), {{kMinSide, side}, {side, kMaxSide}});
  }
  return size_class.AllAtMost(bounds);
}

Roots IsolateLibraryOperands(Formulas& formulas, Roots roots, SizeClass& size_class) {
  const std::vector<Statement>& statements = formulas.program().statements;
  for (StatementId id = 0; id < std::ssize(statements); ++id) {
    if (statements[id].kind != Statement::Kind::kLibraryMatmul) continue;
    for (const size_t side : {0, 1}) {
      if (MatrixOf(formulas, id, side, size_class)) continue;
      roots[formulas.inliner().graph()[statements[id].node].operands[side]] = true;
    }
  }
  return roots;
}

Call CallLibrary(Formulas& formulas, StatementId id, SizeClass& size_class) {
  const Statement& statement = formulas.program().statements[id];
  const ir::Graph& graph = formulas.inliner().graph();
  const MatmulSizes sizes = SizesOf(graph, graph[statement.node]);
  const StridedMatrix left = MatrixOf(formulas, id, 0, size_class).value();
  const StridedMatrix right = MatrixOf(formulas, id, 1, size_class).value();
  Call call;
  call.kernel = Call::kLibrary;
  call.product = {{left, right},       statement.result, Product(sizes.batch),
                  Product(sizes.rows), sizes.depth,      sizes.columns};
  call.uses = {
      {left.array, false, false}, {right.array, false, false}, {statement.result, true, false}};
  call.nodes = {statement.node};
  return call;
}

}  // namespace stitchjit::optimizer
