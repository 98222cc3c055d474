// The model that decides between storing a value and recomputing it. A sync asks it about values
// that later syncs will need, and the optimizer about values with several users in one plan.
//
// The cost of a value is that of one element: the sum of the op table's costs over its expression,
// down to values that are in memory.
#pragma once

#include <algorithm>

#include "ir/op.h"

namespace stitchjit::ir {

// The cost of a value that is in memory.
inline constexpr int kLoadCost = 4;

// The most code, in the same units, that one inlined expression may have. It bounds compile time.
inline constexpr int kMaxInlinedSize = 160;

constexpr bool Broadcasts(Op op) {
  return ClassOf(op) == OpClass::kElementwise || op == Op::kBroadcast;
}

// A broadcast operand is computed outside the loop that repeats it, and so is nearly free.
constexpr int OperandCost(int cost, bool is_broadcast) {
  return is_broadcast ? std::min(cost, 1) : cost;
}

// How a value will be needed again. Each number is the greatest cost that is still recomputed.
enum class Reuse : uint8_t {
  // A matmul evaluates its operand once for each panel, so recompute at most a load and two casts.
  kByMatmul = kLoadCost + 2,
  // A store and a load cost about as much as `a + b`. So `a + b` and `(x - mean) * scale` are
  // recomputed, and `a + b + c` is stored.
  kInThisPlan = 2 * kLoadCost + 2,
  // The value would need a buffer, and would leave the cache before it is read. Arithmetic on up
  // to four arrays is recomputed, but no math function is.
  kInLaterSync = 4 * kLoadCost + 3,
};

constexpr bool IsWorthStoring(int cost, Reuse reuse) { return cost > static_cast<int>(reuse); }

// Worth storing for any reuse.
inline constexpr int kProhibitiveCost = static_cast<int>(Reuse::kInLaterSync) + 1;

}  // namespace stitchjit::ir
