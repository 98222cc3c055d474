// Emits the values of a kernel at one point of its loop nest.
#pragma once

#include <optional>
#include <vector>

#include "jit/loop/builder.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::jit {

using loop::Val;
using optimizer::ValueId;

// The type in which blocks of a sum or product, and scans, are accumulated.
ir::DType WideType(ir::Op combiner, ir::DType dtype);

// The neutral element of `combiner`, as a register holds it.
Val Neutral(loop::Builder& builder, ir::Op combiner, ir::DType dtype, int lanes = 1);

// The values that performing them needs.
std::vector<ValueId> Inputs(const std::vector<optimizer::Effect>& effects);

// On a SIMT device, so many partial results are dealt out to a power of two of strands, which are
// folded apart and then in order.
Val CountStrands(Val partials);

// Remembers what it has emitted. An inner loop works on a copy, so what the outer one computed is
// reused, and what the inner one computes does not leak out.
class Evaluator {
 public:
  Evaluator(const optimizer::Kernel& kernel, loop::Builder& builder);

  Evaluator AtBlock(Val block) const;
  Evaluator AtRow(Val row) const;
  Evaluator AtSegment(Val segment) const;
  // At `lanes` columns from `column`.
  Evaluator AtColumns(Val column, int lanes, loop::Mask mask) const;

  // Emits all that `roots` need and that this point of the nest already determines. Called before
  // entering a loop, this hoists the loop's invariants.
  void Compute(absl::Span<const ValueId> roots);
  // All of the kernel's values that this point determines.
  void ComputeAll();
  // Takes over what the point around this one has come to know since.
  void Inherit(const Evaluator& outer);
  // In this point's lanes.
  Val operator[](ValueId id);
  // Supplies a value that the loop nest makes itself.
  void Bind(ValueId id, Val value) { known_[id] = value; }

  // At this point's lanes. The address has been computed.
  Val Load(ir::DType dtype, const optimizer::Address& address) const;
  void Store(ir::DType dtype, const optimizer::Address& address, Val value) const;

  // To a dense address, aligned to a cache line or the whole vector, with no mask.
  void Stream(ir::DType dtype, const optimizer::Address& address, Val value) const;
  // Of a combine whose operands have been computed: folds `count` partials, `step` apart.
  Val FoldPartials(const optimizer::Value& value, Val first, Val step, Val count) const;
  // A scalar if the lanes' elements are adjacent, and otherwise one for each lane.
  Val Offset(const optimizer::Address& address) const;

  // As it was computed: a scalar, unless it varies with the column.
  Val known(ValueId id) const { return known_[id].value(); }

  const optimizer::Kernel& kernel() const { return *kernel_; }
  loop::Builder& builder() const { return *builder_; }
  Val column() const { return column_; }
  int lanes() const { return lanes_; }
  const loop::Mask& mask() const { return mask_; }

 private:
  Val Emit(const optimizer::Value& value) const;
  Val LoadWhere(const optimizer::Value& load) const;
  Val LoadAt(ir::DType dtype, Val pointer, Val offset, int lanes) const;
  Val Combine(const optimizer::Value& value) const;
  Val Search(const optimizer::Value& value) const;
  Val Check(Val index, Val wrap, Val size, Val fault) const;

  const optimizer::Kernel* kernel_;
  loop::Builder* builder_;
  std::vector<std::optional<Val>> known_;
  optimizer::Variance bound_ = 0;
  Val block_, row_, segment_, column_;
  int lanes_ = 1;
  loop::Mask mask_;
};

}  // namespace stitchjit::jit
