#include "optimizer/kernel/versions.h"

#include <algorithm>
#include <array>

#include "optimizer/kernel/load_groups.h"
#include "optimizer/kernel/narrow_rows.h"

namespace stitchjit::optimizer {
namespace {

// A result this large leaves the caches before it is read. Streaming a smaller result would slow
// the kernel that reads it, and the tuner, which times only the writer, would not notice.
constexpr int64_t kMinStreamedElements = int64_t{1} << 21;

// In the units of Kernel::Cost: more than a few loads and additions, less than a math function.
constexpr int kCostlyToRecompute = 14;
// Beyond this much code in a loop, unrolling only spills registers and slows the compile.
constexpr int64_t kMaxLoopCost = 400;

// Also folds integer sums and products, because a literal step allows better loads and stores.
std::optional<int64_t> ConstantOf(const Value& value, const Kernel& kernel,
                                  const Constants& constants) {
  if (value.kind == Value::Kind::kArgument) return constants[value.immediate];
  if (value.kind != Value::Kind::kApply || value.dtype != ir::DType::kI64 ||
      (value.op != ir::Op::kAdd && value.op != ir::Op::kMultiply)) {
    return std::nullopt;
  }
  const std::optional<uint64_t> a = kernel.LiteralOf(value.operands[0]);
  const std::optional<uint64_t> b = kernel.LiteralOf(value.operands[1]);
  if (!a || !b) return std::nullopt;
  return static_cast<int64_t>(value.op == ir::Op::kAdd ? *a + *b : *a * *b);
}

int64_t LoopCost(const Kernel& kernel) { return kernel.Cost() * (kernel.jammed_rows == 4 ? 4 : 1); }

bool IsLarge(const Kernel& kernel, const LaunchFacts& launch) {
  return !launch.fills_band && launch.work / kernel.Cost() >= kMinStreamedElements;
}

void StreamResults(Kernel& kernel, const LaunchFacts& launch) {
  kernel.streams =
      !kernel.contraction && !kernel.rows_as_columns && !kernel.Has(Effect::Kind::kRowPartial) &&
      IsLarge(kernel, launch) &&
      std::ranges::any_of(kernel.effects, [&](const Effect& e) { return kernel.StoresDensely(e); });
}

// A range reduction starts at four vectors, and walks its range again for each further group.
void UnrollWidely(Kernel& kernel, const LaunchFacts&) {
  const int vectors = kernel.Has(Value::Kind::kRangeReduce) ? 8 : 4;
  if (!kernel.contraction && vectors * LoopCost(kernel) <= kMaxLoopCost) kernel.vectors = vectors;
}

void UnrollByTwo(Kernel& kernel, const LaunchFacts&) {
  if (2 * LoopCost(kernel) <= kMaxLoopCost) kernel.vectors = 2;
}

// Recomputes cheap values in each pass that needs them, instead of saving them in scratch.
void RecomputeCheapValues(Kernel& kernel, const LaunchFacts&) {
  std::vector<int> costs;
  for (const Value& value : kernel.values) {
    int cost = 0;
    if (value.VariesByColumn()) {
      cost = value.kind == Value::Kind::kApply  ? Info(value.op).cost
             : value.kind == Value::Kind::kLoad ? 1
                                                : kCostlyToRecompute;
      for (const ValueId operand : value.inputs()) cost += costs[operand];
    }
    costs.push_back(std::min(cost, kCostlyToRecompute));
  }
  std::erase_if(kernel.saved,
                [&](const SavedValue& v) { return costs[v.value] < kCostlyToRecompute; });
}

void UnrollAndJamRows(Kernel& kernel, const LaunchFacts&) {
  if (kernel.OnlyReducesColumns() && kernel.jammed_rows == 1 && 4 * kernel.Cost() <= kMaxLoopCost)
    kernel.jammed_rows = 4;
}

void Prefetch(Kernel& kernel, const LaunchFacts& launch) {
  kernel.prefetches = !kernel.contraction && kernel.last_pass() == 0 && kernel.jammed_rows == 1 &&
                      IsLarge(kernel, launch);
}

void UnrollK(Kernel& kernel, const LaunchFacts&) {
  if (kernel.contraction) kernel.contraction->k_unroll = 4;
}

void TogglePacking(Kernel& kernel, const LaunchFacts&) {
  if (kernel.HasDenseLeft()) kernel.contraction->packs_left = !kernel.contraction->packs_left;
}

void NarrowPanels(Kernel& kernel, const LaunchFacts&) {
  if (auto& c = kernel.contraction) c->CoverColumns(c->panel_columns / 2);
}

}  // namespace

Kernel Specialise(Kernel kernel, const Constants& constants) {
  for (Value& value : kernel.values) {
    if (const std::optional<int64_t> constant = ConstantOf(value, kernel, constants)) {
      value = {.kind = Value::Kind::kLiteral, .dtype = value.dtype, .immediate = *constant};
    }
  }

  if (kernel.grid) return kernel;
  const int64_t columns = kernel.LiteralOf(kernel.columns).value_or(0);
  if (columns > 1 && columns <= kMaxNarrowColumns && CanUnrollRows(kernel))
    kernel = WithRowsAsColumns(kernel);
  if (!kernel.contraction && kernel.last_pass() == 0 && !kernel.Has(Effect::Kind::kSort))
    kernel.load_groups = FindLoadGroups(kernel);
  return kernel;
}

void Vary(Kernel& kernel, int variation, const LaunchFacts& launch) {
  constexpr std::array kChanges = {
      StreamResults, UnrollAndJamRows,     Prefetch,      UnrollK,     UnrollByTwo,
      UnrollWidely,  RecomputeCheapValues, TogglePacking, NarrowPanels};
  static_assert(kChanges.size() == kVariations);
  if (!kernel.grid && !kernel.Has(Effect::Kind::kSort)) kChanges[variation](kernel, launch);
}

}  // namespace stitchjit::optimizer
