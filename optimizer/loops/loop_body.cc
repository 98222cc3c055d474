#include "optimizer/loops/loop_body.h"

#include <algorithm>
#include <utility>

#include "ir/primitives/indexing.h"

namespace stitchjit::optimizer {
namespace {

using Kind = Statement::Kind;

// A row reduction adds a pass: a loop, its tail, and a reduction across lanes.
constexpr int kPassSize = 24;

// What hinders vectorising an expression along its columns: {divisions, strided reads}.
constexpr std::pair<size_t, int> kRegular = {0, 0};
std::pair<size_t, int> Irregularity(const Inliner& inliner, ExprId root) {
  std::pair<size_t, int> total;
  for (const ExprId id : inliner.Closure({root}, 0)) {
    const Expr& expr = inliner[id];
    if (expr.index == 0) continue;
    total.first += inliner.algebra().ColumnDivisors(expr.index).size();
    const Polynomial step = inliner.algebra().SplitColumn(expr.index).second;
    if (expr.reads() && step != 0 && step != 1) ++total.second;
  }
  return total;
}

}  // namespace

const LoopBody& LoopBodies::In(const Space& space, StatementId id) {
  for (const auto& [known, body] : known_[id]) {
    if (known == space) return body;
  }
  return known_[id].emplace_front(space, Derive(space, loops_.statements[id])).second;
}

Space LoopBodies::Widest(absl::Span<const StatementId> members) {
  Space space{.rows = 1, .columns = loops_.statements[members[0]].elements};
  const auto narrow = [&](StatementId id) {
    for (const Polynomial& divisor : In(space, id).divisors) {
      const auto parts = space.columns.DividedBy(divisor);
      if (!parts || *parts == 1) continue;
      space = {space.rows * *parts, divisor};
      return true;
    }
    return false;
  };
  while (std::ranges::any_of(members, narrow)) {
  }
  return space;
}

Space LoopBodies::Natural(StatementId id) {
  const Statement& statement = loops_.statements[id];
  if (!statement.columns) return Widest({id});
  return {statement.elements.SplitBy(*statement.columns).first, *statement.columns};
}

Polynomial LoopBodies::Position(const Space& space) const {
  IndexAlgebra& algebra = inliner_.algebra();
  const Polynomial row = algebra.Loop(kByRow, space.rows);
  const Polynomial column = algebra.Loop(kByColumn, space.columns);
  if (!space.innermost) return row * space.columns + column;
  const ir::SymbolicShape& shape = inliner_.graph()[space.innermost->domain].shape;
  ir::SymbolicShape others = shape;
  others[space.innermost->axis] = 1;
  Index index = algebra.Split(row, others);
  index[space.innermost->axis] = column;
  return IndexAlgebra::Join(index, shape);
}

LoopBody LoopBodies::Derive(const Space& space, const Statement& statement) {
  IndexAlgebra& algebra = inliner_.algebra();
  LoopBody body;
  body.per_row = space.columns == 1 || statement.elements != space.elements();
  const ir::Graph& graph = inliner_.graph();
  const bool is_interchanged =
      space.innermost && !statement.columns &&
      graph[statement.domain].shape == graph[space.innermost->domain].shape;
  body.address = body.per_row      ? algebra.Loop(kByRow, space.rows)
                 : is_interchanged ? Position(space)
                                   : Position({space.rows, space.columns});
  DeriveValue(statement, space, body);

  const bool packs = statement.multiplies();
  std::vector<ExprId> starts = {body.value};
  if (packs) starts = {body.factors[0].expr, body.factors[1].expr};
  if (statement.kind == Kind::kRoutine) {
    for (const NodeId operand : inliner_.graph()[statement.node].operands)
      starts.push_back(inliner_.Element(operand, Index(inliner_.graph()[operand].shape.size())));
  }
  body.divisors = algebra.ColumnDivisors(body.address);
  if (algebra.IsStrided(body.address)) body.strided.push_back(body.address);
  body.size = statement.columns ? kPassSize : 1;
  for (const ExprId id : inliner_.Closure(starts, body.address)) {
    const Expr& expr = inliner_[id];
    body.size += expr.kind == Expr::Kind::kApply ? Info(expr.op).cost : 1;
    if (expr.reads()) body.reads.push_back(id);
    if (packs || expr.index == 0) continue;
    if (expr.reads() && algebra.IsStrided(expr.index)) body.strided.push_back(expr.index);
    for (Polynomial& divisor : algebra.ColumnDivisors(expr.index)) {
      body.divisors.push_back(std::move(divisor));
    }
  }
  return body;
}

// On entry, `body.address` is the position in the statement's domain.
void LoopBodies::DeriveValue(const Statement& statement, const Space& space, LoopBody& body) {
  IndexAlgebra& algebra = inliner_.algebra();
  const ir::Graph& graph = inliner_.graph();
  const Node& node = graph[statement.node];
  const Polynomial position = body.address;
  const Polynomial row = algebra.Loop(kByRow, space.rows);
  Index index;
  const auto visit = [&](NodeId operand) {
    index = algebra.Split(position, graph[operand].shape);
    body.value = inliner_.Element(operand, index);
  };
  switch (statement.kind) {
    case Kind::kPointwise:
      body.value = inliner_.Define(statement.node, algebra.Split(position, node.shape));
      return;
    case Kind::kCombine: {
      const AxisSplit split = SplitAtAxis(graph, node);
      const Polynomial blocks = BlockCount(graph, statement, algebra);
      index = algebra.Split(position, {split.outer, split.inner});
      body.value = inliner_.Intern({.kind = Expr::Kind::kCombine,
                                    .op = Combiner(node.op),
                                    .dtype = node.dtype,
                                    .id = PartialsOf(graph, statement.node),
                                    .index = index[0] * blocks * split.inner + index[1],
                                    .stride = split.inner,
                                    .count = blocks});
      return;
    }
    case Kind::kMatmul:
    case Kind::kLibraryMatmul:
      body.factors = {Pack(node, 0), Pack(node, 1)};
      return;
    case Kind::kRowReduce:
      visit(node.operands[0]);
      body.address = row;
      return;
    case Kind::kRowPartial:
      visit(node.operands[0]);
      body.address = row * BlockCount(graph, statement, algebra);
      return;
    case Kind::kColumnPartial: {
      const AxisSplit split = SplitAtAxis(graph, node);
      const Polynomial block =
          algebra.Loop(kByBlock, split.outer * BlockCount(graph, statement, algebra));
      visit(node.operands[0]);
      body.address = position + (block - row) * space.columns;
      return;
    }
    case Kind::kScan:
    case Kind::kSort:
    case Kind::kRoutine:
      return visit(node.operands[0]);
    case Kind::kConcatPiece:
      visit(node.operands[statement.piece]);
      index[As<ir::Concat>(node).axis] += statement.start;
      break;
    case Kind::kWrite:
      visit(node.operands[2]);
      body.address = inliner_.PositionAt(node.operands[1], index);
      return;
    case Kind::kScatter:
      visit(node.operands[2]);
      inliner_.LookUp(statement.node, index);
      break;
  }
  body.address = IndexAlgebra::Join(index, node.shape);
}

PackedOperand LoopBodies::Pack(const Node& matmul, size_t side) {
  IndexAlgebra& algebra = inliner_.algebra();
  const MatmulSizes sizes = SizesOf(inliner_.graph(), matmul);
  const ir::SymbolicShape rows = side == 0 ? sizes.rows : ir::SymbolicShape{sizes.depth};
  const Polynomial& columns = side == 0 ? sizes.depth : sizes.columns;
  const auto element = [&](Variance down, const Polynomial& column) {
    Index index = algebra.Split(algebra.Loop(kByBlock, Product(sizes.batch)), sizes.batch);
    for (Polynomial& row : algebra.Split(algebra.Loop(down, Product(rows)), rows)) {
      index.push_back(std::move(row));
    }
    index.push_back(column);
    return inliner_.Element(matmul.operands[side], index);
  };
  const ExprId straight = element(kByRow, algebra.Loop(kByColumn, columns));
  const ExprId swapped = element(kByColumn, algebra.Loop(kByRow, columns));
  const bool transposed = Irregularity(inliner_, swapped) < Irregularity(inliner_, straight);
  PackedOperand packed{transposed ? swapped : straight, transposed};
  packed.irregular = Irregularity(inliner_, packed.expr) > kRegular;
  if (!packs_panels_) return packed;
  if (side == 1) {
    packed.weights = FindWeights(packed, sizes);
    packed.irregular &= !packed.weights;
  }
  if (side == 1 || !packed.irregular) return packed;

  // The depth may consist of contiguous segments, such as a window's rows or attention's heads.
  for (const ExprId id : inliner_.Closure({straight}, 0)) {
    for (const Polynomial& length : algebra.ColumnDivisors(inliner_[id].index)) {
      const std::optional<Polynomial> count = columns.DividedBy(length);
      if (!count) continue;
      const ExprId expr = element(
          kByRow, algebra.Loop(kBySegment, *count) * length + algebra.Loop(kByColumn, length));
      if (Irregularity(inliner_, expr) == kRegular) return {.expr = expr, .segment = length};
    }
  }
  return packed;
}

std::optional<Weights> LoopBodies::FindWeights(const PackedOperand& right,
                                               const MatmulSizes& sizes) {
  IndexAlgebra& algebra = inliner_.algebra();
  const Expr expr = inliner_[right.expr];
  if (expr.kind != Expr::Kind::kRead || inliner_.graph()[expr.id].op != ir::Op::kInput)
    return std::nullopt;
  const Polynomial row = algebra.Loop(kByRow, right.transposed ? sizes.columns : sizes.depth);
  if (row == 0) return std::nullopt;
  const auto [base, across] = algebra.SplitColumn(expr.index);
  const auto [down, rest] = base.SplitBy(row);
  Weights weights{expr.id, rest, down, across};
  if (right.transposed) std::swap(weights.depth_stride, weights.column_stride);
  for (const Polynomial::Term& part : rest.terms()) {
    for (const ir::Variable factor : part.factors) {
      const Atom& atom = algebra.atom(factor);
      if (right.transposed || atom.kind != Atom::Kind::kQuotient || atom.numerator != row) continue;
      weights.period = atom.bound;
      std::tie(weights.leap, weights.offset) = rest.SplitBy(Polynomial::Of(factor));
    }
  }
  for (const Polynomial& number : {weights.offset, down, across, weights.leap}) {
    if (!algebra.IsFromSlots(number)) return std::nullopt;
  }
  return weights;
}

Roots IsolateIrregularOperands(LoopBodies& bodies, Roots roots) {
  const Inliner& inliner = bodies.inliner();
  const std::vector<Statement>& statements = bodies.loops().statements;
  for (StatementId id = 0; id < std::ssize(statements); ++id) {
    const Statement& statement = statements[id];
    if (!statement.columns) continue;
    const auto& operands = inliner.graph()[statement.node].operands;
    const LoopBody& body = bodies.In(bodies.Natural(id), id);
    if (statement.multiplies()) {
      for (const size_t side : {0, 1}) {
        if (body.factors[side].irregular) roots[operands[side]] = true;
      }
      continue;
    }
    if (!body.divisors.empty()) roots[operands.back()] = true;
  }
  return roots;
}

}  // namespace stitchjit::optimizer
