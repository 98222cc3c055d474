#include "jit/simt/target.h"

#include <cstring>
#include <tuple>
#include "absl/strings/numbers.h"

namespace stitchjit::jit::simt {

Target TargetFor(const devices::gpu::Description& device) {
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
  int capability = 0;
  std::ignore = absl::SimpleAtoi(device.architecture.substr(std::strlen("sm_")), &capability);
  target.triple = "nvptx64-nvidia-cuda";
  target.cpu = capability >= 90 ? "sm_90" : capability >= 80 ? "sm_80" : "sm_70";
  target.features = capability >= 90 ? "+ptx78" : "+ptx70";
  return target;
}

}  // namespace stitchjit::jit::simt
