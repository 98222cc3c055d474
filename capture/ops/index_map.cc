#include "capture/ops/index_map.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "capture/ops/placement.h"
#include "capture/ops/views.h"
#include "capture/record/record.h"

namespace stitchjit::capture {
namespace {

// A longer chain is replaced by strides, although those hide size relations from the optimizer.
constexpr int kMaxViews = 8;

// Applies the inverse of a reshape, flip or permutation.
Tensor Undo(const Node& view, Tensor x) {
  if (view.op == Op::kReshape) return Reshape(std::move(x), view.operands[0]->shape);
  if (view.op == Op::kFlip) return RecordLike(view, std::move(x));
  return Unpermute(std::move(x), ir::As<ir::Permute>(view).order);
}

// Rearranges a map and its values alike, so that a loop over them moves forward through the base.
void FollowBase(Tensor& positions, Tensor& values, ir::Integers strides) {
  ir::AxisSet reversed = 0;
  ir::Shape order(strides.size());
  std::iota(order.begin(), order.end(), 0);
  for (const int64_t axis : order) reversed |= strides[axis] < 0 ? ir::AxisBit(axis) : 0;
  std::ranges::stable_sort(order, std::greater<>(), [&](int64_t axis) {
    return positions.shape()[axis] == 1 ? INT64_MAX : std::abs(strides[axis]);
  });
  for (Tensor* const x : {&positions, &values})
    *x = Permute(Flip(*x, Axes::Resolved(reversed)), order);
}

}  // namespace

IndexMap IndexMap::Identity(const Tensor& base) {
  return IndexMap(RecordPositions(base.place(), base.shape(), base.dtype()));
}

std::optional<IndexMap::Views> IndexMap::ViewsAfter(const Node& view) const {
  std::optional<Views> views(std::in_place);
  const Node* next = last_.get();
  for (; next != &view && next->op != Op::kIota; next = next->operands[0]) views->push_back(next);
  std::ranges::reverse(*views);
  if (next != &view) views.reset();
  return views;
}

Node& IndexMap::source() const {
  Node* node = last_.get();
  while (node->op != Op::kIota) node = node->operands[0];
  return *node;
}

const ir::Shape& IndexMap::base_shape() const { return source().shape; }

bool IndexMap::IsSameAs(const IndexMap& other) const {
  return std::ranges::equal(AllViews(), other.AllViews(), [](const Node* a, const Node* b) {
    return a->op == b->op && a->shape == b->shape &&
           std::ranges::equal(a->attributes, b->attributes) &&
           std::ranges::equal(a->slots, b->slots);
  });
}

bool IndexMap::Has(Op op) const {
  const Node* view = last_.get();
  while (view->op != op && view->op != Op::kIota) view = view->operands[0];
  return view->op == op;
}

bool IndexMap::OnlyReshapes() const {
  return std::ranges::all_of(AllViews(), [](const Node* view) { return view->op == Op::kReshape; });
}

Tensor IndexMap::Apply(Tensor base) const { return ApplyViews(AllViews(), std::move(base)); }

std::optional<StridedLayout> IndexMap::AsStrided() const {
  if (ir::ElementCount(shape()) == 0) return StridedLayout{0, ir::DenseStrides(shape())};
  StrideTracker layout(base_shape());
  for (const Node* const view : AllViews()) {
    if (!layout.TryApply(*view)) return std::nullopt;
  }
  return layout.strided();
}

// An axis that repeats its elements stays a broadcast, whose gradient is a sum.
IndexMap IndexMap::WithStrides(ir::Integers shape, const StridedLayout& strided) const {
  ir::Shape distinct(shape.begin(), shape.end());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (strided.strides[axis] == 0 && ir::ElementCount(shape) > 0) distinct[axis] = 1;
  }
  const Tensor flat = Flatten({NodeRef::Share(&source())});
  return IndexMap(
      BroadcastTo(StridedView(flat, strided.offset, distinct, strided.strides), shape).node);
}

void IndexMap::Shorten() {
  if (last_->view_depth > kMaxViews) *this = WithStrides(shape(), AsStrided().value());
}

IndexMap IndexMap::Diagonal(int64_t first, int64_t second) const {
  StridedLayout strided = AsStrided().value();
  strided.strides[first] += strided.strides[second];
  return WithStrides(WithSize(shape(), second, 1), strided);
}

Tensor ApplyViews(const IndexMap::Views& views, Tensor x) {
  for (const Node* const view : views) x = RecordLike(*view, std::move(x));
  return x;
}

bool MergesAxes(const Node* view) {
  if (view->op != Op::kReshape) return false;
  const Node& operand = *view->operands[0];
  return ir::As<ir::Reshape>(*view).MergesAxes(std::ssize(operand.shape) -
                                               std::popcount(operand.unit_axes));
}

// Trailing views that only rearrange are removed from the map, and their inverses are applied to
// the values. If no view remains, the write replaces the whole base.
Tensor Write(const Tensor& base, const IndexMap& map, Tensor values) {
  Tensor positions = map.positions();
  while (Rearranges(positions.node->op)) {
    values = Undo(*positions.node, std::move(values));
    positions.node = NodeRef::Share(positions.node->operands[0]);
  }
  const IndexMap rest(positions.node);
  if (rest.is_identity() && (&values.place() == &base.place() || values.node->is_uncommitted))
    return Joining(values, base);
  if (rest.Has(Op::kPermute) || rest.Has(Op::kFlip) || rest.Has(Op::kStrided)) {
    if (const auto strided = rest.AsStrided()) FollowBase(positions, values, strided->strides);
  }
  const Primitive write{Op::kWrite, base.dtype(), base.shape()};
  if (values.element_count() == 0) return RecordTrivial(write, {base, positions, values}, base);
  return Record(write, base, std::move(positions), std::move(values));
}

}  // namespace stitchjit::capture
