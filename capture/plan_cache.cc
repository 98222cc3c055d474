#include "capture/plan_cache.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "absl/strings/str_cat.h"
#include "devices/float_mode.h"
#include "ir/text.h"

namespace stitchjit::capture {
namespace {

constexpr size_t kMaxEntries = 1024;
constexpr size_t kMaxWords = size_t{1} << 19;  // Of all signatures: about 130,000 nodes.
constexpr size_t kMaxPlansPerEntry = 32;
constexpr devices::Event kMaxDrafts = 8;

std::string Describe(const ir::Graph& graph, ir::NodeId id) {
  if (id == graph.size()) return "nothing more";
  const bool stored = std::ranges::binary_search(graph.outputs, id);
  return absl::StrCat("`", ToText(graph[id]), "`", stored ? ", stored" : "");
}

}  // namespace

struct PlanCache::Draft {
  ir::Graph graph;
  devices::Registers slots;
  std::shared_ptr<const devices::Plan> plan = nullptr;  // Null if planning or compiling failed.
  std::atomic<bool> is_done = false;
};

PlanCache::PlanCache(std::shared_ptr<devices::Telemetry> telemetry)
    : telemetry_(std::move(telemetry)),
      background_(devices::Stream::Create(devices::Participant::Phase::kBackground)) {}

PlanCache::~PlanCache() { background_->Close(); }

PlanCache::Entry& PlanCache::Find(absl::Span<const uint64_t> signature) {
  if (const auto found = by_signature_.find(signature); found != by_signature_.end()) {
    entries_.splice(entries_.begin(), entries_, found->second);
    return entries_.front();
  }
  while (!entries_.empty() &&
         (entries_.size() >= kMaxEntries || words_ + signature.size() > kMaxWords)) {
    const Entry& oldest = entries_.back();
    words_ -= oldest.signature.size();
    by_signature_.erase(oldest.signature);
    by_number_.erase(oldest.number);
    entries_.pop_back();
  }
  Entry& entry = entries_.emplace_front(Entry{{signature.begin(), signature.end()}, ++added_});
  words_ += signature.size();
  by_signature_.emplace(entry.signature, entries_.begin());
  by_number_.emplace(entry.number, &entry);
  return entry;
}

std::shared_ptr<const devices::Plan> PlanCache::PlanFor(Entry& entry,
                                                        devices::Registers& registers) {
  if (entry.draft && entry.draft->is_done && entry.draft->plan) {
    const std::shared_ptr<Draft> draft = std::move(entry.draft);
    Add(entry, std::move(draft->graph), draft->plan);
  }
  for (const auto& plan : entry.plans) {
    if (!plan->Admit(registers)) continue;
    ++telemetry_->plan_hits;
    return plan;
  }
  return nullptr;
}

// A failed draft is not tried again. The caller's thread will meet the same failure, and report it.
bool PlanCache::CanPlanInBackground(const Entry& entry) const {
  const devices::Event last = background_->last();
  return !entry.draft && (last < kMaxDrafts || background_->Reached(last - kMaxDrafts + 1));
}

void PlanCache::PlanInBackground(Entry& entry, std::shared_ptr<devices::Planner> planner,
                                 ir::Graph graph, const devices::Registers& slots) {
  const std::shared_ptr<Draft> draft(new Draft{std::move(graph), slots});
  auto build = [wanted = std::weak_ptr(draft), planner = std::move(planner),
                telemetry = telemetry_] {
    const std::shared_ptr<Draft> draft = wanted.lock();
    if (!draft) return;
    const devices::StandardFloatMode float_mode;
    Quietly([&] {
      auto plan = planner->Build(draft->graph, draft->slots);
      ++telemetry->plans_built;
      ForEachLaunch(plan->steps, [](const devices::Launch& launch) { launch.executable->Load(); });
      draft->plan = std::move(plan);
    });
    draft->is_done = true;
  };
  background_->Submit(devices::Stream::TaskOf(std::move(build)));
  entry.draft = draft;
}

void PlanCache::Add(Entry& entry, ir::Graph graph, std::shared_ptr<const devices::Plan> plan) {
  last_miss_ = ExplainMiss(entry, graph);
  if (telemetry_->Logs(devices::Topic::kMisses))
    devices::Telemetry::Log(devices::Topic::kMisses, last_miss_);
  entry.graph = std::make_shared<ir::Graph>(std::move(graph));
  if (entry.plans.size() == kMaxPlansPerEntry) entry.plans.erase(entry.plans.begin());
  entry.plans.push_back(std::move(plan));
  entry.misses = 0;
  entry.waste = 0;
  entry.draft = nullptr;
}

void PlanCache::StoreFromNowOn(int64_t entry_number, int32_t position) {
  const auto found = by_number_.find(entry_number);
  if (found == by_number_.end()) return;
  Entry& entry = *found->second;
  if (std::ranges::find(entry.also_stored, position) != entry.also_stored.end()) return;
  entry.also_stored.push_back(position);
  entry.plans.clear();
  entry.draft = nullptr;
}

std::string PlanCache::ExplainMiss(const Entry& entry, const ir::Graph& graph) const {
  if (!entry.plans.empty()) return "a known trace, with sizes in a new class";
  if (!entry.also_stored.empty()) {
    return absl::StrCat("a known trace that now also stores %", entry.also_stored.back(),
                        ", which was used again after an earlier sync");
  }
  const ir::Graph* nearest = nullptr;
  int64_t longest = -1;
  for (const Entry& other : entries_) {
    if (!other.graph) continue;
    const int64_t common =
        std::ranges::mismatch(entry.signature, other.signature).in1 - entry.signature.begin();
    if (common <= longest) continue;
    longest = common;
    nearest = other.graph.get();
  }
  if (nearest == nullptr) return absl::StrCat("the first trace, of ", graph.size(), " nodes");
  ir::NodeId id = 0;
  const ir::NodeId end = std::min(graph.size(), nearest->size());
  while (id < end && Describe(graph, id) == Describe(*nearest, id)) ++id;
  return absl::StrCat("a new trace of ", graph.size(), " nodes: at %", id, " it has ",
                      Describe(graph, id), ", where the nearest cached trace has ",
                      Describe(*nearest, id));
}

}  // namespace stitchjit::capture
