#pragma once

#include <memory>
#include <string>

#include <optional>
#include "devices/planner.h"
#include "devices/telemetry.h"
#include "jit/cpu/target.h"
#include "jit/site.h"

namespace stitchjit::jit {

// The planner that optimizes and compiles, for a CPU device with `workers` threads. An empty
// `cache_folder` turns the disk cache off.
std::unique_ptr<devices::Planner> CreatePlanner(cpu::Target target, int workers,
                                                const std::string& cache_folder,
                                                std::shared_ptr<devices::Telemetry> telemetry,
                                                std::optional<HotPolicy> hot = HotPolicy());

}  // namespace stitchjit::jit
