#include "jit/tuning/site.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "jit/tuning/trial.h"
#include "optimizer/kernel/versions.h"

namespace stitchjit::jit {
namespace {

using devices::Launch;
using optimizer::Kernel;

// After this many failed guards, it relies only on small arguments, such as a count of channels;
// after one more, on none.
constexpr int kMaxSurprises = 3;
constexpr int64_t kSmallArgument = 16;
// Specialising seldom loses, and later variations may build on it.
constexpr double kNoClearLoss = 1.03;
constexpr int kMatmulPatience = 20, kVariedPatience = 4;
// A version that has not come of so many compiles in the background never will.
constexpr int kMaxAttempts = 3;

class AdaptiveSite final : public devices::Site {
 public:
  AdaptiveSite(std::shared_ptr<const Kernel> structure, bool fills_band,
               std::shared_ptr<KernelCache> kernels, HotPolicy policy)
      : structure_(std::move(structure)),
        fills_band_(fills_band),
        kernels_(std::move(kernels)),
        policy_(policy) {}

  void* Enter(const Launch& launch, const int64_t* registers) override {
    Observe(launch, registers);
    if (!settled_) {
      work_ = 0;
      for (const Launch::Call& call : launch.calls) work_ += registers[call.work];
      Advance();
    }
    if (search_ && search_->trial && search_->trial->is_challengers_turn())
      return search_->challenger->entry();
    return (champion_ ? champion_ : launch.kernel)->entry();
  }

  bool settled() const override { return settled_; }

  void Leave(int64_t nanoseconds) override {
    heat_ += nanoseconds;
    ++runs_;
    if (search_ && search_->trial) search_->trial->Record(nanoseconds, work_);
  }

 private:
  // Step 0 is to specialise, and step i + 1 to apply variation i. A version is a set of steps.
  struct Search {
    std::string question;
    optimizer::Circumstances circumstances;
    size_t taken = 0;
    int step = -1;  // That the challenger adds.
    bool remembered = false;
    int attempts = 0;  // To load the challenger.
    std::shared_ptr<devices::Kernel> challenger = nullptr;
    std::optional<Trial> trial = std::nullopt;  // Once the challenger is loaded.
  };

  // A matmul takes far longer to compile, on a core that its launches would use, and its first
  // version leaves less to gain. So does that of a launch whose arguments change.
  bool IsDue() const {
    const int patience =
        (structure_->contraction ? kMatmulPatience : 1) * (has_varied_ ? kVariedPatience : 1);
    return heat_ >= policy_.nanoseconds * patience && runs_ >= policy_.runs;
  }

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
    has_varied_ |= changed;
    if (changed && (search_ || settled_)) StartOver();
  }

  void StartOver() {
    ++surprises_;
    for (std::optional<int64_t>& constant : constants_) {
      const bool small = constant >= 0 && constant <= kSmallArgument;
      if (surprises_ >= kMaxSurprises + (small ? 1 : 0)) constant.reset();
    }
    search_.reset();
    champion_.reset();
    settled_ = false;
    heat_ = runs_ = 0;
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
    const optimizer::Circumstances circumstances{.work = work_, .fills_band = fills_band_};
    search_ = std::make_unique<Search>(
        Search{absl::StrCat("the best version for work of ", std::bit_width<uint64_t>(work_),
                            " bits", fills_band_ ? " in a chain" : "", ", of\n",
                            Specialise(*structure_, constants_).ToString()),
               circumstances});
    const std::optional<size_t> known =
        policy_.tunes ? kernels_->Recall(search_->question) : std::nullopt;
    if (!known) return FindChallenger(*search_);
    search_->remembered = true;
    search_->step = 0;
    search_->challenger = kernels_->Find(Version(*known, circumstances), KernelCache::kSpecialised);
  }

  Kernel Version(size_t steps, const optimizer::Circumstances& circumstances) const {
    Kernel kernel = (steps & 1) != 0 ? Specialise(*structure_, constants_) : *structure_;
    for (int variation = 0; variation < optimizer::kVariations; ++variation) {
      if ((steps >> (variation + 1) & 1) != 0) Vary(kernel, variation, circumstances);
    }
    return kernel;
  }

  // Skips the steps that change nothing.
  void FindChallenger(Search& search) {
    const std::string best = Version(search.taken, search.circumstances).ToString();
    while (++search.step <= (policy_.tunes ? optimizer::kVariations : 0)) {
      const Kernel next = Version(search.taken | size_t{1} << search.step, search.circumstances);
      if (next.ToString() == best) continue;
      search.challenger = kernels_->Find(next, KernelCache::kSpecialised);
      return;
    }
    if (policy_.tunes) kernels_->Remember(search.question, search.taken);
    Settle();
  }

  void Settle() {
    settled_ = true;
    search_.reset();
  }

  // Whether it is loaded. If not, this starts loading it when that is due.
  bool LoadChallenger(Search& search) {
    const std::shared_ptr<devices::Kernel>& kernel = search.challenger;
    if (kernel->entry() != nullptr) return true;
    if (!policy_.in_background) {
      kernel->Load();
    } else if (IsDue() && kernels_->IsIdle() && ++search.attempts <= kMaxAttempts) {
      kernels_->LoadInBackground(kernel);
      heat_ = runs_ = 0;
    }
    return kernel->entry() != nullptr;
  }

  const std::shared_ptr<const Kernel> structure_;
  const bool fills_band_;
  const std::shared_ptr<KernelCache> kernels_;
  const HotPolicy policy_;

  optimizer::Constants constants_;
  bool has_varied_ = false;
  int surprises_ = 0;
  int64_t heat_ = 0;  // Nanoseconds and runs since it last asked for a compile.
  int runs_ = 0;
  int64_t work_ = 0;  // Of the current run.

  std::shared_ptr<devices::Kernel> champion_;  // Null while that is the launch's own kernel.
  std::unique_ptr<Search> search_;
  bool settled_ = false;
};

}  // namespace

std::unique_ptr<devices::Site> CreateSite(std::shared_ptr<const Kernel> structure, bool fills_band,
                                          std::shared_ptr<KernelCache> kernels, HotPolicy policy) {
  return std::make_unique<AdaptiveSite>(std::move(structure), fills_band, std::move(kernels),
                                        policy);
}

}  // namespace stitchjit::jit
