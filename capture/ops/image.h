// Resizing, as gathers and weighted sums that fuse with their neighbours.
#pragma once

#include "capture/record/tensor.h"

namespace stitchjit::capture {

enum class ResizeMethod : uint8_t { kBilinear, kArea };

// The image is [height, width] or [..., height, width, channel]. Pixels are weighted as in OpenCV,
// and the result has the image's dtype.
Tensor Resize(const Tensor& image, int64_t height, int64_t width, ResizeMethod method);

}  // namespace stitchjit::capture
