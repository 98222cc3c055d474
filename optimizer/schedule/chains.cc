#include "optimizer/schedule/chains.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace stitchjit::optimizer {
namespace {

// The bands of all of a chain's intermediates have to fit in one cache.
constexpr size_t kMaxLength = 6;
// Every band reads a matmul's whole right operand, which is packed ahead. That pays if the operand
// has at most half as many elements as the intermediate that is saved, plus this many.
constexpr int64_t kSmallRightSide = int64_t{1} << 18;

// Visits the calls in order. When a call joins a chain, the whole chain moves down to that call.
class Chainer {
 public:
  Chainer(Schedule& schedule, SizeClass& size_class)
      : schedule_(schedule),
        size_class_(size_class),
        writer_(schedule.arrays.size(), -1),
        readers_(writer_.size()),
        is_output_(writer_.size()) {
    for (const ArrayId output : schedule.graph.outputs) is_output_[output] = true;
    for (size_t time = 0; time < schedule.steps.size(); ++time) {
      auto* const launch = std::get_if<LaunchStep>(&schedule.steps[time]);
      size_t next = 0;
      ForEachUseList(schedule.steps[time], [&](absl::Span<const Use> uses) {
        const auto id = static_cast<CallId>(entries_.size());
        entries_.push_back({launch ? &launch->calls[next++] : nullptr, time, {id}});
        for (const Use& use : uses) {
          if (!use.writes) readers_[use.array].push_back(id);
          if (use.writes && use.by_row) writer_[use.array] = id;
        }
      });
    }
  }

  std::vector<Step> Run() && {
    for (CallId id = 0; id < std::ssize(entries_); ++id) {
      if (entries_[id].call == nullptr) continue;
      for (const Use& use : CallAt(id).uses) {
        if (!use.writes && TryJoin(use.array, id)) break;
      }
    }
    std::vector<Step> steps;
    LaunchStep unchained;
    for (CallId id = 0; id < std::ssize(entries_); ++id) {
      const auto& [call, time, chain] = entries_[id];
      if (call == nullptr) {
        steps.push_back(std::move(schedule_.steps[time]));
      } else if (chain.size() == 1) {
        unchained.calls.push_back(std::move(*call));
      } else if (chain.size() > 1) {
        steps.emplace_back(TakeChain(chain));
      }
      const bool ends_step = id + 1 == std::ssize(entries_) || entries_[id + 1].time != time;
      if (ends_step && !unchained.calls.empty()) steps.emplace_back(std::exchange(unchained, {}));
    }
    return steps;
  }

 private:
  using CallId = int32_t;
  using Members = std::vector<CallId>;

  struct Entry {
    KernelCall* call;  // Null for a copy or a routine, which joins no chain.
    size_t time;       // The position of its step.
    Members chain;     // The chain that ends with it. Empty if a later call has joined that chain.
  };

  const KernelCall& CallAt(CallId id) const { return *entries_[id].call; }

  static bool Has(const Members& members, CallId id) { return std::ranges::count(members, id) > 0; }

  bool TakesAnyBand(const KernelCall& call) const {
    return !call.writes_in_place && schedule_.kernels[call.kernel].run == kNoValue;
  }

  bool IsIntermediate(ArrayId array, const Members& chain) const {
    return !is_output_[array] && !readers_[array].empty() &&
           std::ranges::all_of(readers_[array], [&](CallId reader) { return Has(chain, reader); });
  }

  // Adds `reader` to the chain whose last call writes `array`, if that is legal and pays.
  bool TryJoin(ArrayId array, CallId reader) {
    const CallId writer = writer_[array];
    if (writer < 0 || entries_[writer].chain.empty()) return false;
    const KernelCall& from = CallAt(writer);
    const KernelCall& to = CallAt(reader);
    Members chain = entries_[writer].chain;
    chain.push_back(reader);
    if (!(from.matrices || to.matrices) || !TakesAnyBand(from) || !TakesAnyBand(to) ||
        from.rows != to.rows || chain.size() > kMaxLength || !IsIntermediate(array, chain) ||
        !std::ranges::all_of(entries_[writer].chain,
                             [&](CallId id) { return CanLead(id, chain); }) ||
        !Pays(from, array) || !Pays(to, array)) {
      return false;
    }
    entries_[writer].chain.clear();
    entries_[reader].chain = std::move(chain);
    return true;
  }

  // Whether call `id` can be an earlier stage of the chain. The last stage must use its results row
  // by row, and any reader outside the chain must come after the last stage.
  bool CanLead(CallId id, const Members& chain) const {
    const KernelCall& call = CallAt(id);
    const KernelCall& last = CallAt(chain.back());
    if (call.matrices && last.matrices && call.matrices->rows != last.matrices->rows) return false;
    const auto can_wait = [&](CallId reader) {
      return Has(chain, reader) || entries_[reader].time > entries_[chain.back()].time;
    };
    return std::ranges::all_of(call.uses, [&](const Use& write) {
      const auto fits = [&](const Use& use) {
        return use.array != write.array || (use.by_row && write.by_row);
      };
      return !write.writes || (std::ranges::all_of(last.uses, fits) &&
                               std::ranges::all_of(readers_[write.array], can_wait));
    });
  }

  bool Pays(const KernelCall& call, ArrayId array) {
    if (!call.matrices) return true;
    const Polynomial saved =
        schedule_.arrays[array].elements.SplitBy(call.rows).first * call.matrices->rows;
    return size_class_.AtMost(2 * call.matrices->depth * call.columns - saved, 2 * kSmallRightSide);
  }

  ChainStep TakeChain(const Members& chain) {
    ChainStep step;
    for (const CallId id : chain) {
      for (const Use& use : CallAt(id).uses) {
        if (use.writes && use.by_row && IsIntermediate(use.array, chain))
          step.intermediates.push_back(use.array);
      }
      step.calls.push_back(std::move(*entries_[id].call));
    }
    return step;
  }

  Schedule& schedule_;
  SizeClass& size_class_;
  std::vector<Entry> entries_;
  Members writer_;                // By array: the call that writes it row by row, or -1.
  std::vector<Members> readers_;  // By array, in order.
  std::vector<bool> is_output_;
};

}  // namespace

void FormChains(Schedule& schedule, SizeClass& size_class) {
  schedule.steps = Chainer(schedule, size_class).Run();
  std::vector<bool> banded(schedule.arrays.size());
  for (const Step& step : schedule.steps) {
    if (const auto* const chain = std::get_if<ChainStep>(&step)) {
      for (const ArrayId array : chain->intermediates) banded[array] = true;
    }
  }
  std::erase_if(schedule.boundaries,
                [&](const Boundary& boundary) { return banded[boundary.producer]; });
}

}  // namespace stitchjit::optimizer
