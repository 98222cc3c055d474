// Where each element of a view lies in its base.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "capture/layout.h"
#include "capture/tensor.h"

namespace stitchjit::capture {

// A map is a tensor: views of an iota that holds the row-major position of each element of the
// base. So every view op makes maps from maps, and no map keeps a value of the base alive.
class IndexMap {
 public:
  // Shows all of `base`, as it is.
  static IndexMap Identity(const Tensor& base);
  // `positions` must be a map: see Node::is_index_map.
  explicit IndexMap(NodeRef positions) : last_(std::move(positions)) {}

  Tensor positions() const { return {last_}; }
  const ir::Shape& shape() const { return last_->shape; }
  const ir::Shape& base_shape() const;
  bool is_identity() const { return last_->op == ir::Op::kIota; }
  bool IsSameAs(const IndexMap& other) const;
  // Whether it is `earlier`, or that with more steps.
  bool Extends(const IndexMap& earlier) const;
  // Whether any of its steps is this op.
  bool Has(ir::Op op) const;
  bool OnlyReshapes() const;

  // The view of a base of any dtype.
  Tensor Apply(Tensor base) const;
  // The same, given `view`, which is what a map that this one extends shows.
  Tensor ApplyAfter(const IndexMap& earlier, Tensor view) const;

  // Absent if a reshape merges axes that are not evenly spaced. NumPy copies in that case.
  std::optional<Strided> AsStrided() const;
  // Whether a step after `earlier` is such a merge, evenly spaced or not.
  bool MergesAxesAfter(const IndexMap& earlier) const;
  // An equal map of few steps, for a loop such as x = x[1:]. This one must be strided.
  IndexMap Shortened() const;
  // Only the elements at which two axes of one size agree. The second is left with size 1.
  IndexMap Diagonal(int64_t first, int64_t second) const;

 private:
  // From `first`, which is not among them, or from the identity.
  absl::InlinedVector<const Node*, 8> Steps(const Node* first = nullptr) const;
  Node& source() const;
  IndexMap WithStrides(ir::Integers shape, const Strided& strided) const;

  NodeRef last_;
};

// A new tensor: `base`, with `values` in the elements that the map shows. The values have the dtype
// of the base and the shape of the map, which shows no element twice.
Tensor Write(const Tensor& base, const IndexMap& map, Tensor values);

}  // namespace stitchjit::capture
