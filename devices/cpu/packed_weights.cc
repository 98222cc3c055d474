#include "devices/cpu/packed_weights.h"

#include <algorithm>
#include <utility>

namespace stitchjit::devices::cpu {
namespace {

// A training step uses a weight twice before it changes it.
constexpr int kUsesBeforePacking = 3;
// A lookup is worth its cost only if it saves packing this much.
constexpr int64_t kMinBytes = int64_t{16} << 10;
// A matrix that found no room tries again after this many uses.
constexpr int kUsesBeforeRetry = 1000;
// For one buffer. Otherwise a window that slides over a buffer would fill the cache.
constexpr size_t kMaxLayouts = 64;

}  // namespace

BufferRef PackedWeights::Find(Buffer& source, const Layout& layout, int64_t bytes, int64_t uses,
                              Allocator& allocator, absl::FunctionRef<void(std::byte*)> pack) {
  const bool host_may_write = source.borrowed() && !source.is_constant;
  if (host_may_write || bytes < kMinBytes / uses) return nullptr;
  if (BufferRef known = Known(source, layout)) return known;
  Buffer::Derived& derived = source.derived;
  derived.uses += static_cast<int>(std::min<int64_t>(uses, kUsesBeforePacking));
  if (derived.uses < kUsesBeforePacking) return nullptr;

  const bool fits = derived.copies.size() < kMaxLayouts &&
                    HasRoom(bytes, std::min(kMaxBytes, allocator.usage().limit / 4));
  BufferRef panels = fits ? allocator.TryAllocate(bytes) : nullptr;
  derived.uses = panels ? kUsesBeforePacking : -kUsesBeforeRetry;
  if (!panels) return nullptr;
  pack(panels->data());
  if (source.backing) source.backing->Evict();
  const auto copy = std::make_shared<Packed>(Packed{layout, panels});
  derived.copies.push_back(copy);
  const std::lock_guard lock(mutex_);
  copies_.push_back(copy);
  return panels;
}

BufferRef PackedWeights::Known(Buffer& source, const Layout& layout) {
  std::vector<std::shared_ptr<void>>& copies = source.derived.copies;
  if (copies.empty()) return nullptr;
  const auto copy_of = [](const std::shared_ptr<void>& any) {
    return static_cast<Packed*>(any.get());
  };
  const std::lock_guard lock(mutex_);
  if (std::erase_if(copies, [&](const auto& any) { return !copy_of(any)->panels; }) > 0) {
    source.derived.uses = -kUsesBeforeRetry;  // Memory is scarce.
  }
  const auto found =
      std::ranges::find(copies, layout, [&](const auto& any) { return copy_of(any)->layout; });
  return found == copies.end() ? nullptr : copy_of(*found)->panels;
}

std::vector<std::shared_ptr<PackedWeights::Packed>> PackedWeights::LiveCopies() {
  std::vector<std::shared_ptr<Packed>> live;
  const std::lock_guard lock(mutex_);
  live.reserve(copies_.size());
  for (const std::weak_ptr<Packed>& weak : copies_) {
    if (auto copy = weak.lock()) live.push_back(std::move(copy));
  }
  copies_.assign(live.begin(), live.end());
  return live;
}

// The small weights of loops leave half of the places for large ones.
bool PackedWeights::HasRoom(int64_t bytes, int64_t bound) {
  const size_t places = bytes < kMinBytes ? kMaxCopies / 2 : kMaxCopies;
  const auto live = LiveCopies();
  const std::lock_guard lock(mutex_);
  for (const auto& copy : live) bytes += copy->panels ? copy->panels->capacity() : 0;
  return bytes <= bound && live.size() < places;
}

void PackedWeights::Clear() {
  const auto live = LiveCopies();
  std::vector<BufferRef> freed;
  freed.reserve(live.size());
  const std::lock_guard lock(mutex_);
  for (const auto& copy : live) freed.push_back(std::move(copy->panels));
}

}  // namespace stitchjit::devices::cpu
