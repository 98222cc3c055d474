// What a thread of a SIMT kernel knows of its place, and how it works with the others of its block.
#pragma once

#include <map>
#include <optional>

#include "absl/functional/function_ref.h"
#include "jit/evaluator.h"
#include "optimizer/schedule/grid.h"

namespace stitchjit::jit::simt {

using optimizer::kBlockBits;
using optimizer::kThreadLanes;
using optimizer::kThreadsPerBlock;

// A condition, which is absent where it is known to hold.
using Guard = std::optional<Val>;

Guard Both(const Guard& a, const Guard& b);
void When(const Guard& guard, absl::FunctionRef<void()> body);

// Of a number that is not negative.
struct Division {
  Val quotient, remainder;
};
Division Divide(Val number, Val divisor);

class Threads {
 public:
  // Finds this block's call. No value of the kernel but its arguments is computed yet.
  Threads(const optimizer::Kernel& kernel, loop::Builder& builder, int warp);

  const optimizer::Kernel& kernel() const { return top_.kernel(); }
  const optimizer::Grid& grid() const { return grid_; }
  loop::Builder& builder() const { return top_.builder(); }
  const Evaluator& Arguments() const { return top_; }
  // With all else that does not vary.
  Evaluator Top() const;
  Val operator[](ValueId argument) const { return top_.known(argument); }

  Val thread() const { return thread_; }  // In its block.
  Val block() const { return block_; }    // In its call.
  Val id() const { return block_ * kThreadsPerBlock + thread_; }
  Val Round() const;
  Val Scratch(Val bytes) const;

  // The lanes of a vector at `column` that lie before `end`. The column is a multiple of the lanes
  // and before the end, which is `whole` or a multiple too.
  loop::Mask MaskAt(Val column, Val end, ValueId whole, int lanes = kThreadLanes) const;
  Val LanesBefore(Val column, Val end, int lanes) const;

  // All threads of the block have to call the rest together.

  void Barrier() const;
  Val Shared(ir::DType dtype, int64_t elements);

  // Each thread's value, for all to read until the next of its dtype is posted.
  class Board {
   public:
    Val operator[](Val thread) const;

   private:
    friend class Threads;
    Val memory_;
    ir::DType dtype_;
  };
  Board Post(Val value);

  // Folds the values of each team of neighbouring threads, and gives all of them the result. The
  // order is a binary tree, neighbours first, whatever the size of a warp.
  Val FoldTeam(ir::Op op, Val value);

 private:
  Val Exchange(Val value, int distance) const;
  Val FoldPosted(ir::Op op, Val value, int stride, int count, Val size);

  const optimizer::Grid& grid_;
  int warp_;
  Val thread_, block_;
  Evaluator top_;
  std::map<ir::DType, Val> boards_;
  int64_t shared_bytes_ = 0;
};

// Performs the stores and accumulations among `effects`. Every load comes before every store, so a
// result may overwrite an operand. Column partials start afresh where `is_first`.
void Perform(const std::vector<optimizer::Effect>& effects, Evaluator& at, Val is_first = {});

}  // namespace stitchjit::jit::simt
