#include "devices/gpu/staging.h"

#include <algorithm>
#include <cstring>

namespace stitchjit::devices::gpu {

std::byte* Staging::Claim(Part& part) {
  if (!part.memory) part.memory = driver_.AllocatePinned(kPartBytes);
  if (part.copied) driver_.Wait(part.copied);
  part.copied = nullptr;
  return part.memory.get();
}

void Staging::Upload(std::byte* to, const std::byte* from, int64_t bytes) {
  constexpr int64_t kAlignment = 256;
  for (int64_t done = 0; done < bytes;) {
    if (filled_ == kPartBytes) {
      up_[filling_].copied = driver_.Mark(Driver::Queue::kWork);
      filling_ ^= 1;
      filled_ = 0;
    }
    std::byte* const pinned = Claim(up_[filling_]) + filled_;
    const int64_t count = std::min(bytes - done, kPartBytes - filled_);
    std::memcpy(pinned, from + done, count);
    filled_ += (count + kAlignment - 1) / kAlignment * kAlignment;
    driver_.Upload(to + done, pinned, count);
    done += count;
  }
}

void Staging::Download(std::byte* to, const std::byte* from, int64_t bytes) {
  const std::lock_guard lock(downloading_);
  const auto part_at = [&](int64_t start) -> Part& { return down_[start / kPartBytes % 2]; };
  const auto count_at = [&](int64_t start) { return std::min(kPartBytes, bytes - start); };
  const auto request = [&](int64_t start) {
    if (start >= bytes) return;
    driver_.Download(Claim(part_at(start)), from + start, count_at(start));
    part_at(start).copied = driver_.Mark(Driver::Queue::kReads);
  };
  request(0);
  for (int64_t start = 0; start < bytes; start += kPartBytes) {
    request(start + kPartBytes);
    std::memcpy(to + start, Claim(part_at(start)), count_at(start));
  }
}

}  // namespace stitchjit::devices::gpu
