// Waits for tensors, and gives their values to the host.
#pragma once

#include <functional>
#include <optional>

#include "capture/record/tensor.h"
#include "ir/error.h"

namespace stitchjit::capture {

// Whether the node is a constant that the host can read without a sync.
inline bool IsHostConstant(const Node& node) {
  return node.op == ir::Op::kConstant && node.place->at_once_elements != 0;
}

// IsReady and KnownFailure neither start work nor wait.
bool IsReady(const NodeRef& node);
Failure KnownFailure(const NodeRef& node);

// Computes the node, waits, and throws its failure if it has one.
void Wait(const NodeRef& node);
// As Wait, and copies the value out: densely, if there are no strides. Reading a view of a computed
// tensor compiles nothing.
void Read(const NodeRef& node, void* destination, std::optional<ir::Integers> strides);

// The one element of an i64 tensor.
int64_t ReadInteger(const Tensor& x);

// A value in memory, which stays valid and unchanged while `owner` lives.
struct LentArray {
  const void* data;
  ir::Shape strides;  // In elements. None is negative.
  std::shared_ptr<const void> owner;
  bool is_copy = false;
};
// Waits for the node, and returns an array in host memory. The array is the node's own buffer if
// `may_share` is set and the device and layout allow, and otherwise a dense copy.
LentArray Lend(const NodeRef& node, bool may_share);

void WhenReady(const NodeRef& node, std::function<void(const Failure&)> callback);

}  // namespace stitchjit::capture
