#include "optimizer/loops/inliner.h"

#include <algorithm>

#include "ir/hash_tables.h"

namespace stitchjit::optimizer {
namespace {

using ir::Node;
using ir::NodeId;
using ir::Op;
using Kind = Term::Kind;

// Known strides are written as products of sizes, so that dense axes still collapse.
Polynomial StridedOffset(const Node& view, const Index& index) {
  Polynomial offset = Polynomial::Of(view.slots[0]);
  Polynomial dense = 1;  // The stride that would continue the next axis.
  for (size_t axis = index.size(); axis-- > 0;) {
    if (view.shape[axis] == 1) continue;
    Polynomial stride = Polynomial::Of(view.slots[1 + axis]);
    if (ir::Contains(view.attributes[1], axis)) stride = dense;
    if (ir::Contains(view.attributes[0], axis)) stride = 1;
    offset += index[axis] * stride;
    dense = stride * view.shape[axis];
  }
  return offset;
}

// From an index into a slice, to one into the whole.
Index Unslice(const Node& node, Index index) {
  const ir::Variable* slot = node.slots.data();
  for (size_t axis = 0; axis < index.size(); ++axis) {
    if (!ir::Contains(node.attributes[0], axis)) continue;
    if (ir::Contains(node.attributes[1], axis)) index[axis] *= Polynomial::Of(slot[1]);
    index[axis] += Polynomial::Of(slot[0]);
    slot += 2;
  }
  return index;
}

}  // namespace

TermId Inliner::Intern(Term term) {
  term.varies = algebra_.VarianceOf(term.index);
  for (const TermId operand : term.operands) term.varies |= terms_[operand].varies;
  const auto [place, added] = known_.try_emplace(term, static_cast<TermId>(terms_.size()));
  if (added) terms_.push_back(std::move(term));
  return place->second;
}

TermId Inliner::Element(NodeId id, Index index) {
  const Node& node = graph_[id];
  index.erase(index.begin(), index.end() - node.shape.size());
  for (size_t axis = 0; axis < index.size(); ++axis) {
    if (node.shape[axis] == 1) index[axis] = 0;
  }
  if (roots_[id]) {
    Term read{.kind = Kind::kRead,
              .dtype = node.dtype,
              .id = id,
              .index = IndexAlgebra::Join(index, node.shape)};
    if (within_ >= 0 && read.index != 0) read.operands = {within_};
    return Intern(std::move(read));
  }
  std::tuple key(id, std::move(index), within_);
  if (const auto found = defined_.find(key); found != defined_.end()) return found->second;
  const TermId term = Define(id, std::get<Index>(key));
  defined_.emplace(std::move(key), term);
  return term;
}

TermId Inliner::Define(NodeId id, const Index& index) {
  const Node& node = graph_[id];
  if (node.op == Op::kConstant) {
    return Intern({.kind = Kind::kScalar, .dtype = node.dtype, .id = node.slots[0]});
  }
  if (node.op == Op::kIota)
    return Intern({.kind = Kind::kIndex, .index = IndexAlgebra::Join(index, node.shape)});
  if (node.op == Op::kGather) {
    Index source = index;
    const std::optional<TermId> check = LookUp(id, source);
    const TermId element = Element(node.operands[0], std::move(source));
    if (!check) return element;
    return Intern({.kind = Kind::kGuarded, .dtype = node.dtype, .operands = {element, *check}});
  }
  if (node.op == Op::kConcat) return SelectPiece(node, index);
  if (node.op == Op::kOverlay) return SelectWritten(node, index);
  if (node.op == Op::kSearch) {
    return Intern({.kind = Kind::kSearch,
                   .op = node.attributes[0] != 0 ? Op::kLessEqual : Op::kLess,
                   .id = node.operands[0],
                   .count = graph_.operand(node, 0).shape[0],
                   .operands = {Element(node.operands[1], index)}});
  }
  if (ClassOf(node.op) == ir::OpClass::kView) {
    return Element(node.operands[0], OperandIndex(node, index));
  }
  absl::InlinedVector<TermId, 3> operands;
  for (const NodeId operand : node.operands) operands.push_back(Element(operand, index));
  if (node.op == Op::kRescue) {
    const TermId failed =
        Intern({.kind = Kind::kScalar, .dtype = ir::DType::kBool, .id = node.slots[0]});
    return Intern(
        {.op = Op::kWhere, .dtype = node.dtype, .operands = {failed, operands[1], operands[0]}});
  }
  return Intern({.op = node.op, .dtype = node.dtype, .operands = operands});
}

TermId Inliner::Test(Op op, const Polynomial& a, const Polynomial& b) {
  const auto number = [&](const Polynomial& value) {
    return Intern({.kind = Kind::kIndex, .index = value});
  };
  return Intern({.op = op, .dtype = ir::DType::kBool, .operands = {number(a), number(b)}});
}

TermId Inliner::Both(TermId a, TermId b) {
  return a < 0 ? b : Intern({.op = Op::kAnd, .dtype = ir::DType::kBool, .operands = {a, b}});
}

TermId Inliner::SelectPiece(const Node& concat, const Index& index) {
  const int64_t axis = concat.attributes[0];
  const TermId outside = within_;
  Polynomial start;
  TermId selected = -1;
  for (size_t piece = 0; piece < concat.operands.size(); ++piece) {
    const Polynomial& size = graph_.operand(concat, piece).shape[axis];
    const TermId reached = Test(Op::kLessEqual, start, index[axis]);
    if (size != 1 && piece > 0) within_ = Both(within_, reached);
    if (size != 1 && piece + 1 < concat.operands.size())
      within_ = Both(within_, Test(Op::kLess, index[axis], start + size));
    Index own = index;
    own[axis] = index[axis] - start;
    const TermId element = Element(concat.operands[piece], std::move(own));
    within_ = outside;
    selected = piece == 0 ? element
                          : Intern({.op = Op::kWhere,
                                    .dtype = concat.dtype,
                                    .operands = {reached, element, selected}});
    start += size;
  }
  return selected;
}

TermId Inliner::SelectWritten(const Node& overlay, const Index& index) {
  TermId inside = -1;
  const Index own = IndexInView(overlay.operands[1], index, inside);
  const TermId outside = within_;
  if (inside >= 0) within_ = Both(within_, inside);
  const TermId written = Element(overlay.operands[2], own);
  within_ = outside;
  if (inside < 0) return written;
  const NodeId base = overlay.operands[0];
  const TermId kept = Element(
      base, graph_[base].shape == overlay.shape
                ? index
                : algebra_.Split(IndexAlgebra::Join(index, overlay.shape), graph_[base].shape));
  return Intern({.op = Op::kWhere, .dtype = overlay.dtype, .operands = {inside, written, kept}});
}

Index Inliner::IndexInView(NodeId map, const Index& in_base, TermId& inside) {
  const Node& view = graph_[map];
  if (view.op == Op::kIota) return in_base;
  const Index index = IndexInView(view.operands[0], in_base, inside);
  if (view.op == Op::kFlip) return OperandIndex(view, index);
  if (view.op == Op::kReshape) return Regroup(view, index, false);
  Index own = index;
  const ir::Variable* start = view.slots.data();
  for (size_t axis = 0; axis < index.size(); ++axis) {
    if (view.op == Op::kPermute) {
      own[axis] = index[view.attributes[axis]];
    } else if (ir::Contains(view.attributes[0], axis)) {
      const Polynomial first = Polynomial::Of(*std::exchange(start, start + 2));
      const bool is_unit = view.shape[axis] == 1;
      inside = Both(inside, Test(is_unit ? Op::kEqual : Op::kLessEqual, first, index[axis]));
      if (!is_unit) inside = Both(inside, Test(Op::kLess, index[axis], first + view.shape[axis]));
      own[axis] = is_unit ? 0 : index[axis] - first;
    }
  }
  return own;
}

Index Inliner::Regroup(const Node& reshape, const Index& index, bool to_operand) {
  const ir::SymbolicShape& operand = graph_.operand(reshape, 0).shape;
  const absl::Span<const Polynomial> from = to_operand ? reshape.shape : operand;
  const absl::Span<const Polynomial> to = to_operand ? operand : reshape.shape;
  Index result(to.size());
  for (const ir::ReshapeGroup& group : ReshapeGroups(graph_, reshape)) {
    std::pair source(group.result_first, group.result_end - group.result_first);
    std::pair target(group.operand_first, group.operand_end - group.operand_first);
    if (!to_operand) std::swap(source, target);
    const Polynomial position =
        IndexAlgebra::Join(absl::MakeConstSpan(index).subspan(source.first, source.second),
                           from.subspan(source.first, source.second));
    std::ranges::copy(algebra_.Split(position, to.subspan(target.first, target.second)),
                      result.begin() + target.first);
  }
  return result;
}

Index Inliner::OperandIndex(const Node& view, const Index& index) {
  const ir::SymbolicShape& from = graph_.operand(view, 0).shape;
  if (view.op == Op::kBroadcast) return index;
  if (view.op == Op::kSlice) return Unslice(view, index);
  if (view.op == Op::kStrided) return {StridedOffset(view, index)};
  if (view.op == Op::kReshape) return Regroup(view, index, true);
  Index source(from.size());
  if (view.op == Op::kFlip) {
    const int64_t axis = view.attributes[0];
    source = index;
    source[axis] = from[axis] - 1 - index[axis];
  } else if (view.op == Op::kWindows) {
    const int64_t axis = view.attributes[0];
    const auto spread = [&](size_t i) {
      return index[axis + i] * (view.attributes[1 + i] != 0 ? Polynomial::Of(view.slots[i]) : 1);
    };
    source = index;
    source[axis] = spread(0) + spread(1);
    source.erase(source.begin() + axis + 1);
  } else {
    for (size_t axis = 0; axis < index.size(); ++axis) source[view.attributes[axis]] = index[axis];
  }
  return source;
}

Polynomial Inliner::PositionAt(NodeId map, const Index& index) {
  const TermId position = Element(map, index);
  const Term& term = terms_[position];
  return term.kind == Kind::kIndex ? term.index : algebra_.Lookup(position, term.varies);
}

std::optional<TermId> Inliner::LookUp(NodeId id, Index& index) {
  const Node& node = graph_[id];
  const int64_t axis = node.attributes[0];
  const Polynomial& size = IndexedShape(graph_, node)[axis];
  const TermId given = Element(node.operands[1], index);
  if (node.attributes[1] == ir::kIndicesInRange) {
    index[axis] = algebra_.Lookup(given, terms_[given].varies);
    return std::nullopt;
  }
  const TermId checked = Intern({.kind = Kind::kCheck,
                                 .id = id,
                                 .stride = size * node.attributes[1],
                                 .count = size,
                                 .operands = {given}});
  index[axis] = algebra_.Lookup(checked, terms_[checked].varies);
  return checked;
}

std::optional<Polynomial> Inliner::BoundOfLookup(const Polynomial& index) const {
  if (index.terms().empty() || index.terms()[0].factors.empty()) return std::nullopt;
  const ir::Variable variable = index.terms()[0].factors[0];
  const Atom& atom = algebra_.atom(variable);
  if (index != Polynomial::Of(variable) || atom.kind != Atom::Kind::kLookup ||
      terms_[atom.term].kind != Kind::kCheck)
    return std::nullopt;
  return terms_[atom.term].count;
}

void Inliner::AppendLookups(const Polynomial& polynomial, std::vector<TermId>& lookups) const {
  for (const Polynomial::Term& term : polynomial.terms()) {
    for (const ir::Variable factor : term.factors) {
      const Atom& atom = algebra_.atom(factor);
      if (atom.kind == Atom::Kind::kLookup) lookups.push_back(atom.term);
      if (atom.kind == Atom::Kind::kQuotient) AppendLookups(atom.numerator, lookups);
    }
  }
}

bool Inliner::HasLookup(const Polynomial& address) const {
  std::vector<TermId> lookups;
  AppendLookups(address, lookups);
  return !lookups.empty();
}

std::vector<TermId> Inliner::Closure(std::vector<TermId> starts, const Polynomial& address) const {
  AppendLookups(address, starts);
  std::vector<TermId> closure;
  HashSet<TermId> seen;
  while (!starts.empty()) {
    const TermId id = starts.back();
    starts.pop_back();
    if (!seen.insert(id).second) continue;
    closure.push_back(id);
    starts.insert(starts.end(), terms_[id].operands.begin(), terms_[id].operands.end());
    AppendLookups(terms_[id].index, starts);
  }
  return closure;
}

}  // namespace stitchjit::optimizer
