// Plans by signature, then by size class. Hold the context's lock to use the cache.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "devices/plan/plan.h"
#include "devices/plan/planner.h"
#include "devices/stream.h"
#include "devices/telemetry.h"
#include "ir/graph.h"
#include "ir/hash_tables.h"

namespace stitchjit::capture {

class PlanCache {
 public:
  struct Draft;  // A plan that is being built in the background.

  struct Entry {
    std::vector<uint64_t> signature;
    int64_t number = 0;                                // Never reused.
    std::vector<int32_t> also_stored = {};             // See StoreFromNowOn.
    std::shared_ptr<const ir::Graph> graph = nullptr;  // Of the latest plan.
    std::vector<std::shared_ptr<const devices::Plan>> plans = {};

    // Since the latest plan: the runs that found none, and the nanoseconds that they lost by that.
    int64_t misses = 0;
    double waste = 0;
    std::shared_ptr<Draft> draft = nullptr;
  };

  explicit PlanCache(std::shared_ptr<devices::Telemetry> telemetry);
  ~PlanCache();

  // Compares whole signatures, and adds an entry if none is equal. A full cache evicts its least
  // recently used entries.
  Entry& Find(absl::Span<const uint64_t> signature);

  // The entry's plan whose guards admit the slots in `registers`, or null.
  std::shared_ptr<const devices::Plan> PlanFor(Entry& entry, devices::Registers& registers);

  // Whether PlanInBackground may be called for this entry now.
  bool CanPlanInBackground(const Entry& entry) const;
  // Builds a plan and compiles its kernels on another thread. PlanFor finds it once it is ready.
  void PlanInBackground(Entry& entry, std::shared_ptr<devices::Planner> planner, ir::Graph graph,
                        const devices::Registers& slots);

  // Adds a plan for `graph`, and notes why it was needed.
  void Add(Entry& entry, ir::Graph graph, std::shared_ptr<const devices::Plan> plan);

  // Makes an entry's plans store the node at `position` of the trace. Call it when a value that
  // those plans fused away had to be rematerialised.
  void StoreFromNowOn(int64_t entry_number, int32_t position);

  // Why the last plan was built. Empty if none was.
  const std::string& last_miss() const { return last_miss_; }

 private:
  std::string ExplainMiss(const Entry& entry, const ir::Graph& graph) const;

  std::shared_ptr<devices::Telemetry> telemetry_;
  std::shared_ptr<devices::Stream> background_;
  std::list<Entry> entries_;  // The most recently used first.
  HashMap<absl::Span<const uint64_t>, std::list<Entry>::iterator> by_signature_;
  HashMap<int64_t, Entry*> by_number_;
  size_t words_ = 0;
  int64_t added_ = 0;
  std::string last_miss_;
};

}  // namespace stitchjit::capture
