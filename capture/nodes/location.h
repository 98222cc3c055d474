#pragma once

#include <optional>

#include "capture/nodes/layout.h"

namespace stitchjit::capture {

// Where a node's value is in memory: a computed base, and the views that lead from base to node.
// The reference to the base prevents donation of its buffer, so reading needs no lock.
struct Location {
  NodeRef base;  // Null if the value is pending.
  NodeRefs views;

  devices::Device& device() const { return *base->place->device; }
  devices::Stream& stream() const { return device().StreamOf(buffer()); }
  const devices::Buffer& buffer() const { return *base->buffer; }
  // Valid once the task that fills the buffer has run.
  Failure failure() const { return buffer().failure ? buffer().failure : device().lost(); }

  // The value as strides over the base's elements, if strides can express it.
  std::optional<StridedLayout> AsStrided() const;
};

Location Locate(const NodeRef& node);

}  // namespace stitchjit::capture
