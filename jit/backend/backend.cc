#include "jit/backend/backend.h"

#include <algorithm>
#include <functional>

#include "jit/backend/targets.h"
#include "jit/cpu/lower.h"
#include "jit/native/compiler.h"
#include "jit/native/loader.h"
#include "jit/native/setup.h"
#include "jit/opencl/render.h"
#include "jit/simt/lower.h"

namespace stitchjit::jit {
namespace {

using devices::Telemetry;
using devices::Topic;

loop::Function Lower(const optimizer::Kernel& kernel, const Target& target,
                     const Telemetry& telemetry) {
  loop::Function function = (target.facts.is_simt ? simt::Lower : cpu::Lower)(kernel, target);
  if (telemetry.Logs(Topic::kIr)) Telemetry::Log(Topic::kIr, "\n" + function.ToString());
  return function;
}

// Compiles with LLVM, unless the target is OpenCL, whose driver has a compiler of its own.
class TargetBackend final : public Backend {
 public:
  using LoadFunction = std::function<std::shared_ptr<void>(const std::string& image)>;

  TargetBackend(Target target, LoadFunction load,
                std::shared_ptr<devices::gpu::Driver> driver = nullptr)
      : target_(std::move(target)), load_(std::move(load)), driver_(std::move(driver)) {
    if (!target_.triple.empty()) compiler_.emplace(target_);
  }

  // A vendor's library is slow to load, so only a graph that could use it asks for it.
  optimizer::DeviceFacts FactsFor(const ir::Graph& graph) const override {
    optimizer::DeviceFacts facts = target_.facts;
    if (driver_ && std::ranges::count(graph.nodes, ir::Op::kMatmul, &ir::Node::op) > 0)
      facts.has_library = driver_->FindRoutine(ir::RoutineKind::kLibraryMatmul) != nullptr;
    return facts;
  }

  std::string Identity() const override {
    if (compiler_) return compiler_->Identity();
    return rounds_division() ? "OpenCL C" : "OpenCL C, dividing doubles";
  }

  std::string Compile(const optimizer::Kernel& kernel, const Telemetry& telemetry) override {
    const loop::Function function = Lower(kernel, target_, telemetry);
    if (compiler_) return compiler_->Compile(function, telemetry);
    std::string source = opencl::Render(function, rounds_division());
    if (telemetry.Logs(Topic::kAsm)) Telemetry::Log(Topic::kAsm, source);
    return source;
  }

  std::shared_ptr<void> Load(const std::string& image) override { return load_(image); }

 private:
  bool rounds_division() const { return driver_->description().rounds_division; }

  const Target target_;
  const LoadFunction load_;
  const std::shared_ptr<devices::gpu::Driver> driver_;  // Null for a CPU or an export.
  std::optional<native::Compiler> compiler_;
};

}  // namespace

std::shared_ptr<Backend> CpuBackend(Target target) {
  native::SetUpLlvm(false);  // The loader must not meet LLVM's default handlers for errors.
  return std::make_shared<TargetBackend>(std::move(target),
                                         std::bind_front(&native::Loader::Load, native::Loader()));
}

std::shared_ptr<Backend> GpuBackend(const std::shared_ptr<devices::gpu::Driver>& driver) {
  return std::make_shared<TargetBackend>(GpuTarget(driver->description()),
                                         std::bind_front(&devices::gpu::Driver::Load, driver),
                                         driver);
}

std::shared_ptr<Backend> ExportBackend(Target target) {
  const auto keep = [](const std::string& image) { return std::make_shared<std::string>(image); };
  return std::make_shared<TargetBackend>(std::move(target), keep);
}

}  // namespace stitchjit::jit
