// Checks the axes that callers name. A negative axis counts from the end.
#pragma once

#include <optional>

#include "capture/record/tensor.h"

namespace stitchjit::capture {

// An op's argument that selects axes. `Of` checks the selection against a tensor.
class Axes {
 public:
  static Axes All() { return Axes(std::nullopt, 0); }
  static Axes One(int64_t resolved) { return Axes(ir::Integers(), ir::AxisBit(resolved)); }
  static Axes Resolved(ir::AxisSet set) { return Axes(ir::Integers(), set); }
  // The list is not copied, and must outlive the Axes.
  static Axes Listed(ir::Integers list) { return Axes(list, 0); }

  ir::AxisSet Of(const Tensor& x) const;

 private:
  Axes(std::optional<ir::Integers> list, ir::AxisSet resolved) : list_(list), resolved_(resolved) {}

  std::optional<ir::Integers> list_;
  ir::AxisSet resolved_;
};

// Checks an axis of x, or of a result with `extra` more axes, and returns it counted from 0.
int64_t ResolveAxis(const Tensor& x, int64_t axis, int64_t extra = 0);

// `shape` with another size on one axis.
ir::Shape WithSize(ir::Integers shape, int64_t axis, int64_t size);
// The lists, one after another.
ir::Shape Joined(std::initializer_list<ir::Integers> lists);

}  // namespace stitchjit::capture
