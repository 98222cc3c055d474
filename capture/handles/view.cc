#include "capture/handles/view.h"

#include "capture/record/record.h"

namespace stitchjit::capture {

Tensor View::PartOf(const Tensor& z, Part part) {
  return part == Part::kWhole ? z : z.Part(part == Part::kImag ? 1 : 0);
}

Tensor View::Write(const Tensor& base, absl::Span<const Subscript> subscripts,
                   const Tensor& values) const {
  Tensor written = IndexUpdate(PartOf(base, part), map, subscripts, values);
  if (part == Part::kWhole) return written;
  return part == Part::kReal ? Pair(written, base.Part(1)) : Pair(base.Part(0), written);
}

StridedLayout View::InMemory() const {
  StridedLayout strided = map.AsStrided().value();
  if (part == Part::kWhole) return strided;
  return {2 * strided.offset + (part == Part::kImag ? 1 : 0),
          PartStrides(map.shape(), strided.strides)};
}

}  // namespace stitchjit::capture
