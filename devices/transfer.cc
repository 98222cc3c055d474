#include "devices/transfer.h"

#include <algorithm>
#include <vector>

namespace stitchjit::devices {

std::byte* Outgoing::Fetch(std::byte* to) const {
  device_->StreamOf(*buffer_).Wait(buffer_->ready);
  if (buffer_->failure) throw EarlierError(*buffer_->failure);
  if (bytes_ != 0) device_->Download(to, buffer_->data(), bytes_);
  return to + bytes_;
}

void Outgoing::CopyTo(Device& to, Buffer& result) const noexcept {
  constexpr int64_t kRelayedBytes = int64_t{16} << 20;  // Between two GPUs, through the host.
  device_->StreamOf(*buffer_).Wait(buffer_->ready);
  const Telemetry::Span span(to.telemetry(), "transfer");
  result.failure = buffer_->failure;
  if (result.failure) return;
  try {
    to.RequireUsable();
    if (!device_->driver()) return to.Upload(result.data(), buffer_->data(), bytes_);
    if (!to.driver()) return device_->Download(result.data(), buffer_->data(), bytes_);
    std::vector<std::byte> relay(std::min(bytes_, kRelayedBytes));
    for (int64_t start = 0; start < bytes_; start += kRelayedBytes) {
      const int64_t count = std::min(bytes_ - start, kRelayedBytes);
      device_->Download(relay.data(), buffer_->data() + start, count);
      to.Upload(result.data() + start, relay.data(), count);
    }
  } catch (...) {
    result.failure = CurrentFailure();
  }
}

BufferRef Transfer(Device& from, const BufferRef& source, Device& to, int64_t bytes) {
  BufferRef result = to.Allocate(bytes);
  auto copy = [value = Outgoing(from, source, bytes), to = to.shared_from_this(), result] {
    value.CopyTo(*to, *result);
  };
  result->ready = to.Enqueue(Stream::TaskOf(std::move(copy), bytes));
  return result;
}

}  // namespace stitchjit::devices
