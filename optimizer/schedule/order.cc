#include "optimizer/schedule/order.h"

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "ir/hash_tables.h"

namespace stitchjit::optimizer {
namespace {

// Of the temporaries of calls that run early to join a launch. With no bound, the turns of a loop
// that never syncs would run side by side, and need all their memory at once.
constexpr int64_t kMaxEarlyBytes = int64_t{4} << 20;

// By group: the bytes that it writes, but for the plan's outputs.
std::vector<int64_t> TemporaryBytes(const std::vector<BuiltKernel>& built, ir::Integers slots,
                                    const Schedule& schedule) {
  std::vector<bool> is_output(schedule.arrays.size());
  for (const ArrayId output : schedule.graph.outputs) is_output[output] = true;
  std::vector<int64_t> totals;
  for (const auto& [kernel, call, copies] : built) {
    int64_t& total = totals.emplace_back(0);
    for (const Use& use : call.uses) {
      if (!use.writes || is_output[use.array]) continue;
      const int64_t bytes = schedule.algebra.Evaluate(schedule.arrays[use.array].bytes(), slots);
      total += std::clamp<int64_t>(bytes, 0, kMaxEarlyBytes + 1);  // So that no sum overflows.
    }
  }
  return totals;
}

// Moves the distinct kernels to `kernels`, and gives each call its number there.
void ShareKernels(std::vector<BuiltKernel>& built, std::vector<Kernel>& kernels) {
  HashMap<std::string, int32_t> known;
  for (auto& [kernel, call, copies] : built) {
    if (!kernel) continue;
    const auto [place, added] = known.try_emplace(kernel->ToString(), std::ssize(kernels));
    if (added) kernels.push_back(*std::move(kernel));
    call.kernel = place->second;
  }
}

}  // namespace

void OrderLaunches(const std::vector<Group>& groups, std::vector<BuiltKernel> built,
                   ir::Integers slots, Schedule& schedule) {
  const std::vector<int64_t> temporary_bytes = TemporaryBytes(built, slots, schedule);
  ShareKernels(built, schedule.kernels);
  const auto kernel_of = [&](int32_t group) { return built[group].call.kernel; };
  std::vector<int32_t> waits(groups.size());
  for (const Group& group : groups) {
    for (const int32_t successor : group.successors) ++waits[successor];
  }

  using Entry = std::tuple<bool, StatementId, int32_t>;  // In place, last statement, group.
  const auto entry = [&](int32_t group) {
    return Entry(built[group].call.writes_in_place, groups[group].members.back(), group);
  };
  std::set<Entry> ready;
  HashMap<int32_t, std::set<Entry>> ready_by_kernel;
  const auto release = [&](int32_t group) {
    ready.insert(entry(group));
    ready_by_kernel[kernel_of(group)].insert(entry(group));
  };
  for (int32_t group = 0; group < std::ssize(groups); ++group) {
    if (waits[group] == 0) release(group);
  }

  const auto take_batch = [&](int32_t first) {
    std::vector batch = {first};
    std::set<Entry>& others = ready_by_kernel[kernel_of(first)];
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
    Step step;
    for (const int32_t group : take_batch(std::get<2>(*ready.begin()))) {
      ready.erase(entry(group));
      for (Call& copy : built[group].copies) schedule.steps.push_back({{std::move(copy)}});
      step.calls.push_back(std::move(built[group].call));
      for (const int32_t successor : groups[group].successors) {
        if (--waits[successor] == 0) release(successor);
      }
    }
    schedule.steps.push_back(std::move(step));
  }
}

}  // namespace stitchjit::optimizer
