#include "capture/ops/cpu/algorithm.h"

#include <algorithm>

#include "capture/host/to_host.h"
#include "capture/nodes/location.h"
#include "capture/ops/placement.h"
#include "capture/sync/isolation.h"
#include "devices/cpu/cpu_device.h"

namespace stitchjit::capture {
namespace {

// Less work, in nanoseconds, does not repay a hand-off to the stream and its workers.
constexpr int64_t kMostBriefWork = 30'000;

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

bool SuitsAlgorithms(const Tensor& x) {
  const Place& place = x.place();
  return !x.tape && !IsComplex(x.dtype()) && x.element_count() != 0 && !place.device->driver() &&
         Isolation::current() == nullptr && !place.context->settings().check;
}

bool IsStored(const Tensor& x) {
  return x.node->is_computed() || DenseOffset(x, Locate(x.node)).has_value();
}

std::optional<Elements> Peek(const Tensor& x) {
  Location location = Locate(x.node);
  const std::optional<int64_t> offset = DenseOffset(x, location);
  if (!offset || !location.stream().Reached(location.buffer().ready) || location.failure())
    return std::nullopt;
  const std::byte* const first = location.buffer().data() + *offset * ByteWidth(x.dtype());
  return Elements{{first, static_cast<size_t>(x.node->bytes())}, std::move(location.base)};
}

Elements AwaitElements(const Tensor& x) {
  if (std::optional<Elements> finished = Peek(x)) return *std::move(finished);
  Wait(x.node);
  if (std::optional<Elements> finished = Peek(x)) return *std::move(finished);
  return AwaitElements(DenseCopy(x));
}

bool AlgorithmRoutine::IsBrief() const { return work_ <= kMostBriefWork; }

// A brief routine may be on a host's thread, which must not enter the pool.
void AlgorithmRoutine::Run(devices::Device& device,
                           absl::Span<const devices::RoutineArray> operands,
                           absl::Span<const devices::RoutineArray> results) const {
  const devices::cpu::Resources resources(device.allocator(),
                                          IsBrief() ? nullptr : &devices::cpu::PoolOf(device));
  Compute({resources, operands, results[0].data});
}

Tensor RecordAlgorithm(Place& place, const std::shared_ptr<const RecordedRoutine>& routine,
                       absl::Span<const Tensor> operands) {
  Tensor result = std::move(RecordRoutine(place, routine, operands)[0]);
  result.node->is_uncommitted =  // Safe, as no other thread can see the new node yet.
      !operands.empty() &&
      std::ranges::all_of(operands, [](const Tensor& x) { return x.node->is_uncommitted; });
  return result;
}

}  // namespace stitchjit::capture
