#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace stitchjit::jit {

// Compares two versions, the champion and a challenger, by running them in turn. The two runs of a
// pair meet the same load on the machine, so the median ratio over the pairs decides.
class Trial {
 public:
  // The challenger wins if that ratio is under `bar`. With no pairs, it wins at once.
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
  double champion_ = 0;  // The champion's time in the current pair, or 0 between pairs.
  std::vector<double> ratios_;
};

// The usual bar. A challenger must be 2% faster, so that noise seldom replaces a champion.
inline constexpr double kClearGain = 0.98;

}  // namespace stitchjit::jit
