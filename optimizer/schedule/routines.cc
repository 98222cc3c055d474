#include "optimizer/schedule/routines.h"

#include <algorithm>

#include "ir/primitives/elementwise.h"

namespace stitchjit::optimizer {
namespace {

// One operand of a matmul as [batch, rows, columns], if it is a strided view of an array. A line is
// a row, or a column if the operand is transposed. Its elements must be adjacent.
std::optional<RoutineStep::View> MatrixOf(LoopBodies& bodies, StatementId id, size_t side,
                                          SizeClass& size_class) {
  const Inliner& inliner = bodies.inliner();
  IndexAlgebra& algebra = inliner.algebra();
  const MatmulSizes sizes = SizesOf(inliner.graph(), inliner.graph()[bodies.statement(id).node]);
  const PackedOperand factor = bodies.In(bodies.Natural(id), id).factors[side];
  const Expr expr = inliner[factor.expr];
  if (expr.kind != Expr::Kind::kRead || !expr.operands.empty()) return std::nullopt;

  Polynomial lines = side == 0 ? Product(sizes.rows) : sizes.depth;
  Polynomial length = side == 0 ? sizes.depth : sizes.columns;
  if (factor.transposed) std::swap(lines, length);
  const auto [base, step] = algebra.SplitColumn(expr.index);
  auto [line_stride, offset] = base.SplitBy(algebra.Loop(kByRow, lines));
  Polynomial batch_stride = 0;
  if (const Polynomial number = algebra.Loop(kByBlock, Product(sizes.batch)); number != 0)
    std::tie(batch_stride, offset) = offset.SplitBy(number);
  const bool is_linear = step == 1 && algebra.IsFromSlots(offset) &&
                         algebra.IsFromSlots(line_stride) && algebra.IsFromSlots(batch_stride);
  // A guard can mention slots, but not quotients of them.
  const auto has_only_slots = [&](const Polynomial& stride) {
    return std::ranges::all_of(stride.terms(), [&](const Polynomial::Term& part) {
      return part.factors.empty() || part.factors.back() < inliner.graph().slot_count;
    });
  };
  if (!is_linear || !has_only_slots(line_stride) || !has_only_slots(batch_stride) ||
      !size_class.AllAtMost(
          {{length, line_stride}, {line_stride, kMaxLibrarySide}, {0, batch_stride}})) {
    return std::nullopt;
  }
  RoutineStep::View view{
      expr.id, offset, {{Product(sizes.batch), batch_stride}, {lines, line_stride}, {length, 1}}};
  if (factor.transposed) std::swap(view.axes[1], view.axes[2]);
  return view;
}

}  // namespace

Roots IsolateLibraryOperands(LoopBodies& bodies, Roots roots, SizeClass& size_class) {
  const std::vector<Statement>& statements = bodies.loops().statements;
  for (StatementId id = 0; id < std::ssize(statements); ++id) {
    if (statements[id].kind != Statement::Kind::kLibraryMatmul) continue;
    for (const size_t side : {0, 1}) {
      if (MatrixOf(bodies, id, side, size_class)) continue;
      roots[bodies.inliner().graph()[statements[id].node].operands[side]] = true;
    }
  }
  return roots;
}

RoutineStep CallLibrary(LoopBodies& bodies, StatementId id, SizeClass& size_class) {
  const Statement& statement = bodies.statement(id);
  return {.kind = ir::RoutineKind::kLibraryMatmul,
          .node = statement.node,
          .operands = {MatrixOf(bodies, id, 0, size_class).value(),
                       MatrixOf(bodies, id, 1, size_class).value()},
          .results = {{statement.result}}};
}

RoutineStep CallRecorded(const ir::Graph& graph, ir::NodeId id) {
  const ir::Node& node = graph[id];
  RoutineStep step{.kind = As<ir::Routine>(node).kind,
                   .node = id,
                   .holder = As<ir::Input>(graph.operand(node, 0)).position};
  for (size_t i = 1; i < node.operands.size(); ++i) step.operands.push_back({node.operands[i]});
  for (const ir::NodeId result : ResultsOf(graph, id)) step.results.push_back({result});
  return step;
}

}  // namespace stitchjit::optimizer
