#pragma once

#include <memory>

#include "devices/device.h"
#include "devices/gpu_driver.h"

namespace stitchjit::devices::gpu {

// The device compiles its kernels on `threads` threads of the host.
std::shared_ptr<Device> CreateDevice(const std::shared_ptr<Driver>& driver, int threads,
                                     std::shared_ptr<Telemetry> telemetry);

}  // namespace stitchjit::devices::gpu
