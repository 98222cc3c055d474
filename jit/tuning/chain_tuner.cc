#include <bit>
#include <string>

#include "absl/strings/str_cat.h"
#include "jit/tuning/trial.h"
#include "jit/tuning/tuners.h"

namespace stitchjit::jit {
namespace {

constexpr auto kHeights = devices::Chain::kHeights;

class HeightTuner final : public devices::ChainTuner {
 public:
  HeightTuner(std::vector<std::shared_ptr<const optimizer::Kernel>> stages,
              std::shared_ptr<KernelCache> kernels, HotPolicy policy)
      : stages_(std::move(stages)),
        kernels_(std::move(kernels)),
        pairs_(policy.pairs),
        trial_(pairs_, kClearGain) {}

  int64_t Choose(int64_t work) override {
    work_ = work;
    if (key_.empty()) Begin();
    if (!IsSettled() && trial_.is_over()) Decide();
    const size_t choice = !IsSettled() && trial_.is_challengers_turn() ? challenger_ : champion_;
    return choice == 0 ? 0 : kHeights[choice - 1];
  }

  void Report(int64_t nanoseconds) override {
    if (!IsSettled() && !trial_.is_over()) trial_.Record(nanoseconds, work_);
  }

 private:
  bool IsSettled() const { return challenger_ > kHeights.size(); }

  void Begin() {
    key_ =
        absl::StrCat("the best bands for work of ", std::bit_width<uint64_t>(work_), " bits, of\n");
    for (const auto& stage : stages_) key_ += stage->ToString();
    if (const auto known = kernels_->Recall(key_); known && *known <= kHeights.size()) {
      champion_ = *known;
      challenger_ = kHeights.size() + 1;
    }
  }

  void Decide() {
    if (trial_.ChallengerWins()) champion_ = challenger_;
    ++challenger_;
    trial_ = Trial(pairs_, kClearGain);
    if (IsSettled()) kernels_->Remember(key_, champion_);
  }

  const std::vector<std::shared_ptr<const optimizer::Kernel>> stages_;
  const std::shared_ptr<KernelCache> kernels_;
  const int pairs_;
  std::string key_;                       // Of the outcome, in the disk cache.
  size_t champion_ = 0, challenger_ = 1;  // 0 is no preference, and i + 1 is kHeights[i].
  Trial trial_;
  int64_t work_ = 0;
};

}  // namespace

std::unique_ptr<devices::ChainTuner> CreateChainTuner(
    std::vector<std::shared_ptr<const optimizer::Kernel>> stages,
    std::shared_ptr<KernelCache> kernels, HotPolicy policy) {
  return std::make_unique<HeightTuner>(std::move(stages), std::move(kernels), policy);
}

}  // namespace stitchjit::jit
