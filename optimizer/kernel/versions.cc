#include "optimizer/kernel/versions.h"

#include <algorithm>
#include <array>

#include "optimizer/kernel/load_groups.h"
#include "optimizer/kernel/narrow_rows.h"

namespace stitchjit::optimizer {
namespace {

// Results this large leave the caches before anything reads them. The time of the kernel that
// writes smaller ones would not show what streaming costs their reader.
constexpr int64_t kMinStreamedElements = int64_t{1} << 21;

// In the units of the op table: more than loads and sums, less than a math function.
constexpr int kCostlyToRepeat = 14;
// Beyond this much code in a loop, more vectors only spill registers and slow the compile.
constexpr int64_t kMaxLoopCost = 400;

// Sums and products of sizes fold too, since a step is of most use as a literal.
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

bool IsLarge(const Kernel& kernel, const Circumstances& circumstances) {
  return !circumstances.fills_band && circumstances.work / kernel.Cost() >= kMinStreamedElements;
}

void StreamResults(Kernel& kernel, const Circumstances& circumstances) {
  kernel.streams =
      !kernel.contraction && !kernel.rows_as_columns && !kernel.Has(Effect::Kind::kRowPartial) &&
      IsLarge(kernel, circumstances) &&
      std::ranges::any_of(kernel.effects, [&](const Effect& e) { return kernel.StoresDensely(e); });
}

void TakeFourVectors(Kernel& kernel, const Circumstances&) {
  if (!kernel.contraction && 4 * LoopCost(kernel) <= kMaxLoopCost) kernel.vectors = 4;
}

void TakeTwoVectors(Kernel& kernel, const Circumstances&) {
  if (2 * LoopCost(kernel) <= kMaxLoopCost) kernel.vectors = 2;
}

// Fuses cheap values into each pass that needs them, instead of keeping them in scratch.
void RepeatCheapValues(Kernel& kernel, const Circumstances&) {
  std::vector<int> costs;
  for (const Value& value : kernel.values) {
    int cost = 0;
    if ((value.varies & kByColumn) != 0) {
      cost = value.kind == Value::Kind::kApply  ? Info(value.op).cost
             : value.kind == Value::Kind::kLoad ? 1
                                                : kCostlyToRepeat;
      for (const ValueId operand : value.operands) cost += operand == kNoValue ? 0 : costs[operand];
    }
    costs.push_back(std::min(cost, kCostlyToRepeat));
  }
  std::erase_if(kernel.kept, [&](const Kept& kept) { return costs[kept.value] < kCostlyToRepeat; });
}

void JamRows(Kernel& kernel, const Circumstances&) {
  if (kernel.OnlyFoldsColumns() && kernel.jammed_rows == 1 && 4 * kernel.Cost() <= kMaxLoopCost)
    kernel.jammed_rows = 4;
}

void FetchAhead(Kernel& kernel, const Circumstances& circumstances) {
  kernel.prefetches = !kernel.contraction && kernel.last_pass() == 0 && kernel.jammed_rows == 1 &&
                      IsLarge(kernel, circumstances);
}

void UnrollDepth(Kernel& kernel, const Circumstances&) {
  if (kernel.contraction) kernel.contraction->levels = 4;
}

void TogglePacking(Kernel& kernel, const Circumstances&) {
  if (kernel.HasDenseLeft()) kernel.contraction->packs_left = !kernel.contraction->packs_left;
}

void NarrowPanels(Kernel& kernel, const Circumstances&) {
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
    kernel.quads = FindQuads(kernel);
  return kernel;
}

void Vary(Kernel& kernel, int variation, const Circumstances& circumstances) {
  constexpr std::array kChanges = {StreamResults,     JamRows,        FetchAhead,
                                   UnrollDepth,       TakeTwoVectors, TakeFourVectors,
                                   RepeatCheapValues, TogglePacking,  NarrowPanels};
  static_assert(kChanges.size() == kVariations);
  if (!kernel.grid && !kernel.Has(Effect::Kind::kSort)) kChanges[variation](kernel, circumstances);
}

}  // namespace stitchjit::optimizer
