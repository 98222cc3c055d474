#include "capture/record/record.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "capture/nodes/location.h"
#include "capture/ops/placement.h"
#include "capture/ops/views.h"
#include "capture/sync/cuts.h"
#include "capture/tiers/at_once.h"
#include "capture/training/derivatives.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

struct ShapeFacts {
  ir::AxisSet unit_axes = 0;
  bool empty = false;
};

ShapeFacts Examine(ir::Integers shape) {
  if (shape.size() > ir::kMaxRank) {
    Fail(ErrorCode::kValue, "a shape of ", shape.size(), " axes has more than ", ir::kMaxRank);
  }
  ShapeFacts facts;
  int64_t count = 1;  // Skips zeros, so that no product of some of the sizes overflows.
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = shape[axis];
    if (size < 0) Fail(ErrorCode::kValue, "shape ", ir::Describe(shape), " has a negative size");
    if (size == 1) facts.unit_axes |= ir::AxisBit(axis);
    facts.empty |= size == 0;
    if (size != 0 && (__builtin_mul_overflow(count, size, &count) || count > ir::kMaxElements)) {
      Fail(ErrorCode::kValue, "shape ", ir::Describe(shape), " has more than 2^56 elements");
    }
  }
  return facts;
}

// An empty node comes back computed, unless it is an index map.
NodeRef NewNode(Place& place, const Primitive& primitive, bool is_index_map = false) {
  const ShapeFacts facts = Examine(primitive.shape);
  NodeRef node = NodeRef::Adopt(new Node(place, primitive.op, primitive.dtype));
  node->unit_axes = facts.unit_axes;
  for (const int64_t size : primitive.shape) node->shape.push_back(size);
  node->attributes.Fill(primitive.attributes.size(),
                        [&](size_t i) { return primitive.attributes[i]; });
  node->slots.Fill(primitive.slots.size(), [&](size_t i) { return primitive.slots[i]; });
  node->is_index_map = is_index_map;
  if (facts.empty && !is_index_map) {
    node->buffer = std::make_shared<devices::Buffer>(nullptr);
    node->computed.store(true, std::memory_order_relaxed);
  }
  if (facts.empty || ClassOf(primitive.op) == ir::OpClass::kSource) {
    node->context = Ref<Context>::Share(place.context);
  }
  return node;
}

[[gnu::noinline]] TapeRef NewTapeEntry(const Primitive& primitive,
                                       absl::Span<const Tensor> operands, const NodeRef& result) {
  TapeRef entry = TapeRef::Adopt(new TapeEntry);
  entry->op = primitive.op;
  entry->attributes.assign(primitive.attributes.begin(), primitive.attributes.end());
  entry->slots.assign(primitive.slots.begin(), primitive.slots.end());
  Needs needs = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].tape) needs |= NeedsOf(primitive.op, i);
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    const Tensor& operand = operands[i];
    entry->operands.push_back({operand.tape, NeedsOperand(needs, i) ? operand.node : NodeRef(),
                               operand.dtype(), operand.shape()});
  }
  if ((needs & kNeedsResult) != 0) entry->result = result;
  return entry;
}

[[gnu::noinline]] Tensor RecordOnParts(const Primitive& primitive,
                                       absl::Span<const Tensor> operands) {
  const auto record = [&](size_t which) {
    std::vector<Tensor> parts;
    for (const Tensor& x : operands) parts.push_back(IsComplex(x.dtype()) ? x.Part(which) : x);
    Primitive real = primitive;
    real.dtype = PartType(primitive.dtype);
    return RecordMany(real, absl::MakeSpan(parts));
  };
  return Pair(record(0), record(1));
}

TapeRef Tape(const Primitive& primitive, absl::Span<const Tensor> operands, const NodeRef& result) {
  for (const Tensor& operand : operands) {
    if (operand.tape && IsFloat(primitive.dtype)) return NewTapeEntry(primitive, operands, result);
  }
  return {};
}

// Shortens a chain of views to one strided view if possible, and otherwise to a pending copy.
NodeRef CollapseViews(const NodeRef& view) {
  const Location location = Locate(view);
  if (const auto strided = location.base ? location.AsStrided() : std::nullopt) {
    return StridedView(Flatten({location.base}), strided->offset, view->shape, strided->strides)
        .node;
  }
  return DenseCopy({view}).node;
}

// A loop such as x = x[1:] computes nothing, so no sync would ever shorten its chain of views.
[[gnu::noinline]] int BoundViewDepth(NodeRef& operand) {
  constexpr int kMaxViewDepth = 12;
  if (operand->is_view() && operand->view_depth >= kMaxViewDepth) operand = CollapseViews(operand);
  return operand->is_view() ? operand->view_depth : 0;
}

