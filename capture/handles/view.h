// What a view shows of its base, apart from any value that the base has.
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

  // In the view's own elements, over a dense base whose complex numbers are interleaved.
  Strided InMemory() const;

  static Tensor PartOf(const Tensor& z, Part part);
};

}  // namespace stitchjit::capture
