#pragma once

#include <optional>
#include "capture/nodes/layout.h"

namespace stitchjit::capture {

// Where a node's value is or will be: a computed base, and the views that lead to it from there.
// The reference to the base keeps its buffer from being donated, so it can be read unlocked.
struct Location {
  NodeRef base;  // Null if the value is pending.
  NodeRefs views;

  devices::Device& device() const { return *base->place->device; }
  devices::Stream& stream() const { return device().StreamOf(buffer()); }
  const devices::Buffer& buffer() const { return *base->buffer; }
  // Once the buffer's task has run.
  Failure failure() const { return buffer().failure ? buffer().failure : device().lost(); }

  // The value as strides over the base's elements, if strides can express it.
  std::optional<Strided> AsStrided() const;
};

Location Locate(const NodeRef& node);

}  // namespace stitchjit::capture
