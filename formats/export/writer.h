#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "capture/program/program.h"
#include "devices/targets.h"
#include "formats/export/ranges.h"

namespace stitchjit::formats {

struct ExportRequest {
  std::vector<SizeRange> ranges;
  std::optional<std::string> targets;  // As in sj_export_options.
  std::string release;                 // Of this library.
  capture::Binder bind;
  // The planner must use an ExportBackend, so that each kernel's entry points to its image.
  std::function<std::unique_ptr<devices::Planner>(const devices::NamedTarget&)> make_planner;
};

// Finds the plans for the ranges, compiles their kernels, and replaces the file atomically.
void WriteExport(const capture::Program& program, const std::string& path,
                 const ExportRequest& request);

}  // namespace stitchjit::formats
