// All that differs between the library and the small runtime, each of which defines these.
#pragma once

#include <memory>

#include "capture/context.h"
#include "devices/targets.h"

namespace stitchjit::bindings_c {

extern const bool kHasCompiler;

// Null if the library has none for this processor.
const devices::one_op::Kernels* OneOpKernels();

std::unique_ptr<devices::Planner> MakePlanner(const capture::Settings& settings,
                                              const devices::Device& device);
// As formats::ExportRequest needs it.
std::unique_ptr<devices::Planner> MakeExportPlanner(const capture::Context& context,
                                                    const devices::NamedTarget& target);

}  // namespace stitchjit::bindings_c
