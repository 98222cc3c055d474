#include "jit/tuning/chain_site.h"

#include <bit>
#include <string>

#include "absl/strings/str_cat.h"
#include "jit/tuning/trial.h"

namespace stitchjit::jit {
namespace {

constexpr auto kHeights = devices::Chain::kHeights;

class HeightSite final : public devices::ChainSite {
 public:
  HeightSite(std::vector<std::shared_ptr<const optimizer::Kernel>> stages,
             std::shared_ptr<KernelCache> kernels, HotPolicy policy)
      : stages_(std::move(stages)),
        kernels_(std::move(kernels)),
        pairs_(policy.pairs),
        trial_(pairs_, kClearGain) {}

  int64_t Enter(int64_t work) override {
    work_ = work;
    if (question_.empty()) Begin();
    if (!IsSettled() && trial_.is_over()) Decide();
    const size_t choice = !IsSettled() && trial_.is_challengers_turn() ? challenger_ : champion_;
    return choice == 0 ? 0 : kHeights[choice - 1];
  }

  void Leave(int64_t nanoseconds) override {
    if (!IsSettled() && !trial_.is_over()) trial_.Record(nanoseconds, work_);
  }

 private:
  bool IsSettled() const { return challenger_ > kHeights.size(); }

  void Begin() {
    question_ =
        absl::StrCat("the best bands for work of ", std::bit_width<uint64_t>(work_), " bits, of\n");
    for (const auto& stage : stages_) question_ += stage->ToString();
    if (const auto known = kernels_->Recall(question_); known && *known <= kHeights.size()) {
      champion_ = *known;
      challenger_ = kHeights.size() + 1;
    }
  }

  void Decide() {
    if (trial_.ChallengerWins()) champion_ = challenger_;
    ++challenger_;
    trial_ = Trial(pairs_, kClearGain);
    if (IsSettled()) kernels_->Remember(question_, champion_);
  }

  const std::vector<std::shared_ptr<const optimizer::Kernel>> stages_;
  const std::shared_ptr<KernelCache> kernels_;
  const int pairs_;
  std::string question_;
  size_t champion_ = 0, challenger_ = 1;  // 0 leaves the height open; the others are kHeights.
  Trial trial_;
  int64_t work_ = 0;
};

}  // namespace

std::unique_ptr<devices::ChainSite> CreateChainSite(
    std::vector<std::shared_ptr<const optimizer::Kernel>> stages,
    std::shared_ptr<KernelCache> kernels, HotPolicy policy) {
  return std::make_unique<HeightSite>(std::move(stages), std::move(kernels), policy);
}

}  // namespace stitchjit::jit
