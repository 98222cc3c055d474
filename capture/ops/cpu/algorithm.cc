#include "capture/ops/cpu/algorithm.h"

#include <algorithm>

#include "capture/host/to_host.h"
#include "capture/nodes/location.h"
#include "capture/sync/isolation.h"
#include "capture/tiers/at_once.h"
#include "capture/tiers/source.h"
#include "devices/cpu/cpu_device.h"
#include "devices/float_mode.h"

namespace stitchjit::capture {
namespace {

// Where the elements begin in the base, if they are dense.
std::optional<int64_t> DenseOffset(const Tensor& x, const Location& location) {
  if (!location.base) return std::nullopt;
  if (location.views.empty()) return 0;
  const std::optional<StridedLayout> layout = location.AsStrided();
  if (!layout) return std::nullopt;
  const ir::Shape dense = ir::DenseStrides(x.shape());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] != 1 && layout->strides[axis] != dense[axis]) return std::nullopt;
  }
  return layout->offset;
}

}  // namespace

bool HasAlgorithms(const Place& place) {
  return !place.device->driver() && Isolation::current() == nullptr &&
         !place.context->settings().check;
}

bool SuitsAlgorithms(const Tensor& x) {
  return !x.tape && !IsComplex(x.dtype()) && x.element_count() != 0 && HasAlgorithms(x.place());
}

bool IsStored(const Tensor& x) {
  return x.node->is_computed() || DenseOffset(x, Locate(x.node)).has_value();
}

std::optional<Elements> Peek(const Tensor& x) {
  Location location = Locate(x.node);
  const std::optional<int64_t> offset = DenseOffset(x, location);
  if (!offset || !IsAtHand(*location.base)) return std::nullopt;
  const std::byte* const first = location.buffer().data() + *offset * ByteWidth(x.dtype());
  return Elements{{first, static_cast<size_t>(x.node->bytes())}, std::move(location.base)};
}

Elements AwaitElements(const Tensor& x) {
  if (std::optional<Elements> finished = Peek(x)) return *std::move(finished);
  Wait(x.node);
  if (std::optional<Elements> finished = Peek(x)) return *std::move(finished);
  const devices::BufferRef copy = x.place().device->Allocate(x.node->bytes());
  Read(x.node, copy->data(), std::nullopt);
  return Peek(RecordInput(x.place(), x.dtype(), x.shape(), copy)).value();
}

Tensor RunAtOnce(Place& place, const ArrayType& type, int64_t work,
                 absl::Span<const Tensor> operands,
                 absl::FunctionRef<void(const AlgorithmCall&)> compute) {
  if (work > kMostBriefWork || !RunsAtOnce(place)) return {};
  absl::InlinedVector<devices::RoutineArray, 2> arrays;
  for (const Tensor& x : operands) {
    if (!IsAtHand(*x.node)) return {};
    arrays.push_back({x.dtype(), x.node->buffer->data(), {}});
  }
  CheckShape(type.shape);
  const int64_t bytes = ir::ElementCount(type.shape) * ByteWidth(type.dtype);
  if (bytes == 0) return {};
  const devices::cpu::Resources resources(place.device->allocator(), nullptr);
  try {
    const devices::StandardFloatMode float_mode;
    if (type.shape.empty()) {
      uint64_t bits = 0;
      compute({resources, arrays, reinterpret_cast<std::byte*>(&bits)});
      return PlacedLike(operands, RecordConstant(place, ir::Scalar::Load(type.dtype, &bits)));
    }
    devices::BufferRef buffer = TryAllocateAtOnce(place, bytes);
    if (!buffer) return {};
    compute({resources, arrays, buffer->data()});
    return PlacedLike(operands, RecordInput(place, type.dtype, type.shape, std::move(buffer)));
  } catch (const Error&) {
    return {};  // The recorded call will report it, when the result is read.
  }
}

bool AlgorithmRoutine::IsBrief() const { return work_ <= kMostBriefWork; }

devices::cpu::Resources ResourcesFor(const devices::Routine& routine, devices::Device& device) {
  return {device.allocator(), routine.IsBrief() ? nullptr : &devices::cpu::PoolOf(device)};
}

void AlgorithmRoutine::Run(devices::Device& device,
                           absl::Span<const devices::RoutineArray> operands,
                           absl::Span<const devices::RoutineArray> results) const {
  Compute({ResourcesFor(*this, device), operands, results[0].data});
}

Tensor RecordAlgorithm(Place& place, const std::shared_ptr<const RecordedRoutine>& routine,
                       absl::Span<const Tensor> operands) {
  return PlacedLike(operands, std::move(RecordRoutine(place, routine, operands)[0]));
}

Tensor PlacedLike(absl::Span<const Tensor> operands, Tensor fresh) {
  fresh.node->is_uncommitted = !operands.empty() && std::ranges::all_of(operands, [](auto& x) {
    return x.node->is_uncommitted;
  });
  return fresh;
}

}  // namespace stitchjit::capture
