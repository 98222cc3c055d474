#include "jit/site.h"

#include <algorithm>
#include <chrono>

#include "optimizer/versions.h"

namespace stitchjit::jit {
namespace {

using Clock = std::chrono::steady_clock;
using devices::Launch;

// After this many failed guards, it stops relying on any argument.
constexpr int kMaxSurprises = 3;
constexpr size_t kTrialsEach = 7;
// A later candidate must take this fraction of the time of an earlier one, so noise decides little.
constexpr double kClearGain = 0.97;

class AdaptiveSite final : public devices::Site {
 public:
  AdaptiveSite(std::shared_ptr<const optimizer::Kernel> structure,
               std::shared_ptr<KernelCache> kernels, HotPolicy policy)
      : structure_(std::move(structure)), kernels_(std::move(kernels)), policy_(policy) {}

  void* Enter(const Launch& launch, const int64_t* registers) override {
    Observe(launch, registers);
    if (winner_) return winner_->entry();
    work_ = 0;
    for (const Launch::Call& call : launch.calls) work_ += registers[call.work];
    if (versions_.empty() && IsDue()) ListVersions(launch);
    while (loaded_ < versions_.size() && Load(*versions_[loaded_].kernel)) ++loaded_;
    // Until all are there, the first specialised one serves.
    running_ = IsOnTrial() ? ++turn_ % versions_.size() : loaded_ > 1 ? 1 : 0;
    start_ = Clock::now();
    return (versions_.empty() ? launch.kernel : versions_[running_].kernel)->entry();
  }

  void Leave() override {
    if (winner_) return;
    const int64_t nanoseconds = std::chrono::nanoseconds(Clock::now() - start_).count();
    heat_ += nanoseconds;
    ++runs_;
    if (!IsOnTrial()) return;
    std::vector<double>& times = versions_[running_].times;
    times.push_back(static_cast<double>(nanoseconds) / static_cast<double>(work_));
    if (running_ == 0 && times.size() == kTrialsEach) Decide();
  }

 private:
  struct Version {
    std::shared_ptr<devices::Kernel> kernel;
    std::vector<double> times = {};  // For a unit of work.
  };

  bool IsDue() const { return heat_ >= policy_.nanoseconds && runs_ >= policy_.runs; }
  bool IsOnTrial() const { return loaded_ > 0 && loaded_ == versions_.size(); }

  // The guard. An argument that changes is never relied on again.
  void Observe(const Launch& launch, const int64_t* registers) {
    if (constants_.empty()) {
      constants_.resize(launch.calls[0].arguments.size());
      for (const optimizer::Value& value : structure_->values) {
        if (value.kind != optimizer::Value::Kind::kArgument) continue;
        constants_[value.immediate] = registers[launch.calls[0].arguments[value.immediate]];
      }
    }
    bool changed = false;
    for (const Launch::Call& call : launch.calls) {
      for (size_t i = 0; i < constants_.size(); ++i) {
        if (!constants_[i] || constants_[i] == registers[call.arguments[i]]) continue;
        constants_[i].reset();
        changed = true;
      }
    }
    if (!changed || (versions_.empty() && !winner_)) return;
    if (++surprises_ >= kMaxSurprises) std::ranges::fill(constants_, std::nullopt);
    versions_.clear();
    winner_.reset();
    loaded_ = turn_ = 0;
    heat_ = runs_ = 0;
  }

  // The first version of all stays a candidate.
  void ListVersions(const Launch& launch) {
    const std::vector<optimizer::Kernel> candidates =
        Candidates(Specialise(*structure_, constants_), work_);
    question_ =
        absl::StrCat("the fastest of ", candidates.size(), " versions for work of ",
                     std::bit_width<uint64_t>(work_), " bits, of\n", candidates[0].ToString());
    std::vector<Version> versions = {{launch.kernel}};
    for (const optimizer::Kernel& candidate : candidates)
      versions.push_back({kernels_->Find(candidate, KernelCache::kSpecialised)});
    const size_t known = kernels_->Recall(question_).value_or(versions.size());
    remembered_ = known < versions.size();
    if (remembered_) versions = {versions[0], versions[known]};
    versions_ = std::move(versions);
  }

  // Whether it is loaded. If not, this starts loading it when that is due.
  bool Load(devices::Kernel& kernel) {
    if (kernel.entry() != nullptr) return true;
    if (!policy_.in_background) {
      kernel.Load();
    } else if (IsDue() && kernels_->LoadInBackground(versions_[loaded_].kernel)) {
      heat_ = runs_ = 0;
    }
    return kernel.entry() != nullptr;
  }

  void Decide() {
    size_t best = 1;
    const auto median = [&](size_t i) {
      std::ranges::sort(versions_[i].times);
      return versions_[i].times[kTrialsEach / 2];
    };
    if (!remembered_) {
      for (size_t i = 2; i <= versions_.size(); ++i) {
        if (median(i % versions_.size()) < kClearGain * median(best)) best = i % versions_.size();
      }
      kernels_->Remember(question_, best);
    }
    winner_ = versions_[best].kernel;
    versions_.clear();
    loaded_ = 0;
  }

  const std::shared_ptr<const optimizer::Kernel> structure_;
  const std::shared_ptr<KernelCache> kernels_;
  const HotPolicy policy_;

  optimizer::Constants constants_;
  int surprises_ = 0;
  int64_t heat_ = 0;  // Nanoseconds and runs since it last asked for a compile.
  int runs_ = 0;

  std::vector<Version> versions_;
  size_t loaded_ = 0, turn_ = 0;
  std::string question_;
  bool remembered_ = false;
  std::shared_ptr<devices::Kernel> winner_;

  size_t running_ = 0;
  int64_t work_ = 0;
  Clock::time_point start_;
};

}  // namespace

std::unique_ptr<devices::Site> CreateSite(std::shared_ptr<const optimizer::Kernel> structure,
                                          std::shared_ptr<KernelCache> kernels, HotPolicy policy) {
  return std::make_unique<AdaptiveSite>(std::move(structure), std::move(kernels), policy);
}

}  // namespace stitchjit::jit
