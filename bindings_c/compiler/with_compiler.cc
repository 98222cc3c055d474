#include "bindings_c/compiler/compiler.h"
#include "jit/backend/targets.h"
#include "jit/one_op/images.h"
#include "jit/planner.h"

namespace stitchjit::bindings_c {

const bool kHasCompiler = true;

const devices::one_op::Kernels* OneOpKernels() { return jit::one_op::HostKernels(); }

std::unique_ptr<devices::Planner> MakePlanner(const capture::Settings& settings,
                                              const devices::Device& device) {
  std::optional<jit::HotPolicy> hot;
  if (settings.hot_kernels != capture::HotKernels::kOff) {
    hot = device.driver()
              ? jit::kGpuHotPolicy
              : jit::HotPolicy{.tunes = settings.hot_kernels == capture::HotKernels::kTune};
  }
  return jit::CreatePlanner(
      device.driver() ? jit::GpuBackend(device.driver()) : jit::CpuBackend(jit::HostTarget()),
      device.workers(), settings.cache_folder, device.shared_telemetry(), hot);
}

std::unique_ptr<devices::Planner> MakeExportPlanner(const capture::Context& context,
                                                    const devices::NamedTarget& target) {
  constexpr int kWorkers = 1;  // Loading sets the true count.
  return jit::CreatePlanner(jit::ExportBackend(jit::ExportTarget(target)), kWorkers,
                            context.settings().cache_folder, context.shared_telemetry(),
                            std::nullopt);
}

}  // namespace stitchjit::bindings_c
