#include "capture/tiers/timeline.h"

#include <algorithm>
#include <limits>

namespace stitchjit::capture {

std::vector<Moment> TimelineOf(const Trace& trace) {
  constexpr int32_t kNever = std::numeric_limits<int32_t>::max();
  const absl::Span<const Trace::Entry> entries = trace.entries();
  std::vector<Moment> moments;
  for (const Trace::Entry& entry : entries) {
    Node& node = *entry.node;
    const bool is_free = node.is_index_map || node.op == ir::Op::kConstant;
    // A routine's other results are stored with these. They may be dead, and must get no reference.
    const bool is_stored = entry.stored && (entry.requested || entry.uses > 0);
    if (!entry.is_input && (entry.stored || !is_free))
      moments.push_back(
          {&node, node.op, is_stored, entry.copied, node.references() > entry.uses, 0});
  }
  // A view of an array's old value moves ahead of the write, so that it can be copied out in time.
  std::vector<int64_t> written_at(entries.size(), std::numeric_limits<int64_t>::max() / 2);
  for (const Moment& moment : moments) {
    if (WritesInPlace(moment.op))
      written_at[BaseOf(*moment.node->operands[0]).position] = moment.node->clock;
  }
  std::ranges::stable_sort(moments, {}, [&](const Moment& moment) {
    const Node& node = *moment.node;
    return node.is_view() ? std::min(2 * node.clock, 2 * written_at[BaseOf(node).position] - 1)
                          : 2 * node.clock;
  });

  struct Future {
    int32_t last_use = 0, overwritten = kNever;
  };
  std::vector<Future> futures(entries.size());  // By position in the trace.
  for (auto now = static_cast<int32_t>(moments.size()); now-- > 0;) {
    Moment& moment = moments[now];
    const Node& node = *moment.node;
    moment.last_use = std::max(now, futures[node.position].last_use);
    if (WritesInPlace(node.op)) futures[BaseOf(*node.operands[0]).position].overwritten = now;
    if (node.is_view()) {
      const Node& base = BaseOf(node);
      const int32_t overwritten = futures[base.position].overwritten;
      moment.is_copied |= overwritten != kNever &&
                          (moment.outlives || moment.last_use >= overwritten) &&
                          IsSmallPartOf(node, base);
    }
    const bool passes_uses_on = node.is_view() && !moment.is_copied && !moment.is_stored;
    for (const Node* const operand : node.operands) {
      int32_t& last_use = futures[operand->position].last_use;
      last_use = std::max(last_use, passes_uses_on ? moment.last_use : now);
    }
  }
  return moments;
}

}  // namespace stitchjit::capture
