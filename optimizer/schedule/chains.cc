#include "optimizer/schedule/chains.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "optimizer/facts/expansions.h"
#include "optimizer/schedule/partition.h"

namespace stitchjit::optimizer {
namespace {

// The bands of all of a chain's intermediates have to fit in one cache. To keep an expansion out of
// memory, a longer chain is still worth it.
constexpr size_t kMaxLength = 6, kMaxLengthForExpansions = 32;
// One row of each intermediate must be this many times smaller than the expansion that is saved.
constexpr int64_t kMinSaving = 16;
// Every band reads a matmul's whole right operand, which is packed ahead. That pays if the operand
// has at most half as many elements as the intermediate that is saved, plus this many.
constexpr int64_t kSmallRightSide = int64_t{1} << 18;

// Whether the call has one row, which it can compute a range of columns at a time.
bool IsFlat(const Kernel& kernel, const KernelCall& call) {
  return call.rows == 1 && !call.matrices && kernel.last_pass() == 0 &&
         !kernel.Has(Effect::Kind::kSort);
}

// The most rows that a call's work divides into, in row-major order. Rows that must be taken in
// order stay together, except that a single run of column partials divides into its blocks.
Polynomial MostRows(const Kernel& kernel, const KernelCall& call) {
  if (call.is_interchanged) return 1;
  if (kernel.run == kNoValue) return IsFlat(kernel, call) ? call.columns : call.rows;
  const Polynomial runs = CommonFactor(call.rows, call.blocks);
  return runs == 1 && kernel.Has(Effect::Kind::kColumnPartial) && kernel.staged.empty() ? call.rows
                                                                                        : runs;
}

// `rows` divides the call's MostRows.
ChainStep::Share ShareOf(const Kernel& kernel, const KernelCall& call, const Polynomial& rows) {
  if (call.matrices) return {};
  if (kernel.run == kNoValue && IsFlat(kernel, call)) {
    return {.of_columns = true,
            .per_row = call.columns.SplitBy(rows).first,
            .granule = kernel.Has(Effect::Kind::kRowPartial) ? kColumnsPerBlock : 1};
  }
  if (const auto blocks = call.blocks.DividedBy(rows)) return {.per_row = *blocks};
  return {.per_row = call.rows.SplitBy(rows).first, .granule = kRowsPerBlock};
}

// Visits the calls in order. When a call joins a chain, the whole chain moves down to that call.
class Chainer {
 public:
  Chainer(Schedule& schedule, const LoopBodies& bodies, SizeClass& size_class)
      : schedule_(schedule),
        bodies_(bodies),
        size_class_(size_class),
        expansions_(schedule.graph, size_class),
        writer_(schedule.arrays.size(), -1),
        readers_(writer_.size()),
        is_output_(writer_.size()) {
    for (const ArrayId output : schedule.graph.outputs) is_output_[output] = true;
    for (size_t time = 0; time < schedule.steps.size(); ++time) {
      auto* const launch = std::get_if<LaunchStep>(&schedule.steps[time]);
      size_t next = 0;
      ForEachUseList(schedule.steps[time], [&](absl::Span<const Use> uses) {
        const auto id = static_cast<CallId>(entries_.size());
        entries_.push_back({launch ? &launch->calls[next++] : nullptr, time, id, {id}});
        for (const Use& use : uses) {
          if (!use.writes) readers_[use.array].push_back(id);
          if (use.writes && launch) writer_[use.array] = id;
        }
      });
    }
  }

  std::vector<Step> Run() && {
    for (CallId id = 0; id < std::ssize(entries_); ++id) {
      if (entries_[id].call == nullptr) continue;
      for (const Use& use : CallAt(id).uses) {
        if (!use.writes) TryJoin(use.array, id);
      }
    }
    std::vector<Step> steps;
    LaunchStep unchained;
    for (CallId id = 0; id < std::ssize(entries_); ++id) {
      const Entry& entry = entries_[id];
      if (entry.call == nullptr) {
        steps.push_back(std::move(schedule_.steps[entry.time]));
      } else if (entry.chain.size() == 1) {
        unchained.calls.push_back(std::move(*entry.call));
      } else if (entry.chain.size() > 1) {
        steps.emplace_back(TakeChain(entry.chain, entry.rows));
      }
      const bool ends_step = id + 1 == std::ssize(entries_) || entries_[id + 1].time != entry.time;
      if (ends_step && !unchained.calls.empty()) steps.emplace_back(std::exchange(unchained, {}));
    }
    return steps;
  }

