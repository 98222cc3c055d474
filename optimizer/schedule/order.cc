#include "optimizer/schedule/order.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "ir/hash_tables.h"
#include "ir/interner.h"

namespace stitchjit::optimizer {
namespace {

// Bounds the temporaries of the calls that run early to join a launch. Without a bound, all
// iterations of a loop that never syncs would run side by side, and need their memory at once.
constexpr int64_t kMaxEarlyBytes = int64_t{4} << 20;

// By group: the bytes that it writes to arrays other than the plan's outputs.
std::vector<int64_t> TemporaryBytes(const std::vector<BuiltGroup>& built, ir::Integers slots,
                                    const Schedule& schedule) {
  std::vector<bool> is_output(schedule.arrays.size());
  for (const ArrayId output : schedule.graph.outputs) is_output[output] = true;
  std::vector<int64_t> totals;
  const auto add = [&](absl::Span<const Use> uses) {
    int64_t& total = totals.emplace_back(0);
    for (const Use& use : uses) {
      if (!use.writes || is_output[use.array]) continue;
      const int64_t bytes = schedule.algebra.Evaluate(schedule.arrays[use.array].bytes(), slots);
      total += std::clamp<int64_t>(bytes, 0, kMaxEarlyBytes + 1);  // So that no sum overflows.
    }
  };
  for (const BuiltGroup& group : built) {
    const auto* const kernel = std::get_if<BuiltKernel>(&group);
    kernel ? add(kernel->call.uses) : ForEachUseList(std::get<RoutineStep>(group), add);
  }
  return totals;
}

// Moves the distinct kernels to `kernels`, and gives each call its kernel's position there.
void ShareKernels(std::vector<BuiltGroup>& built, std::vector<Kernel>& kernels) {
  Interner<Kernel> distinct;
  for (BuiltGroup& group : built) {
    if (auto* const own = std::get_if<BuiltKernel>(&group))
      own->call.kernel = distinct.Insert(std::exchange(own->kernel, {})).first;
  }
  kernels = std::move(distinct).Finish();
}

// Groups with equal keys may run as one batch. Routines of one kind share no launch, but running
// them back to back lets their consumers share one.
int32_t BatchKey(const BuiltGroup& group) {
  const auto* const kernel = std::get_if<BuiltKernel>(&group);
  return kernel ? kernel->call.kernel : ~static_cast<int32_t>(std::get<RoutineStep>(group).kind);
}

bool WritesInPlace(const BuiltGroup& group) {
  const auto* const kernel = std::get_if<BuiltKernel>(&group);
  return kernel != nullptr && kernel->call.writes_in_place;
}

// A kernel's call joins `launch`, which the caller appends to `steps` after the whole batch.
void Emit(BuiltGroup group, LaunchStep& launch, std::vector<Step>& steps) {
  if (auto* const kernel = std::get_if<BuiltKernel>(&group)) {
    steps.insert(steps.end(), kernel->copies.begin(), kernel->copies.end());
    launch.calls.push_back(std::move(kernel->call));
  } else {
    steps.emplace_back(std::get<RoutineStep>(std::move(group)));
  }
}

}  // namespace

void OrderSteps(const std::vector<Group>& groups, std::vector<BuiltGroup> built, ir::Integers slots,
                Schedule& schedule) {
  const std::vector<int64_t> temporary_bytes = TemporaryBytes(built, slots, schedule);
  ShareKernels(built, schedule.kernels);
  std::vector<int32_t> waits(groups.size());  // By group: its predecessors that have not run.
  for (const Group& group : groups) {
    for (const int32_t successor : group.successors) ++waits[successor];
  }

  using Entry = std::tuple<bool, StatementId, int32_t>;  // In place, last statement, group.
  const auto entry = [&](int32_t group) {
    return Entry(WritesInPlace(built[group]), groups[group].members.back(), group);
  };
  std::set<Entry> ready;
  HashMap<int32_t, std::set<Entry>> ready_by_key;
  const auto release = [&](int32_t group) {
    ready.insert(entry(group));
    ready_by_key[BatchKey(built[group])].insert(entry(group));
  };
  for (int32_t group = 0; group < std::ssize(groups); ++group) {
    if (waits[group] == 0) release(group);
  }

  const auto take_batch = [&](int32_t first) {
    std::vector batch = {first};
    std::set<Entry>& others = ready_by_key[BatchKey(built[first])];
    others.erase(entry(first));
    for (int64_t room = kMaxEarlyBytes; !others.empty(); others.erase(others.begin())) {
      const int32_t next = std::get<2>(*others.begin());
      room -= temporary_bytes[next];
      if (room < 0) break;
      batch.push_back(next);
    }
    return batch;
  };
  while (!ready.empty()) {
    LaunchStep launch;
    for (const int32_t group : take_batch(std::get<2>(*ready.begin()))) {
      ready.erase(entry(group));
      Emit(std::move(built[group]), launch, schedule.steps);
      for (const int32_t successor : groups[group].successors) {
        if (--waits[successor] == 0) release(successor);
      }
    }
    if (!launch.calls.empty()) schedule.steps.emplace_back(std::move(launch));
  }
}

}  // namespace stitchjit::optimizer
