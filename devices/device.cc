#include "devices/device.h"

#include <utility>

#include "devices/headroom.h"
#include "devices/host_callbacks.h"

namespace stitchjit::devices {

Device::Device(std::string name, std::unique_ptr<MemorySource> memory,
               std::shared_ptr<Telemetry> telemetry, std::shared_ptr<gpu::Driver> driver)
    : name_(std::move(name)),
      allocator_(Allocator::Create(std::move(memory))),
      stream_(Stream::Create()),
      telemetry_(std::move(telemetry)),
      driver_(std::move(driver)) {
  PrepareHostCallbacks();
}

void Device::RequireUsable() const {
  if (const Failure failure = lost()) throw EarlierError(*failure);
}

BufferRef Device::Allocate(int64_t bytes) {
  if (BufferRef buffer = allocator_->TryAllocate(bytes)) return buffer;
  stream_->Wait(stream_->last());
  if (BufferRef buffer = allocator_->TryAllocate(bytes)) return buffer;
  ShedCaches();
  if (BufferRef buffer = allocator_->TryAllocate(bytes)) return buffer;
  const Allocator::Usage usage = allocator_->usage();
  const bool limited = usage.limit != Allocator::Usage().limit;
  Fail(ErrorCode::kMemory, "out of memory on ", name_, ": ", bytes, " more bytes are needed, with ",
       usage.live, " in use", limited ? absl::StrCat(" and a limit of ", usage.limit) : "");
}

BufferRef Device::Arena(int64_t bytes) {
  if (BufferRef shared = arena_.lock(); shared && shared->capacity() >= bytes) return shared;
  BufferRef fresh = allocator_->TryAllocate(bytes, true);
  if (!fresh) fresh = Allocate(bytes);
  arena_ = fresh;
  return fresh;
}

void Device::MakeRoomToCompile() {
  if (Headroom::Exists(1)) return;
  stream_->Wait(stream_->last());
  ShedCaches();
  allocator_->Trim();
}

}  // namespace stitchjit::devices
