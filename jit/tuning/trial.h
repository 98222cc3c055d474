#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace stitchjit::jit {

// A champion and a challenger run in turn. Neighbouring runs meet the same load on the machine, so
// the median of their ratios decides.
class Trial {
 public:
  // The challenger wins if it takes less than `bar` of the time. With no pairs, it wins at once.
  Trial(int pairs, double bar) : pairs_(pairs), bar_(bar) {}

  bool is_over() const { return std::ssize(ratios_) == pairs_; }
  bool is_challengers_turn() const { return champion_ > 0; }

  void Record(int64_t nanoseconds, int64_t work) {
    const double time = static_cast<double>(nanoseconds + 1) / static_cast<double>(work + 1);
    if (is_challengers_turn()) ratios_.push_back(time / champion_);
    champion_ = is_challengers_turn() ? 0 : time;
  }

  bool ChallengerWins() const {
    return 2 * std::ranges::count_if(ratios_, [&](double ratio) { return ratio < bar_; }) >= pairs_;
  }

 private:
  int pairs_;
  double bar_;
  double champion_ = 0;  // Its time in the pair that has begun.
  std::vector<double> ratios_;
};

// The bar for a challenger that is not known to be better, so that noise decides little.
inline constexpr double kClearGain = 0.98;

}  // namespace stitchjit::jit
