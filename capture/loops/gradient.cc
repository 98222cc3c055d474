#include "capture/loops/gradient.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "capture/loops/body.h"
#include "capture/loops/parameters.h"
#include "capture/ops/creation.h"
#include "capture/training/autodiff.h"
#include "capture/training/custom_gradient.h"

namespace stitchjit::capture {
namespace {

// The part of the tape that leads from a loop's parameters to its body's results.
class BodyTape {
 public:
  explicit BodyTape(const Loop& loop) : values_(loop) {
    for (const Loop::Carry& carry : loop.carries) varies_[carry.parameter.tape.get()] = true;
    for (const Loop::Scanned& scanned : loop.scanned) varies_[scanned.parameter.tape.get()] = true;
    const std::lock_guard lock(loop.place->context->tape_lock());
    for (const Loop::Carry& carry : loop.carries) Include(carry.next);
    for (const Loop::Stacked& stacked : loop.stacked) Include(stacked.row);
  }

  std::vector<TapeEntry::Operand> outside;  // The entries that it reads from the rest of the tape.
  NodeRefs saved;                           // The values that its derivatives read.
  bool has_rule = false;                    // A rule may read other values too.

 private:
  void Include(const Tensor& result) {
    std::vector<std::pair<const TapeEntry*, size_t>> path;
    const auto enter = [&](const TapeRef& entry) {
      if (entry && varies_.try_emplace(entry.get(), false).second)
        path.emplace_back(entry.get(), 0);
    };
    for (enter(result.tape); !path.empty();) {
      if (auto& [entry, next] = path.back(); next < entry->operands.size()) {
        enter(entry->operands[next++].tape);
      } else {
        Examine(*entry);
        path.pop_back();
      }
    }
    NoteRead({result.tape, {}, result.dtype(), result.shape()});
  }

  void Examine(const TapeEntry& entry) {
    // A value that is off the tape can still make the derivative vary, as indices do.
    const auto varies = [&](const TapeEntry::Operand& x) {
      return (x.tape && varies_.at(x.tape.get())) || (x.value && values_.Include(x.value));
    };
    if (std::ranges::none_of(entry.operands, varies) &&
        !(entry.result && values_.Include(entry.result))) {
      return;
    }
    varies_.at(&entry) = true;
    has_rule |= entry.rule != nullptr;
    if (entry.result) saved.push_back(entry.result);
    for (const TapeEntry::Operand& operand : entry.operands) NoteRead(operand);
  }

  void NoteRead(const TapeEntry::Operand& x) {
    if (x.value) saved.push_back(x.value);
    if (x.tape && !varies_.at(x.tape.get()) && listed_.insert(x.tape.get()).second)
      outside.push_back({x.tape, {}, x.dtype, x.shape});
  }

  Body values_;
  HashMap<const TapeEntry*, bool> varies_;
  HashSet<const TapeEntry*> listed_;
};

bool IsOnTape(const Loop& loop, const BodyTape& tape) {
  return !tape.outside.empty() ||
         std::ranges::any_of(loop.carries, [](const auto& x) { return !!x.initial.tape; }) ||
         std::ranges::any_of(loop.scanned, [](const auto& x) { return !!x.rows.tape; });
}

bool IsZero(const Tensor& x) {
  const std::lock_guard lock(x.place().context->lock());
  const Node& base = BaseOf(*x.node);
  return !x.tape && base.op == Op::kConstant && base.slots[0] == 0;
}

// Its inputs are the initial carries, the scanned arrays, and the values from outside. Its outputs
// are the loop's results. The stacks from `first_history` on have the carries that each turn read.
class LoopGradient final : public GradientRule {
 public:
  LoopGradient(Loop loop, size_t first_history, std::vector<TapeEntry::Operand> outside)
      : loop_(std::move(loop)), first_history_(first_history), outside_(std::move(outside)) {
    for (Loop::Carry& carry : loop_.carries) carry.initial = {};
    for (Loop::Scanned& scanned : loop_.scanned) scanned.rows = {};
  }

  std::string name() const override { return "a loop"; }

  bool Saves(size_t position) const override {
    if (position < carries()) return loop_.carries[position].is_invariant();
    return position < first_outside() ||
           position >= first_outside() + outside_.size() + carries() + first_history_;
  }

  std::vector<Tensor> Apply(const Request& request) const override {
    Backward backward{{loop_.place, loop_.turns}, Parameters(*loop_.place)};
    AddCotangents(request, backward);
    const size_t carried = backward.loop.carries.size();
    std::vector<size_t> stacked_inputs;
    {
      const RecordingBody recording;
      std::vector<TapeRef> sources;
      for (const size_t input : backward.carried_inputs) sources.push_back(SourceOf(input));
      for (size_t input = carries(); input < first_outside(); ++input) {
        if (request.wanted[input]) sources.push_back(SourceOf(stacked_inputs.emplace_back(input)));
      }
      const std::vector<Tensor> found =
          Pullback(request.context, backward.seeds, sources, request.create_graph);
      for (size_t i = 0; i < carried; ++i) {
        Loop::Carry& carry = backward.loop.carries[i];
        carry.next = found[i] ? found[i] : FullLike(carry.initial, 0);
      }
      for (size_t i = 0; i < stacked_inputs.size(); ++i) {
        const Loop::Scanned& x = loop_.scanned[stacked_inputs[i] - carries()];
        const Tensor& row = found[carried + i];
        backward.loop.stacked.push_back({row ? row : FullLike(x.parameter, 0), !x.reversed});
      }
    }
    AddForwardValues(request, backward.loop);

    const std::vector<Tensor> results =
        request.create_graph ? RecordLoop(backward.loop) : RecordLoopRoutine(backward.loop);
    std::vector<Tensor> gradients(request.inputs.size());
    for (size_t i = 0; i < carried; ++i) gradients[backward.carried_inputs[i]] = results[i];
    for (size_t i = 0; i < stacked_inputs.size(); ++i)
      gradients[stacked_inputs[i]] = results[backward.loop.carries.size() + i];
    return gradients;
  }

