#include "optimizer/schedule/memory.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "ir/hash_tables.h"
#include "ir/primitives/elementwise.h"

namespace stitchjit::optimizer {
namespace {

using Kind = Allocation::Kind;

// Hands out the regions of the arena. Requests must come in the order of their first steps.
class RegionPool {
 public:
  // Returns a region for the steps `from` to `until`. `example` is `bytes` at the traced sizes.
  //
  // The first choice is a free region that has held the same polynomial, and among those the most
  // recently used, which may still be in cache. The second is the largest free region, unless that
  // is far larger than needed: otherwise a long-lived scalar could occupy a large region.
  int32_t Take(const Polynomial& bytes, int64_t example, int32_t from, int32_t until) {
    for (; !busy_.empty() && busy_.begin()->first < from; busy_.erase(busy_.begin()))
      Free(busy_.begin()->second);
    const int scale = static_cast<int>(std::bit_width(static_cast<uint64_t>(example)));
    std::optional<int32_t> region = Pop(free_by_bytes_[bytes], scale + kSpareBits);
    for (int most = scale + kSpareBits; !region && most >= 0; --most)
      region = Pop(free_by_scale_[most], most);
    if (!region) {
      region = static_cast<int32_t>(sizes_.size());
      sizes_.emplace_back();
      is_free_.push_back(false);
      scales_.push_back(0);
    }
    scales_[*region] = std::max(scales_[*region], scale);
    if (held_.emplace(*region, bytes).second) sizes_[*region].push_back(bytes);
    busy_.emplace(until, *region);
    return *region;
  }

  std::vector<std::vector<Polynomial>> Finish() && { return std::move(sizes_); }

 private:
  using Stack = std::vector<int32_t>;  // A region is in several, so an entry may be stale.

  static constexpr size_t kRememberedSizes = 8;
  static constexpr int kSpareBits = 3;

  void Free(int32_t region) {
    is_free_[region] = true;
    free_by_scale_[scales_[region]].push_back(region);
    for (const Polynomial& bytes : absl::MakeSpan(sizes_[region]).subspan(0, kRememberedSizes))
      free_by_bytes_[bytes].push_back(region);
  }

  std::optional<int32_t> Pop(Stack& stack, int most) {
    while (!stack.empty() && (!is_free_[stack.back()] || scales_[stack.back()] > most))
      stack.pop_back();
    if (stack.empty()) return std::nullopt;
    is_free_[stack.back()] = false;
    return stack.back();
  }

  std::vector<std::vector<Polynomial>> sizes_;  // By region.
  std::vector<bool> is_free_;
  std::vector<int> scales_;  // By region: the bit width of its largest example.
  HashSet<std::pair<int32_t, Polynomial>> held_;
  std::multimap<int32_t, int32_t> busy_;  // By last step.
  std::array<Stack, 65 + kSpareBits> free_by_scale_;
  HashMap<Polynomial, Stack> free_by_bytes_;
};

class MemoryPlanner {
 public:
  MemoryPlanner(const Schedule& schedule, ir::Integers slots)
      : schedule_(schedule),
        slots_(slots),
        last_step_(schedule.arrays.size(), -1),
        last_uses_(last_step_.size()),
        alias_(last_step_.size()) {
    plan_.allocations.resize(last_step_.size());
    plan_.donors.resize(schedule.graph.outputs.size());
    std::iota(alias_.begin(), alias_.end(), 0);
  }

  MemoryPlan Run() && {
    PlaceOutsideRegions();
    ForEachUse([&](const Use& use, Uses, int32_t time) {
      if (std::exchange(last_step_[use.array], time) != time) last_uses_[use.array] = 0;
      ++last_uses_[use.array];
    });
    FindAliases();
    std::vector<bool> written(last_step_.size());
    ForEachUse([&](const Use& use, Uses of_call, int32_t time) {
      const ArrayId alias = alias_[use.array];
      if (use.writes && !written[alias]) Place(alias, use, of_call, time);
      if (use.writes) written[alias] = true;
      plan_.allocations[use.array] = plan_.allocations[alias];
    });
    plan_.regions = std::move(regions_).Finish();
    return std::move(plan_);
  }

