#include "devices/hip/hip.h"

#include "devices/gpu/stream_api.h"

namespace stitchjit::devices::hip {
namespace {

using gpu::Description;

class Api final : public gpu::StreamApi {
 public:
  Api()
      : StreamApi(gpu::Kind::kHip,
                  {"libamdhip64.so.7", "libamdhip64.so.6", "/opt/rocm/lib/libamdhip64.so"}) {
    STITCHJIT_HIP_API(STITCHJIT_BIND_SYMBOL);
  }

  std::string Describe(int status) const override { return describe(status); }
  void ForgetError() const override { last_error(); }
  uintptr_t end_of_extras() const override { return kEndOfExtras; }

  // HIP has no contexts to hold.
  std::shared_ptr<void> Open(const Description&) const override { return std::make_shared<char>(); }

  int Enter(const Description& device, void*) const override {
    int previous = 0;
    int status = get_device(&previous);
    if (status == 0) status = set_device(device.number);
    if (status != 0) Check(status, device.name(), "be made current");
    return previous;
  }

  void Leave(int previous) const override { set_device(previous); }

  Description Examine(int number) const {
    Properties found = {};
    Check(properties(&found, number), "HIP", "describe a device");
    return {.kind = gpu::Kind::kHip,
            .number = number,
            .model = found.name.data(),
            .architecture = found.architecture.data(),
            .memory_bytes = static_cast<int64_t>(found.memory_bytes),
            .warp = found.warp};
  }

 private:
  STITCHJIT_HIP_API(STITCHJIT_DECLARE_SYMBOL)
};

}  // namespace

gpu::Drivers FindDevices() {
  static const Api& api = *new Api;
  const int count = api.Start("HIP");
  gpu::Drivers drivers;
  for (int number = 0; number < count; ++number)
    drivers.push_back(std::make_shared<gpu::StreamDriver>(api, api.Examine(number)));
  return drivers;
}

}  // namespace stitchjit::devices::hip
