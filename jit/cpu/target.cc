#include "jit/cpu/target.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <set>

#include "absl/strings/str_join.h"
#include "devices/cpu/topology.h"

namespace stitchjit::jit::cpu {

Target HostTarget() {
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
  target.facts.vector_bytes = avx512 ? 64 : features.contains("+avx2") ? 32 : 16;
  target.facts.vector_registers = avx512 || arm ? 32 : 16;
  target.facts.masks_loads = features.contains("+avx2");
  target.facts.private_cache_bytes = devices::cpu::PrivateCacheBytes();
  target.native_half = arm || features.contains("+f16c");
  return target;
}

}  // namespace stitchjit::jit::cpu
