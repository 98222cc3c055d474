// Views: primitives that compute nothing, and only say where in their operand each element is.
//
// MapIndex is the one definition of a view. The optimizer makes addresses from it, the host makes
// strides from it, and the reference evaluator reads elements through it.
#pragma once

#include <algorithm>
#include <bit>

#include "ir/primitives/rules.h"

namespace stitchjit::ir {

// Adds leading axes, and repeats the operand along its axes of size 1.
struct Broadcast {
  void Verify(const Verifier& op) const {
    op.ExpectValues(0, op.node.dtype);
    op.ExpectOperandsBroadcast();
  }
  void RelateSizes(const SizeRelations& op) const { op.EquateWithResult(0); }
  template <typename Number>
  AffineMap<Number> MapIndex(const ViewSizes<Number>& sizes) const {
    AffineMap<Number> map(sizes);
    for (auto& [along, step] : map.axes) {
      along -= std::ssize(sizes.result) - std::ssize(sizes.operand);
      if (along < 0 || sizes.operand[along] == 1) along = map.kBroadcast;
    }
    return map;
  }
};

// Axis i of the result is axis order[i] of the operand.
struct Permute {
  Integers order;

  void Verify(const Verifier& op) const {
    op.ExpectLikeResult(0);
    for (const int64_t axis : order) op.ExpectAxis(axis);
  }
  void RelateSizes(const SizeRelations& op) const {
    for (size_t axis = 0; axis < op.rank(); ++axis)
      op.Equate(op.operand(0).shape[order[axis]], op.node.shape[axis]);
  }
  template <typename Number>
  AffineMap<Number> MapIndex(const ViewSizes<Number>& sizes) const {
    AffineMap<Number> map(sizes);
    for (auto& axis : map.axes) axis.along = order[axis.along];
    return map;
  }
};

// A permutation is stored as one word for each axis. A decoded Permute points into those words.
inline Integers Encode(const Permute& permute) { return permute.order; }
template <>
inline Permute Decode(Integers words) {
  return {words};
}

// Reverses one axis.
struct Flip {
  int64_t axis;

  void Verify(const Verifier& op) const {
    op.ExpectLikeResult(0);
    op.ExpectAxis(axis);
  }
  void RelateSizes(const SizeRelations& op) const { op.EquateWithResult(0); }
  template <typename Number>
  AffineMap<Number> MapIndex(const ViewSizes<Number>& sizes) const {
    AffineMap<Number> map(sizes);
    map.origin[axis] = sizes.operand[axis] - 1;
    map.axes[axis].step = -1;
    return map;
  }
};

// Takes start::step along some axes. Each of those has two slots: its start, and a positive step.
struct Slice {
  AxisSet axes;
  AxisSet stepped;  // The axes whose step is not 1.

  size_t start_slot(size_t axis) const { return 2 * std::popcount(axes & (AxisBit(axis) - 1)); }
  size_t step_slot(size_t axis) const { return start_slot(axis) + 1; }
  size_t slot_count(size_t) const { return 2 * std::popcount(axes); }

  void Verify(const Verifier& op) const { op.ExpectLikeResult(0); }
  void RelateSizes(const SizeRelations& op) const { op.EquateWithResult(0, axes); }
  template <typename Number>
  AffineMap<Number> MapIndex(const ViewSizes<Number>& sizes) const {
    AffineMap<Number> map(sizes);
    for (size_t axis = 0; axis < map.axes.size(); ++axis) {
      if (Contains(axes, axis)) map.origin[axis] = sizes.slots[start_slot(axis)];
      if (Contains(stepped, axis)) map.axes[axis].step = sizes.slots[step_slot(axis)];
    }
    return map;
  }
};

// Sliding windows. One axis becomes two, each of size 2 or more: the window's number, and the
// position in the window. Element [w, i] is the operand's element w * stride + i * dilation.
struct Windows {
  enum Slot { kStride, kDilation };

  int64_t axis;
  int64_t is_strided, is_dilated;  // Whether each slot is more than 1.

