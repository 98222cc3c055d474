#include "optimizer/fusion/interchange.h"

#include <algorithm>

#include "optimizer/kernel/narrow_rows.h"

namespace stitchjit::optimizer {
namespace {

// Whether a statement has no fixed columns, or reduces along just these.
bool AllowsColumns(const Statement& statement, const Polynomial& columns) {
  return !statement.stands_alone() &&
         (!statement.columns ||
          (statement.kind == Statement::Kind::kRowReduce && statement.columns == columns));
}

// Once the rows are unrolled, an access that moves one element with each row is dense too.
bool IsDenseOnceUnrolled(LoopBodies& bodies, const Space& space, StatementId id) {
  IndexAlgebra& algebra = bodies.inliner().algebra();
  const Polynomial row = algebra.Loop(kByRow, space.rows);
  return std::ranges::all_of(bodies.In(space, id).strided, [&](const Polynomial& address) {
    return algebra.RunsDownRows(address, row);
  });
}

}  // namespace

std::optional<Space> InterchangeLoops(LoopBodies& bodies, const Space& space,
                                      absl::Span<const StatementId> members,
                                      SizeClass& size_class) {
  const auto* const strided = std::ranges::find_if(members, [&](StatementId id) {
    const LoopBody& body = bodies.In(space, id);
    return !bodies.statement(id).columns && !body.per_row && !body.strided.empty();
  });
  if (strided == members.end()) return std::nullopt;

  const ir::NodeId domain = bodies.statement(*strided).domain;
  const ir::SymbolicShape& shape = bodies.inliner().graph()[domain].shape;
  for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    const Polynomial& columns = shape[axis];
    const Space candidate{space.elements().SplitBy(columns).first, columns, {{domain, axis}}};
    const auto allows = [&](auto id) { return AllowsColumns(bodies.statement(id), columns); };
    const auto is_dense = [&](auto id) { return IsDenseOnceUnrolled(bodies, candidate, id); };
    if (columns != 1 && std::ranges::all_of(members, allows) &&
        std::ranges::all_of(members, is_dense) &&
        size_class.AllAtMost({{columns, kMaxNarrowColumns}, {kManyNarrowRows, candidate.rows}}))
      return candidate;
  }
  return std::nullopt;
}

}  // namespace stitchjit::optimizer
