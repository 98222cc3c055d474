#include "optimizer/versions.h"

#include <algorithm>

#include "optimizer/narrow_rows.h"

namespace stitchjit::optimizer {
namespace {

// Results this large leave the caches before anything reads them. The time of the kernel that
// writes smaller ones would not show what streaming costs their reader.
constexpr int64_t kMinStreamedElements = int64_t{1} << 21;

bool CanStream(const Kernel& kernel) {
  return kernel.run == kNoValue && !kernel.rows_as_columns &&
         !kernel.Has(Effect::Kind::kRowPartial) &&
         std::ranges::any_of(kernel.effects,
                             [&](const Effect& e) { return kernel.StoresDensely(e); });
}

}  // namespace

Kernel Specialise(Kernel kernel, const Constants& constants) {
  for (Value& value : kernel.values) {
    if (value.kind != Value::Kind::kArgument) continue;
    if (const std::optional<int64_t> constant = constants[value.immediate]) {
      value = {.kind = Value::Kind::kLiteral, .dtype = value.dtype, .immediate = *constant};
    }
  }
  return HasNarrowRows(kernel) ? WithRowsAsColumns(kernel) : kernel;
}

std::vector<Kernel> Candidates(const Kernel& kernel, int64_t work) {
  std::vector<Kernel> candidates = {kernel};
  if (kernel.Has(Effect::Kind::kSort)) return candidates;
  if (kernel.contraction) {
    candidates[0].contraction.value().levels = 4;  // Too slow to compile for a first version.
    Contraction& narrower = candidates.emplace_back(Kernel(candidates[0])).contraction.value();
    narrower.panel_columns = std::max(narrower.panel_columns / 2, narrower.tile_columns);
    return candidates;
  }
  candidates.emplace_back(kernel).vectors = kernel.vectors == 1 ? 2 : kernel.vectors / 2;
  if (CanStream(kernel) && work / kernel.Cost() >= kMinStreamedElements) {
    for (const size_t i : {0, 1}) candidates.emplace_back(Kernel(candidates[i])).streams = true;
  }
  return candidates;
}

}  // namespace stitchjit::optimizer
