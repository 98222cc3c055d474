// A SIMT thread's position in the grid, and its communication with the other threads of its block.
#pragma once

#include <map>
#include <optional>

#include "absl/functional/function_ref.h"
#include "jit/emit/elementwise.h"
#include "jit/emit/emitter.h"
#include "optimizer/schedule/grid.h"

namespace stitchjit::jit::simt {

using optimizer::kBlockBits;
using optimizer::kThreadLanes;
using optimizer::kThreadsPerBlock;

// Absent if the condition is known to hold at compile time.
using MaybeCondition = std::optional<Val>;

MaybeCondition Both(const MaybeCondition& a, const MaybeCondition& b);
void When(const MaybeCondition& condition, absl::FunctionRef<void()> body);

// `number` must not be negative.
Division Divide(Val number, Val divisor);

class Threads {
 public:
  // Emits the search for this block's call in a batched launch, and the kernel's arguments.
  Threads(const optimizer::Kernel& kernel, loop::Builder& builder, int warp);

  const optimizer::Kernel& kernel() const { return top_.kernel(); }
  const optimizer::Grid& grid() const { return grid_; }
  loop::Builder& builder() const { return top_.builder(); }
  const Emitter& Arguments() const { return top_; }
  // Also emits every other value that varies with no loop.
  Emitter Top() const;
  Val operator[](ValueId argument) const { return top_.known(argument); }

  Val thread() const { return thread_; }  // The index in its block.
  Val block() const { return block_; }    // The index in its call.
  Val id() const { return block_ * kThreadsPerBlock + thread_; }
  Val Round() const;  // Scans and sorts launch their kernel in several rounds.

  // The mask of the lanes before `end`, for a vector at `column`, which is a multiple of `lanes`
  // and less than `end`. `end` is the value `whole`, or a multiple of `lanes`. So no mask is needed
  // if `whole` is a literal multiple of `lanes`.
  loop::Mask MaskAt(Val column, Val end, ValueId whole, int lanes = kThreadLanes) const;
  Val LanesBefore(Val column, Val end, int lanes) const;

  // The code that the functions below emit must be reached by all threads of the block.

  void Barrier() const;
  Val Shared(ir::DType dtype, int64_t elements);

  // One value from each thread, in shared memory. Valid until the next Share of the same dtype.
  class SharedValues {
   public:
    Val operator[](Val thread) const;

   private:
    friend class Threads;
    Val memory_;
    ir::DType dtype_;
  };
  SharedValues Share(Val value);

  // An all-reduce within each team of adjacent threads. The order is a binary tree that pairs
  // neighbours first, whatever the warp size.
  Val ReduceTeam(ir::Op op, Val value);

 private:
  Val Exchange(Val value, int distance) const;
  Val ReduceShared(ir::Op op, Val value, int stride, int count, Val size);

  const optimizer::Grid& grid_;
  int warp_;
  Val thread_, block_;
  Emitter top_;
  std::map<ir::DType, Val> shared_values_;
  int64_t shared_bytes_ = 0;
};

// Calls Emitter::Perform for each effect. Every load comes before any store, because a result may
// share its buffer with an operand.
void Perform(const std::vector<optimizer::Effect>& effects, Emitter& at, Val is_first = {});

}  // namespace stitchjit::jit::simt