 private:
  using Uses = absl::Span<const Use>;

  // Passes each use in order, with all the uses of the same call and the position of its step.
  void ForEachUse(auto visit) const {
    for (int32_t time = 0; time < std::ssize(schedule_.steps); ++time) {
      ForEachUseList(schedule_.steps[time], [&](Uses uses) {
        for (const Use& use : uses) visit(use, uses, time);
      });
    }
  }

  void PlaceOutsideRegions() {
    const ir::Graph& graph = schedule_.graph;
    for (ir::NodeId id = 0; id < graph.size(); ++id) {
      if (graph[id].op != ir::Op::kInput) continue;
      plan_.allocations[id] = {Kind::kInput,
                               static_cast<int32_t>(As<ir::Input>(graph[id]).position)};
    }
    for (int32_t number = 0; number < std::ssize(graph.outputs); ++number) {
      plan_.allocations[graph.outputs[number]] = {Kind::kOutput, number};
    }
    for (const Step& step : schedule_.steps) {
      if (const auto* const chain = std::get_if<ChainStep>(&step)) {
        for (const ArrayId array : chain->intermediates) plan_.allocations[array] = {Kind::kBand};
      }
    }
  }

  // A temporary whose last use is a copy shares the memory of the copy's destination.
  void FindAliases() {
    for (auto time = static_cast<int32_t>(schedule_.steps.size()); time-- > 0;) {
      const auto* const copy = std::get_if<CopyStep>(&schedule_.steps[time]);
      if (copy == nullptr) continue;
      const auto [from, to] = *copy;
      if (plan_.allocations[from].kind == Kind::kNone && last_step_[from] == time)
        alias_[from] = alias_[to];
    }
  }

  // Called at the first write to the memory that ends up holding `array`.
  void Place(ArrayId array, const Use& write, Uses of_call, int32_t time) {
    Allocation& allocation = plan_.allocations[array];
    if (allocation.kind == Kind::kNone) {
      const Polynomial bytes = schedule_.arrays[array].bytes();
      const int64_t example = schedule_.algebra.Evaluate(bytes, slots_);
      allocation = {Kind::kRegion, regions_.Take(bytes, example, time, last_step_[array])};
      return;
    }
    if (allocation.kind != Kind::kOutput || !write.aligned) return;
    std::vector<int32_t>& donors = plan_.donors[allocation.number];
    for (const Use& read : of_call) {
      const Allocation& source = plan_.allocations[read.array];
      if (source.kind == Kind::kInput && CanOverwrite(read.array, write.array, of_call, time) &&
          std::ranges::find(donors, source.number) == donors.end()) {
        donors.push_back(source.number);
      }
    }
  }

  // Each iteration of a kernel loads before it stores. So the output may overwrite an input whose
  // remaining uses are all aligned reads by this same call.
  bool CanOverwrite(ArrayId input, ArrayId output, Uses of_writer, int32_t time) const {
    if (last_step_[input] != time) return false;
    if (schedule_.arrays[input].bytes() != schedule_.arrays[output].bytes()) return false;
    const auto is_in_place = [&](const Use& use) { return use.array == input && use.aligned; };
    return std::ranges::count_if(of_writer, is_in_place) == last_uses_[input];
  }

  const Schedule& schedule_;
  const ir::Integers slots_;
  MemoryPlan plan_;
  std::vector<int32_t> last_step_;  // By array.
  std::vector<int32_t> last_uses_;  // By array: how many times its last step uses it.
  std::vector<ArrayId> alias_;      // By array: the last array to occupy the same memory.
  RegionPool regions_;
};

}  // namespace

MemoryPlan PlanMemory(const Schedule& schedule, ir::Integers slots) {
  return MemoryPlanner(schedule, slots).Run();
}

}  // namespace stitchjit::optimizer
