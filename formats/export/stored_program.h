// The section of an export that every later release reads: the program's code, where its weights
// are, and the ranges of its sizes. Its layout is public (docs/export.md), and never changes within
// a format version.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "capture/program/code.h"
#include "formats/export/ranges.h"

namespace stitchjit::formats {

// A dense, real array.
struct Weight {
  ir::DType dtype = ir::DType::kF32;
  ir::Shape shape;
  int64_t offset = 0;  // Among the file's weights.

  int64_t bytes() const { return ir::ElementCount(shape) * ByteWidth(dtype); }
};

struct EncodedProgram {
  std::string bytes;
  capture::NodeRefs weights;  // In the file's order.
  int64_t weight_bytes = 0;
};

EncodedProgram EncodeProgram(const capture::Code& code, const std::vector<SizeRange>& ranges);

struct DecodedProgram {
  capture::Code code;  // Unchecked until a Program is made from it.
  std::vector<SizeRange> ranges;
};

// `fetch` is called for each weight in turn, and returns it on `place`. Every weight has been
// checked to lie within `weight_bytes`.
DecodedProgram DecodeProgram(std::string_view bytes, int64_t weight_bytes, capture::Place& place,
                             absl::FunctionRef<capture::Tensor(const Weight&)> fetch);

}  // namespace stitchjit::formats
