#pragma once

#include <cstdint>
#include <memory>

#include "devices/device.h"

namespace stitchjit::devices::cpu {

// The entry of a CPU kernel. It computes one tile of its call's grid.
using KernelFunction = void(const int64_t* arguments, int64_t first_block, int64_t end_block,
                            int64_t first_column, int64_t end_column, void* scratch);

std::shared_ptr<Device> CreateDevice(int threads, std::shared_ptr<Telemetry> telemetry);

}  // namespace stitchjit::devices::cpu
