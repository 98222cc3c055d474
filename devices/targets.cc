#include "devices/targets.h"

#include <algorithm>
#include <ranges>

namespace stitchjit::devices {
namespace {

using Family = NamedTarget::Family;

int HostLevel() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("x86-64-v4")   ? 4
         : __builtin_cpu_supports("x86-64-v3") ? 3
         : __builtin_cpu_supports("x86-64-v2") ? 2
                                               : 1;
#else
  return 1;
#endif
}

}  // namespace

const NamedTarget* FindTarget(std::string_view name) {
  const auto* const found = std::ranges::find(kNamedTargets, name, &NamedTarget::name);
  return found == std::end(kNamedTargets) ? nullptr : found;
}

Family HostFamily() {
#if defined(__x86_64__)
  return Family::kX86;
#else
  return Family::kArm;
#endif
}

bool Suits(const NamedTarget& target, const Device& device) {
  if (!device.driver()) return target.family == HostFamily() && target.level <= HostLevel();
  const gpu::Description& gpu = device.driver()->description();
  return target.family == Family::kCuda && gpu.warp == kCudaWarp &&
         target.level <= gpu.capability() &&
         (!target.uses_library ||
          device.driver()->FindRoutine(ir::RoutineKind::kLibraryMatmul) != nullptr);
}

const NamedTarget* OwnTarget(const Device& device) {
  for (const NamedTarget& target : std::views::reverse(kNamedTargets)) {
    if (!target.uses_library && Suits(target, device)) return &target;
  }
  return nullptr;
}

}  // namespace stitchjit::devices
