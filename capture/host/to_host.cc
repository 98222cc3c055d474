#include "capture/host/to_host.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "capture/nodes/host_view.h"
#include "capture/nodes/location.h"
#include "capture/sync/sync.h"

namespace stitchjit::capture {
namespace {

Location Await(const NodeRef& node) {
  Evaluate({&node, 1});
  Location location = Locate(node);
  node->place->context->Await(location.stream(), location.buffer().ready);
  if (const Failure failure = location.failure()) throw EarlierError(*failure);
  return location;
}

// `data` points to the base's elements, or to a copy of them.
HostView ViewOf(const Location& location, const std::byte* data) {
  HostView view(data, location.base->dtype, location.base->shape);
  for (const NodeRef& link : location.views) view.Apply(*link);
  return view;
}

// From a GPU, downloads only the range of memory that the view spans.
void ReadStrided(const Location& location, const Node& node, void* destination,
                 ir::Integers strides) {
  const std::byte* const data = location.buffer().data();
  if (!location.device().driver()) return ViewOf(location, data).CopyTo(destination, strides);
  const std::optional<StridedLayout> view = location.AsStrided();
  const int64_t width = ByteWidth(node.dtype);
  const auto [low, high] = view ? OffsetRange(node.shape, view->strides)
                                : std::pair(int64_t{0}, ir::ElementCount(location.base->shape) - 1);
  const auto copy = std::make_unique_for_overwrite<std::byte[]>((high - low + 1) * width);
  location.device().Download(copy.get(), data + (low + (view ? view->offset : 0)) * width,
                             (high - low + 1) * width);
  (view ? HostView(copy.get() - low * width, node.dtype, node.shape, view->strides)
        : ViewOf(location, copy.get()))
      .CopyTo(destination, strides);
}

}  // namespace

bool IsReady(const NodeRef& node) {
  if (node->is_pair()) return std::ranges::all_of(PartsOf(node), IsReady);
  if (IsHostConstant(*node)) return true;
  if (!node->is_computed() && ClassOf(node->op) != ir::OpClass::kView) return false;
  const Location location = Locate(node);
  return location.base && location.stream().Reached(location.buffer().ready);
}

Failure KnownFailure(const NodeRef& node) {
  if (node->is_pair()) {
    const NodeRefs parts = PartsOf(node);
    const Failure real = KnownFailure(parts[0]);
    return real ? real : KnownFailure(parts[1]);
  }
  return IsReady(node) && !IsHostConstant(*node) ? Locate(node).failure() : nullptr;
}

void Wait(const NodeRef& node) {
  Evaluate({&node, 1});
  for (const NodeRef& part : PartsOf(node)) Await(part);
}

void Read(const NodeRef& node, void* destination, std::optional<ir::Integers> strides) {
  RequireData(destination, node->dtype, node->shape);
  if (node->bytes() == 0) return;
  if (strides) OffsetRange(node->shape, *strides);
  if (node->is_pair()) {
    Wait(node);
    auto* to = static_cast<std::byte*>(destination);
    for (const NodeRef& part : PartsOf(node)) {
      Read(part, std::exchange(to, to + ByteWidth(part->dtype)), PartStrides(node->shape, strides));
    }
    return;
  }
  if (IsHostConstant(*node)) {
    std::memcpy(destination, node->slots.data(), node->bytes());
    return;
  }
  const Location location = Await(node);
  if (!strides && location.views.empty()) {
    return location.device().Download(static_cast<std::byte*>(destination),
                                      location.buffer().data(), node->bytes());
  }
  ReadStrided(location, *node, destination, strides.value_or(ir::DenseStrides(node->shape)));
}

int64_t ReadInteger(const Tensor& x) {
  int64_t value = 0;
  Read(x.node, &value, std::nullopt);
  return value;
}

LentArray Lend(const NodeRef& node, bool may_share) {
  if (may_share && !node->place->device->driver() && !node->is_pair() && node->bytes() != 0) {
    const Location location = Await(node);
    const HostView view = ViewOf(location, location.buffer().data());
    if (!view.is_copy() && std::ranges::all_of(view.strides(), [](int64_t s) { return s >= 0; })) {
      return {view.data(), view.strides(), std::make_shared<NodeRef>(location.base)};
    }
  }
  const devices::BufferRef copy = HostOf(*node->place).device->Allocate(node->bytes());
  Read(node, copy->data(), std::nullopt);
  return {copy->data(), ir::DenseStrides(node->shape), copy, true};
}

void WhenReady(const NodeRef& node, std::function<void(const Failure&)> callback) {
  Evaluate({&node, 1});
  const NodeRefs parts = PartsOf(node);  // They may be on different streams.
  const auto pending = std::make_shared<std::atomic<size_t>>(parts.size());
  const auto count_down = [node, pending, callback = std::move(callback)] {
    if (--*pending != 0) return;
    Failure failure = OutOfHostMemory();
    Quietly([&] { failure = KnownFailure(node); });
    callback(failure);
  };
  for (const NodeRef& part : parts) {
    const Location location = Locate(part);
    location.stream().Notify(location.buffer().ready, count_down);
  }
}

}  // namespace stitchjit::capture