 private:
  using CallId = int32_t;
  using Calls = absl::InlinedVector<CallId, 4>;  // In order.

  struct Entry {
    KernelCall* call;  // Null for a copy or a routine, which joins no chain.
    size_t time;       // The position of its step.
    CallId last;       // Of the chain that it is in.
    Calls chain;       // The chain that ends with it. Empty if a later call has joined that chain.
    Polynomial rows = 1;                                // Of that chain.
    std::optional<Partition> partition = std::nullopt;  // Found when first needed.
  };

  const KernelCall& CallAt(CallId id) const { return *entries_[id].call; }
  const Kernel& KernelAt(CallId id) const { return schedule_.kernels[CallAt(id).kernel]; }

  static bool Has(const Calls& calls, CallId id) { return std::ranges::binary_search(calls, id); }

  bool IsIntermediate(ArrayId array, const Calls& chain) const {
    return !is_output_[array] && !readers_[array].empty() &&
           std::ranges::all_of(readers_[array], [&](CallId reader) { return Has(chain, reader); });
  }

  bool WritesOnlyIntermediates(CallId id, const Calls& chain) const {
    return std::ranges::all_of(CallAt(id).uses, [&](const Use& use) {
      return !use.writes || IsIntermediate(use.array, chain);
    });
  }

  // If `reader` is the last to read `array`, joins the chains of its writer and of all its readers,
  // provided that this is legal and pays.
  void TryJoin(ArrayId array, CallId reader) {
    const CallId writer = writer_[array];
    if (writer < 0 || entries_[writer].last == reader || is_output_[array] ||
        readers_[array].back() != reader)
      return;
    const bool is_by_matmul = ExtendsAtMatmul(writer, reader);
    if (!is_by_matmul && !expansions_.Contains(ExpansionOf(array))) return;
    const std::optional<Calls> chain = Union(writer, readers_[array]);
    const std::optional<Polynomial> rows = chain ? CommonRows(*chain) : std::nullopt;
    if (!rows) return;
    const bool is_short = chain->size() == entries_[writer].chain.size() + 1 &&
                          chain->size() <= kMaxLength && rows == CallAt(reader).rows;
    if (!(is_by_matmul && is_short && Pays(CallAt(writer), array) && Pays(CallAt(reader), array)) &&
        !SavesExpansion(array, *chain, *rows))
      return;
    for (const CallId id : *chain) {
      entries_[id].last = reader;
      entries_[id].chain.clear();
    }
    entries_[reader].chain = *chain;
    entries_[reader].rows = *rows;
  }

  // Whether the writer ends a chain, one of the two is a matmul, and they have the same plain rows.
  bool ExtendsAtMatmul(CallId writer, CallId reader) const {
    const auto is_plain = [&](CallId id) {
      return !CallAt(id).writes_in_place && KernelAt(id).run == kNoValue;
    };
    return (CallAt(writer).matrices || CallAt(reader).matrices) && is_plain(writer) &&
           is_plain(reader) && CallAt(writer).rows == CallAt(reader).rows &&
           entries_[writer].last == writer && entries_[reader].chain.size() == 1;
  }

  std::optional<Calls> Union(CallId writer, const Calls& readers) const {
    Calls chain = entries_[entries_[writer].last].chain;
    for (const CallId reader : readers) {
      if (entries_[reader].call == nullptr) return std::nullopt;
      Calls both;
      std::ranges::set_union(chain, entries_[entries_[reader].last].chain,
                             std::back_inserter(both));
      if (both.size() > kMaxLengthForExpansions) return std::nullopt;
      chain = std::move(both);
    }
    return chain;
  }

  Polynomial PartsOf(CallId id, ArrayId array) {
    std::optional<Partition>& partition = entries_[id].partition;
    if (!partition) partition.emplace(bodies_, CallAt(id).statements);
    return partition->PartsOf(array);
  }

