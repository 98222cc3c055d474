#include "capture/program/program.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "capture/ops/elementwise.h"
#include "capture/ops/placement.h"
#include "capture/program/folding.h"
#include "capture/program/frame.h"
#include "ir/hash_tables.h"

namespace stitchjit::capture {
namespace {

template <typename Visit>
void ForEachBlock(Call& call, Visit visit) {
  for (Argument& argument : call.arguments) {
    if (auto* blocks = std::get_if<Argument::Blocks>(&argument.content))
      std::ranges::for_each(*blocks, visit);
  }
}

// Checks that each value is set once, before it is used, and gives each call its operator.
class Resolver {
 public:
  Resolver(const Code& code, Context& context, const Binder& bind)
      : context_(context), bind_(bind) {
    for (const Value& constant : code.constants) states_.push_back(constant ? kSet : kUnset);
  }

  void Resolve(Block& block, int depth) {
    if (depth > Program::kMaxNesting)
      Fail(ErrorCode::kValue, "blocks are nested more than ", Program::kMaxNesting, " deep");
    Transition(block.parameters, kUnset, kSet);
    for (Call& call : block.calls) {
      for (const Argument& argument : call.arguments) {
        if (const auto* ids = std::get_if<Argument::Values>(&argument.content))
          Transition(*ids, kSet, kSet);
      }
      ForEachBlock(call, [&](Block& inner) { Resolve(inner, depth + 1); });
      Transition(call.results, kUnset, kSet);
      Bind(call);
    }
    Transition(block.results, kSet, kSet);
    Transition(block.parameters, kSet, kGone);
    for (const Call& call : block.calls) Transition(call.results, kSet, kGone);
  }

 private:
  enum State : uint8_t { kUnset, kSet, kGone };

  void Transition(const std::vector<ValueId>& ids, State from, State to) {
    for (const ValueId id : ids) {
      if (id == kAbsent) continue;
      if (id < 0 || id >= std::ssize(states_) || std::exchange(states_[id], to) != from) {
        Fail(ErrorCode::kValue, "value ", id,
             from == kUnset ? " is set twice" : " is used where it is not set");
      }
    }
  }

  void Bind(Call& call) {
    try {
      call.run = bind_(call);
    } catch (const Error& error) {
      RethrowFrom(call, error);
    }
    const std::lock_guard lock(context_.lock());
    devices::Telemetry& telemetry = context_.telemetry();
    call.interned_op = telemetry.InternLabel(call.op);
    if (!call.label.empty())
      call.interned_label = telemetry.InternLabel(call.label, devices::Telemetry::kProgram);
  }

