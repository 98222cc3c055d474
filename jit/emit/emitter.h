// Emits loop IR for a kernel's values and effects. The CPU and SIMT backends supply the loops.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "jit/emit/reductions.h"
#include "jit/loop/builder.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::jit {

using ir::DType;
using ir::Op;
using loop::Opcode;
using loop::Variable;
using optimizer::Effect;
using optimizer::Kernel;
using optimizer::Value;
using optimizer::ValueId;

// [begin, end)
struct LoopRange {
  Val begin, end;
};

// The values and addresses that the effects write.
std::vector<ValueId> OperandsOf(const std::vector<optimizer::Effect>& effects);

// On a SIMT device, a kCombine deals its partial results round-robin to several accumulators, and
// then reduces the accumulators in order. Returns their number, a power of two.
Val CountAccumulators(Val partials);

// A position in the loop nest, and the values that have been emitted there. An inner loop works on
// a copy, from one of the At functions. It reuses the outer values, and its own stay in its scope.
class Emitter {
 public:
  Emitter(const optimizer::Kernel& kernel, loop::Builder& builder);

  Emitter AtBlock(Val block) const { return At(optimizer::kByBlock, block); }
  Emitter AtRow(Val row) const { return At(optimizer::kByRow, row); }
  Emitter AtSegment(Val segment) const { return At(optimizer::kBySegment, segment); }
  Emitter AtTerm(Val position) const { return At(optimizer::kByTerm, position); }
  // At the vector of `lanes` columns that starts at `column`.
  Emitter AtColumns(Val column, int lanes, loop::Mask mask) const;

  // Emits `roots` and their operands, except values that vary with a loop not yet entered. Calling
  // this before a loop hoists the loop's invariants.
  void Compute(absl::Span<const ValueId> roots);
  // The same, for every value of the kernel.
  void ComputeAll();
  // Adds the values that `outer` has emitted since this emitter was copied from it.
  void Inherit(const Emitter& outer);
  // Emits the value if necessary, and splats it to lanes().
  Val operator[](ValueId id);
  // A value that has been emitted, with no splat: a scalar, unless it varies with the column.
  Val known(ValueId id) const { return known_[id].value(); }
  // Defines a value that the backend computes itself, such as a row reduction.
  void Bind(ValueId id, Val value) { known_[id] = value; }

  // These access this position's columns, under its mask. The address must have been emitted.
  Val Load(ir::DType dtype, const optimizer::Address& address) const;
  void Store(ir::DType dtype, const optimizer::Address& address, Val value) const;
  // A non-temporal store. It must be dense, unmasked, and aligned to a cache line or the vector.
  void Stream(ir::DType dtype, const optimizer::Address& address, Val value) const;
  // The first lane's offset if the lanes' elements are adjacent, and otherwise a vector of offsets.
  Val Offset(const optimizer::Address& address) const;

  // Performs a kStore, kAccumulate or kColumnPartial. The last starts afresh if `is_first_row`.
  void Perform(const optimizer::Effect& effect, Val is_first_row);
  // Reduces `count` partial results of a kCombine: numbers `first`, `first + step` and so on. The
  // operands of `value` must have been emitted.
  Val ReducePartials(const optimizer::Value& value, Val first, Val step, Val count) const;

  const optimizer::Kernel& kernel() const { return *kernel_; }
  loop::Builder& builder() const { return *builder_; }
  Val column() const { return indices_[kColumnLoop]; }
  int lanes() const { return lanes_; }
  const loop::Mask& mask() const { return mask_; }

 private:
  static constexpr int kColumnLoop = std::countr_zero(optimizer::kByColumn);

  Emitter At(optimizer::Variance loop, Val index) const;
  Val Emit(const optimizer::Value& value) const;
  // Whether every lane of a CPU's vector is active, and they lie evenly but not densely in memory.
  bool IsStrided(const optimizer::Address& address) const;
  Val MaskedLoad(const optimizer::Value& load) const;
  Val LoadAt(ir::DType dtype, Val pointer, Val offset, int lanes) const;
  Val Combine(const optimizer::Value& value) const;
  Val Search(const optimizer::Value& value) const;
  Val ReduceRange(const optimizer::Value& reduction) const;  // In ranges.cc.
  Val Check(Val index, Val wrap, Val size, Val fault) const;

  const optimizer::Kernel* kernel_;
  loop::Builder* builder_;
  std::vector<std::optional<Val>> known_;
  optimizer::Variance entered_ = 0;  // The loops around this position.
  std::array<Val, 5> indices_;       // Of those loops, by the position of their Variance bits.
  int lanes_ = 1;
  loop::Mask mask_;
};

// Holds the results of kColumnPartial effects in registers across several rows, at one vector of
// columns. If `is_first_row` is given and false, they continue from the values in memory.
class ColumnPartials {
 public:
  ColumnPartials(const std::vector<optimizer::Effect>& effects, const Emitter& at,
                 std::optional<Val> is_first_row = std::nullopt);

  void Add(Emitter& row) const;  // `row` is at the same columns.
  void Store() const;

 private:
  const Emitter& at_;
  std::vector<std::pair<optimizer::Effect, Accumulator>> totals_;
};

}  // namespace stitchjit::jit
