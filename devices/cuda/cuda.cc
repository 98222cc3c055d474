#include "devices/cuda/cuda.h"

#include "devices/cuda/cublas.h"
#include "devices/gpu/stream_api.h"
#include "ir/error.h"

namespace stitchjit::devices::cuda {
namespace {

using gpu::Description;

// Uses each device's primary context, as other libraries do.
class Api final : public gpu::StreamApi {
 public:
  Api() : StreamApi(gpu::Kind::kCuda, {"libcuda.so.1"}) {
    STITCHJIT_CUDA_API(STITCHJIT_BIND_SYMBOL);
  }

  std::string Describe(int status) const override {
    const char* text = nullptr;
    return describe(status, &text) == 0 ? text : "unknown error";
  }

  uintptr_t end_of_extras() const override { return kEndOfExtras; }

  std::shared_ptr<void> Open(const Description& which) const override {
    const int handle = HandleOf(which.number);
    void* context = nullptr;
    Check(retain_context(&context, handle), which.name(), "be opened");
    return {context, [this, handle](void*) {
              if (!library.inherited()) release_context(handle);
            }};
  }

  int Enter(const Description& which, void* context) const override {
    if (const int status = push_context(context)) Check(status, which.name(), "be made current");
    return 0;
  }

  void Leave(int) const override {
    void* context = nullptr;
    pop_context(&context);
  }

  Description Examine(int number) const {
    std::array<char, 256> model = {};
    size_t bytes = 0;
    Ask(name(model.data(), model.size() - 1, HandleOf(number)));
    Ask(memory(&bytes, HandleOf(number)));
    const int capability =
        10 * AttributeOf(number, kMajorCapability) + AttributeOf(number, kMinorCapability);
    return {.kind = gpu::Kind::kCuda,
            .number = number,
            .model = model.data(),
            .architecture = absl::StrCat("sm_", capability),
            .obstacle = capability < 70 ? "its compute capability is below 7.0"
                        : Version() < (capability < 90 ? 11000 : 11080) ? "its driver is too old"
                                                                        : "",
            .memory_bytes = static_cast<int64_t>(bytes),
            .warp = AttributeOf(number, kWarpSize)};
  }

  int Version() const {
    int value = 0;
    Ask(version(&value));
    return value;
  }

 private:
  void Ask(int status) const { Check(status, "CUDA", "describe a device"); }

  int HandleOf(int number) const {
    int handle = 0;
    Ask(device(&handle, number));
    return handle;
  }

  int AttributeOf(int number, int what) const {
    int value = 0;
    Ask(attribute(&value, what, HandleOf(number)));
    return value;
  }

  STITCHJIT_CUDA_API(STITCHJIT_DECLARE_SYMBOL)
};

class CudaDriver final : public gpu::StreamDriver {
 public:
  CudaDriver(const Api& api, int number, gpu::LibraryUse use)
      : StreamDriver(api, api.Examine(number)), api_(api), use_(use) {}

  ~CudaDriver() override {
    if (!cublas_) return;
    Quietly([&] {
      Cublas* const done = cublas_.release();
      const Current current(*this);
      delete done;
    });
  }

  const Routine* FindRoutine(ir::RoutineKind kind) override {
    if (kind != ir::RoutineKind::kLibraryMatmul || use_ == gpu::LibraryUse::kOff) return nullptr;
    const std::lock_guard lock(seeking_);
    if (has_sought_) return cublas_.get();
    const Current current(*this);
    bool has_tried = false;
    cublas_ = WithRoom([&] {
      const bool is_first_try = !std::exchange(has_tried, true);
      auto opened = Cublas::Open({description().name(), description().capability(), api_.Version(),
                                  WorkStream(), use_ == gpu::LibraryUse::kTf32});
      // On a full GPU, cuBLAS may report only that it could not start.
      if (!opened && is_first_try) Fail(ErrorCode::kMemory, "cuBLAS did not start");
      return opened;
    });
    has_sought_ = true;
    return cublas_.get();
  }

 private:
  const Api& api_;
  gpu::LibraryUse use_;
  std::mutex seeking_;
  bool has_sought_ = false;
  std::unique_ptr<Cublas> cublas_;
};

}  // namespace

gpu::Drivers FindDevices(gpu::LibraryUse cublas) {
  static const Api& api = *new Api;
  const int count = api.Start("CUDA");
  gpu::Drivers drivers;
  for (int number = 0; number < count; ++number)
    drivers.push_back(std::make_shared<CudaDriver>(api, number, cublas));
  return drivers;
}

}  // namespace stitchjit::devices::cuda
