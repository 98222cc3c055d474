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

using Kind = Home::Kind;

// Hands out the cells of the arena, to requests in the order of their first steps.
class CellPool {
 public:
  // Takes the free cell that was used last, and so may be in cache, among those that have held as
  // many bytes. Failing that it takes the largest, unless that is far larger: a scalar that lives
  // long would keep it from the arrays that need it. `example` is a value of `bytes`.
  int32_t Take(const Polynomial& bytes, int64_t example, int32_t from, int32_t until) {
    for (; !busy_.empty() && busy_.begin()->first < from; busy_.erase(busy_.begin()))
      Free(busy_.begin()->second);
    const int scale = static_cast<int>(std::bit_width(static_cast<uint64_t>(example)));
    std::optional<int32_t> cell = Pop(free_by_bytes_[bytes], scale + kSpareBits);
    for (int most = scale + kSpareBits; !cell && most >= 0; --most)
      cell = Pop(free_by_scale_[most], most);
    if (!cell) {
      cell = static_cast<int32_t>(tenants_.size());
      tenants_.emplace_back();
      is_free_.push_back(false);
      scales_.push_back(0);
    }
    scales_[*cell] = std::max(scales_[*cell], scale);
    if (held_.emplace(*cell, bytes).second) tenants_[*cell].push_back(bytes);
    busy_.emplace(until, *cell);
    return *cell;
  }

  std::vector<std::vector<Polynomial>> Finish() && { return std::move(tenants_); }

 private:
  using Stack = std::vector<int32_t>;  // Some of its cells may have been taken from another.

  static constexpr size_t kRememberedSizes = 8;
  static constexpr int kSpareBits = 3;

  void Free(int32_t cell) {
    is_free_[cell] = true;
    free_by_scale_[scales_[cell]].push_back(cell);
    for (const Polynomial& bytes : absl::MakeSpan(tenants_[cell]).subspan(0, kRememberedSizes))
      free_by_bytes_[bytes].push_back(cell);
  }

  std::optional<int32_t> Pop(Stack& stack, int most) {
    while (!stack.empty() && (!is_free_[stack.back()] || scales_[stack.back()] > most))
      stack.pop_back();
    if (stack.empty()) return std::nullopt;
    is_free_[stack.back()] = false;
    return stack.back();
  }

  std::vector<std::vector<Polynomial>> tenants_;  // By cell.
  std::vector<bool> is_free_;
  std::vector<int> scales_;  // By cell: the bits of its largest example.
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
        heir_(last_step_.size()) {
    plan_.homes.resize(last_step_.size());
    plan_.donors.resize(schedule.graph.outputs.size());
    std::iota(heir_.begin(), heir_.end(), 0);
  }

  MemoryPlan Run() && {
    PlaceAllButCells();
    for (int32_t time = 0; time < std::ssize(schedule_.steps); ++time) {
      for (const Call& call : schedule_.steps[time].calls) {
        for (const Use& use : call.uses) {
          if (std::exchange(last_step_[use.array], time) != time) last_uses_[use.array] = 0;
          ++last_uses_[use.array];
        }
      }
    }
    FindHeirs();
    std::vector<bool> written(last_step_.size());
    for (int32_t time = 0; time < std::ssize(schedule_.steps); ++time) {
      for (const Call& call : schedule_.steps[time].calls) {
        for (const Use& use : call.uses) {
          const ArrayId heir = heir_[use.array];
          if (use.writes && !written[heir]) Place(heir, use, call, time);
          if (use.writes) written[heir] = true;
          plan_.homes[use.array] = plan_.homes[heir];
        }
      }
    }
    plan_.cells = std::move(cells_).Finish();
    return std::move(plan_);
  }

 private:
  void PlaceAllButCells() {
    const ir::Graph& graph = schedule_.graph;
    for (ir::NodeId id = 0; id < graph.size(); ++id) {
      if (graph[id].op != ir::Op::kInput) continue;
      plan_.homes[id] = {Kind::kInput, static_cast<int32_t>(As<ir::Input>(graph[id]).position)};
    }
    for (int32_t number = 0; number < std::ssize(graph.outputs); ++number) {
      plan_.homes[graph.outputs[number]] = {Kind::kOutput, number};
    }
    for (const Step& step : schedule_.steps) {
      for (const ArrayId array : step.banded) plan_.homes[array] = {Kind::kBand};
    }
  }

  // A temporary that ends in a copy is computed where the copy would put it.
  void FindHeirs() {
    for (auto time = static_cast<int32_t>(schedule_.steps.size()); time-- > 0;) {
      const Step& step = schedule_.steps[time];
      if (!step.is_copy()) continue;
      const ArrayId from = step.calls[0].uses[0].array;
      const ArrayId to = step.calls[0].uses[1].array;
      if (plan_.homes[from].kind == Kind::kNone && last_step_[from] == time)
        heir_[from] = heir_[to];
    }
  }

  // Called at the first write to the memory that ends up holding `array`.
  void Place(ArrayId array, const Use& write, const Call& call, int32_t time) {
    Home& home = plan_.homes[array];
    if (home.kind == Kind::kNone) {
      const Polynomial bytes = schedule_.arrays[array].bytes();
      const int64_t example = schedule_.algebra.Evaluate(bytes, slots_);
      home = {Kind::kCell, cells_.Take(bytes, example, time, last_step_[array])};
      return;
    }
    if (home.kind != Kind::kOutput || !write.aligned) return;
    std::vector<int32_t>& donors = plan_.donors[home.number];
    for (const Use& read : call.uses) {
      const Home& source = plan_.homes[read.array];
      if (source.kind == Kind::kInput && CanOverwrite(read.array, write.array, call, time) &&
          std::ranges::find(donors, source.number) == donors.end()) {
        donors.push_back(source.number);
      }
    }
  }

  // A kernel loads all that an iteration needs before it stores, so it may overwrite an array
  // that only that iteration reads.
  bool CanOverwrite(ArrayId input, ArrayId output, const Call& writer, int32_t time) const {
    if (last_step_[input] != time) return false;
    if (schedule_.arrays[input].bytes() != schedule_.arrays[output].bytes()) return false;
    const auto is_in_place = [&](const Use& use) { return use.array == input && use.aligned; };
    return std::ranges::count_if(writer.uses, is_in_place) == last_uses_[input];
  }

  const Schedule& schedule_;
  const ir::Integers slots_;
  MemoryPlan plan_;
  std::vector<int32_t> last_step_;  // By array.
  std::vector<int32_t> last_uses_;  // By array: how many that step has.
  std::vector<ArrayId> heir_;       // By array: the last one to live in its memory.
  CellPool cells_;
};

}  // namespace

MemoryPlan PlanMemory(const Schedule& schedule, ir::Integers slots) {
  return MemoryPlanner(schedule, slots).Run();
}

}  // namespace stitchjit::optimizer
