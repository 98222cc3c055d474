#include "devices/opencl/driver.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>

#include "absl/container/inlined_vector.h"
#include "devices/gpu/protocol.h"
#include "devices/opencl/api.h"
#include "devices/opencl/source.h"
#include "ir/error.h"

namespace stitchjit::devices::opencl {
namespace {

using Handle = std::shared_ptr<void>;

Handle Own(void* handle, int (*Api::*release)(void*)) {
  return {handle, [release](void* done) { Quietly([&] { (Cl().*release)(done); }); }};
}

// OpenCL has buffers where plans have pointers. So an address is a buffer's number, above an
// offset.
class AddressSpace {
 public:
  static constexpr int kOffsetBits = 40;

  void* Add(Handle buffer) {
    const std::lock_guard lock(mutex_);
    if (unused_.empty()) {
      unused_.push_back(buffers_.size());
      buffers_.emplace_back();
    }
    const uintptr_t number = unused_.back();
    unused_.pop_back();
    buffers_[number] = std::move(buffer);
    return std::bit_cast<void*>(number << kOffsetBits);
  }

  void Remove(const void* address) {
    const uintptr_t number = std::bit_cast<uintptr_t>(address) >> kOffsetBits;
    const std::lock_guard lock(mutex_);
    buffers_[number].reset();
    unused_.push_back(number);
  }

  gpu::Driver::Memory Find(const void* address) {
    const auto bits = std::bit_cast<uintptr_t>(address);
    const std::lock_guard lock(mutex_);
    return {buffers_.at(bits >> kOffsetBits).get(), bits % (uintptr_t{1} << kOffsetBits)};
  }

 private:
  std::mutex mutex_;
  std::vector<Handle> buffers_ = {nullptr};
  std::vector<uintptr_t> unused_;
};

struct LoadedKernel {
  Handle program, kernel;
  Signature signature;
};

// OpenCL keeps whatever queued work uses, so nothing here waits before it releases.
class OpenClDriver final : public gpu::Driver {
 public:
  OpenClDriver(void* device, gpu::Description description)
      : Driver(std::move(description)),
        library_(Cl().library),
        name_(this->description().name()),
        device_(device) {}

  bool inherited() const override { return library_.inherited(); }

  void* Allocate(int64_t bytes) override {
    if (bytes >> AddressSpace::kOffsetBits != 0) return nullptr;
    int status = 0;
    Handle buffer = Buffer(kReadWrite, bytes, nullptr, status);
    if (status == 0) status = Touch(buffer.get());
    if (status == kAllocationFailed || status == kOutOfResources || status == kOutOfHostMemory ||
        status == kBufferTooLarge)
      return nullptr;
    Check(status, name_, "allocate");
    return addresses_.Add(std::move(buffer));
  }

  void Free(void* block) noexcept override {
    if (!inherited()) Quietly([&] { addresses_.Remove(block); });
  }

  std::shared_ptr<std::byte> AllocatePinned(int64_t bytes) override {
    int status = 0;
    const Handle buffer = Buffer(kReadWrite | kInHostMemory, bytes, nullptr, status);
    Check(status, name_, "pin host memory");
    void* const mapped = Cl().map(queue(Queue::kReads), buffer.get(), 1, kMapBothWays, 0, bytes, 0,
                                  nullptr, nullptr, &status);
    Check(status, name_, "pin host memory");
    return {static_cast<std::byte*>(mapped), [buffer, work = open().queues[0]](std::byte* done) {
              Quietly([&] {
                Cl().unmap(work.get(), buffer.get(), done, 0, nullptr, nullptr);
                Cl().finish(work.get());
              });
            }};
  }

  std::shared_ptr<void> Load(const std::string& image) override {
    int status = 0;
    const char* source = image.c_str();
    void* const program = Cl().create_program(open().context.get(), 1, &source, nullptr, &status);
    Check(status, name_, "load a kernel");
    const auto loaded = std::make_shared<LoadedKernel>(
        LoadedKernel{Own(program, &Api::release_program), nullptr, Signature::OfSource(image)});
    const char* const options =
        description().rounds_division ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    if (status = Cl().build(program, 1, &device_, options, nullptr, nullptr); status != 0) {
      Fail(ErrorCode::kDevice, name_, " cannot build a kernel (", status, "): ", BuildLog(program));
    }
    void* const kernel = Cl().create_kernel(program, gpu::kKernelName, &status);
    Check(status, name_, "load a kernel");
    loaded->kernel = Own(kernel, &Api::release_kernel);
    return loaded;
  }

  void Launch(void* entry, int64_t blocks, absl::Span<const int64_t> given) override {
    const Api& cl = Cl();
    const auto& [program, kernel, signature] = *static_cast<const LoadedKernel*>(entry);
    const auto pass = [&, handle = kernel.get()](unsigned number, size_t bytes, const void* value) {
      Check(cl.set_argument(handle, number, bytes, value), name_, "pass an argument");
    };
    absl::InlinedVector<int64_t, 64> words(given.begin(), given.end());
    unsigned parameter = 0;
    for (size_t i = 0; i < words.size(); ++i) {
      if (!signature.is_pointer[i]) continue;
      const auto [buffer, offset] = addresses_.Find(std::bit_cast<void*>(words[i]));
      pass(++parameter, sizeof buffer, static_cast<const void*>(&buffer));
      words[i] = static_cast<int64_t>(offset);
    }
    const size_t bytes = words.size() * sizeof(int64_t);
    Handle table;
    if (signature.by_value) {
      pass(0, bytes, words.data());
    } else {
      int status = 0;
      table = Buffer(kReadWrite | kCopyFromHost, bytes, words.data(), status);
      Check(status, name_, "pass an argument");
      void* const buffer = table.get();
      pass(0, sizeof buffer, static_cast<const void*>(&buffer));
    }
    size_t group = gpu::kThreadsPerBlock;
    size_t threads = blocks * group;
    void* event = nullptr;
    WithRoom([&, handle = kernel.get()] {
      Check(
          cl.launch(queue(Queue::kWork), handle, 1, nullptr, &threads, &group, 0, nullptr, &event),
          name_, "launch a kernel");
    });
    launches_.push_back(Own(event, &Api::release_event));
  }

