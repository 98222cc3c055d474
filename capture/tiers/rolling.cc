#include "capture/tiers/rolling.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>

#include "absl/hash/hash.h"

namespace stitchjit::capture {
namespace {

// A piece has at least this many nodes, so that its sync costs little beside recording it.
constexpr int64_t kMinPiece = 40;
constexpr int64_t kMaxPeriod = 1024;
constexpr int64_t kProbeSpacing = 16;

// The moments [begin, end), in which the ops repeat with this period.
struct Loop {
  int64_t begin, end, period;

  int64_t piece() const { return ir::CeilQuotient(kMinPiece, period) * period; }
};

class Splitter {
 public:
  explicit Splitter(absl::Span<const Moment> timeline)
      : timeline_(timeline), size_(std::ssize(timeline)), live_(size_ + 1) {
    for (int64_t now = 0; now < size_; ++now) {
      const Moment& moment = timeline[now];
      const Node& node = *moment.node;
      tokens_.push_back(static_cast<uint32_t>(node.op) | static_cast<uint32_t>(node.dtype) << 8 |
                        node.shape.size() << 16);
      if (node.is_view() || moment.is_stored) continue;
      live_[now + 1] += static_cast<double>(node.bytes());
      live_[moment.last_use + 1] -= static_cast<double>(node.bytes());
    }
    std::partial_sum(live_.begin(), live_.end(), live_.begin());
  }

  // The moments at which a new piece starts.
  std::vector<int64_t> Cuts() const {
    std::vector<int64_t> cuts;
    for (int64_t probe = 0, done = 0; probe < size_;) {
      const std::optional<Loop> loop = LoopAt(probe, done);
      if (!loop) {
        probe += kProbeSpacing;
        continue;
      }
      int64_t cut = FirstCut(*loop);
      for (; cut + loop->piece() <= loop->end; cut += loop->piece()) cuts.push_back(cut);
      cuts.push_back(cut);
      done = cut;
      probe = loop->end;
    }
    return cuts;
  }

 private:
  // The loop of shortest period that passes through `probe`, starts no earlier than `floor`, and
  // has room for two pieces wherever they start.
  std::optional<Loop> LoopAt(int64_t probe, int64_t floor) const {
    for (int64_t period = 1; period <= kMaxPeriod && probe + period < size_; ++period) {
      if (tokens_[probe] != tokens_[probe + period]) continue;
      Loop loop{probe, probe + period, period};
      while (loop.end < size_ && tokens_[loop.end] == tokens_[loop.end - period]) ++loop.end;
      while (loop.begin > floor && tokens_[loop.begin - 1] == tokens_[loop.begin - 1 + period])
        --loop.begin;
      if (loop.end - loop.begin >= 2 * loop.piece() + period) return loop;
    }
    return std::nullopt;
  }

  // Cuts where the fewest bytes are live, which is between two statements of the loop's body. Of
  // those points it takes the one before the longest statement, so that the writes to a stencil's
  // boundary stay with the stencil. The last criterion makes every trace of the loop agree.
  int64_t FirstCut(const Loop& loop) const {
    const int64_t turn = loop.begin + (loop.end - loop.begin) / loop.period / 2 * loop.period;
    const auto badness = [&](int64_t cut) {
      const auto ahead = timeline_.subspan(cut - loop.period, loop.period);
      const auto until_write =
          std::ranges::find_if(ahead, [](const Moment& m) { return WritesInPlace(m.op); });
      const auto ops = absl::MakeConstSpan(tokens_).subspan(cut - loop.period, loop.period);
      return std::tuple(ahead.back().node->is_view(), live_[cut], ahead.begin() - until_write,
                        absl::HashOf(ops));
    };
    int64_t best = turn;
    auto least = badness(best);
    for (int64_t cut = turn + 1; cut < turn + loop.period; ++cut) {
      if (live_[cut] > std::get<1>(least) && !std::get<0>(least)) continue;
      if (const auto own = badness(cut); own < least) std::tie(best, least) = std::pair(cut, own);
    }
    return loop.begin + (best - loop.begin) % loop.period;
  }

  absl::Span<const Moment> timeline_;
  int64_t size_;
  std::vector<uint32_t> tokens_;
  std::vector<double> live_;  // The bytes that a cut before each moment would have to store.
};

}  // namespace

std::vector<NodeRefs> Roll(absl::Span<const Moment> timeline) {
  std::vector<int64_t> ends = Splitter(timeline).Cuts();
  if (ends.empty()) return {};
  ends.push_back(std::ssize(timeline));
  std::vector<NodeRefs> pieces;
  for (int64_t now = 0; const int64_t end : ends) {
    NodeRefs& goals = pieces.emplace_back();
    for (; now < end; ++now) {
      const Moment& moment = timeline[now];
      Node& node = *moment.node;
      const bool is_read_later = moment.last_use >= end;
      if (node.is_view()) {
        // A copy that its piece has finished with, and that nothing else holds, is fused instead.
        const bool is_copied = moment.is_copied && (is_read_later || moment.outlives);
        node.wants_own_buffer |= is_copied;
        if (is_copied || moment.is_stored) goals.push_back(NodeRef::Share(&node));
      } else if (moment.is_stored ||
                 (is_read_later && node.op != ir::Op::kIota && node.op != ir::Op::kRoutine)) {
        goals.push_back(NodeRef::Share(&node));
      }
    }
  }
  return pieces;
}

}  // namespace stitchjit::capture
