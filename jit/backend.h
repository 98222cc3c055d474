// From a kernel's structure to code that one device can run.
#pragma once

#include <memory>
#include <string>

#include "devices/gpu/driver.h"
#include "devices/telemetry.h"
#include "ir/graph.h"
#include "jit/target.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::jit {

// Thread-safe.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual optimizer::DeviceFacts FactsFor(const ir::Graph& graph) const = 0;
  // Differs between back ends whose images may differ.
  virtual std::string Identity() const = 0;
  // An image, which can be kept on disk.
  virtual std::string Compile(const optimizer::Kernel& kernel,
                              const devices::Telemetry& telemetry) = 0;
  // Returns the entry point. The code is freed with the last copy of the pointer.
  virtual std::shared_ptr<void> Load(const std::string& image) = 0;
};

std::shared_ptr<Backend> CpuBackend(Target target);
std::shared_ptr<Backend> GpuBackend(std::shared_ptr<devices::gpu::Driver> driver);

}  // namespace stitchjit::jit
