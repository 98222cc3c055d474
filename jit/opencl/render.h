#pragma once

#include <string>

#include "jit/loop/function.h"

namespace stitchjit::jit::opencl {

// Renders scalarized loop IR as OpenCL C 1.2, in the form that devices/opencl/source.h describes.
// `rounds_division` says that the device rounds f32 division and square roots correctly. If it does
// not, they are computed in f64.
std::string Render(const loop::Function& function, bool rounds_division);

}  // namespace stitchjit::jit::opencl