  // The most rows that all the calls, and the arrays that pass between them, divide into. Returns
  // nothing if the calls cannot be a chain. Any reader outside it must come after its last stage.
  std::optional<Polynomial> CommonRows(const Calls& chain) {
    Polynomial rows = MostRows(KernelAt(chain[0]), CallAt(chain[0]));
    for (const CallId id : chain) {
      rows = CommonFactor(rows, MostRows(KernelAt(id), CallAt(id)));
      for (const Use& write : CallAt(id).uses) {
        if (!write.writes) continue;
        for (const CallId reader : readers_[write.array]) {
          if (reader == id) continue;
          if (Has(chain, reader)) {
            rows = CommonFactor(rows, PartsOf(id, write.array));
            rows = CommonFactor(rows, PartsOf(reader, write.array));
          } else if (entries_[reader].time <= entries_[chain.back()].time) {
            return std::nullopt;
          }
        }
      }
    }
    return rows != 1 && CanShareBands(chain, rows) ? std::optional(rows) : std::nullopt;
  }

  // A matmul's bands lie within its matrices, and have fixed heights. A stage whose columns are
  // rounded up reads past its band, so earlier stages compute some rows twice.
  bool CanShareBands(const Calls& chain, const Polynomial& rows) const {
    const auto* const matmul =
        std::ranges::find_if(chain, [&](CallId id) { return CallAt(id).matrices.has_value(); });
    return std::ranges::all_of(chain, [&](CallId id) {
      const KernelCall& call = CallAt(id);
      if (call.matrices)
        return call.rows == rows && call.matrices->rows == CallAt(*matmul).matrices->rows;
      const ChainStep::Share share = ShareOf(KernelAt(id), call, rows);
      if (share.granule == 1) return true;
      const auto may_repeat = [&](CallId other) {
        return other == id || WritesOnlyIntermediates(other, chain);
      };
      return matmul == chain.end() &&
             (!share.of_columns || (id == chain.back() && std::ranges::all_of(chain, may_repeat)));
    });
  }

  // The node that an array holds, or for partial results the operand that they reduce.
  NodeId ExpansionOf(ArrayId array) const {
    const Graph& graph = schedule_.graph;
    return array < graph.size() ? array : graph[array - graph.size()].operands[0];
  }

  // A further stage may leave fewer and longer rows, and so make the earlier stages' bands larger.
  bool SavesExpansion(ArrayId array, const Calls& chain, const Polynomial& rows) {
    if (!expansions_.IsLarge(ExpansionOf(array))) return false;
    const Polynomial saved = schedule_.graph[ExpansionOf(array)].element_count();
    std::vector<std::pair<Polynomial, Polynomial>> limits = {{kMinSaving, rows}};
    for (const ArrayId other : IntermediatesOf(chain)) {
      if (other < schedule_.graph.size())
        limits.emplace_back(kMinSaving * schedule_.arrays[other].elements.SplitBy(rows).first,
                            saved);
    }
    return size_class_.AllAtMost(limits);
  }

  bool Pays(const KernelCall& call, ArrayId array) {
    if (!call.matrices) return true;
    const Polynomial saved =
        schedule_.arrays[array].elements.SplitBy(call.rows).first * call.matrices->rows;
    return size_class_.AtMost(2 * call.matrices->depth * call.columns - saved, 2 * kSmallRightSide);
  }

  std::vector<ArrayId> IntermediatesOf(const Calls& chain) const {
    std::vector<ArrayId> arrays;
    for (const CallId id : chain) {
      for (const Use& use : CallAt(id).uses) {
        if (use.writes && IsIntermediate(use.array, chain)) arrays.push_back(use.array);
      }
    }
    return arrays;
  }

  ChainStep TakeChain(const Calls& chain, const Polynomial& rows) {
    ChainStep step{.rows = rows, .intermediates = IntermediatesOf(chain)};
    for (const CallId id : chain) {
      step.shares.push_back(ShareOf(KernelAt(id), CallAt(id), rows));
      step.calls.push_back(std::move(*entries_[id].call));
    }
    return step;
  }

  Schedule& schedule_;
  const LoopBodies& bodies_;
  SizeClass& size_class_;
  Expansions expansions_;
  std::vector<Entry> entries_;
  std::vector<CallId> writer_;  // By array: the last call that writes it, or -1.
  std::vector<Calls> readers_;  // By array, in order.
  std::vector<bool> is_output_;
};

}  // namespace

void FormChains(Schedule& schedule, const LoopBodies& bodies, SizeClass& size_class) {
  schedule.steps = Chainer(schedule, bodies, size_class).Run();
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