  void Upload(std::byte* to, const std::byte* pinned, int64_t bytes) override {
    const auto [buffer, offset] = addresses_.Find(to);
    Check(Cl().write(queue(Queue::kWork), buffer, 0, offset, bytes, pinned, 0, nullptr, nullptr),
          name_, "copy from the host");
  }

  void Copy(std::byte* to, const std::byte* from, int64_t bytes) override {
    const Memory source = addresses_.Find(from);
    const Memory target = addresses_.Find(to);
    Check(Cl().copy(queue(Queue::kWork), source.handle, target.handle, source.offset, target.offset,
                    bytes, 0, nullptr, nullptr),
          name_, "copy");
  }

  void Zero(std::byte* to, int64_t bytes) override {
    const auto [buffer, offset] = addresses_.Find(to);
    Check(Fill(Queue::kWork, buffer, offset, bytes, nullptr), name_, "clear memory");
  }

  void WithWorkQueue(absl::FunctionRef<void(void*)> use) override { use(queue(Queue::kWork)); }
  Memory MemoryAt(void* address) override { return addresses_.Find(address); }

  void Download(std::byte* pinned, const std::byte* from, int64_t bytes) override {
    const auto [buffer, offset] = addresses_.Find(from);
    Check(Cl().read(queue(Queue::kReads), buffer, 0, offset, bytes, pinned, 0, nullptr, nullptr),
          name_, "copy to the host");
  }

  Marker Mark(Queue which) override {
    void* event = nullptr;
    Check(Cl().mark(queue(which), 0, nullptr, &event), name_, "record an event");
    Handle end = Own(event, &Api::release_event);
    auto events = which == Queue::kWork ? std::exchange(launches_, {}) : std::vector<Handle>();
    events.push_back(std::move(end));
    Check(Cl().flush(queue(which)), name_, "start its work");
    return std::make_shared<std::vector<Handle>>(std::move(events));
  }

  // Only a launch's own event is sure to tell that it was aborted. All after that is spoilt.
  void Wait(const Marker& marker) override {
    std::vector<void*> events;
    for (const Handle& event : *static_cast<std::vector<Handle>*>(marker.get()))
      events.push_back(event.get());
    if (const int status = Cl().wait(events.size(), events.data())) failure_ = status;
    Check(failure_, name_, "finish its work");
  }

 private:
  struct Opened {
    Handle context;
    std::array<Handle, 2> queues;
  };

  const Opened& open() {
    const Api& cl = Cl();
    const std::lock_guard lock(opening_);
    if (opened_.context) return opened_;
    int status = 0;
    void* const context = cl.create_context(nullptr, 1, &device_, nullptr, nullptr, &status);
    Check(status, name_, "be opened");
    Opened opened{Own(context, &Api::release_context), {}};
    for (Handle& queue : opened.queues) {
      void* const created = cl.create_queue(context, device_, 0, &status);
      Check(status, name_, "create a queue");
      queue = Own(created, &Api::release_queue);
    }
    return opened_ = std::move(opened);
  }

  void* queue(Queue which) { return open().queues[static_cast<int>(which)].get(); }

  Handle Buffer(uint64_t flags, size_t bytes, void* initial, int& status) {
    void* const buffer = Cl().create_buffer(open().context.get(), flags, bytes, initial, &status);
    return status == 0 ? Own(buffer, &Api::release_buffer) : nullptr;
  }

  int Fill(Queue which, void* buffer, size_t offset, size_t bytes, void** event) {
    const char zero = 0;
    return Cl().fill(queue(which), buffer, &zero, 1, offset, bytes, 0, nullptr, event);
  }

  // Many drivers find a buffer's memory only when it is first used, and some fail only then.
  int Touch(void* buffer) {
    void* event = nullptr;
    if (const int status = Fill(Queue::kReads, buffer, 0, 1, &event)) return status;
    const Handle owner = Own(event, &Api::release_event);
    return Cl().wait(1, &event) == 0 ? 0 : kAllocationFailed;
  }

  std::string BuildLog(void* program) const {
    size_t size = 0;
    Cl().build_info(program, device_, kBuildLog, 0, nullptr, &size);
    std::vector<char> log(size + 1);
    Cl().build_info(program, device_, kBuildLog, size, log.data(), nullptr);
    return log.data();
  }

  const gpu::VendorLibrary& library_;
  const std::string name_;
  void* device_;
  std::mutex opening_;
  Opened opened_;
  AddressSpace addresses_;
  std::vector<Handle> launches_;  // Since the last marker of the queue of work.
  std::atomic<int> failure_ = 0;
};

}  // namespace

std::shared_ptr<gpu::Driver> CreateDriver(void* device, gpu::Description description) {
  return std::make_shared<OpenClDriver>(device, std::move(description));
}

}  // namespace stitchjit::devices::opencl
