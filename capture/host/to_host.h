// Waits for tensors, and gives their values to the host.
#pragma once

#include <functional>
#include <optional>

#include "capture/record/tensor.h"
#include "ir/error.h"

namespace stitchjit::capture {

// These two neither start nor wait for anything.
bool IsReady(const NodeRef& node);
Failure KnownFailure(const NodeRef& node);

// These evaluate the node. The first two wait, and throw its failure.
void Wait(const NodeRef& node);
// Without strides, the destination is dense. A view of a computed tensor compiles nothing.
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
// Waits for the node, and lends its buffer if `may_share`, and its device and layout allow.
// Otherwise the array is a dense copy. Either is in host memory.
LentArray Lend(const NodeRef& node, bool may_share);

void WhenReady(const NodeRef& node, std::function<void(const Failure&)> callback);

}  // namespace stitchjit::capture
