#pragma once

#include <memory>
#include <optional>
#include <string>

#include "devices/plan/planner.h"
#include "devices/telemetry.h"
#include "jit/backend/backend.h"
#include "jit/tuning/tuners.h"

namespace stitchjit::jit {

// The planner that optimizes and compiles, for a device that runs `workers` tiles at once. An empty
// `cache_folder` turns the disk cache off.
std::unique_ptr<devices::Planner> CreatePlanner(std::shared_ptr<Backend> backend, int workers,
                                                const std::string& cache_folder,
                                                std::shared_ptr<devices::Telemetry> telemetry,
                                                std::optional<HotPolicy> hot = HotPolicy());

}  // namespace stitchjit::jit