 private:
  struct Backward {
    Loop loop;
    Parameters parameters;
    std::vector<Seed> seeds = {};
    std::vector<size_t> carried_inputs = {};  // The input whose gradient each carry becomes.
  };

  size_t carries() const { return loop_.carries.size(); }
  size_t first_outside() const { return carries() + loop_.scanned.size(); }

  // The entry that stands for an input within the body.
  const TapeRef& SourceOf(size_t input) const {
    if (input < carries()) return loop_.carries[input].parameter.tape;
    if (input < first_outside()) return loop_.scanned[input - carries()].parameter.tape;
    return outside_[input - first_outside()].tape;
  }

  // The gradients of the carries are carried, and so are the running totals for values from
  // outside. The gradients of the stacks are scanned.
  void AddCotangents(const Request& request, Backward& backward) const {
    const auto seed = [&](const TapeRef& entry, const Tensor& parameter) {
      backward.seeds.push_back({entry, request.create_graph ? parameter : parameter.Detached()});
      return parameter;
    };
    const auto carry = [&](size_t input, const TapeRef& entry, const Tensor& initial) {
      backward.carried_inputs.push_back(input);
      backward.loop.carries.push_back(
          {seed(entry, backward.parameters.Like(initial)), initial, {}, request.wanted[input]});
    };
    for (size_t i = 0; i < carries(); ++i) {
      if (request.gradients[i]) carry(i, loop_.carries[i].next.tape, request.gradients[i]);
    }
    for (size_t i = 0; i < outside_.size(); ++i) {
      const TapeEntry::Operand& x = outside_[i];
      if (request.wanted[first_outside() + i])
        carry(first_outside() + i, x.tape, Full(*loop_.place, 0, x.dtype, x.shape));
    }
    for (size_t i = 0; i < loop_.stacked.size(); ++i) {
      const auto& [row, reversed] = loop_.stacked[i];
      const Tensor& rows = request.gradients[carries() + i];
      if (!rows || !row.tape || IsZero(rows)) continue;
      backward.loop.scanned.push_back(
          {seed(row.tape, backward.parameters.Like(row)), rows, !reversed});
    }
  }

  // Gives the first loop's parameters the values that they had in each turn.
  void AddForwardValues(const Request& request, Loop& backward) const {
    for (size_t i = 0; i < carries(); ++i) {
      const Loop::Carry& x = loop_.carries[i];
      if (x.is_invariant())
        backward.carries.push_back({x.parameter, request.inputs[i], x.parameter, false});
    }
    for (size_t i = 0; i < loop_.scanned.size(); ++i) {
      const Loop::Scanned& x = loop_.scanned[i];
      backward.scanned.push_back({x.parameter, request.inputs[carries() + i], !x.reversed});
    }
    for (size_t i = first_history_; i < loop_.stacked.size(); ++i)
      backward.scanned.push_back({loop_.stacked[i].row, request.outputs[carries() + i], true});
  }

  Loop loop_;
  size_t first_history_;
  std::vector<TapeEntry::Operand> outside_;
};

}  // namespace

bool IsOnTape(const Loop& loop) { return IsOnTape(loop, BodyTape(loop)); }

std::vector<Tensor> RecordLoop(Loop loop) {
  BodyTape tape(loop);
  if (!IsOnTape(loop, tape)) return RecordLoopRoutine(loop);

  Body needed(loop);
  for (const NodeRef& value : tape.saved) needed.Include(value);
  const size_t first_history = loop.stacked.size();
  std::vector<Tensor> inputs;
  for (Loop::Carry& carry : loop.carries) {
    carry.is_wanted = true;
    inputs.push_back(carry.initial);
    if (!carry.is_invariant() && (tape.has_rule || needed.Reads(carry.parameter)))
      loop.stacked.push_back({carry.parameter, false});
  }
  for (const Loop::Scanned& scanned : loop.scanned) inputs.push_back(scanned.rows);
  // The rule needs only the types of these, and their entries.
  for (const TapeEntry::Operand& x : tape.outside)
    inputs.push_back({Full(*loop.place, 0, x.dtype, x.shape).node, x.tape});

  std::vector<Tensor> results = RecordLoopRoutine(loop);
  const size_t count = loop.carries.size() + first_history;
  AttachRule(
      std::make_shared<LoopGradient>(std::move(loop), first_history, std::move(tape.outside)),
      inputs, absl::MakeSpan(results));
  results.resize(count);
  return results;
}

}  // namespace stitchjit::capture
