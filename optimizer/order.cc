#include "optimizer/order.h"

#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace stitchjit::optimizer {
namespace {

// Moves the distinct kernels to `kernels`, and gives each call its number there.
void ShareKernels(std::vector<BuiltKernel>& built, std::vector<Kernel>& kernels) {
  absl::flat_hash_map<std::string, int32_t> known;
  for (auto& [kernel, call] : built) {
    if (!kernel) continue;
    const auto [place, added] = known.try_emplace(kernel->ToString(), std::ssize(kernels));
    if (added) kernels.push_back(*std::move(kernel));
    call.kernel = place->second;
  }
}

}  // namespace

void OrderLaunches(const std::vector<Group>& groups, std::vector<BuiltKernel> built,
                   Schedule& schedule) {
  ShareKernels(built, schedule.kernels);
  const auto kernel_of = [&](int32_t group) { return built[group].call.kernel; };
  std::vector<int32_t> waits(groups.size());
  for (const Group& group : groups) {
    for (const int32_t successor : group.successors) ++waits[successor];
  }

  using Entry = std::tuple<bool, StatementId, int32_t>;  // Is a copy, last statement, group.
  const auto entry = [&](int32_t group) {
    return Entry(kernel_of(group) == Call::kCopy, groups[group].members.back(), group);
  };
  std::set<Entry> ready;
  absl::flat_hash_map<int32_t, std::vector<int32_t>> ready_by_kernel;
  const auto release = [&](int32_t group) {
    ready.insert(entry(group));
    if (kernel_of(group) != Call::kCopy) ready_by_kernel[kernel_of(group)].push_back(group);
  };
  for (int32_t group = 0; group < std::ssize(groups); ++group) {
    if (waits[group] == 0) release(group);
  }

  while (!ready.empty()) {
    const int32_t first = std::get<2>(*ready.begin());
    Step step;
    const std::vector<int32_t> batch = kernel_of(first) == Call::kCopy
                                           ? std::vector{first}
                                           : std::exchange(ready_by_kernel[kernel_of(first)], {});
    for (const int32_t group : batch) {
      ready.erase(entry(group));
      step.calls.push_back(std::move(built[group].call));
      for (const int32_t successor : groups[group].successors) {
        if (--waits[successor] == 0) release(successor);
      }
    }
    schedule.steps.push_back(std::move(step));
  }
}

}  // namespace stitchjit::optimizer
