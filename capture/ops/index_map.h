// Where each element of a view lies in its base.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "capture/nodes/layout.h"
#include "capture/record/tensor.h"

namespace stitchjit::capture {

// A map is a tensor: views of an iota that holds the row-major position of each element of the
// base. So every view op makes maps from maps, and no map keeps a value of the base alive.
class IndexMap {
 public:
  using Steps = absl::InlinedVector<const Node*, 8>;

  // Shows all of `base`, as it is.
  static IndexMap Identity(const Tensor& base);
  // `positions` must be a map: see Node::is_index_map.
  explicit IndexMap(NodeRef positions) : last_(std::move(positions)) {}

  Tensor positions() const& { return {last_}; }
  Tensor positions() && { return {std::move(last_)}; }
  const Node& last_step() const { return *last_; }
  const ir::Shape& shape() const { return last_->shape; }
  const ir::Shape& base_shape() const;
  bool is_identity() const { return last_->op == ir::Op::kIota; }
  bool IsSameAs(const IndexMap& other) const;
  // Whether any of its steps is this op.
  bool Has(ir::Op op) const;
  bool OnlyReshapes() const;

  // The view of a base of any dtype.
  Tensor Apply(Tensor base) const;
  // Those after `step`, in order. Absent if this map does not go through that.
  std::optional<Steps> StepsAfter(const Node& step) const;

  // Absent if a reshape merges axes that are not evenly spaced. NumPy copies in that case.
  std::optional<Strided> AsStrided() const;
  // Keeps the steps few, for a loop such as x = x[1:]. The map must be strided.
  void Shorten();
  // Only the elements at which two axes of one size agree. The second is left with size 1.
  IndexMap Diagonal(int64_t first, int64_t second) const;

 private:
  Steps AllSteps() const { return StepsAfter(source()).value(); }
  Node& source() const;
  IndexMap WithStrides(ir::Integers shape, const Strided& strided) const;

  NodeRef last_;
};

Tensor ApplySteps(const IndexMap::Steps& steps, Tensor x);
// Whether a step is a reshape that merges axes, and so may have no strides.
bool MergesAxes(const Node* step);

// A new tensor: `base`, with `values` in the elements that the map shows. The values have the dtype
// of the base and the shape of the map, which shows no element twice.
Tensor Write(const Tensor& base, const IndexMap& map, Tensor values);

}  // namespace stitchjit::capture
