#pragma once

#include <memory>

#include "devices/targets.h"
#include "jit/backend.h"

namespace stitchjit::jit {

// Compiles for a processor that this machine need not have, and loads nothing. In place of code, an
// executable's entry is a std::string that holds its image.
std::shared_ptr<Backend> ExportBackend(const devices::NamedTarget& target);

}  // namespace stitchjit::jit
