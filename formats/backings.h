// Ways for a model's weights to leave memory once a packed copy stands in for them. Their
// addresses stay valid, and whatever else reads them brings their pages back from a file.
#pragma once

#include <memory>
#include <string>

#include "devices/allocator.h"

namespace stitchjit::formats {

// For bytes within a read-only mapping of a file.
std::unique_ptr<devices::Backing> MappedBacking(std::byte* data, int64_t bytes);

// For bytes in the host's own memory. They move to a file with no name in `folder`, unless that is
// itself in memory, or will not take them.
std::unique_ptr<devices::Backing> SpillBacking(std::string folder, std::byte* data, int64_t bytes);

}  // namespace stitchjit::formats
