// Any device that has OpenCL 1.2, doubles and subnormal floats.
#pragma once

#include "devices/gpu_driver.h"

namespace stitchjit::devices::opencl {

// The devices of every platform. Throws kDevice with the reason if there is no platform.
gpu::Drivers FindDevices();

}  // namespace stitchjit::devices::opencl
