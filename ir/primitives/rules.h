// The interface that each primitive's rules implement, and their helpers.
//
// Each primitive in ir/op.h names a struct in this folder. The struct's fields are the primitive's
// attributes, such as an axis. Attributes are part of a trace's signature, so a new value means a
// new plan. Slots, such as the start of a slice, are read again at each replay.
//
// The struct's methods are the primitive's rules:
//
//   void Verify(const Verifier&)               what a well-formed node looks like
//   void RelateSizes(const SizeRelations&)     the shape rule: which sizes are always equal
//   AffineMap<N> MapIndex(const ViewSizes<N>&) for a view: where each element comes from
//   size_t slot_count(size_t rank)             may be left out if the primitive has no slots
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <type_traits>

#include "absl/functional/function_ref.h"
#include "ir/graph.h"

namespace stitchjit::ir {

// A node stores its attributes as 64-bit words, one for each field. Signatures, hashing, the text
// form and exports handle those words without knowing any primitive.
template <typename Primitive>
inline constexpr size_t kWordCount = std::is_empty_v<Primitive> ? 0 : sizeof(Primitive) / 8;

template <typename Primitive>
auto Encode(const Primitive& primitive) {
  static_assert(std::has_unique_object_representations_v<Primitive>, "a field is not 64 bits");
  return std::bit_cast<std::array<int64_t, kWordCount<Primitive>>>(primitive);
}

template <typename Primitive>
Primitive Decode(Integers words) {
  Primitive primitive{};
  if constexpr (kWordCount<Primitive> > 0) std::memcpy(&primitive, words.data(), sizeof primitive);
  return primitive;
}

// The typed attributes of a node of a graph, a trace or the tape: As<Concat>(node).axis.
template <typename Primitive>
Primitive As(const auto& node) {
  return Decode<Primitive>(node.attributes);
}

// The node that a rule is applied to.
struct Operation {
  const Graph& graph;
  const Node& node;

  const Node& operand(size_t position) const { return graph.operand(node, position); }
  size_t operand_count() const { return node.operands.size(); }
  size_t rank() const { return node.shape.size(); }
};

// Each check throws if it fails. The counts of operands, attributes and slots are already checked.
struct Verifier : Operation {
  NodeId id;
  const char* producer;  // The pass that made the graph.

  void Expect(bool holds, const char* fault) const {
    if (!holds) Reject(fault);
  }
  [[noreturn]] void Reject(const char* fault) const;

  void ExpectAxis(int64_t axis) const {
    Expect(static_cast<size_t>(axis) < rank(), "an axis is out of range");
  }
  void ExpectDType(size_t position, DType dtype) const {
    Expect(operand(position).dtype == dtype, "an operand has the wrong dtype");
  }
  // The operand holds values that the op computes with, and not indices or a condition.
  void ExpectValues(size_t position, DType dtype) const {
    ExpectDType(position, dtype);
    Expect(Accepts(Info(node.op).domain, dtype), "undefined on its dtype");
  }
  void ExpectRank(size_t position, size_t rank) const {
    Expect(operand(position).shape.size() == rank, "an operand's rank is wrong");
  }
  // The operand has the dtype and the rank of the result.
  void ExpectLikeResult(size_t position) const {
    ExpectValues(position, node.dtype);
    ExpectRank(position, rank());
  }
  void ExpectOperandsBroadcast() const;
};

// Collects equations between sizes. An equation with a size of 1 is dropped, since that broadcasts.
struct SizeRelations : Operation {
  absl::FunctionRef<void(const Polynomial&, const Polynomial&)> Equate;

  // Aligns the shapes at their last axes. `except` names axes of `b`, which has at least as many.
  void EquateShapes(const SymbolicShape& a, const SymbolicShape& b, AxisSet except = 0) const {
    const size_t extra = b.size() - a.size();
    for (size_t axis = extra; axis < b.size(); ++axis) {
      if (!Contains(except, axis)) Equate(a[axis - extra], b[axis]);
    }
  }
  void EquateWithResult(size_t position, AxisSet except = 0) const {
    EquateShapes(operand(position).shape, node.shape, except);
  }
  void EquateAllWithResult(AxisSet except = 0) const {
    for (size_t i = 0; i < operand_count(); ++i) EquateWithResult(i, except);
  }
};

// The numbers that a view's index map is made from. Number is Polynomial in the optimizer, and
// int64_t where sizes are known.
template <typename Number>
struct ViewSizes {
  absl::Span<const Number> operand, result, slots;
};

// An affine map in which each axis of a view moves along at most one axis of its operand. For
// x[2::3], the origin is {2} and the view's one axis has step 3.
template <typename Number>
struct AffineMap {
  using Index = absl::InlinedVector<Number, 4>;
  static constexpr int64_t kBroadcast = -1;

  struct Axis {
    int64_t along;  // An axis of the operand, or kBroadcast.
    Number step = 1;
  };

  // Starts as the map in which axis i of the view is axis i of the operand.
  explicit AffineMap(const ViewSizes<Number>& sizes) : origin(sizes.operand.size()) {
    for (int64_t axis = 0; axis < std::ssize(sizes.result); ++axis) axes.push_back({axis});
  }

  // From an index into the view to the index of the same element in the operand.
  Index operator()(absl::Span<const Number> index) const {
    Index source = origin;
    for (size_t i = 0; i < axes.size(); ++i) {
      if (axes[i].along != kBroadcast) source[axes[i].along] += index[i] * axes[i].step;
    }
    return source;
  }

  Index origin;                       // Of the view's first element, in the operand.
  absl::InlinedVector<Axis, 4> axes;  // One for each axis of the view.
};

}  // namespace stitchjit::ir