Place& MoveToCommonPlace(absl::Span<Tensor> operands) {
  const auto* const placed =
      std::ranges::find(operands, false, [](const Tensor& x) { return x.node->is_uncommitted; });
  const Tensor& leader = placed == operands.end() ? operands[0] : *placed;
  Place& place = leader.place();
  for (Tensor& x : operands) {
    if (&x.place() == &place) continue;
    if (x.place().context != place.context)
      Fail(ErrorCode::kValue, leader.Describe(), " and ", x.Describe(),
           " belong to different contexts");
    if (!x.node->is_uncommitted) {
      Fail(ErrorCode::kValue, leader.Describe(), " is on ", place.device->name(), ", but ",
           x.Describe(), " is on ", x.place().device->name(), "; move one with to_device");
    }
    x = ToDevice(x, place);
  }
  return place;
}

bool ShareAPlace(absl::Span<const Tensor> operands) {
  return std::ranges::all_of(operands,
                             [&](const Tensor& x) { return &x.place() == &operands[0].place(); });
}

bool AllUncommitted(absl::Span<const Tensor> operands) {
  return std::ranges::all_of(operands, [](const Tensor& x) { return x.node->is_uncommitted; });
}

// An index map is not counted as pending work until a write or another op uses it.
[[gnu::noinline]] Tensor ExtendIndexMap(const Primitive& primitive, NodeRef map) {
  NodeRef node = NewNode(*map->place, primitive, true);
  node->is_uncommitted = true;
  node->base_dtype = map->base_dtype;
  node->view_depth = std::min<int>(map->view_depth + 1, UINT8_MAX);
  node->operands.Fill(1, [&](size_t) { return map.release(); });
  return {std::move(node)};
}

// Returns whether the new node now has a value.
[[gnu::always_inline]] inline bool RunIfSmall(Node& node, absl::Span<const Tensor> operands) {
  if (node.place->at_once_elements == 0 || ClassOf(node.op) >= ir::OpClass::kRoutine) return false;
  if (IsSmallOp(node, operands)) return RunsAtOnce(*node.place) && TryAtOnce(node, operands);
  if (!node.is_view()) ForgetDelays();
  return false;
}

[[gnu::always_inline]] inline Tensor Append(Place& place, const Primitive& primitive,
                                            absl::Span<Tensor> operands, bool is_uncommitted) {
  if (ClassOf(primitive.op) == ir::OpClass::kView && operands[0].node->is_index_map)
    return ExtendIndexMap(primitive, std::move(operands[0].node));
  Tensor result{NewNode(place, primitive)};
  result.node->is_uncommitted = is_uncommitted;
  if (ClassOf(primitive.op) == ir::OpClass::kView)
    result.node->view_depth = BoundViewDepth(operands[0].node) + 1;
  result.tape = Tape(primitive, operands, result.node);
  place.context->CountOp();
  if (result.node->is_computed() ||
      (!primitive.stays_pending && RunIfSmall(*result.node, operands)))
    return result;
  result.node->operands.Fill(operands.size(), [&](size_t i) { return operands[i].node.release(); });
  TrackBacklog(result.node);
  return result;
}

// Copies the operands, since the primitive's spans may point into the original nodes.
[[gnu::noinline]] Tensor RecordAcrossDevices(const Primitive& primitive,
                                             absl::Span<const Tensor> operands) {
  std::vector<Tensor> together(operands.begin(), operands.end());
  MoveToCommonPlace(absl::MakeSpan(together));
  return RecordMany(primitive, absl::MakeSpan(together));
}

}  // namespace

void CheckShape(ir::Integers shape) { Examine(shape); }

// Each part counts the pair as a temporary handle, so the pair alone never causes it to be stored.
Tensor Pair(Tensor real, Tensor imag, bool is_host_scalar) {
  Tensor parts[] = {std::move(real), std::move(imag)};
  const ir::DType dtype = Promote(parts[0].dtype(), ir::DType::kC64);
  Tensor pair{NodeRef::Adopt(new Node(MoveToCommonPlace(parts), ir::Op::kConcat, dtype))};
  Node& node = *pair.node;
  node.shape = parts[0].shape();
  node.unit_axes = parts[0].node->unit_axes;
  node.is_host_scalar = is_host_scalar;
  node.is_uncommitted = AllUncommitted(parts);
  if (parts[0].tape || parts[1].tape) pair.tape = NewTapeEntry({node.op, dtype, {}}, parts, {});
  node.operands.Fill(2, [&](size_t i) {
    parts[i].node->handles.fetch_add(Node::kTemporary, std::memory_order_relaxed);
    return parts[i].node.release();
  });
  return pair;
}

