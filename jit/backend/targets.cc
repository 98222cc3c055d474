#include "jit/backend/targets.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <set>

#include "absl/strings/str_join.h"
#include "devices/cpu/topology.h"
#include "devices/headroom.h"

namespace stitchjit::jit {
namespace {

// The features of a CPU that can affect the order of a sum.
struct Extensions {
  bool arm, avx2, avx512;
};

optimizer::DeviceFacts FactsOf(Extensions has) {
  optimizer::DeviceFacts facts;
  facts.vector_bytes = has.avx512 ? 64 : has.avx2 ? 32 : 16;
  facts.vector_registers = has.avx512 || has.arm ? 32 : 16;
  facts.masks_loads = has.avx2;
  return facts;
}

}  // namespace

Target HostTarget() {
  const devices::Headroom headroom;
  std::set<std::string> features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features.insert((feature.second ? "+" : "-") + feature.first().str());
  }
  Target target;
  target.triple = llvm::sys::getProcessTriple();
  target.cpu = llvm::sys::getHostCPUName().str();
  target.features = absl::StrJoin(features, ",");
  const bool arm = target.triple.starts_with("aarch64");
  const bool avx512 = features.contains("+avx512bw") && features.contains("+avx512vl");
  target.facts = FactsOf({arm, features.contains("+avx2"), avx512});
  target.facts.private_cache_bytes = devices::cpu::PrivateCacheBytes();
  target.native_half = arm || features.contains("+f16c");
  return target;
}

Target GpuTarget(const devices::gpu::Description& device) {
  Target target;
  target.facts.is_simt = true;
  target.facts.max_parameters = device.max_parameters;
  target.facts.max_pointers = device.max_pointers;
  target.warp = device.warp;
  if (device.kind == devices::gpu::Kind::kOpenCl) return target;

  target.native_half = true;
  if (device.kind == devices::gpu::Kind::kHip) {
    // Dropping the modes after the name, as in gfx90a:xnack-, gives code that runs in any mode.
    target.triple = "amdgcn-amd-amdhsa";
    target.cpu = device.architecture.substr(0, device.architecture.find(':'));
    target.features = device.warp == 64 ? "+wavefrontsize64" : "+wavefrontsize32";
    return target;
  }
  // The driver translates PTX for any later GPU. Each PTX version is the oldest that suffices.
  const int capability = device.capability();
  target.triple = "nvptx64-nvidia-cuda";
  target.cpu = capability >= 90 ? "sm_90" : capability >= 80 ? "sm_80" : "sm_70";
  target.features = capability >= 90 ? "+ptx78" : "+ptx70";
  return target;
}

Target ExportTarget(const devices::NamedTarget& named) {
  using Family = devices::NamedTarget::Family;
  if (named.family == Family::kCuda) {
    Target target = GpuTarget({.kind = devices::gpu::Kind::kCuda,
                               .architecture = absl::StrCat("sm_", named.level),
                               .warp = devices::kCudaWarp});
    target.facts.has_library = named.uses_library;
    return target;
  }
  if (named.family != devices::HostFamily()) {
    Fail(ErrorCode::kValue, "code for ", std::string(named.name),
         " can be compiled only on a processor of that family");
  }
  const bool arm = named.family == Family::kArm;
  const bool avx2 = !arm && named.level >= 3;
  const bool avx512 = !arm && named.level >= 4;
  Target target;
  target.triple = HostTarget().triple;
  target.cpu = arm ? "generic" : named.name;
  target.facts = FactsOf({arm, avx2, avx512});
  if (avx512) target.facts.private_cache_bytes = int64_t{1} << 20;
  target.native_half = arm || avx2;
  return target;
}

}  // namespace stitchjit::jit
