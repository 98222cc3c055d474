#include "optimizer/schedule/arrangement.h"

#include <algorithm>

#include "optimizer/kernel/narrow_rows.h"
#include "optimizer/kernel/versions.h"

namespace stitchjit::optimizer {
namespace {

// With fewer elements, staging does not repay the compile of a separate kernel.
constexpr int64_t kMinStagedElements = int64_t{1} << 15;
// A kernel with several passes stages whole rows, so it takes fewer rows, and only short rows.
constexpr int64_t kMaxStagedColumns = 8192;

// With rows this short, reading the first vector of columns brings a whole block into cache.
constexpr int64_t kMaxJammedColumns = 32;

bool UnrollIfNarrow(Kernel& kernel, const KernelCall& call, SizeClass& size_class) {
  if (call.rows == 1 || call.columns == 1 || !CanUnrollRows(kernel) ||
      !size_class.AllAtMost({{call.columns, kMaxNarrowColumns}, {kManyNarrowRows, call.rows}})) {
    return false;
  }
  Constants constants(call.arguments.size());
  constants[kernel[kernel.columns].immediate] = size_class.Exactly(call.columns);
  kernel = Specialise(std::move(kernel), constants);
  return true;
}

bool JamIfNarrow(Kernel& kernel, const KernelCall& call, SizeClass& size_class) {
  if (!kernel.OnlyReducesColumns() ||
      !size_class.AllAtMost({{call.columns, kMaxJammedColumns}, {kManyNarrowRows, call.rows}}))
    return false;
  kernel.jammed_rows = kRowsPerBlock;
  return true;
}

// Within each `period` consecutive rows, the transposed loads read adjacent elements.
void StageIfLarge(const KernelDraft& draft, const Polynomial& period) {
  const auto& [kernel, call, pattern, algebra, size_class] = draft;
  const bool has_blocks = kernel.Has(Effect::Kind::kColumnPartial);
  if (kernel.Has(Effect::Kind::kSort) ||
      (pattern.run && !(has_blocks && period.DividedBy(*pattern.run))))
    return;
  const Polynomial run = pattern.run.value_or(period);
  const bool whole_rows = kernel.last_pass() > 0;
  if (!size_class.AllAtMost({{kMinStagedElements, call.rows * call.columns},
                             {kMinStagedRows, run},
                             {whole_rows ? call.columns : 0, kMaxStagedColumns}})) {
    return;
  }
  kernel.staged = pattern.transposed;
  if (has_blocks) return;
  const int64_t block_rows = whole_rows ? kMinStagedRows : kRowsPerBlock;
  kernel.run = draft.PassArgument(run);
  kernel.block_rows = draft.Literal(block_rows);
  call.blocks = algebra.Quotient(call.rows, run) * algebra.CeilQuotient(run, block_rows);
}

}  // namespace

std::optional<Polynomial> PeriodOf(const std::vector<Polynomial>& divisors) {
  for (const Polynomial& divisor : divisors) {
    const auto is_multiple = [&](const Polynomial& other) {
      return other.DividedBy(divisor).has_value();
    };
    if (std::ranges::all_of(divisors, is_multiple)) return divisor;
  }
  return std::nullopt;
}

void ArrangeRows(const KernelDraft& draft) {
  const auto& [kernel, call, pattern, algebra, size_class] = draft;
  const std::optional<Polynomial> period = PeriodOf(pattern.divisors);
  if (period) kernel.period = draft.PassArgument(*period);
  if (UnrollIfNarrow(kernel, call, size_class) || JamIfNarrow(kernel, call, size_class) ||
      pattern.transposed.empty())
    return;
  if (period || pattern.divisors.empty()) StageIfLarge(draft, period.value_or(call.rows));
}

}  // namespace stitchjit::optimizer