Tensor RecordMany(const Primitive& primitive, absl::Span<Tensor> operands) {
  if (IsComplex(primitive.dtype)) [[unlikely]]
    return RecordOnParts(primitive, operands);
  if (!ShareAPlace(operands)) [[unlikely]]
    return RecordAcrossDevices(primitive, operands);
  return Append(operands[0].place(), primitive, operands, AllUncommitted(operands));
}

TensorList RecordWithResults(ir::RoutineKind kind, absl::Span<Tensor> operands,
                             absl::Span<const ArrayType> types) {
  Place& place = operands[0].place();
  TensorList results;
  absl::InlinedVector<Node*, 4> pending;
  for (const auto& [dtype, shape] : types) {
    const ir::Result result{.index = std::ssize(pending)};
    results.push_back({NewNode(place, {ir::Op::kResult, dtype, shape, Encode(result)})});
    if (!results.back().node->is_computed()) pending.push_back(results.back().node.get());
  }
  // Other kinds are known to be brief only from timing them, which must not decide what is
  // recorded.
  const bool may_run = kind == ir::RoutineKind::kAlgorithm && RunsAtOnce(place);
  if (pending.empty() || (may_run && TryRoutineAtOnce(operands, pending))) return results;
  {
    const DeferredCuts deferred;  // No sync may see the routine without its results.
    const ir::Routine routine{kind, std::ssize(pending)};
    Append(place, {ir::Op::kRoutine, ir::DType::kU8, {}, Encode(routine)}, operands, false)
        .node->AdoptResults(pending);
  }
  for (const Tensor& result : results) {
    if (!result.node->is_computed()) TrackBacklog(result.node);
  }
  return results;
}

Tensor RecordLike(const Node& node, Tensor operand) {
  const ir::DType dtype = operand.dtype();
  return Record({node.op, dtype, node.shape, node.attributes, node.slots}, std::move(operand));
}

Tensor StridedView(const Tensor& flat, int64_t offset, ir::Integers shape, ir::Integers strides) {
  Numbers slots = {offset};
  slots.insert(slots.end(), strides.begin(), strides.end());
  return Record(
      {ir::Op::kStrided, flat.dtype(), shape, Encode(ir::Strided::Classify(shape, strides)), slots},
      flat);
}

Tensor RecordWindow(NodeRef base, const Window& window) {
  NodeRef node = NewNode(*base->place, {ir::Op::kStrided, base->dtype, window.shape});
  node->slots.Fill(1 + window.shape.size(), [&](size_t i) {
    return i == 0 ? window.strided.offset : window.strided.strides[i - 1];
  });
  node->is_window = true;
  node->is_uncommitted = base->is_uncommitted;
  node->view_depth = 1;
  node->operands.Fill(1, [&](size_t) { return base.release(); });
  return {std::move(node)};
}

Tensor RecordTransfer(Tensor x, Place& place) {
  place.context->NoteTransfer();
  return Append(place,
                {ir::Op::kTransfer, x.dtype(), x.shape(), Encode(ir::Transfer{x.place().number})},
                {&x, 1}, false);
}

Tensor RecordTrivial(const Primitive& primitive, absl::Span<const Tensor> operands,
                     const Tensor& known) {
  std::vector<Tensor> together(operands.begin(), operands.end());
  Tensor result = ToDevice(known, MoveToCommonPlace(absl::MakeSpan(together)));
  if (IsComplex(known.dtype())) return result;
  return {result.node, Tape(primitive, together, result.node)};
}

Tensor RecordInput(Place& place, ir::DType dtype, ir::Integers shape, devices::BufferRef buffer) {
  NodeRef node = NewNode(place, {ir::Op::kInput, dtype, shape});
  node->buffer = std::move(buffer);
  node->computed.store(true, std::memory_order_relaxed);
  return {std::move(node)};
}

[[gnu::flatten]] Tensor RecordConstant(Place& place, ir::Scalar value, ConstantKind kind) {
  const auto bits = static_cast<int64_t>(value.bits);
  NodeRef node = NewNode(place, {ir::Op::kConstant, value.dtype, {}, {}, {&bits, 1}});
  node->is_host_scalar = kind == ConstantKind::kHostScalar;
  node->is_uncommitted = kind != ConstantKind::kCommitted;
  return {std::move(node)};
}

Tensor RecordIota(Place& place, int64_t count) {
  place.context->CountOp();
  NodeRef node = NewNode(place, {ir::Op::kIota, ir::DType::kI64, {&count, 1}});
  if (!node->is_computed()) RunIfSmall(*node, {});
  return {std::move(node)};
}

NodeRef RecordPositions(Place& place, ir::Integers shape, ir::DType base_dtype) {
  NodeRef node = NewNode(place, {ir::Op::kIota, ir::DType::kI64, shape}, true);
  node->is_uncommitted = true;
  node->base_dtype = base_dtype;
  return node;
}

}  // namespace stitchjit::capture
