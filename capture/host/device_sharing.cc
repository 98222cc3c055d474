#include "capture/host/device_sharing.h"

#include <algorithm>
#include <vector>

#include "capture/nodes/location.h"
#include "capture/ops/indexing.h"
#include "capture/ops/placement.h"
#include "capture/sync/sync.h"
#include "devices/host_callbacks.h"

namespace stitchjit::capture {
namespace {

// Evaluates x, and returns its layout unless that needs a copy or a negative stride.
std::optional<StridedLayout> ForwardStrides(const Tensor& x) {
  Evaluate({x.node});
  auto strided = Locate(x.node).AsStrided();
  return strided && std::ranges::all_of(strided->strides, [](int64_t s) { return s >= 0; })
             ? strided
             : std::nullopt;
}

// Releases a lent buffer once its device is idle. A driver refuses to wait during graph capture, so
// the buffer is then kept until a later wait succeeds. Only one thread calls this.
void ReleaseWhenIdle(const NodeRef& base) noexcept {
  static auto& unsafe = *new std::vector<NodeRef>;
  Quietly([&] {
    unsafe.push_back(base);
    if (!base->place->device->lost()) base->place->device->driver()->WaitForAll();
    const auto returned = std::ranges::partition(
        unsafe, [&](const NodeRef& other) { return other->place != base->place; });
    devices::RunHostCallback([done = std::vector(returned.begin(), returned.end())] {});
    unsafe.erase(returned.begin(), returned.end());
  });
}

// The borrower's streams may still be reading when it releases the array. A background stream waits
// for them, so that no other thread blocks, and no thread is inside the driver at exit.
std::shared_ptr<const void> Owner(const NodeRef& base) {
  using devices::Stream;
  static const auto& returns = *new std::shared_ptr(Stream::Create(Stream::Phase::kBackground));
  return {nullptr, [base](const void*) {
            const auto release = [base] { ReleaseWhenIdle(base); };
            Quietly([&] { returns->Notify(returns->Submit(Stream::TaskOf(release)), [base] {}); });
          }};
}

}  // namespace

LentArray LendOnDevice(const Tensor& x, bool may_share, std::optional<void*> stream) {
  std::optional<StridedLayout> strided;
  if (may_share && !x.node->is_pair()) strided = ForwardStrides(x);
  const Tensor lent =
      strided ? x : DenseCopy(x.node->is_pair() ? Stack({x.Part(0), x.Part(1)}, x.rank()) : x);
  Evaluate({lent.node});
  const Location location = Locate(lent.node);
  devices::Stream& awaited = stream ? location.device().issuer() : location.stream();
  x.place().context->Await(awaited, stream ? awaited.last() : location.buffer().ready);
  if (const Failure failure = location.failure()) throw EarlierError(*failure);
  if (stream) location.device().driver()->Precede(*stream);
  const bool is_copy = !strided;
  if (is_copy) strided = {0, ir::DenseStrides(x.shape())};
  return {location.buffer().data() + strided->offset * ByteWidth(x.dtype()), strided->strides,
          Owner(location.base), is_copy};
}

}  // namespace stitchjit::capture
