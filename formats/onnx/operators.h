// ONNX's operators, for programs. They need no reader of its files.
//
// The call for a node has the op "onnx.X", and the opset as its version. Its first argument lists
// the inputs. The others are the attributes, by name: a graph is a block, a tensor a constant.
#pragma once

#include <string_view>

#include "capture/program/code.h"

namespace stitchjit::formats::onnx {

inline constexpr std::string_view kOpPrefix = "onnx.";
inline constexpr int32_t kNewestOpset = 29;

// For an op without the prefix: the first opset in which it means what it does here, or 0 if there
// is no such operator.
int32_t FirstOpset(std::string_view op);

// Null if the op is none of these. Throws if the rest of the call does not suit it.
capture::Operator Bind(const capture::Call& call);

}  // namespace stitchjit::formats::onnx
