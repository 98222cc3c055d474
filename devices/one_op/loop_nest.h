// Loops over several strided arrays together, as NumPy's iterator does.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "devices/cpu/tiling.h"
#include "devices/device.h"
#include "devices/one_op/array.h"

namespace stitchjit::devices::one_op {

// Calls body(first, end) on ranges that cover [0, count). They run in parallel if `threads` is not
// null, and the work is worth sharing.
void Share(Device* threads, int64_t work, int64_t count, auto body) {
  if (threads == nullptr || !cpu::IsWorthSharing(work)) return body(0, count);
  const int64_t tasks = std::min<int64_t>(count, threads->workers());
  threads->ForEach(tasks,
                   [&](int64_t task) { body(count * task / tasks, count * (task + 1) / tasks); });
}

// Axes of size 1 are dropped, and axes that are evenly spaced in every array are merged. The two
// innermost axes that remain make a plane of rows and columns.
class LoopNest {
 public:
  static constexpr size_t kMaxArrays = 4;
  using Pointers = std::array<std::byte*, kMaxArrays>;
  struct Axis {
    int64_t size;
    std::array<int64_t, kMaxArrays> steps;  // By array, in bytes.
  };

  // Loops over the shape of `first`. The other arrays broadcast to it.
  LoopNest(const Array& first, absl::Span<const Array> others) : origins_{first.data} {
    const size_t rank = first.shape.size();
    for (size_t back = 0; back < rank; ++back) axes_[back] = {first.shape[rank - 1 - back], {}};
    SetSteps(0, first);
    for (size_t i = 0; i < others.size(); ++i) SetSteps(i + 1, others[i]);
    for (size_t back = 0; back < rank; ++back) {
      if (axes_[back].size != 1) Append(axes_[back]);
    }
    while (depth_ < 2) axes_[depth_++] = {1, {}};
  }

  // Makes the longest axes the plane, if the innermost is short. That suits only arrays that fit in
  // the cache, since it passes over them several times.
  void PreferLongAxes() {
    constexpr int64_t kShort = 8;
    if (axes_[0].size < kShort)
      std::sort(axes_, axes_ + depth_, [](auto& a, auto& b) { return a.size > b.size; });
  }

  // Calls body(pointers, rows, columns) for each plane, in order.
  void ForEachPlane(auto body) const { Visit(depth_ - 1, origins_, body); }

  // The same, but threads may divide the outermost axis. `cost` is the work for one element.
  void ForEachPlane(Device* threads, int64_t cost, auto body) const {
    if (threads == nullptr) return ForEachPlane(body);
    const size_t outermost = axes_[depth_ - 1].size == 1 ? 0 : depth_ - 1;
    int64_t work = cost;
    for (size_t axis = 0; axis < depth_; ++axis) work *= axes_[axis].size;
    Share(threads, work, axes_[outermost].size, [&](int64_t first, int64_t end) {
      LoopNest part = *this;
      part.axes_[outermost].size = end - first;
      Advance(part.origins_, axes_[outermost], first);
      part.ForEachPlane(body);
    });
  }

 private:
  static void Advance(Pointers& pointers, const Axis& axis, int64_t count) {
    for (size_t i = 0; i < kMaxArrays; ++i) pointers[i] += count * axis.steps[i];
  }

  void SetSteps(size_t i, const Array& array) {
    origins_[i] = array.data;
    int64_t dense = 1;
    for (size_t axis = array.shape.size(), back = 0; axis-- > 0; dense *= array.shape[axis]) {
      const int64_t stride = array.strides.empty() ? dense : array.strides[axis];
      axes_[back++].steps[i] = array.shape[axis] == 1 ? 0 : stride * array.width();
    }
  }

  void Append(const Axis& axis) {
    bool continues = depth_ > 0;
    for (size_t i = 0; continues && i < kMaxArrays; ++i)
      continues = axis.steps[i] == axes_[depth_ - 1].steps[i] * axes_[depth_ - 1].size;
    if (continues) {
      axes_[depth_ - 1].size *= axis.size;
    } else {
      axes_[depth_++] = axis;
    }
  }

  void Visit(size_t axis, Pointers pointers, auto& body) const {
    if (axis == 1) return body(pointers, axes_[1], axes_[0]);
    for (int64_t i = 0; i < axes_[axis].size; ++i, Advance(pointers, axes_[axis], 1))
      Visit(axis - 1, pointers, body);
  }

  Pointers origins_;
  size_t depth_ = 0;
  Axis axes_[ir::kMaxRank];  // The innermost first.
};

}  // namespace stitchjit::devices::one_op
