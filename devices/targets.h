// The processors that code can be compiled for ahead of time, by the names that users give them.
#pragma once

#include <string>
#include <string_view>

#include "devices/device.h"

namespace stitchjit::devices {

struct NamedTarget {
  enum class Family : uint8_t { kX86, kArm, kCuda };

  std::string_view name;
  Family family;
  int level;  // Of x86-64, or the compute capability.
  bool uses_library = false;
};

// Within a family, a later target is better, if the device can run it.
inline constexpr NamedTarget kNamedTargets[] = {
    {"x86-64", NamedTarget::Family::kX86, 1},
    {"x86-64-v2", NamedTarget::Family::kX86, 2},
    {"x86-64-v3", NamedTarget::Family::kX86, 3},
    {"x86-64-v4", NamedTarget::Family::kX86, 4},
    {"aarch64", NamedTarget::Family::kArm, 1},
    {"sm_70", NamedTarget::Family::kCuda, 70},
    {"sm_80", NamedTarget::Family::kCuda, 80},
    {"sm_90", NamedTarget::Family::kCuda, 90},
    {"sm_70+cublas", NamedTarget::Family::kCuda, 70, true},
    {"sm_80+cublas", NamedTarget::Family::kCuda, 80, true},
    {"sm_90+cublas", NamedTarget::Family::kCuda, 90, true},
};

inline constexpr int kCudaWarp = 32;

// Null if no target has that name.
const NamedTarget* FindTarget(std::string_view name);
NamedTarget::Family HostFamily();

// Whether the device can run the target's code. Answering may load a vendor's library.
bool Suits(const NamedTarget& target, const Device& device);
// The best target that suits the device and needs no library, or null.
const NamedTarget* OwnTarget(const Device& device);

// The position in Plan::arithmetic of the constant that holds the device's count of workers.
// Nothing else in a plan depends on that count, so a stored plan needs only this changed.
inline constexpr size_t kWorkersConstant = 0;

}  // namespace stitchjit::devices
