// ONNX's numbers for element types.
#pragma once

#include <optional>
#include <string>

#include "ir/dtype.h"

namespace stitchjit::formats::onnx {

// Empty for one that programs lack.
std::optional<ir::DType> DTypeOf(int64_t number);
// "FLOAT8E5M2"
std::string DTypeName(int64_t number);

}  // namespace stitchjit::formats::onnx
