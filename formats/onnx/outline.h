#pragma once

#include <memory>

#include "formats/files.h"

namespace stitchjit::formats::onnx {

// The least raw_data that an outline may leave out.
inline constexpr int64_t kLeastOmittedBytes = 16 << 10;

// A model's bytes, except that the large raw_data of the main graph's tensors may be zeros, which
// take no memory: read those from the file. Unlike a mapping, it is safe from writes to the file.
std::shared_ptr<const char> ReadOutline(const InputFile& file);

}  // namespace stitchjit::formats::onnx
