#include "optimizer/loops/inliner.h"

#include <algorithm>

#include "ir/primitives/primitives.h"

namespace stitchjit::optimizer {
namespace {

using Kind = Expr::Kind;

}  // namespace

ExprId Inliner::Intern(Expr expr) {
  expr.varies = algebra_.VarianceOf(expr.index);
  for (const ExprId operand : expr.operands) expr.varies |= exprs_[operand].varies;
  if (expr.kind == Kind::kRangeReduce) expr.varies &= ~kByTerm;
  return exprs_.Insert(std::move(expr)).first;
}

ExprId Inliner::Element(NodeId id, Index index) {
  const Node& node = graph_[id];
  index.erase(index.begin(), index.end() - node.shape.size());
  for (size_t axis = 0; axis < index.size(); ++axis) {
    if (node.shape[axis] == 1) index[axis] = 0;
  }
  return ElementAt(id, indices_.Insert(std::move(index)).first);
}

ExprId Inliner::Define(NodeId id, const Index& index) {
  return DefineAt(id, indices_.Insert(index).first);
}

ExprId Inliner::ElementAt(NodeId id, IndexId index) {
  if (roots_[id]) return Read(id, index);
  return elements_.Get({id, index, within_}, [&] { return DefineAt(id, index); });
}

ExprId Inliner::Read(NodeId root, IndexId index) {
  const Node& node = graph_[root];
  Expr read{.kind = Kind::kRead, .dtype = node.dtype, .id = root};
  read.index = positions_.Get({index, node.shape},
                              [&] { return IndexAlgebra::Join(indices_[index], node.shape); });
  if (within_ >= 0 && read.index != 0) read.operands = {within_};
  return Intern(std::move(read));
}

ExprId Inliner::DefineAt(NodeId id, IndexId at) {
  const Node& node = graph_[id];
  if (ClassOf(node.op) == ir::OpClass::kElementwise) return Apply(node, at);
  if (node.op == Op::kConstant) {
    return Intern({.kind = Kind::kScalar, .dtype = node.dtype, .id = node.slots[0]});
  }
  const Index index = indices_[at];  // A copy, as interning moves the indices.
  if (node.op == Op::kIota)
    return Intern({.kind = Kind::kIndex, .index = IndexAlgebra::Join(index, node.shape)});
  if (node.op == Op::kGather) {
    Index source = index;
    const std::optional<ExprId> check = LookUp(id, source);
    const ExprId element = Element(node.operands[0], std::move(source));
    if (!check) return element;
    return Intern({.kind = Kind::kGuarded, .dtype = node.dtype, .operands = {element, *check}});
  }
  if (node.op == Op::kConcat) return SelectPiece(node, index);
  if (node.op == Op::kOverlay) return SelectWritten(node, index);
  if (ClassOf(node.op) == ir::OpClass::kSegments) return ReduceSegment(id, index);
  if (node.op == Op::kSearch) {
    return Intern(
        {.kind = Kind::kSearch,
         .op = As<ir::Search>(node).side == ir::Search::Side::kRight ? Op::kLessEqual : Op::kLess,
         .id = node.operands[0],
         .count = graph_.operand(node, 0).shape[0],
         .operands = {Element(node.operands[1], index)}});
  }
  if (node.op == Op::kReshape) return Element(node.operands[0], Regroup(node, index, true));
  return Element(node.operands[0], ir::MapIndex({graph_, node})(index));
}

ExprId Inliner::Apply(const Node& node, IndexId index) {
  absl::InlinedVector<ExprId, 3> operands;
  for (const NodeId operand : node.operands) {
    const ir::SymbolicShape& shape = graph_[operand].shape;
    operands.push_back(shape == node.shape
                           ? ElementAt(operand, index)
                           : Element(operand, shape.empty() ? Index() : indices_[index]));
  }
  if (node.op == Op::kRescue) {
    const ExprId failed =
        Intern({.kind = Kind::kScalar, .dtype = ir::DType::kBool, .id = node.slots[0]});
    return Intern(
        {.op = Op::kWhere, .dtype = node.dtype, .operands = {failed, operands[1], operands[0]}});
  }
  return Intern({.op = node.op, .dtype = node.dtype, .operands = operands});
}

ExprId Inliner::Test(Op op, const Polynomial& a, const Polynomial& b) {
  const auto number = [&](const Polynomial& value) {
    return Intern({.kind = Kind::kIndex, .index = value});
  };
  return Intern({.op = op, .dtype = ir::DType::kBool, .operands = {number(a), number(b)}});
}

ExprId Inliner::Both(ExprId a, ExprId b) {
  return a < 0 ? b : Intern({.op = Op::kAnd, .dtype = ir::DType::kBool, .operands = {a, b}});
}

ExprId Inliner::SelectPiece(const Node& concat, const Index& index) {
  const int64_t axis = As<ir::Concat>(concat).axis;
  const ExprId outside = within_;
  Polynomial start;
  ExprId selected = -1;
  for (size_t piece = 0; piece < concat.operands.size(); ++piece) {
    const Polynomial& size = graph_.operand(concat, piece).shape[axis];
    const ExprId reached = Test(Op::kLessEqual, start, index[axis]);
    if (size != 1 && piece > 0) within_ = Both(within_, reached);
    if (size != 1 && piece + 1 < concat.operands.size())
      within_ = Both(within_, Test(Op::kLess, index[axis], start + size));
    Index own = index;
    own[axis] = index[axis] - start;
    const ExprId element = Element(concat.operands[piece], std::move(own));
    within_ = outside;
    selected = piece == 0 ? element
                          : Intern({.op = Op::kWhere,
                                    .dtype = concat.dtype,
                                    .operands = {reached, element, selected}});
    start += size;
  }
  return selected;
}

ExprId Inliner::SelectWritten(const Node& overlay, const Index& index) {
  ExprId inside = -1;
  const Index own = IndexInView(overlay.operands[1], index, inside);
  const ExprId outside = within_;
  if (inside >= 0) within_ = Both(within_, inside);
  const ExprId written = Element(overlay.operands[2], own);
  within_ = outside;
  if (inside < 0) return written;
  const NodeId base = overlay.operands[0];
  const ExprId kept = Element(
      base, graph_[base].shape == overlay.shape
                ? index
                : algebra_.Split(IndexAlgebra::Join(index, overlay.shape), graph_[base].shape));
  return Intern({.op = Op::kWhere, .dtype = overlay.dtype, .operands = {inside, written, kept}});
}

// Each segment checks that it ends within the axis and not before it begins. If not, it is empty.
// A negative beginning fails the check of the segment before.
ExprId Inliner::ReduceSegment(NodeId id, Index index) {
  const Node& node = graph_[id];
  const int64_t axis = As<ir::Segments>(node).axis;
  const Node& values = graph_.operand(node, 1);
  const Polynomial& size = values.shape[axis];
  const auto offset = [&](const Polynomial& i) { return Element(node.operands[0], {i}); };
  const auto number = [&](const Polynomial& n) {
    return Intern({.kind = Kind::kIndex, .index = n});
  };
  const auto test = [&](Op op, ExprId a, ExprId b) {
    return Intern({.op = op, .dtype = ir::DType::kBool, .operands = {a, b}});
  };
  const ExprId begin = offset(index[axis]), end = offset(index[axis] + 1);
  const ExprId spans_axis = Both(test(Op::kEqual, offset(0), number(0)),
                                 test(Op::kEqual, offset(node.shape[axis]), number(size)));
  const ExprId in_order = Both(spans_axis, test(Op::kLessEqual, begin, end));
  const ExprId checked_end =
      Intern({.kind = Kind::kCheck,
              .id = id,
              .count = size + 1,
              .operands = {Intern({.op = Op::kWhere, .operands = {in_order, end, number(-1)}})}});
  index[axis] = algebra_.Loop(kByTerm, size);
  return Intern({.kind = Kind::kRangeReduce,
                 .op = Combiner(node.op),
                 .dtype = node.dtype,
                 .stride = values.Extent(axis + 1),
                 .count = values.element_count(),
                 .operands = {Element(node.operands[1], std::move(index)),
                              Intern({.op = Op::kMaximum, .operands = {begin, number(0)}}),
                              checked_end, number(size)}});
}

Index Inliner::IndexInView(NodeId map, const Index& in_base, ExprId& inside) {
  const Node& view = graph_[map];
  if (view.op == Op::kIota) return in_base;
  const Index index = IndexInView(view.operands[0], in_base, inside);
  if (view.op == Op::kReshape) return Regroup(view, index, false);
  // Each step is 1 or -1, and so is its own inverse.
  const ir::AffineMap affine = ir::MapIndex({graph_, view});
  Index own;
  for (size_t axis = 0; axis < index.size(); ++axis) {
    const auto& [along, step] = affine.axes[axis];
    const Polynomial& first = affine.origin[along];
    const bool is_cut = step == 1 && first != 0;
    const bool is_unit = view.shape[axis] == 1;
    if (is_cut)
      inside = Both(inside, Test(is_unit ? Op::kEqual : Op::kLessEqual, first, index[along]));
    if (is_cut && !is_unit)
      inside = Both(inside, Test(Op::kLess, index[along], first + view.shape[axis]));
    own.push_back(is_cut && is_unit ? 0 : (index[along] - first) * step);
  }
  return own;
}

Index Inliner::Regroup(const Node& reshape, const Index& index, bool to_operand) {
  const ir::SymbolicShape& operand = graph_.operand(reshape, 0).shape;
  const absl::Span<const Polynomial> from = to_operand ? reshape.shape : operand;
  const absl::Span<const Polynomial> to = to_operand ? operand : reshape.shape;
  Index result(to.size());
  for (auto [target, source] : As<ir::Reshape>(reshape).Groups({graph_, reshape})) {
    if (!to_operand) std::swap(source, target);
    const Polynomial position = IndexAlgebra::Join(source.Of(index), source.Of(from));
    std::ranges::copy(algebra_.Split(position, target.Of(to)), result.begin() + target.first);
  }
  return result;
}

Polynomial Inliner::PositionAt(NodeId map, const Index& index) {
  const ExprId position = Element(map, index);
  const Expr& expr = exprs_[position];
  return expr.kind == Kind::kIndex ? expr.index : algebra_.Lookup(position, expr.varies);
}

std::optional<ExprId> Inliner::LookUp(NodeId id, Index& index) {
  const Node& node = graph_[id];
  const auto indexing = As<ir::Indexing>(node);
  const auto [axis, mode] = indexing;
  const Polynomial& size = indexing.Bound({graph_, node});
  const ExprId given = Element(node.operands[1], index);
  if (mode == ir::IndexMode::kUnchecked) {
    index[axis] = algebra_.Lookup(given, exprs_[given].varies);
    return std::nullopt;
  }
  const ExprId checked = Intern({.kind = Kind::kCheck,
                                 .id = id,
                                 .stride = mode == ir::IndexMode::kWrapped ? size : 0,
                                 .count = size,
                                 .operands = {given}});
  index[axis] = algebra_.Lookup(checked, exprs_[checked].varies);
  return checked;
}

std::optional<Polynomial> Inliner::BoundOfLookup(const Polynomial& index) const {
  if (index.terms().empty() || index.terms()[0].factors.empty()) return std::nullopt;
  const ir::Variable variable = index.terms()[0].factors[0];
  const Atom& atom = algebra_.atom(variable);
  if (index != Polynomial::Of(variable) || atom.kind != Atom::Kind::kLookup ||
      exprs_[atom.expr].kind != Kind::kCheck)
    return std::nullopt;
  return exprs_[atom.expr].count;
}

void Inliner::AppendLookups(const Polynomial& polynomial, std::vector<ExprId>& lookups) const {
  for (const Polynomial::Term& term : polynomial.terms()) {
    for (const ir::Variable factor : term.factors) {
      const Atom& atom = algebra_.atom(factor);
      if (atom.kind == Atom::Kind::kLookup) lookups.push_back(atom.expr);
      if (atom.kind == Atom::Kind::kQuotient) AppendLookups(atom.numerator, lookups);
    }
  }
}

bool Inliner::HasLookup(const Polynomial& address) const {
  std::vector<ExprId> lookups;
  AppendLookups(address, lookups);
  return !lookups.empty();
}

std::vector<ExprId> Inliner::Closure(std::vector<ExprId> starts, const Polynomial& address) const {
  AppendLookups(address, starts);
  std::vector<ExprId> closure;
  closure.reserve(32);
  seen_.resize(exprs_.size());
  while (!starts.empty()) {
    const ExprId id = starts.back();
    starts.pop_back();
    if (seen_[id]) continue;
    seen_[id] = true;
    closure.push_back(id);
    starts.insert(starts.end(), exprs_[id].operands.begin(), exprs_[id].operands.end());
    AppendLookups(exprs_[id].index, starts);
  }
  for (const ExprId id : closure) seen_[id] = false;
  return closure;
}

}  // namespace stitchjit::optimizer
