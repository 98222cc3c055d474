#include "capture/ops/index_map.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "capture/ops/placement.h"
#include "capture/ops/views.h"
#include "capture/record/record.h"
#include "capture/views/strides.h"

namespace stitchjit::capture {
namespace {

using ir::Op;

// A longer map is replaced by its strides, which hide from the optimizer how sizes are related.
constexpr int kMaxSteps = 8;

// From what a rearranging step shows, back to its operand.
Tensor Undo(const Node& step, Tensor x) {
  if (step.op == Op::kReshape) return Reshape(std::move(x), step.operands[0]->shape);
  if (step.op == Op::kFlip) return RecordLike(step, std::move(x));
  return Unpermute(std::move(x), ir::As<ir::Permute>(step).order);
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

std::optional<IndexMap::Steps> IndexMap::StepsAfter(const Node& step) const {
  std::optional<Steps> steps(std::in_place);
  const Node* next = last_.get();
  for (; next != &step && next->op != Op::kIota; next = next->operands[0]) steps->push_back(next);
  std::ranges::reverse(*steps);
  if (next != &step) steps.reset();
  return steps;
}

Node& IndexMap::source() const {
  Node* node = last_.get();
  while (node->op != Op::kIota) node = node->operands[0];
  return *node;
}

const ir::Shape& IndexMap::base_shape() const { return source().shape; }

bool IndexMap::IsSameAs(const IndexMap& other) const {
  return std::ranges::equal(AllSteps(), other.AllSteps(), [](const Node* a, const Node* b) {
    return a->op == b->op && a->shape == b->shape &&
           std::ranges::equal(a->attributes, b->attributes) &&
           std::ranges::equal(a->slots, b->slots);
  });
}

bool IndexMap::Has(Op op) const {
  const Node* step = last_.get();
  while (step->op != op && step->op != Op::kIota) step = step->operands[0];
  return step->op == op;
}

bool IndexMap::OnlyReshapes() const {
  return std::ranges::all_of(AllSteps(), [](const Node* step) { return step->op == Op::kReshape; });
}

Tensor IndexMap::Apply(Tensor base) const { return ApplySteps(AllSteps(), std::move(base)); }

std::optional<Strided> IndexMap::AsStrided() const {
  if (ir::ElementCount(shape()) == 0) return Strided{0, ir::DenseStrides(shape())};
  Layout layout(base_shape());
  for (const Node* const step : AllSteps()) {
    if (!layout.TryApply(*step)) return std::nullopt;
  }
  return layout.strided();
}

// An axis that repeats its elements stays a broadcast, whose gradient is a sum.
IndexMap IndexMap::WithStrides(ir::Integers shape, const Strided& strided) const {
  ir::Shape distinct(shape.begin(), shape.end());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (strided.strides[axis] == 0 && ir::ElementCount(shape) > 0) distinct[axis] = 1;
  }
  const Tensor flat = Flatten({NodeRef::Share(&source())});
  return IndexMap(
      BroadcastTo(StridedView(flat, strided.offset, distinct, strided.strides), shape).node);
}

void IndexMap::Shorten() {
  if (last_->view_depth > kMaxSteps) *this = WithStrides(shape(), AsStrided().value());
}

IndexMap IndexMap::Diagonal(int64_t first, int64_t second) const {
  Strided strided = AsStrided().value();
  strided.strides[first] += strided.strides[second];
  return WithStrides(WithSize(shape(), second, 1), strided);
}

Tensor ApplySteps(const IndexMap::Steps& steps, Tensor x) {
  for (const Node* const step : steps) x = RecordLike(*step, std::move(x));
  return x;
}

bool MergesAxes(const Node* step) {
  if (step->op != Op::kReshape) return false;
  const Node& operand = *step->operands[0];
  return ir::As<ir::Reshape>(*step).MergesAxes(std::ssize(operand.shape) -
                                               std::popcount(operand.unit_axes));
}

// The last steps of the map that only rearrange are undone on the values instead. If there are no
// others, nothing of the base is left.
Tensor Write(const Tensor& base, const IndexMap& map, Tensor values) {
  Tensor positions = map.positions();
  while (Rearranges(positions.node->op)) {
    values = Undo(*positions.node, std::move(values));
    positions.node = NodeRef::Share(positions.node->operands[0]);
  }
  const IndexMap rest(positions.node);
  if (rest.is_identity() && (&values.place() == &base.place() || values.node->follows))
    return Joining(values, base);
  if (rest.Has(Op::kPermute) || rest.Has(Op::kFlip) || rest.Has(Op::kStrided)) {
    if (const auto strided = rest.AsStrided()) FollowBase(positions, values, strided->strides);
  }
  const Primitive write{Op::kWrite, base.dtype(), base.shape()};
  if (values.element_count() == 0) return RecordKnown(write, {base, positions, values}, base);
  return Record(write, base, std::move(positions), std::move(values));
}

}  // namespace stitchjit::capture
