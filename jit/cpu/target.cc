#include "jit/cpu/target.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <set>

#include "absl/strings/str_join.h"
#include "devices/cpu/topology.h"
#include "devices/headroom.h"

namespace stitchjit::jit::cpu {

optimizer::DeviceFacts FactsOf(Extensions has) {
  optimizer::DeviceFacts facts;
  facts.vector_bytes = has.avx512 ? 64 : has.avx2 ? 32 : 16;
  facts.vector_registers = has.avx512 || has.arm ? 32 : 16;
  facts.masks_loads = has.avx2;
  return facts;
}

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

}  // namespace stitchjit::jit::cpu
