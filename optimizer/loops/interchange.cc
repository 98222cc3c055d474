#include "optimizer/loops/interchange.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "optimizer/kernel/narrow_rows.h"

namespace stitchjit::optimizer {
namespace {

// How many reads of a node's expression neither stay put nor move one element along `axis`.
int Leaps(Inliner& inliner, ir::NodeId id, size_t axis) {
  IndexAlgebra& algebra = inliner.algebra();
  const TermId root = inliner.Define(id, TurnedIndex(inliner.graph()[id].shape, axis, algebra));
  int leaps = 0;
  for (const TermId term : inliner.Closure({root}, 0)) {
    if (!inliner[term].reads()) continue;
    const auto [base, step] = algebra.SplitColumn(inliner[term].index);
    if ((algebra.VarianceOf(base) & kByColumn) != 0 || (step != 0 && step != 1 && step != -1))
      ++leaps;
  }
  return leaps;
}

}  // namespace

Index TurnedIndex(ir::SymbolicShape shape, size_t axis, IndexAlgebra& algebra) {
  const Polynomial columns = std::exchange(shape[axis], 1);
  Index index = algebra.Split(algebra.Loop(kByRow, Product(shape)), shape);
  index[axis] = algebra.Loop(kByColumn, columns);
  return index;
}

void TurnNarrowAxes(Program& program, Inliner& inliner, SizeClass& size_class) {
  const ir::Graph& graph = inliner.graph();
  std::vector<bool> is_output(graph.size());
  for (const ir::NodeId output : graph.outputs) is_output[output] = true;
  for (Statement& statement : program.statements) {
    const ir::SymbolicShape& shape = graph[statement.node].shape;
    if (statement.kind != Statement::Kind::kPointwise || !is_output[statement.node] ||
        shape.size() < 2 || Leaps(inliner, statement.node, shape.size() - 1) == 0) {
      continue;
    }
    for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
      if (shape[axis] == 1 || Leaps(inliner, statement.node, axis) > 0 ||
          !size_class.AllAtMost(
              {{shape[axis], kMaxNarrowColumns},
               {kManyNarrowRows, statement.elements.SplitBy(shape[axis]).first}})) {
        continue;
      }
      statement.kind = Statement::Kind::kTurned;
      statement.axis = axis;
      statement.columns = shape[axis];
      break;
    }
  }
}

}  // namespace stitchjit::optimizer
