#include "capture/tiers/at_once.h"

#include <mutex>
#include <utility>

#include "absl/container/fixed_array.h"
#include "capture/record/record.h"
#include "capture/sync/cuts.h"
#include "capture/tiers/source.h"
#include "devices/float_mode.h"
#include "devices/one_op/copy.h"
#include "ir/primitives/views.h"

namespace stitchjit::capture {
namespace {

using devices::one_op::Array;

// Finds operands that are at hand. Following a view takes the context's lock. If another thread has
// that lock, it may be planning, so the op is recorded and does not wait.
class Finder {
 public:
  bool Find(const Node& node, Array& array) {
    if (node.is_view() && !lock_) {
      lock_ = std::unique_lock(node.place->context->lock(), std::try_to_lock);
      if (!lock_) return false;
    }
    const Node* const base = sources.Find(node, array);
    return base != nullptr && IsKnown(*base);
  }

  Sources sources;

 private:
  std::unique_lock<std::mutex> lock_;
};

devices::BufferRef TryAllocate(const Node& node) {
  return TryAllocateAtOnce(*node.place, node.bytes());
}

// A copy of the node's elements, or null.
devices::BufferRef DenseBuffer(const Node& node) {
  Finder finder;
  Array from;
  devices::BufferRef copy = finder.Find(node, from) ? TryAllocate(node) : nullptr;
  if (copy) devices::one_op::Copy({copy->data(), node.dtype, node.shape}, from);
  return copy;
}

// Calls fill(data), and unless that returns false, makes the data the node's value.
bool TryFill(Node& node, auto fill) {
  if (node.shape.empty()) {
    alignas(uint64_t) std::byte element[sizeof(uint64_t)];
    if (!fill(element)) return false;
    node.BecomeConstant(devices::one_op::LoadBits(element, ByteWidth(node.dtype)));
    return true;
  }
  devices::BufferRef buffer = TryAllocate(node);
  if (!buffer || !fill(buffer->data())) return false;
  node.Materialize(std::move(buffer));
  return true;
}

bool TryCompute(Node& node, absl::Span<const Tensor> operands) {
  if (!IsSmall(node) || !CanCompute(node, operands.empty() ? node.dtype : operands.back().dtype()))
    return false;
  const bool has_map = TakesIndexMap(node.op);
  Finder finder;
  absl::FixedArray<Array, 3> arrays(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!(has_map && i == 1) && !finder.Find(*operands[i].node, arrays[i])) return false;
  }
  return TryFill(node, [&](std::byte* result) {
    if (has_map) arrays[1] = {result, node.dtype, node.shape};
    if (has_map && !finder.sources.Narrow(*operands[1].node, arrays[1])) return false;
    const devices::StandardFloatMode float_mode;
    try {
      Compute(*node.place->one_op_kernels,
              {node.op, node.attributes, node.slots, arrays, {result, node.dtype, node.shape}});
    } catch (const Error&) {
      return false;  // A bad index. It will be reported when the result is read.
    }
    return true;
  });
}

// Three kinds of reshape get a value: one to no axes; one of a result that nothing else uses, which
// takes over its buffer; and one that strides cannot express, which has to copy.
bool TryView(Node& view, Node& operand) {
  if (view.op != ir::Op::kReshape) return false;
  if (!view.shape.empty() && operand.is_computed()) {
    if (operand.references() > 1) return false;
    view.Materialize(std::move(operand.buffer));
    return true;
  }
  Finder finder;
  Array from;
  if (!finder.Find(operand, from)) return false;
  if (view.shape.empty()) {
    view.BecomeConstant(devices::one_op::LoadBits(from.data, from.width()));
    return true;
  }
  if (from.IsDense() || StrideTracker(from.shape, from.strides).TryApply(view)) return false;
  return TryFill(view, [&](std::byte* result) {
    devices::one_op::Copy({result, view.dtype, operand.shape}, from);
    return true;
  });
}

}  // namespace

[[gnu::noinline, gnu::flatten]] bool TryAtOnce(Node& node, absl::Span<const Tensor> operands) {
  if (node.is_view()) return TryView(node, *operands[0].node);
  const bool is_done = TryCompute(node, operands);
  is_done ? node.place->context->CountOpRunAtOnce() : void(NoteDelay(kDelayOfAnOp));
  return is_done;
}

bool TryRoutineAtOnce(absl::Span<const Tensor> operands, absl::Span<Node* const> results) {
  const devices::Routine& routine = devices::RoutineIn(*operands[0].node->buffer);
  if (!routine.IsBrief() || !std::ranges::all_of(results, [](Node* x) { return IsSmall(*x); }))
    return false;
  absl::InlinedVector<devices::BufferRef, 4> buffers;
  absl::InlinedVector<devices::RoutineArray, 4> arrays;
  const auto add = [&](const Node& node, devices::BufferRef buffer) {
    if (buffer) arrays.push_back({node.dtype, buffer->data(), {}});
    return buffers.emplace_back(std::move(buffer)) != nullptr;
  };
  for (const Tensor& x : operands.subspan(1)) {
    const Node& node = *x.node;
    if (!IsSmall(node) || !add(node, IsAtHand(node) ? node.buffer : DenseBuffer(node)))
      return false;
  }
  const size_t count = arrays.size();
  for (const Node* const result : results) {
    if (!add(*result, TryAllocate(*result))) return false;
  }
  Failure failure;
  try {
    const devices::StandardFloatMode float_mode;
    const absl::Span<const devices::RoutineArray> all = arrays;
    routine.Run(*results[0]->place->device, all.first(count), all.subspan(count));
  } catch (...) {
    failure = CurrentFailure();
  }
  for (size_t i = 0; i < results.size(); ++i) {
    buffers[count + i]->failure = failure;
    results[i]->Materialize(std::move(buffers[count + i]));
  }
  return true;
}

Tensor FillAtOnce(const Node& constant, ir::Integers shape) {
  Place& place = *constant.place;
  const int64_t count = ir::ElementCount(shape);
  if (shape.empty() || count == 0 || count > place.at_once_elements || !RunsAtOnce(place))
    return {};
  devices::BufferRef buffer = TryAllocateAtOnce(place, count * ByteWidth(constant.dtype));
  if (!buffer) return {};
  Array value;
  Sources().Find(constant, value);
  devices::one_op::Copy({buffer->data(), constant.dtype, shape}, value);
  return RecordInput(place, constant.dtype, shape, std::move(buffer));
}

Tensor CopyAtOnce(const Tensor& x) {
  devices::BufferRef copy = DenseBuffer(*x.node);
  if (!copy) return {};
  Tensor result = RecordInput(x.place(), x.dtype(), x.shape(), std::move(copy));
  result.node->is_uncommitted = x.node->is_uncommitted;
  return result;
}

}  // namespace stitchjit::capture
