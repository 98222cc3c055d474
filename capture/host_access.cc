#include "capture/host_access.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "capture/record.h"
#include "capture/strided.h"
#include "capture/sync.h"

namespace stitchjit::capture {
namespace {

// Where a node's value is or will be: a computed base, and the views that lead to it from there.
struct Location {
  NodeRef base;  // Null if the value is pending.
  NodeRefs views;

  devices::Stream& stream() const { return base->place->device->stream(); }
  const devices::Buffer& buffer() const { return *base->buffer; }
};

// The reference to the base keeps its buffer from being donated, so it can be read unlocked.
Location Locate(const NodeRef& node) {
  if (node->is_computed()) return {node, {}};
  const std::lock_guard lock(node->place->context->lock());
  Location location{node, {}};
  while (location.base->is_view()) {
    location.views.push_back(location.base);
    location.base = NodeRef::Share(location.base->operands[0]);
  }
  std::ranges::reverse(location.views);
  return location.base->is_computed() ? location : Location();
}

Location Await(const NodeRef& node) {
  Evaluate({&node, 1});
  Location location = Locate(node);
  location.stream().Wait(location.buffer().ready);
  if (const Failure& failure = location.buffer().failure) throw EarlierError(*failure);
  return location;
}

void RequireData(const void* data, ir::DType dtype, ir::Integers shape) {
  if (data == nullptr && ir::ElementCount(shape) != 0) {
    Fail(ErrorCode::kValue, "the data of ", ir::Describe(dtype, shape), " is null");
  }
}

// The lowest and highest offsets that a strided array reaches.
std::pair<int64_t, int64_t> Reach(ir::Integers shape, ir::Integers strides) {
  int64_t low = 0;
  int64_t high = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t span = 0;
    const bool overflows = __builtin_mul_overflow(shape[axis] - 1, strides[axis], &span) ||
                           span < -ir::kMaxElements || span > ir::kMaxElements;
    if (!overflows) (span < 0 ? low : high) += span;
    if (overflows || high - low >= ir::kMaxElements) {
      Fail(ErrorCode::kValue, "shape ", ir::Describe(shape), " with strides ",
           ir::Describe(strides), " reaches beyond any memory");
    }
  }
  return {low, high};
}

// The layout class: which strides are 1, and which continue the next axis densely.
Numbers ClassifyStrides(ir::Integers shape, ir::Integers strides) {
  ir::AxisSet unit = 0;
  ir::AxisSet dense = 0;
  int64_t continuing = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (strides[axis] == 1) unit |= ir::AxisBit(axis);
    if (strides[axis] == continuing) dense |= ir::AxisBit(axis);
    continuing = strides[axis] * shape[axis];
  }
  return {static_cast<int64_t>(unit), static_cast<int64_t>(dense)};
}

}  // namespace

Tensor FromHost(Place& place, ir::DType dtype, ir::Integers shape, const void* data) {
  CheckShape(shape);
  RequireData(data, dtype, shape);
  const int64_t bytes = ir::ElementCount(shape) * ByteWidth(dtype);
  devices::BufferRef buffer = place.device->Allocate(bytes);
  if (bytes != 0) std::memcpy(buffer->data(), data, bytes);
  return RecordInput(place, dtype, shape, std::move(buffer));
}

Tensor Borrow(Place& place, ir::DType dtype, ir::Integers shape,
              std::optional<ir::Integers> strides, const void* data,
              std::function<void()> release) {
  CheckShape(shape);
  RequireData(data, dtype, shape);
  if (reinterpret_cast<uintptr_t>(data) % ByteWidth(dtype) != 0) {
    Fail(ErrorCode::kValue, "the data of ", ir::Describe(dtype, shape), " is not aligned to ",
         ByteWidth(dtype), " bytes; copy it instead");
  }
  const bool strided = strides && ir::ElementCount(shape) != 0;
  const auto [low, high] = strided ? Reach(shape, *strides) : std::pair<int64_t, int64_t>();
  const auto buffer = std::make_shared<devices::Buffer>(static_cast<const std::byte*>(data) +
                                                        low * ByteWidth(dtype));
  const ir::Shape flat = {high - low + 1};
  Tensor tensor = RecordInput(place, dtype, strided ? flat : shape, buffer);
  if (strided) {
    Numbers slots = {-low};
    slots.insert(slots.end(), strides->begin(), strides->end());
    tensor = Record({ir::Op::kStrided, dtype, shape, ClassifyStrides(shape, *strides), slots},
                    std::move(tensor));
  }
  buffer->OnRelease(std::move(release));
  return tensor;
}

bool IsReady(const NodeRef& node) {
  const Location location = Locate(node);
  return location.base && location.stream().Reached(location.buffer().ready);
}

Failure KnownFailure(const NodeRef& node) {
  return IsReady(node) ? Locate(node).buffer().failure : nullptr;
}

void Wait(const NodeRef& node) { Await(node); }

void Read(const NodeRef& node, void* destination, std::optional<ir::Integers> strides) {
  RequireData(destination, node->dtype, node->shape);
  if (node->bytes() == 0) return;
  if (strides) Reach(node->shape, *strides);
  const Location location = Await(node);
  if (!strides && location.views.empty()) {
    std::memcpy(destination, location.buffer().data(), node->bytes());
    return;
  }
  HostView view(location.buffer().data(), node->dtype, location.base->shape);
  for (const NodeRef& step : location.views) view.Apply(*step);
  view.CopyTo(destination, strides.value_or(ir::DenseStrides(node->shape)));
}

void WhenReady(const NodeRef& node, std::function<void(const Failure&)> callback) {
  Evaluate({&node, 1});
  const Location location = Locate(node);
  location.stream().Notify(
      location.buffer().ready,
      [base = location.base, callback = std::move(callback)] { callback(base->buffer->failure); });
}

}  // namespace stitchjit::capture
