// One array in NumPy's .npy format: a magic string, a version, the length of a header, the header,
// which is the text of a Python dict, and then the elements.
#pragma once

#include <string>

#include "capture/record/tensor.h"

namespace stitchjit::formats {

// Computes the tensor, and replaces the file atomically.
void SaveNpy(const std::string& path, const capture::Tensor& x);

// The tensor is dense and row-major, whatever the file's order.
capture::Tensor LoadNpy(capture::Place& place, const std::string& path);

}  // namespace stitchjit::formats
