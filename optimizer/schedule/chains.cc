#include "optimizer/schedule/chains.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace stitchjit::optimizer {
namespace {

// The bands of all its arrays have to share a cache.
constexpr size_t kMaxLength = 6;
// Every band reads a matmul's whole right side, which is packed ahead. That pays if the side has no
// more than half the elements of the array that is saved, plus this many.
constexpr int64_t kSmallRightSide = int64_t{1} << 18;

// Visits the calls in order. A chain moves down to the step of the call that joins it.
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
      for (Call& call : schedule.steps[time].calls) {
        const auto id = static_cast<CallId>(entries_.size());
        entries_.push_back({&call, time, {id}});
        for (const Use& use : call.uses) {
          if (!use.writes) readers_[use.array].push_back(id);
          if (use.writes && use.by_row) writer_[use.array] = id;
        }
      }
    }
  }

  std::vector<Step> Run() && {
    for (CallId id = 0; id < std::ssize(entries_); ++id) {
      for (const Use& use : CallAt(id).uses) {
        if (!use.writes && TryJoin(use.array, id)) break;
      }
    }
    std::vector<Step> steps;
    Step alone;
    for (CallId id = 0; id < std::ssize(entries_); ++id) {
      const Members& chain = entries_[id].chain;
      if (chain.size() == 1) alone.calls.push_back(std::move(*entries_[id].call));
      if (chain.size() > 1) steps.push_back(TakeStep(chain));
      const bool ends_step =
          id + 1 == std::ssize(entries_) || entries_[id + 1].time != entries_[id].time;
      if (ends_step && !alone.calls.empty()) steps.push_back(std::exchange(alone, {}));
    }
    return steps;
  }

 private:
  using CallId = int32_t;
  using Members = std::vector<CallId>;

  struct Entry {
    Call* call;
    size_t time;
    Members chain;  // That it ends. Empty if it is an earlier part of one.
  };

  const Call& CallAt(CallId id) const { return *entries_[id].call; }

  static bool Has(const Members& members, CallId id) { return std::ranges::count(members, id) > 0; }

  bool TakesAnyBand(const Call& call) const {
    return call.has_kernel() && !call.writes_in_place &&
           schedule_.kernels[call.kernel].run == kNoValue;
  }

  bool IsBanded(ArrayId array, const Members& chain) const {
    return !is_output_[array] && !readers_[array].empty() &&
           std::ranges::all_of(readers_[array], [&](CallId reader) { return Has(chain, reader); });
  }

  // Whether `reader` joins the chain that ends by writing `array`.
  bool TryJoin(ArrayId array, CallId reader) {
    const CallId writer = writer_[array];
    if (writer < 0 || entries_[writer].chain.empty()) return false;
    const Call& from = CallAt(writer);
    const Call& to = CallAt(reader);
    Members chain = entries_[writer].chain;
    chain.push_back(reader);
    if (!(from.matrices || to.matrices) || !TakesAnyBand(from) || !TakesAnyBand(to) ||
        from.rows != to.rows || chain.size() > kMaxLength || !IsBanded(array, chain) ||
        !std::ranges::all_of(entries_[writer].chain,
                             [&](CallId id) { return CanLead(id, chain); }) ||
        !Pays(from, array) || !Pays(to, array)) {
      return false;
    }
    entries_[writer].chain.clear();
    entries_[reader].chain = std::move(chain);
    return true;
  }

  // Whether the last call of the chain, and those outside it, can wait for this one's bands.
  bool CanLead(CallId id, const Members& chain) const {
    const Call& call = CallAt(id);
    const Call& last = CallAt(chain.back());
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

  bool Pays(const Call& call, ArrayId array) {
    if (!call.matrices) return true;
    const Polynomial saved =
        schedule_.arrays[array].elements.SplitBy(call.rows).first * call.matrices->rows;
    return size_class_.AtMost(2 * call.matrices->depth * call.columns - saved, 2 * kSmallRightSide);
  }

  Step TakeStep(const Members& chain) {
    Step step;
    for (const CallId id : chain) {
      for (const Use& use : CallAt(id).uses) {
        if (use.writes && use.by_row && IsBanded(use.array, chain))
          step.banded.push_back(use.array);
      }
      step.calls.push_back(std::move(*entries_[id].call));
    }
    return step;
  }

  Schedule& schedule_;
  SizeClass& size_class_;
  std::vector<Entry> entries_;
  Members writer_;                // By array, if that writes it by row.
  std::vector<Members> readers_;  // By array, in order.
  std::vector<bool> is_output_;
};

}  // namespace

void FormChains(Schedule& schedule, SizeClass& size_class) {
  schedule.steps = Chainer(schedule, size_class).Run();
  std::vector<bool> banded(schedule.arrays.size());
  for (const Step& step : schedule.steps) {
    for (const ArrayId array : step.banded) banded[array] = true;
  }
  std::erase_if(schedule.boundaries,
                [&](const Boundary& boundary) { return banded[boundary.producer]; });
}

}  // namespace stitchjit::optimizer
