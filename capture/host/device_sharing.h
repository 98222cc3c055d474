// Lends a GPU's memory to other libraries, in the order of their streams.
#pragma once

#include <optional>

#include "capture/host/to_host.h"

namespace stitchjit::capture {

// As Lend, with the array on x's device, which shares its memory. Given one of the vendor's
// streams, it makes that wait for the value in place of the host.
LentArray LendOnDevice(const Tensor& x, bool may_share, std::optional<void*> stream);

}  // namespace stitchjit::capture
