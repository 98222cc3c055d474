// One OpenCL device as a gpu::Driver.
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

using ClObject = std::shared_ptr<void>;

ClObject Own(void* handle, int (*Api::*release)(void*)) {
  return {handle, [release](void* done) { Quietly([&] { (Cl().*release)(done); }); }};
}

// OpenCL has buffers where plans have pointers. So we make up addresses: the high bits number a
// buffer, and the low bits are an offset in it.
class AddressSpace {
 public:
  static constexpr int kOffsetBits = 40;

  void* Add(ClObject buffer) {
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
  std::vector<ClObject> buffers_ = {nullptr};
  std::vector<uintptr_t> unused_;
};

struct LoadedKernel {
  ClObject program, kernel;
  ParameterList parameters;
};

// OpenCL keeps alive whatever queued work uses, so nothing here waits before a release.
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
    void* const created =
        Cl().create_buffer(open().context.get(), kReadWrite, bytes, nullptr, &status);
    ClObject buffer = status == 0 ? Own(created, &Api::release_buffer) : nullptr;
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
    const ClObject buffer = CreateBuffer("pin host memory", kInHostMemory, bytes, nullptr);
    int status = 0;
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
    const char* source = image.c_str();
    const auto loaded = std::make_shared<LoadedKernel>(
        LoadedKernel{Create("load a kernel", Cl().create_program, &Api::release_program,
                            open().context.get(), 1U, &source, nullptr),
                     nullptr, ParameterList::OfSource(image)});
    void* const program = loaded->program.get();
    const char* const options =
        description().rounds_division ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
    if (const int status = Cl().build(program, 1, &device_, options, nullptr, nullptr)) {
      Fail(ErrorCode::kDevice, name_, " cannot build a kernel (", status, "): ", BuildLog(program));
    }
    loaded->kernel = Create("load a kernel", Cl().create_kernel, &Api::release_kernel, program,
                            gpu::kKernelName);
    return loaded;
  }

  void Launch(void* entry, int64_t blocks, absl::Span<const int64_t> given) override {
    const Api& cl = Cl();
    const auto& [program, kernel, parameters] = *static_cast<const LoadedKernel*>(entry);
    const auto pass = [&, handle = kernel.get()](unsigned number, size_t bytes, const void* value) {
      Check(cl.set_argument(handle, number, bytes, value), name_, "pass an argument");
    };
    absl::InlinedVector<int64_t, 64> words(given.begin(), given.end());
    unsigned parameter = 0;
    for (size_t i = 0; i < words.size(); ++i) {
      if (!parameters.is_pointer[i]) continue;
      const auto [buffer, offset] = addresses_.Find(std::bit_cast<void*>(words[i]));
      pass(++parameter, sizeof buffer, static_cast<const void*>(&buffer));
      words[i] = static_cast<int64_t>(offset);
    }
    const size_t bytes = words.size() * sizeof(int64_t);
    ClObject table;
    if (parameters.by_value) {
      pass(0, bytes, words.data());
    } else {
      table = CreateBuffer("pass an argument", kCopyFromHost, bytes, words.data());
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
    ClObject end = Own(event, &Api::release_event);
    auto events = which == Queue::kWork ? std::exchange(launches_, {}) : std::vector<ClObject>();
    events.push_back(std::move(end));
    Check(Cl().flush(queue(which)), name_, "start its work");
    return std::make_shared<std::vector<ClObject>>(std::move(events));
  }

  // Only a launch's own event is sure to report that it was aborted. All later waits then fail too.
  void Wait(const Marker& marker) override {
    std::vector<void*> events;
    for (const ClObject& event : *static_cast<std::vector<ClObject>*>(marker.get()))
      events.push_back(event.get());
    if (const int status = Cl().wait(events.size(), events.data())) failure_ = status;
    Check(failure_, name_, "finish its work");
  }

 private:
  struct Opened {
    ClObject context;
    std::array<ClObject, 2> queues;
  };

  ClObject Create(const char* action, auto* create, int (*Api::*release)(void*),
                  auto... arguments) {
    int status = 0;
    void* const created = create(arguments..., &status);
    Check(status, name_, action);
    return Own(created, release);
  }

  const Opened& open() {
    const Api& cl = Cl();
    const std::lock_guard lock(opening_);
    if (opened_.context) return opened_;
    Opened opened{Create("be opened", cl.create_context, &Api::release_context, nullptr, 1U,
                         &device_, nullptr, nullptr),
                  {}};
    for (ClObject& queue : opened.queues)
      queue = Create("create a queue", cl.create_queue, &Api::release_queue, opened.context.get(),
                     device_, 0U);
    return opened_ = std::move(opened);
  }

  void* queue(Queue which) { return open().queues[static_cast<int>(which)].get(); }

  ClObject CreateBuffer(const char* action, uint64_t flags, size_t bytes, void* initial) {
    return Create(action, Cl().create_buffer, &Api::release_buffer, open().context.get(),
                  kReadWrite | flags, bytes, initial);
  }

  int Fill(Queue which, void* buffer, size_t offset, size_t bytes, void** event) {
    const char zero = 0;
    return Cl().fill(queue(which), buffer, &zero, 1, offset, bytes, 0, nullptr, event);
  }

  // Many drivers allocate a buffer's memory only at its first use, and some fail only then.
  int Touch(void* buffer) {
    void* event = nullptr;
    if (const int status = Fill(Queue::kReads, buffer, 0, 1, &event)) return status;
    const ClObject owner = Own(event, &Api::release_event);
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
  std::vector<ClObject> launches_;  // Since the last marker of the queue of work.
  std::atomic<int> failure_ = 0;
};

}  // namespace

std::shared_ptr<gpu::Driver> CreateDriver(void* device, gpu::Description description) {
  return std::make_shared<OpenClDriver>(device, std::move(description));
}

}  // namespace stitchjit::devices::opencl
