// Where each element of a view lies in its base.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "capture/nodes/layout.h"
#include "capture/record/tensor.h"

namespace stitchjit::capture {

// An index map is itself a tensor: views of an iota that holds each base element's row-major
// position. So the ordinary view ops compose maps, and no map keeps a value of the base alive.
class IndexMap {
 public:
  using Views = absl::InlinedVector<const Node*, 8>;

  static IndexMap Identity(const Tensor& base);
  // `positions` must be a map: see Node::is_index_map.
  explicit IndexMap(NodeRef positions) : last_(std::move(positions)) {}

  Tensor positions() const& { return {last_}; }
  Tensor positions() && { return {std::move(last_)}; }
  const Node& last_view() const { return *last_; }
  const ir::Shape& shape() const { return last_->shape; }
  const ir::Shape& base_shape() const;
  bool is_identity() const { return last_->op == ir::Op::kIota; }
  bool IsSameAs(const IndexMap& other) const;
  // Whether the chain of views contains `op`.
  bool Has(ir::Op op) const;
  bool OnlyReshapes() const;

  // Takes the view of `base`, which may have any dtype.
  Tensor Apply(Tensor base) const;
  // The views after `view`, in order. Absent if the chain does not contain `view`.
  std::optional<Views> ViewsAfter(const Node& view) const;

  // Absent if a reshape merges axes that are not evenly spaced. NumPy copies in that case.
  std::optional<StridedLayout> AsStrided() const;
  // Any strided view of the same base.
  IndexMap WithStrides(ir::Integers shape, const StridedLayout& strided) const;
  // Bounds the chain's length, for a loop such as x = x[1:]. AsStrided() must have a value.
  void Shorten();
  // The diagonal of two axes of equal size. The second axis remains, with size 1.
  IndexMap Diagonal(int64_t first, int64_t second) const;

 private:
  Views AllViews() const { return ViewsAfter(source()).value(); }
  Node& source() const;

  NodeRef last_;
};

Tensor ApplyViews(const IndexMap::Views& views, Tensor x);
// Whether `view` is a reshape that merges axes, which strides may be unable to express.
bool MergesAxes(const Node* view);

// A new tensor: `base` with `values` at the map's positions. The values have the base's dtype and
// the map's shape. No position may occur twice.
Tensor Write(const Tensor& base, const IndexMap& map, Tensor values);

}  // namespace stitchjit::capture
