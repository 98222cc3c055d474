// Which elements of its base a view shows, independent of the base's value.
#pragma once

#include <cstdint>

#include "capture/ops/index_map.h"
#include "capture/ops/subscripts.h"

namespace stitchjit::capture {

struct View {
  enum class Part : uint8_t { kWhole, kReal, kImag };

  IndexMap map;
  Part part = Part::kWhole;  // Of each element of a complex base.

  bool is_identity() const { return map.is_identity() && part == Part::kWhole; }
  bool IsSameAs(const View& other) const { return part == other.part && map.IsSameAs(other.map); }

  Tensor Read(const Tensor& base) const { return map.Apply(PartOf(base, part)); }
  // A new base, in which `values` are assigned to view[subscripts].
  Tensor Write(const Tensor& base, absl::Span<const Subscript> subscripts,
               const Tensor& values) const;

  // The layout in units of the view's elements, over a dense base with interleaved complex parts.
  StridedLayout InMemory() const;

  static Tensor PartOf(const Tensor& z, Part part);
};

}  // namespace stitchjit::capture
