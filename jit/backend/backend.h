// From a kernel's structure to code that one device can run.
#pragma once

#include <memory>
#include <string>

#include "devices/gpu_driver.h"
#include "devices/telemetry.h"
#include "ir/graph.h"
#include "jit/loop/target.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::jit {

// Thread-safe.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual optimizer::DeviceFacts FactsFor(const ir::Graph& graph) const = 0;
  // Differs between back ends whose images may differ.
  virtual std::string Identity() const = 0;
  // Returns an image: bytes that Load accepts, and that can be kept on disk.
  virtual std::string Compile(const optimizer::Kernel& kernel,
                              const devices::Telemetry& telemetry) = 0;
  // Returns the entry point. The code is freed with the last copy of the pointer.
  virtual std::shared_ptr<void> Load(const std::string& image) = 0;
};

std::shared_ptr<Backend> CpuBackend(Target target);
std::shared_ptr<Backend> GpuBackend(const std::shared_ptr<devices::gpu::Driver>& driver);
// Compiles for a processor that this machine need not have, and loads nothing. In place of code, an
// executable's entry is a std::string that holds its image.
std::shared_ptr<Backend> ExportBackend(Target target);

}  // namespace stitchjit::jit