  size_t slot_count(size_t) const { return 2; }
  void Verify(const Verifier& op) const {
    op.ExpectValues(0, op.node.dtype);
    op.ExpectRank(0, op.rank() - 1);
    op.ExpectAxis(axis);
  }
  void RelateSizes(const SizeRelations& op) const {
    const SymbolicShape& whole = op.operand(0).shape;
    for (int64_t i = 0; i < std::ssize(whole); ++i) {
      if (i != axis) op.Equate(whole[i], op.node.shape[i < axis ? i : i + 1]);
    }
  }
  template <typename Number>
  AffineMap<Number> MapIndex(const ViewSizes<Number>& sizes) const {
    AffineMap<Number> map(sizes);
    for (size_t i = axis + 1; i < map.axes.size(); ++i) --map.axes[i].along;
    if (is_strided) map.axes[axis].step = sizes.slots[kStride];
    if (is_dilated) map.axes[axis + 1].step = sizes.slots[kDilation];
    return map;
  }
};

// Any strides over a vector. The slots are the offset, and then a stride for each axis.
//
// The attributes name the strides that follow from the shape. The index map writes those as
// products of sizes, so that the optimizer can still merge contiguous axes into one loop.
struct Strided {
  AxisSet unit;        // The axes whose stride is 1.
  AxisSet contiguous;  // The axes whose stride is the next axis's stride times its size.

  static Strided Classify(Integers shape, Integers strides) {
    Strided view{};
    int64_t contiguous_stride = 1;
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (shape[axis] == 1) continue;
      if (strides[axis] == 1) view.unit |= AxisBit(axis);
      if (strides[axis] == contiguous_stride) view.contiguous |= AxisBit(axis);
      contiguous_stride = strides[axis] * shape[axis];
    }
    return view;
  }

  size_t slot_count(size_t rank) const { return 1 + rank; }
  void Verify(const Verifier& op) const {
    op.ExpectValues(0, op.node.dtype);
    op.ExpectRank(0, 1);
  }
  void RelateSizes(const SizeRelations&) const {}
  template <typename Number>
  AffineMap<Number> MapIndex(const ViewSizes<Number>& sizes) const {
    AffineMap<Number> map(sizes);
    map.origin[0] = sizes.slots[0];
    Number contiguous_stride = 1;
    for (size_t axis = map.axes.size(); axis-- > 0;) {
      const Number stride = Contains(unit, axis)         ? 1
                            : Contains(contiguous, axis) ? contiguous_stride
                                                         : sizes.slots[1 + axis];
      map.axes[axis] = {0, stride};
      if (sizes.result[axis] != 1) contiguous_stride = stride * sizes.result[axis];
    }
    return map;
  }
};

// The same elements in row-major order, with another shape. It is the one view that is not affine.
//
// The axes on both sides fall into groups with equal element counts: from [6,4] to [2,3,4], the
// groups are 6 = 2*3 and 4 = 4. An index is flattened and split again within each group alone.
struct Reshape {
  AxisSet operand_starts, result_starts;  // The first axis of each group. None has size 1.

  struct Group {
    AxisRange operand, result;
  };

  // A group starts wherever the two shapes have had equally many elements so far.
  static Reshape Between(Integers from, Integers to) {
    const Integers shapes[] = {from, to};
    AxisSet starts[] = {0, 0};
    size_t next[] = {0, 0};
    int64_t count[] = {1, 1};
    const auto take = [&](int side, bool starts_group) {
      while (shapes[side][next[side]] == 1) ++next[side];
      if (starts_group) starts[side] |= AxisBit(next[side]);
      count[side] *= shapes[side][next[side]++];
    };
    for (const int64_t total = ElementCount(from); std::min(count[0], count[1]) < total;) {
      if (count[0] == count[1]) {
        take(0, true);
        take(1, true);
      } else {
        take(count[0] < count[1] ? 0 : 1, false);
      }
    }
    return {starts[0], starts[1]};
  }

  absl::InlinedVector<Group, 4> Groups(const Operation& op) const {
    const auto pop = [](AxisSet& starts, size_t rank) -> AxisRange {
      const size_t first = std::countr_zero(starts);
      starts &= starts - 1;
      return {first, std::min<size_t>(std::countr_zero(starts), rank)};
    };
    absl::InlinedVector<Group, 4> groups;
    for (AxisSet from = operand_starts, to = result_starts; from != 0;)
      groups.push_back({pop(from, op.operand(0).shape.size()), pop(to, op.rank())});
    return groups;
  }
  // Whether any group merges axes of the operand. `long_axes` counts its axes of size above 1.
  bool MergesAxes(int64_t long_axes) const { return std::popcount(operand_starts) < long_axes; }

  void Verify(const Verifier& op) const { op.ExpectValues(0, op.node.dtype); }
  void RelateSizes(const SizeRelations& op) const {
    for (const auto& [from, to] : Groups(op))
      op.Equate(Product(from.Of(op.operand(0).shape)), Product(to.Of(op.node.shape)));
  }
};

}  // namespace stitchjit::ir
