#include "devices/gpu/stream_api.h"

#include <bit>

#include "devices/gpu/protocol.h"
#include "devices/spin.h"
#include "ir/error.h"

namespace stitchjit::devices::gpu {

StreamApi::StreamApi(Kind kind, absl::Span<const char* const> files) : library(files) {
#define X(member, cuda, hip, ...) library.Bind(member, kind == Kind::kCuda ? #cuda : #hip);
  STITCHJIT_STREAM_API(X)
#undef X
}

int StreamApi::Start(const std::string& vendor) const {
  library.RequireOwnProcess();
  int count = 0;
  Check(initialize(0), vendor, "start");
  Check(count_devices(&count), vendor, "count its devices");
  return count;
}

void StreamApi::Check(int status, const std::string& who, const char* action) const {
  if (status == 0) return;
  ForgetError();
  Fail(status == kOutOfMemory ? ErrorCode::kMemory : ErrorCode::kDevice, who, " cannot ", action,
       ": ", Describe(status), " (", status, ")");
}

StreamDriver::Current::Current(StreamDriver& driver) : driver_(driver) {
  const StreamApi& api = driver.api_;
  api.library.RequireOwnProcess();
  const std::lock_guard lock(driver.opening_);
  if (!driver.opened_) driver.opened_ = api.Open(driver.description());
  previous_ = api.Enter(driver.description(), driver.opened_.get());
  api.swap_capture_mode(&capture_mode_);
  for (void*& stream : driver.streams_) {
    const int status = stream ? 0 : api.create_stream(&stream, StreamApi::kNonBlockingStream);
    if (status != 0) Leave();
    driver.Check(status, "create a stream");
  }
}

void StreamDriver::Current::Leave() {
  driver_.api_.swap_capture_mode(&capture_mode_);
  driver_.api_.Leave(previous_);
}

StreamDriver::StreamDriver(const StreamApi& api, Description description)
    : Driver(std::move(description)), api_(api) {}

StreamDriver::~StreamDriver() {
  if (!opened_) return;
  Quietly([&] {
    const Current current(*this);
    for (void* const stream : streams_) api_.destroy_stream(stream);
  });
}

void StreamDriver::Check(int status, const char* action) const {
  if (status != 0) api_.Check(status, description().name(), action);
}

std::shared_ptr<void> StreamDriver::Own(void* handle, int (*free)(void*), bool after_work) {
  return {handle, [self = shared_from_this(), free, after_work](void* done) {
            Quietly([&] {
              const Current current(*self);
              if (after_work) self->api_.wait_stream(self->stream(Queue::kWork));
              free(done);
            });
          }};
}

void* StreamDriver::Allocate(int64_t bytes) {
  const Current current(*this);
  void* block = nullptr;
  const int status = api_.allocate(&block, bytes);
  if (status == StreamApi::kOutOfMemory) {
    api_.ForgetError();
    return nullptr;
  }
  Check(status, "allocate");
  return block;
}

void StreamDriver::Free(void* block) noexcept {
  Quietly([&] { Own(block, api_.free, true); });
}

std::shared_ptr<std::byte> StreamDriver::AllocatePinned(int64_t bytes) {
  const Current current(*this);
  void* block = nullptr;
  Check(api_.pin(&block, bytes, 0), "pin host memory");
  return std::static_pointer_cast<std::byte>(Own(block, api_.unpin, true));
}

std::shared_ptr<void> StreamDriver::Load(const std::string& image) {
  const Current current(*this);
  void* module = nullptr;
  struct Loaded {
    std::string image;  // HIP keeps a pointer to the image.
    std::shared_ptr<void> module;
  };
  const auto owner = std::make_shared<Loaded>(Loaded{image, nullptr});
  WithRoom([&] { Check(api_.load_module(&module, owner->image.c_str()), "load a kernel"); });
  owner->module = Own(module, api_.unload_module, true);
  void* kernel = nullptr;
  WithRoom([&] { Check(api_.find_kernel(&kernel, module, kKernelName), "load a kernel"); });
  return {owner, kernel};
}

void StreamDriver::Launch(void* kernel, int64_t blocks, absl::Span<const int64_t> words) {
  const Current current(*this);
  size_t bytes = words.size() * sizeof(int64_t);
  void* extra[] = {std::bit_cast<void*>(StreamApi::kParameterBuffer),
                   const_cast<int64_t*>(words.data()),
                   std::bit_cast<void*>(StreamApi::kParameterBytes), &bytes,
                   std::bit_cast<void*>(api_.end_of_extras())};
  WithRoom([&] {
    Check(api_.launch(kernel, blocks, 1, 1, kThreadsPerBlock, 1, 1, 0, stream(Queue::kWork),
                      nullptr, extra),
          "launch a kernel");
  });
}

void StreamDriver::Upload(std::byte* to, const std::byte* pinned, int64_t bytes) {
  const Current current(*this);
  Check(api_.upload(to, pinned, bytes, stream(Queue::kWork)), "copy from the host");
}

void StreamDriver::Copy(std::byte* to, const std::byte* from, int64_t bytes) {
  const Current current(*this);
  Check(api_.copy(to, from, bytes, stream(Queue::kWork)), "copy");
}

void StreamDriver::Zero(std::byte* to, int64_t bytes) {
  const Current current(*this);
  Check(api_.fill(to, 0, bytes, stream(Queue::kWork)), "clear memory");
}

void StreamDriver::Download(std::byte* pinned, const std::byte* from, int64_t bytes) {
  const Current current(*this);
  Check(api_.download(pinned, from, bytes, stream(Queue::kReads)), "copy to the host");
}

Driver::Marker StreamDriver::Mark(Queue queue) {
  const Current current(*this);
  void* event = nullptr;
  Check(api_.create_event(&event, StreamApi::kBlockingEvent | StreamApi::kUntimedEvent),
        "create an event");
  Marker marker = Own(event, api_.destroy_event, false);
  Check(api_.record_event(event, stream(queue)), "record an event");
  return marker;
}

void StreamDriver::Wait(const Marker& marker) {
  const Current current(*this);
  SpinUntil([&] {
    if (api_.query_event(marker.get()) != StreamApi::kNotReady) return true;
    api_.ForgetError();
    return false;
  });
  Check(api_.wait_event(marker.get()), "finish its work");
}

void StreamDriver::WithWorkQueue(absl::FunctionRef<void(void*)> queue) {
  const Current current(*this);
  queue(stream(Queue::kWork));
}

void* StreamDriver::WorkStream() {
  const Current current(*this);
  return stream(Queue::kWork);
}

void StreamDriver::Precede(void* stream) {
  const Current current(*this);
  Check(api_.order_stream(stream, Mark(Queue::kWork).get(), 0), "make the stream wait");
}

void StreamDriver::WaitForAll() {
  const Current current(*this);
  Check(api_.wait_for_all(), "finish its work");
}

}  // namespace stitchjit::devices::gpu
