#include "devices/opencl/opencl.h"

#include <algorithm>

#include "devices/gpu/protocol.h"
#include "devices/opencl/api.h"
#include "ir/error.h"

namespace stitchjit::devices::opencl {
namespace {

template <typename T>
T Info(void* device, unsigned what) {
  T value = {};
  Check(Cl().device_info(device, what, sizeof value, &value, nullptr), "OpenCL",
        "describe a device");
  return value;
}

std::string Text(void* device, unsigned what) {
  return Info<std::array<char, 1024>>(device, what).data();
}

std::string Obstacle(void* device, const std::string& version) {
  if (version < "OpenCL 1.2") return "it lacks OpenCL 1.2";
  if (Info<uint64_t>(device, kDoubleConfig) == 0)
    return "it lacks doubles, in which long sums are kept";
  if ((Info<uint64_t>(device, kFloatConfig) & kSubnormals) == 0)
    return "it flushes subnormal floats to zero";
  if (Info<size_t>(device, kMaxGroupSize) < gpu::kThreadsPerBlock)
    return absl::StrCat("it lacks groups of ", gpu::kThreadsPerBlock, " threads");
  return "";
}

gpu::Description Examine(void* device, int number) {
  const std::string version = Text(device, kVersion);
  const size_t parameters = std::min<size_t>(Info<size_t>(device, kMaxParameterBytes), 4096) / 8;
  return {.kind = gpu::Kind::kOpenCl,
          .number = number,
          .model = Text(device, kName),
          .architecture = version.substr(0, version.find(' ', std::size("OpenCL"))),
          .obstacle = Obstacle(device, version),
          .memory_bytes = Info<int64_t>(device, kMemoryBytes),
          .max_pointers = static_cast<int>(parameters) - 8,
          .rounds_division = (Info<uint64_t>(device, kFloatConfig) & kRoundsDivision) != 0};
}

// Asks for the length of a list, and then for the list.
std::vector<void*> List(int none, auto ask) {
  unsigned count = 0;
  const int status = ask(0, nullptr, &count);
  if (status == none || (status == 0 && count == 0)) return {};
  std::vector<void*> list(count);
  Check(status != 0 ? status : ask(count, list.data(), nullptr), "OpenCL", "list its devices");
  return list;
}

}  // namespace

const Api& Cl() {
  static const Api& api = *new Api;
  api.library.RequireOwnProcess();
  return api;
}

void Check(int status, const std::string& who, const char* action) {
  if (status == 0) return;
  const bool no_room = status == kAllocationFailed || status == kOutOfHostMemory;
  Fail(no_room ? ErrorCode::kMemory : ErrorCode::kDevice, who, " cannot ", action, ": ",
       no_room ? "out of memory" : "OpenCL error", " (", status, ")");
}

gpu::Drivers FindDevices() {
  const std::vector<void*> platforms = List(kNoPlatform, Cl().platforms);
  if (platforms.empty()) Fail(ErrorCode::kDevice, "the OpenCL loader has no platform installed");
  gpu::Drivers drivers;
  for (void* const platform : platforms) {
    const auto ask = [&](unsigned room, void** list, unsigned* count) {
      return Cl().devices(platform, kAnyType, room, list, count);
    };
    for (void* const device : List(kNoDevice, ask))
      drivers.push_back(CreateDriver(device, Examine(device, static_cast<int>(drivers.size()))));
  }
  return drivers;
}

}  // namespace stitchjit::devices::opencl
