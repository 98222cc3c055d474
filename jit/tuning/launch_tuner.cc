#include <bit>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "jit/tuning/trial.h"
#include "jit/tuning/tuners.h"
#include "optimizer/kernel/versions.h"

namespace stitchjit::jit {
namespace {

using devices::Launch;
using optimizer::Kernel;

// After this many deoptimisations, only small arguments, such as a count of channels, are treated
// as constants. After one more, no argument is.
constexpr int kMaxDeoptimisations = 3;
constexpr int64_t kSmallArgument = 16;
// A specialised version is kept unless it is clearly slower, because later variations build on it.
constexpr double kNoClearLoss = 1.03;
constexpr int kMatmulPatience = 20, kVariedPatience = 4;
// Give up on a version after this many background compiles.
constexpr int kMaxAttempts = 3;

class AdaptiveTuner final : public devices::LaunchTuner {
 public:
  AdaptiveTuner(std::shared_ptr<const Kernel> structure, bool fills_band,
                std::shared_ptr<KernelCache> kernels, HotPolicy policy)
      : structure_(std::move(structure)),
        fills_band_(fills_band),
        kernels_(std::move(kernels)),
        policy_(policy) {}

  void* Choose(const Launch& launch, const int64_t* registers) override {
    Observe(launch, registers);
    if (!settled_) {
      work_ = 0;
      for (const Launch::Dispatch& dispatch : launch.dispatches) work_ += registers[dispatch.work];
      Advance();
    }
    if (search_ && search_->trial && search_->trial->is_challengers_turn())
      return search_->challenger->entry();
    return (champion_ ? champion_ : launch.executable)->entry();
  }

  bool settled() const override { return settled_; }

  void Report(int64_t nanoseconds) override {
    heat_->fetch_add(nanoseconds, std::memory_order_relaxed);
    ++runs_;
    if (search_ && search_->trial) search_->trial->Record(nanoseconds, work_);
  }

 private:
  // A greedy search. Step 0 specialises the kernel, and step i + 1 applies variation i. A version
  // is a bit set of steps. The champion is the best version so far, and a challenger adds one step.
  struct Search {
    std::string key;  // Of the outcome, in the disk cache.
    optimizer::LaunchFacts facts;
    size_t taken = 0;         // The steps of the champion.
    int step = -1;            // The one that the challenger adds.
    bool remembered = false;  // The challenger won an earlier search.
    int attempts = 0;         // At loading the challenger.
    std::shared_ptr<devices::Executable> challenger = nullptr;
    std::optional<Trial> trial = std::nullopt;  // Starts once the challenger is loaded.
  };

  // Whether the launch has run long enough to repay another compile. A matmul waits longer: it is
  // far slower to compile, on a core that its launches could use, and it has less to gain. A launch
  // whose arguments change has less to gain too.
  bool IsDue() const {
    const int patience =
        (structure_->contraction ? kMatmulPatience : 1) * (has_varied_ ? kVariedPatience : 1);
    return *heat_ >= policy_.nanoseconds * patience && runs_ >= policy_.runs;
  }

  // Checks the arguments that are treated as constants. One that changes never is again.
  void Observe(const Launch& launch, const int64_t* registers) {
    if (constants_.empty()) {
      constants_.resize(launch.dispatches[0].arguments.size());
      for (const optimizer::Value& value : structure_->values) {
        if (value.kind != optimizer::Value::Kind::kArgument) continue;
        constants_[value.immediate] = registers[launch.dispatches[0].arguments[value.immediate]];
      }
    }
    bool changed = false;
    for (const Launch::Dispatch& dispatch : launch.dispatches) {
      for (size_t i = 0; i < constants_.size(); ++i) {
        if (!constants_[i] || constants_[i] == registers[dispatch.arguments[i]]) continue;
        constants_[i].reset();
        changed = true;
      }
    }
    has_varied_ |= changed;
    if (changed && (search_ || settled_)) Deoptimise();
    if (changed || !heat_) heat_ = kernels_->sites().HeatOf(launch.executable.get(), constants_);
  }

  void Deoptimise() {
    ++deoptimisations_;
    for (std::optional<int64_t>& constant : constants_) {
      const bool small = constant >= 0 && constant <= kSmallArgument;
      if (deoptimisations_ >= kMaxDeoptimisations + (small ? 1 : 0)) constant.reset();
    }
    search_.reset();
    champion_.reset();
    settled_ = false;
    runs_ = 0;
  }

