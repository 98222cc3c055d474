#include "capture/handles/shared_memory.h"

#include <cstring>
#include <mutex>
#include <utility>

#include "capture/host/from_host.h"
#include "capture/host/to_host.h"
#include "capture/nodes/location.h"
#include "capture/sync/sync.h"

namespace stitchjit::capture {
namespace {

// A smaller operand is quicker to copy than to sync for, and the op then stays lazy.
constexpr int64_t kMinBorrowedBytes = int64_t{128} << 10;

template <typename T>
std::vector<T> ElementsOf(const Tensor& x) {
  std::vector<T> elements(x.node->bytes() / sizeof(T));
  Read(x.node, elements.data(), std::nullopt);
  return elements;
}

}  // namespace

void BorrowedOperands::Add(const Tensor& borrowed) {
  for (const NodeRef& part : PartsOf(borrowed.node)) {
    NodeRef input = Locate(part).base;
    if (inputs_.empty() || inputs_.back().get() != input.get()) inputs_.push_back(std::move(input));
  }
}

// A result far larger than the operands, such as an outer product, stays pending so that it fuses.
void BorrowedOperands::Release(const Tensor& result) {
  int64_t lent_bytes = 0;
  for (const NodeRef& input : inputs_) lent_bytes += input->bytes();
  if (result.node->bytes() <= 4 * lent_bytes) {
    for (const NodeRef& part : PartsOf(result.node)) {
      const std::lock_guard lock(part->place->context->lock());
      part->wants_own_buffer = part->is_view() && IsSmallPartOf(*part, BaseOf(*part));
    }
    EvaluateAlone({result.node});
    Wait(result.node);
  }
  for (const NodeRef& input : std::exchange(inputs_, {})) {
    Place& place = *input->place;
    // An op may have started part of its work, as a collective does.
    if (input->buffer.use_count() > 1) place.context->AwaitAll();
    if (input->references() == 1) continue;
    const Tensor copy = FromHost(place, input->dtype, input->shape, input->buffer->data());
    const std::lock_guard lock(place.context->lock());
    input->buffer = copy.node->buffer;
  }
}

SharedMemory::SharedMemory(const Tensor& value, devices::BufferRef buffer)
    : place_(value.place()), buffer_(std::move(buffer)) {
  buffer_->derived = {};
}

SharedMemory::SharedMemory(const View& view, const Tensor& value)
    : place_(value.place()),
      is_native_(view.is_identity() && !value.node->is_pair() && !place_.device->driver()) {
  const StridedLayout strided = view.InMemory();
  const int64_t width = ByteWidth(value.dtype());
  const auto [low, high] = value.element_count() == 0 ? std::pair<int64_t, int64_t>(0, 0)
                                                      : OffsetRange(value.shape(), strided.strides);
  start_ = (strided.offset + low) * width;
  buffer_ = HostOf(place_).device->Allocate((high - low + 1) * width);
  capture::Read(value.node, AddressOf(strided, value.dtype()),
                view.is_identity() ? std::nullopt : std::optional<ir::Integers>(strided.strides));
}

std::byte* SharedMemory::AddressOf(const StridedLayout& view, ir::DType dtype) const {
  return buffer_->data() + (view.offset * ByteWidth(dtype) - start_);
}

Tensor SharedMemory::Read(const View& view, ir::DType dtype, BorrowedOperands* borrowed) const {
  const ir::Shape& shape = view.map.shape();
  if (ir::ElementCount(shape) == 0) return FromHost(place_, dtype, shape, nullptr);
  const StridedLayout strided = view.InMemory();
  const std::byte* const data = AddressOf(strided, dtype);
  if (!borrowed || place_.device->driver() ||
      ir::ElementCount(shape) * ByteWidth(dtype) < kMinBorrowedBytes) {
    return FromHost(place_, dtype, shape, data, strided.strides);
  }
  Tensor x = Borrow(place_, dtype, shape, strided.strides, data, buffer_);
  borrowed->Add(x);
  return x;
}

void SharedMemory::Write(const View& view, ir::DType dtype, absl::Span<const Subscript> subscripts,
                         const Tensor& values) const {
  const Tensor positions = Index(view.map.positions(), subscripts);
  const Tensor fitted = FitForAssignment(values, dtype, positions.shape());
  if (fitted.element_count() == 0) return;
  if (positions.node->is_index_map) {
    const StridedLayout strided = View{IndexMap(positions.node), view.part}.InMemory();
    return capture::Read(Unborrowed(fitted).node, AddressOf(strided, dtype), strided.strides);
  }
  const std::vector<std::byte> elements = ElementsOf<std::byte>(fitted);
  const int64_t width = ByteWidth(dtype);
  const std::byte* element = elements.data();
  for (int64_t position : ElementsOf<int64_t>(positions)) {
    if (view.part != View::Part::kWhole)
      position = 2 * position + (view.part == View::Part::kImag ? 1 : 0);
    std::memcpy(AddressOf({position, {}}, dtype), std::exchange(element, element + width), width);
  }
}

}  // namespace stitchjit::capture
