#include "capture/host/from_host.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "capture/host/to_host.h"
#include "capture/nodes/host_view.h"
#include "capture/nodes/location.h"
#include "capture/ops/placement.h"
#include "capture/ops/views.h"
#include "capture/record/record.h"
#include "capture/tiers/at_once.h"
#include "devices/transfer.h"

namespace stitchjit::capture {
namespace {

// If the array is a transposed dense array, returns the position of each axis in the dense one.
// Axes of size 1 keep their positions.
std::optional<ir::Shape> DenseOrder(ir::Integers shape, ir::Integers strides) {
  ir::Shape places;
  ir::Shape order;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    order.push_back(axis);
    if (shape[axis] != 1) places.push_back(axis);
  }
  ir::Shape axes = places;
  std::ranges::sort(axes, std::greater<>(), [&](int64_t axis) { return strides[axis]; });
  int64_t dense = 1;
  for (size_t i = axes.size(); i-- > 0; dense *= shape[axes[i]]) {
    if (strides[axes[i]] != dense) return std::nullopt;
    order[axes[i]] = places[i];
  }
  return order;
}

}  // namespace

Tensor FromHost(Place& place, ir::DType dtype, ir::Integers shape, const void* data,
                std::optional<ir::Integers> strides) {
  CheckShape(shape);
  RequireData(data, dtype, shape);
  const int64_t bytes = ir::ElementCount(shape) * ByteWidth(dtype);
  if (strides && bytes != 0) OffsetRange(shape, *strides);
  const auto* const first = static_cast<const std::byte*>(data);
  if (IsComplex(dtype)) {
    const ir::DType part = PartType(dtype);
    const ir::Shape apart = PartStrides(shape, bytes == 0 ? std::nullopt : strides);
    return Pair(FromHost(place, part, shape, first, apart),
                FromHost(place, part, shape, bytes == 0 ? first : first + ByteWidth(part), apart));
  }
  devices::BufferRef buffer = RunsAtOnce(place) ? devices::TryAllocateTiny(bytes) : nullptr;
  if (!buffer) buffer = HostOf(place).device->Allocate(bytes);
  if (bytes != 0 && !strides) std::memcpy(buffer->data(), data, bytes);
  if (bytes != 0 && strides)
    HostView(first, dtype, shape, strides).CopyTo(buffer->data(), ir::DenseStrides(shape));
  return FromHostBuffer(place, dtype, shape, buffer);
}

Tensor FromHostBuffer(Place& place, ir::DType dtype, ir::Integers shape,
                      const devices::BufferRef& buffer) {
  const int64_t bytes = ir::ElementCount(shape) * ByteWidth(dtype);
  if (!place.device->driver() || bytes == 0) return RecordInput(place, dtype, shape, buffer);
  place.context->AwaitQueueSpace(place.device->stream());
  const std::lock_guard lock(place.context->lock());
  return RecordInput(place, dtype, shape,
                     devices::Transfer(*HostOf(place).device, buffer, *place.device, bytes));
}

Tensor Uncommitted(Tensor fresh) {
  fresh.node->is_uncommitted = true;
  for (const NodeRef& part : PartsOf(fresh.node)) part->is_uncommitted = true;
  return fresh;
}

Tensor BorrowFromHost(Place& place, ir::DType dtype, ir::Integers shape,
                      std::optional<ir::Integers> strides, const void* data,
                      std::shared_ptr<const void> lender, bool is_constant) {
  if (!place.device->driver())
    return Borrow(place, dtype, shape, strides, data, std::move(lender), is_constant);
  return FromHost(place, dtype, shape, data, strides);
}

Tensor Borrow(Place& place, ir::DType dtype, ir::Integers shape,
              std::optional<ir::Integers> strides, const void* data,
              std::shared_ptr<const void> lender, bool is_constant) {
  CheckShape(shape);
  RequireData(data, dtype, shape);
  const ir::DType part = PartType(dtype);
  const bool empty = ir::ElementCount(shape) == 0;
  if (!empty && reinterpret_cast<uintptr_t>(data) % ByteWidth(part) != 0) {
    Fail(ErrorCode::kValue, "the data of ", ir::Describe(dtype, shape), " is not aligned to ",
         ByteWidth(part), " bytes; copy it instead");
  }
  if (empty) strides.reset();
  const auto [low, high] = strides ? OffsetRange(shape, *strides)
                                   : std::pair<int64_t, int64_t>(0, ir::ElementCount(shape) - 1);
  const auto buffer = std::make_shared<devices::Buffer>(
      static_cast<const std::byte*>(data) + low * ByteWidth(dtype), std::move(lender));
  buffer->is_constant = is_constant;
  if (place.device->driver()) {  // The producer has ordered the queue, but not our reads.
    const std::lock_guard lock(place.context->lock());
    buffer->ready = place.device->Enqueue(devices::Stream::TaskOf([] {}));
  }
  if (IsComplex(dtype)) {
    const Tensor flat = RecordInput(place, part, {2 * (high - low + 1)}, buffer);
    const ir::Shape apart = PartStrides(shape, strides);
    return Pair(StridedView(flat, -2 * low, shape, apart),
                StridedView(flat, 1 - 2 * low, shape, apart));
  }
  if (!strides) return RecordInput(place, dtype, shape, buffer);
  if (const auto order = DenseOrder(shape, *strides)) {
    ir::Shape stored(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) stored[(*order)[axis]] = shape[axis];
    return Permute(RecordInput(place, dtype, stored, buffer), *order);
  }
  return StridedView(RecordInput(place, dtype, {high - low + 1}, buffer), -low, shape, *strides);
}

bool IsBorrowed(const Tensor& x) {
  return std::ranges::any_of(PartsOf(x.node), [](const NodeRef& part) {
    if (!part->is_view() && !part->is_computed()) return false;
    const Location location = Locate(part);
    return location.base && location.buffer().borrowed();
  });
}

Tensor Unborrowed(const Tensor& x) {
  if (x.node->is_host_scalar) return x;
  if (x.node->is_pair()) return Pair(Unborrowed(x.Part(0)), Unborrowed(x.Part(1)));
  // A window is quick to copy, and would otherwise keep its base from being written in place.
  if (x.node->is_window && RunsAtOnce(x.place())) return DenseCopy(x);
  if (!IsBorrowed(x)) return x;
  Tensor copy = DenseCopy(x);
  Wait(copy.node);
  return copy;
}

}  // namespace stitchjit::capture
