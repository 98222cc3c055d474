// Lends GPU memory to other libraries, in stream order.
#pragma once

#include <optional>

#include "capture/host/to_host.h"

namespace stitchjit::capture {

// As Lend, but the array stays on x's device. If `stream`, a stream of the vendor's, is given, that
// stream waits for the value and the host does not.
LentArray LendOnDevice(const Tensor& x, bool may_share, std::optional<void*> stream);

}  // namespace stitchjit::capture
