// Computes float16 models in float32 between their casts, as ONNX Runtime does on a CPU. Models
// depend on that: in a decomposed RMS norm, the square of 300 is beyond float16's range.
//
// Each value keeps its declared dtype. The frame also holds the float32 value that it was rounded
// from, and later ops read that instead.
#pragma once

#include <string_view>

#include "formats/onnx/ops/operation.h"

namespace stitchjit::formats::onnx {

// How one op treats float16.
class Float16Rule {
 public:
  explicit Float16Rule(std::string_view op);

  // Runs the op and sets its outputs.
  void Run(const Operation& op, Value (*run)(const Operation&)) const;

 private:
  enum class Reads : uint8_t { kWidened, kWidenedInChains, kRounded };

  bool Widens(const Operation& op) const;
  bool GivesFloat16(const Operation& op, size_t output) const;

  Reads reads_;
  bool has_weights_;
  std::string_view typed_like_;
};

// The first input, converted as Cast does it. A float16 result also keeps its unrounded value.
Value CastInput(const Operation& op, DType dtype);

}  // namespace stitchjit::formats::onnx