  Context& context_;
  const Binder& bind_;
  std::vector<State> states_;
};

// A call with no result is a check, and stays.
bool HasEffect(Call& call) {
  bool has_effect = call.results.empty();
  ForEachBlock(call,
               [&](Block& block) { has_effect |= std::ranges::any_of(block.calls, HasEffect); });
  return has_effect;
}

// Dead code elimination, which also notes where each value is last used.
void RemoveDeadCalls(Block& block, std::vector<bool>& used) {
  HashSet<ValueId> own(block.parameters.begin(), block.parameters.end());
  for (const Call& call : block.calls) own.insert(call.results.begin(), call.results.end());
  const auto is_used = [&](ValueId id) { return id != kAbsent && used[id]; };
  for (const ValueId id : block.results) {
    if (id != kAbsent && own.contains(id)) used[id] = true;
  }
  std::vector<Call> kept;
  for (Call& call : std::views::reverse(block.calls)) {
    if (std::ranges::none_of(call.results, is_used) && !HasEffect(call)) continue;
    ForEachBlock(call, [&](Block& inner) { RemoveDeadCalls(inner, used); });
    call.last_uses.clear();
    const auto note = [&](ValueId id) {
      if (id == kAbsent || used[id] || !own.contains(id)) return;
      used[id] = true;
      call.last_uses.push_back(id);
    };
    std::ranges::for_each(call.results, note);
    ForEachUse(call, note);
    kept.push_back(std::move(call));
  }
  std::ranges::reverse(kept);
  block.calls = std::move(kept);
}

// A scalar adopts the port's dtype, and an uncommitted tensor moves to the program's device.
Tensor PrepareInput(const Port& port, Tensor x, Place& place) {
  if (x.node->is_host_scalar) {
    const bool adopts = port.dtype && PromoteWithScalar(*port.dtype, x.dtype()) == *port.dtype;
    x = Coerce(x, adopts ? *port.dtype : x.dtype());
  }
  const auto refuse = [&](ErrorCode code, const char* what) {
    Fail(code, "the input \"", port.name, "\" has the wrong ", what, ": it is ", x.Describe(),
         ", but must be ", Describe(port));
  };
  if (port.dtype && x.dtype() != *port.dtype) refuse(ErrorCode::kType, "dtype");
  if (port.axes && std::ssize(*port.axes) != x.rank()) refuse(ErrorCode::kValue, "rank");
  for (int64_t axis = 0; port.axes && axis < x.rank(); ++axis) {
    const int64_t size = (*port.axes)[axis].size;
    if (size != Port::kDynamic && size != x.shape()[axis]) refuse(ErrorCode::kValue, "shape");
  }
  if (&x.place() == &place) return x;
  if (x.node->is_uncommitted) return ToDevice(x, place);
  Fail(ErrorCode::kValue, "the input \"", port.name, "\" is on ", x.place().device->name(),
       ", but the program is on ", place.device->name());
}

}  // namespace

Program::Program(Code code, Place& place, const Binder& bind, Folding folding)
    : context_(Ref<Context>::Share(place.context)),
      place_(place),
      generator_(Ref<Generator>::Adopt(new Generator(0))),
      code_(std::move(code)) {
  if (code_.inputs.size() != code_.body.parameters.size() ||
      code_.outputs.size() != code_.body.results.size()) {
    Fail(ErrorCode::kValue, "the program's inputs and outputs do not match its body");
  }
  Resolver(code_, *context_, bind).Resolve(code_.body, 0);
  const auto prune = [&] {
    std::vector<bool> used(code_.constants.size());
    RemoveDeadCalls(code_.body, used);
    code_.DropUnusedConstants();
  };
  prune();
  if (!code_.optional_inputs.empty()) unfolded_ = code_;
  for (const OptionalInput& input : code_.optional_inputs)
    defaults_.push_back(std::exchange(unfolded_.constants[input.id], {}));
  if (folding == Folding::kDone) return;
  FoldConstants(code_, place);
  prune();
}

std::vector<Tensor> Program::PrepareInputs(absl::Span<const Tensor> inputs) const {
  if (inputs.size() != code_.inputs.size()) {
    Fail(ErrorCode::kValue, "the program takes ", code_.inputs.size(), " inputs, but got ",
         inputs.size());
  }
  std::vector<Tensor> prepared;
  prepared.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    prepared.push_back(PrepareInput(code_.inputs[i], inputs[i], place_));
  return prepared;
}

std::vector<Tensor> Program::Run(absl::Span<const Tensor> inputs,
                                 absl::Span<const Tensor> optional) const {
  const Code& code = optional.empty() ? code_ : unfolded_;
  Frame frame(code, place_, *generator_);
  for (size_t i = 0; i < optional.size(); ++i) {
    const auto& [port, id] = code_.optional_inputs[i];
    frame.Set(id, optional[i] ? PrepareInput(port, optional[i], place_) : defaults_[i]);
  }
  const std::vector<Tensor> prepared = PrepareInputs(inputs);
  const std::vector<Value> arguments(prepared.begin(), prepared.end());
  std::vector<Tensor> outputs;
  for (const Value& result : frame.Run(code.body, arguments)) outputs.push_back(result.On(place_));
  return outputs;
}

}  // namespace stitchjit::capture
