#include "jit/export_backend.h"

#include "ir/error.h"
#include "jit/cpu/lower.h"
#include "jit/cpu/target.h"
#include "jit/native/compiler.h"
#include "jit/simt/lower.h"
#include "jit/simt/target.h"

namespace stitchjit::jit {
namespace {

using devices::NamedTarget;
using Family = NamedTarget::Family;

Target CudaTarget(const NamedTarget& named) {
  Target target = simt::TargetFor({.kind = devices::gpu::Kind::kCuda,
                                   .architecture = absl::StrCat("sm_", named.level),
                                   .warp = devices::kCudaWarp});
  target.facts.has_library = named.uses_library;
  return target;
}

Target CpuTarget(const NamedTarget& named) {
  if (named.family != devices::HostFamily()) {
    Fail(ErrorCode::kValue, "code for ", std::string(named.name),
         " can be compiled only on a processor of that family");
  }
  const bool arm = named.family == Family::kArm;
  const bool avx2 = !arm && named.level >= 3;
  const bool avx512 = !arm && named.level >= 4;
  Target target;
  target.triple = cpu::HostTarget().triple;
  target.cpu = arm ? "generic" : named.name;
  target.facts = cpu::FactsOf({arm, avx2, avx512});
  if (avx512) target.facts.private_cache_bytes = int64_t{1} << 20;
  target.native_half = arm || avx2;
  return target;
}

class Exporting final : public Backend {
 public:
  explicit Exporting(Target target) : compiler_(std::move(target)) {}

  optimizer::DeviceFacts FactsFor(const ir::Graph&) const override {
    return compiler_.target().facts;
  }
  std::string Identity() const override { return compiler_.Identity(); }

  std::string Compile(const optimizer::Kernel& kernel,
                      const devices::Telemetry& telemetry) override {
    const Target& target = compiler_.target();
    return compiler_.Compile(
        target.facts.is_simt ? simt::Lower(kernel, target) : cpu::Lower(kernel, target), telemetry);
  }

  std::shared_ptr<void> Load(const std::string& image) override {
    return std::make_shared<std::string>(image);
  }

 private:
  native::Compiler compiler_;
};

}  // namespace

std::shared_ptr<Backend> ExportBackend(const NamedTarget& target) {
  return std::make_shared<Exporting>(target.family == Family::kCuda ? CudaTarget(target)
                                                                    : CpuTarget(target));
}

}  // namespace stitchjit::jit
