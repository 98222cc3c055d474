// What CUDA's driver API and HIP's runtime have in common: functions that differ only in name, and
// one driver on top of them.
#pragma once

#include <mutex>

#include "devices/gpu/vendor_library.h"
#include "devices/gpu_driver.h"

namespace stitchjit::devices::gpu {

// clang-format off
#define STITCHJIT_STREAM_API(X)                                                                    \
  X(initialize,     cuInit,               hipInit,                  int(unsigned))                 \
  X(count_devices,  cuDeviceGetCount,     hipGetDeviceCount,        int(int*))                     \
  X(wait_for_all,   cuCtxSynchronize,     hipDeviceSynchronize,     int())                         \
  X(allocate,       cuMemAlloc_v2,        hipMalloc,                int(void**, size_t))           \
  X(free,           cuMemFree_v2,         hipFree,                  int(void*))                    \
  X(pin,            cuMemHostAlloc,       hipHostMalloc,            int(void**, size_t, unsigned)) \
  X(unpin,          cuMemFreeHost,        hipHostFree,              int(void*))                    \
  X(upload,         cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync,       Copying)                       \
  X(download,       cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync,       Copying)                       \
  X(copy,           cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync,       Copying)                       \
  X(fill,           cuMemsetD8Async,      hipMemsetD8Async,         Filling)                       \
  X(swap_capture_mode, cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode,      \
                                                                    int(int*))                     \
  X(create_stream,  cuStreamCreate,       hipStreamCreateWithFlags, int(void**, unsigned))         \
  X(destroy_stream, cuStreamDestroy_v2,   hipStreamDestroy,         int(void*))                    \
  X(wait_stream,    cuStreamSynchronize,  hipStreamSynchronize,     int(void*))                    \
  X(order_stream,   cuStreamWaitEvent,    hipStreamWaitEvent,       int(void*, void*, unsigned))   \
  X(create_event,   cuEventCreate,        hipEventCreateWithFlags,  int(void**, unsigned))         \
  X(destroy_event,  cuEventDestroy_v2,    hipEventDestroy,          int(void*))                    \
  X(record_event,   cuEventRecord,        hipEventRecord,           int(void*, void*))             \
  X(query_event,    cuEventQuery,         hipEventQuery,            int(void*))                    \
  X(wait_event,     cuEventSynchronize,   hipEventSynchronize,      int(void*))                    \
  X(load_module,    cuModuleLoadData,     hipModuleLoadData,        int(void**, const void*))      \
  X(unload_module,  cuModuleUnload,       hipModuleUnload,          int(void*))                    \
  X(find_kernel,    cuModuleGetFunction,  hipModuleGetFunction,     Finding)                       \
  X(launch,         cuLaunchKernel,       hipModuleLaunchKernel,    Launching)
// clang-format on

class StreamApi {
 public:
  using Copying = int(void* to, const void* from, size_t bytes, void* stream);
  using Filling = int(void* to, unsigned char value, size_t bytes, void* stream);
  using Finding = int(void** kernel, void* module, const char* name);
  using Launching = int(void* kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned shared_bytes, void* stream, void** parameters, void** extra);

  // Both vendors have these numbers.
  static constexpr int kOutOfMemory = 2, kNotReady = 600, kRelaxedCapture = 2;
  static constexpr unsigned kNonBlockingStream = 1, kBlockingEvent = 1, kUntimedEvent = 2;
  static constexpr uintptr_t kParameterBuffer = 1, kParameterBytes = 2;

  StreamApi(const StreamApi&) = delete;
  StreamApi& operator=(const StreamApi&) = delete;
  virtual ~StreamApi() = default;

  // Initialises the API, and returns its count of devices. `vendor` names it in errors.
  int Start(const std::string& vendor) const;
  // Throws unless the status is success. `who` names a device or the vendor's library.
  void Check(int status, const std::string& who, const char* action) const;

  virtual std::string Describe(int status) const = 0;
  // Clears HIP's record of the thread's last failure, which the host would mistake for its own.
  virtual void ForgetError() const {}
  virtual uintptr_t end_of_extras() const = 0;
  // Keeps a device open while the returned pointer lives.
  virtual std::shared_ptr<void> Open(const Description& device) const = 0;
  // Makes the device current on this thread. Leave takes the result, and restores the host's
  // device.
  virtual int Enter(const Description& device, void* opened) const = 0;
  virtual void Leave(int previous) const = 0;

  const VendorLibrary library;
#define X(member, cuda, hip, ...) STITCHJIT_DECLARE_SYMBOL(member, cuda, __VA_ARGS__)
  STITCHJIT_STREAM_API(X)
#undef X

 protected:
  StreamApi(Kind kind, absl::Span<const char* const> files);
};

class StreamDriver : public Driver, public std::enable_shared_from_this<StreamDriver> {
 public:
  // `api` must outlive the driver.
  StreamDriver(const StreamApi& api, Description description);
  ~StreamDriver() override;

  bool inherited() const final { return api_.library.inherited(); }
  void* Allocate(int64_t bytes) final;
  void Free(void* block) noexcept final;
  std::shared_ptr<std::byte> AllocatePinned(int64_t bytes) final;
  std::shared_ptr<void> Load(const std::string& image) final;
  void Launch(void* kernel, int64_t blocks, absl::Span<const int64_t> words) final;
  void Upload(std::byte* to, const std::byte* pinned, int64_t bytes) final;
  void Copy(std::byte* to, const std::byte* from, int64_t bytes) final;
  void Zero(std::byte* to, int64_t bytes) final;
  void Download(std::byte* pinned, const std::byte* from, int64_t bytes) final;
  Marker Mark(Queue queue) final;
  void Wait(const Marker& marker) final;
  void WithWorkQueue(absl::FunctionRef<void(void*)> queue) final;
  bool shares_memory() const final { return true; }
  void* WorkStream() final;
  void Precede(void* stream) final;
  void WaitForAll() final;

 protected:
  // Opens the device, and keeps it current on this thread. If the host is capturing a graph on
  // another thread, most calls would be forbidden, so this also relaxes the capture mode.
  class Current {
   public:
    explicit Current(StreamDriver& driver);
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() { Leave(); }

   private:
    void Leave();

    StreamDriver& driver_;
    int previous_;
    int capture_mode_ = StreamApi::kRelaxedCapture;
  };

 private:
  void Check(int status, const char* action) const;
  void* stream(Queue queue) const { return streams_[static_cast<int>(queue)]; }
  // Wraps a handle, which is freed with the device current when the last copy is gone.
  std::shared_ptr<void> Own(void* handle, int (*free)(void*), bool after_work);

  const StreamApi& api_;
  std::mutex opening_;
  std::shared_ptr<void> opened_;
  std::array<void*, 2> streams_ = {};
};

}  // namespace stitchjit::devices::gpu
