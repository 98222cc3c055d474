#include "optimizer/memory.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace stitchjit::optimizer {
namespace {

using Kind = Home::Kind;

class MemoryPlanner {
 public:
  explicit MemoryPlanner(const Schedule& schedule)
      : schedule_(schedule), last_step_(schedule.arrays.size(), -1), heir_(last_step_.size()) {
    plan_.homes.resize(last_step_.size());
    plan_.donors.resize(schedule.graph.outputs.size());
    std::iota(heir_.begin(), heir_.end(), 0);
  }

  MemoryPlan Run() && {
    PlaceAllButCells();
    for (int32_t time = 0; time < std::ssize(schedule_.steps); ++time) {
      for (const Call& call : schedule_.steps[time].calls) {
        for (const Use& use : call.uses) last_step_[use.array] = time;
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
    return std::move(plan_);
  }

 private:
  void PlaceAllButCells() {
    const ir::Graph& graph = schedule_.graph;
    for (ir::NodeId id = 0; id < graph.size(); ++id) {
      if (graph[id].op != ir::Op::kInput) continue;
      plan_.homes[id] = {Kind::kInput, static_cast<int32_t>(graph[id].attributes[0])};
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
      home = {Kind::kCell, TakeCell(schedule_.arrays[array].bytes(), time, last_step_[array])};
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
    return std::ranges::all_of(schedule_.steps[time].calls, [&](const Call& call) {
      return std::ranges::all_of(call.uses, [&](const Use& use) {
        return use.array != input || (&call == &writer && use.aligned);
      });
    });
  }

  // Takes the free cell that was used last, and so may be in cache, among those that have held as
  // many bytes. Failing that it takes any, so the arena has no more cells than arrays live at once.
  int32_t TakeCell(const Polynomial& bytes, int32_t from, int32_t until) {
    const auto has_held = [&](int32_t cell) {
      return std::ranges::find(plan_.cells[cell], bytes) != plan_.cells[cell].end();
    };
    const auto merit = [&](int32_t cell) { return std::pair(has_held(cell), busy_until_[cell]); };
    int32_t best = -1;
    for (int32_t cell = 0; cell < std::ssize(busy_until_); ++cell) {
      if (busy_until_[cell] < from && (best < 0 || merit(cell) > merit(best))) best = cell;
    }
    if (best < 0) {
      best = static_cast<int32_t>(busy_until_.size());
      busy_until_.emplace_back();
      plan_.cells.emplace_back();
    }
    if (!has_held(best)) plan_.cells[best].push_back(bytes);
    busy_until_[best] = until;
    return best;
  }

  const Schedule& schedule_;
  MemoryPlan plan_;
  std::vector<int32_t> last_step_;   // By array.
  std::vector<ArrayId> heir_;        // By array: the last one to live in its memory.
  std::vector<int32_t> busy_until_;  // By cell.
};

}  // namespace

MemoryPlan PlanMemory(const Schedule& schedule) { return MemoryPlanner(schedule).Run(); }

}  // namespace stitchjit::optimizer