  void Advance() {
    if (!search_ && IsDue()) Begin();
    if (!search_ || settled_) return;
    Search& search = *search_;
    if (!LoadChallenger(search)) return search.attempts <= kMaxAttempts ? void() : Settle();
    search.attempts = 0;
    if (!search.trial) {
      search.trial.emplace(policy_.tunes && !search.remembered ? policy_.pairs : 0,
                           search.step == 0 ? kNoClearLoss : kClearGain);
    }
    if (!search.trial->is_over()) return;
    if (search.trial->ChallengerWins()) {
      champion_ = search.challenger;
      search.taken |= size_t{1} << search.step;
    }
    search.trial.reset();
    if (search.remembered || !policy_.tunes) return Settle();
    FindChallenger(search);
  }

  void Begin() {
    const optimizer::LaunchFacts facts{.work = work_, .fills_band = fills_band_};
    search_ = std::make_unique<Search>(
        Search{absl::StrCat("the best version for work of ", std::bit_width<uint64_t>(work_),
                            " bits", fills_band_ ? " in a chain" : "", ", of\n",
                            Specialise(*structure_, constants_).ToString()),
               facts});
    const std::optional<size_t> known =
        policy_.tunes ? kernels_->Recall(search_->key) : std::nullopt;
    if (!known) return FindChallenger(*search_);
    search_->remembered = true;
    search_->step = 0;
    search_->challenger = kernels_->Find(Version(*known, facts), KernelCache::kSpecialised);
  }

  Kernel Version(size_t steps, const optimizer::LaunchFacts& facts) const {
    Kernel kernel = (steps & 1) != 0 ? Specialise(*structure_, constants_) : *structure_;
    for (int variation = 0; variation < optimizer::kVariations; ++variation) {
      if ((steps >> (variation + 1) & 1) != 0) Vary(kernel, variation, facts);
    }
    return kernel;
  }

  // Moves on to the next step that changes the kernel, or settles if there is none.
  void FindChallenger(Search& search) {
    const std::string best = Version(search.taken, search.facts).ToString();
    while (++search.step <= (policy_.tunes ? optimizer::kVariations : 0)) {
      const Kernel next = Version(search.taken | size_t{1} << search.step, search.facts);
      if (next.ToString() == best) continue;
      search.challenger = kernels_->Find(next, KernelCache::kSpecialised);
      return;
    }
    if (policy_.tunes) kernels_->Remember(search.key, search.taken);
    Settle();
  }

  void Settle() {
    settled_ = true;
    search_.reset();
  }

  // Returns whether the challenger is loaded. If not, starts loading it once a compile is due.
  bool LoadChallenger(Search& search) {
    const std::shared_ptr<devices::Executable>& kernel = search.challenger;
    if (kernel->entry() != nullptr) return true;
    if (!policy_.in_background) {
      kernel->Load();
    } else if (IsDue() && kernels_->IsIdle() && ++search.attempts <= kMaxAttempts) {
      kernels_->LoadInBackground(kernel);
      *heat_ = runs_ = 0;
    }
    return kernel->entry() != nullptr;
  }

  const std::shared_ptr<const Kernel> structure_;
  const bool fills_band_;
  const std::shared_ptr<KernelCache> kernels_;
  const HotPolicy policy_;

  optimizer::Constants constants_;
  bool has_varied_ = false;
  int deoptimisations_ = 0;
  std::shared_ptr<Sites::Heat> heat_;
  int runs_ = 0;      // Since this launch last requested a compile.
  int64_t work_ = 0;  // Of the current run.

  std::shared_ptr<devices::Executable> champion_;  // Null while the first version is the best.
  std::unique_ptr<Search> search_;
  bool settled_ = false;
};

}  // namespace

std::unique_ptr<devices::LaunchTuner> CreateLaunchTuner(std::shared_ptr<const Kernel> structure,
                                                        bool fills_band,
                                                        std::shared_ptr<KernelCache> kernels,
                                                        HotPolicy policy) {
  return std::make_unique<AdaptiveTuner>(std::move(structure), fills_band, std::move(kernels),
                                         policy);
}

}  // namespace stitchjit::jit
