// Moves data between the host and tensors, and waits for them.
#pragma once

#include <functional>
#include <optional>

#include "capture/tensor.h"
#include "ir/error.h"

namespace stitchjit::capture {

// Copies a dense, row-major array.
Tensor FromHost(Place& place, ir::DType dtype, ir::Integers shape, const void* data);

// Reads the host's memory in place until `release` is called, and never writes it. Strides count
// elements; without them the array is dense. If this throws, `release` is never called.
Tensor Borrow(Place& place, ir::DType dtype, ir::Integers shape,
              std::optional<ir::Integers> strides, const void* data, std::function<void()> release);

// These two neither start nor wait for anything.
bool IsReady(const NodeRef& node);
Failure KnownFailure(const NodeRef& node);

// These evaluate the node. The first two wait, and throw its failure.
void Wait(const NodeRef& node);
// Without strides, the destination is dense. A view of a computed tensor compiles nothing.
void Read(const NodeRef& node, void* destination, std::optional<ir::Integers> strides);
void WhenReady(const NodeRef& node, std::function<void(const Failure&)> callback);

}  // namespace stitchjit::capture
