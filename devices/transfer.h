#pragma once

#include "devices/device.h"

namespace stitchjit::devices {

// A dense value that another stream will read, for a transfer or a collective. Its buffer cannot be
// donated while this object lives. Construct it while a node still holds the buffer.
class Outgoing {
 public:
  Outgoing(Device& device, BufferRef buffer, int64_t bytes)
      : device_(device.shared_from_this()), buffer_(std::move(buffer)), bytes_(bytes) {
    ++buffer_->transfers;
  }
  Outgoing(Outgoing&&) = default;
  ~Outgoing() {
    if (buffer_) --buffer_->transfers;
  }

  // Waits for the value, and copies it to the host or throws its failure. Returns the copy's end.
  std::byte* Fetch(std::byte* to) const;
  // Waits for the value, and gives `result` a copy of it, or its failure.
  void CopyTo(Device& to, Buffer& result) const noexcept;

 private:
  std::shared_ptr<Device> device_;
  BufferRef buffer_;
  int64_t bytes_;
};

// Queues a copy of `source` on `to`. Only the stream of `to` waits for the source. The result
// inherits the source's failure. One thread at a time may submit to either device.
BufferRef Transfer(Device& from, const BufferRef& source, Device& to, int64_t bytes);

}  // namespace stitchjit::devices
