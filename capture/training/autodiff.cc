#include "capture/training/autodiff.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>
#include <ranges>
#include <utility>

#include "capture/handles/handle.h"
#include "capture/loops/recording_body.h"
#include "capture/ops/creation.h"
#include "capture/sync/cuts.h"
#include "capture/training/custom_gradient.h"
#include "capture/training/derivatives.h"
#include "ir/error.h"
#include "ir/hash_tables.h"
#include "ir/primitives/routines.h"

namespace stitchjit::capture {
namespace {

struct Visit {
  bool is_parameter = false;
  bool entered = false;
  bool leads_to_parameter = false;  // Through an operand.
  Tensor gradient = {};
  std::vector<Tensor> output_gradients = {};  // Of a call that has a rule.

  bool wanted() const { return is_parameter || leads_to_parameter; }
};

using Visits = HashMap<const TapeEntry*, Visit>;

[[noreturn]] void RefuseFreed(const TapeEntry& entry) {
  const bool had_rule = ClassOf(entry.op) == ir::OpClass::kRoutine;
  Fail(ErrorCode::kValue, "an earlier grad freed the tape at ",
       had_rule ? "custom" : Name(entry.op),
       "; have it keep the tape, or detach what is carried over");
}

// Appends the unvisited entries on paths from `root` to the parameters, operands first.
void AppendPaths(TapeEntry* root, Visits& visits, std::vector<TapeRef>& order) {
  std::vector<std::pair<TapeEntry*, size_t>> stack;
  const auto enter = [&](TapeEntry* entry) {
    if (entry == nullptr || std::exchange(visits[entry].entered, true)) return;
    if (entry->is_freed && !visits[entry].is_parameter) RefuseFreed(*entry);
    stack.emplace_back(entry, 0);
  };
  enter(root);
  while (!stack.empty()) {
    auto& [entry, next] = stack.back();
    if (next < entry->operands.size()) {
      enter(entry->operands[next++].tape.get());
      continue;
    }
    const bool leads = std::ranges::any_of(entry->operands, [&](const TapeEntry::Operand& operand) {
      return operand.tape && visits.at(operand.tape.get()).wanted();
    });
    visits.at(entry).leads_to_parameter = leads;
    if (leads) order.push_back(TapeRef::Share(entry));
    stack.pop_back();
  }
}

// Every rank must run its collectives' gradients in the same order, but the order of a walk follows
// the tape, which may differ between ranks. So rules that have an order are sorted.
std::vector<TapeRef> FindPaths(TapeEntry* loss, Visits& visits) {
  std::vector<TapeRef> order;
  AppendPaths(loss, visits, order);
  const auto order_of = [](const TapeRef& entry) { return entry->rule ? entry->rule->order() : 0; };
  std::vector<TapeRef> roots;
  std::ranges::copy_if(order, std::back_inserter(roots), order_of);
  if (std::ranges::is_sorted(roots, {}, order_of)) return order;
  std::ranges::sort(roots, {}, order_of);
  order.clear();
  for (auto& [entry, visit] : visits) visit.entered = false;
  for (const TapeRef& root : roots) AppendPaths(root.get(), visits, order);
  AppendPaths(loss, visits, order);
  return order;
}

// Recording may cut the trace, and the host's waiter must not run under the tape's lock.
struct TapeLock {
  explicit TapeLock(Context& context) : lock(context.tape_lock()) {}

  std::lock_guard<std::mutex> lock;
  UninterruptibleWaits quiet;
};

// Unlocks the tape while the rule runs, which may call Grad or wait for a thread that does.
void PropagateByRule(const TapeRef& entry, bool create_graph, Visits& visits, Context& context,
                     std::optional<TapeLock>& hold) {
  std::vector<Tensor>& gradients = visits.at(entry.get()).output_gradients;
  if (gradients.empty()) return;
  RuleApplication application(entry, std::move(gradients), create_graph);
  std::vector<Tensor*> totals(application.input_count());
  for (size_t i = 0; i < totals.size(); ++i) {
    const TapeRef& tape = entry->operands[i].tape;
    if (!tape || !visits.at(tape.get()).wanted()) continue;
    application.Want(i);
    totals[i] = &visits.at(tape.get()).gradient;
  }
  hold.reset();
  std::vector<Tensor> parts = application.Run();
  hold.emplace(context);
  for (size_t i = 0; i < totals.size(); ++i) {
    if (parts[i]) Accumulate(*totals[i], std::move(parts[i]));
  }
}

// A small slice's gradient skips the views below the slice, as in x.T[i]. Otherwise each of those
// views would get a gradient of its own full size.
void PropagateSlice(const TapeEntry& slice, const Tensor& gradient, Visits& visits) {
  constexpr int64_t kMinShrinkage = 8;
  const auto is_skipped = [&](const TapeEntry::Operand& view) {
    const ir::Op op = view.tape->op;
    return (Rearranges(op) || op == ir::Op::kSlice) && !view.tape->rule &&
           !visits.at(view.tape.get()).is_parameter &&
           gradient.element_count() < ir::ElementCount(view.shape) / kMinShrinkage;
  };
  absl::InlinedVector<const TapeEntry*, 4> views = {&slice};
  while (is_skipped(views.back()->operands[0]))
    views.push_back(views.back()->operands[0].tape.get());
  AddSliceGradient(views, gradient, visits.at(views.back()->operands[0].tape.get()).gradient);
}

void Propagate(const TapeRef& entry, bool create_graph, Visits& visits) {
  Visit& visit = visits.at(entry.get());
  const Tensor gradient = visit.is_parameter ? visit.gradient : std::exchange(visit.gradient, {});
  if (!gradient) return;
  if (entry->op == ir::Op::kResult) {
    std::vector<Tensor>& gradients = visits.at(entry->operands[0].tape.get()).output_gradients;
    const size_t output = ir::As<ir::Result>(*entry).index;
    gradients.resize(std::max(gradients.size(), output + 1));
    return Accumulate(gradients[output], gradient);
  }
  if (entry->op == ir::Op::kSlice || entry->op == ir::Op::kStrided)
    return PropagateSlice(*entry, gradient, visits);
  int64_t start = 0;
  for (size_t position = 0; position < entry->operands.size(); ++position) {
    const TapeEntry::Operand& operand = entry->operands[position];
    const Backward request{entry, position, gradient, create_graph, start};
    if (entry->op == ir::Op::kConcat) start += operand.shape[request.axis()];
    if (!operand.tape || !visits.at(operand.tape.get()).wanted()) continue;
    AddGradient(request, visits.at(operand.tape.get()).gradient);
  }
}

// The gradient of a write's values is a part of an array that the backward pass goes on to write.
// While such a part is pending, a cut must compute it too, or else keep that whole version of the
// array for it. Holding it sees to that, as it does for a host's own reads.
class WrittenParts {
 public:
  void Hold(const TapeEntry& write, const Visits& visits) {
    const TapeRef& values = write.operands[2].tape;
    if (!values || !visits.at(values.get()).gradient) return;
    while (!held_.empty() && !held_.front()->value().node->needs_work()) held_.pop_front();
    OwnedHandle handle(new Handle(visits.at(values.get()).gradient.Detached(), true));
    held_.push_back(std::move(handle));
    NoteWrite();
  }

 private:
  std::deque<OwnedHandle> held_;
};

void PropagateAll(const std::vector<TapeRef>& order, bool create_graph, Visits& visits,
                  Context& context, std::optional<TapeLock>& hold) {
  WrittenParts parts;
  for (const TapeRef& entry : std::views::reverse(order)) {
    if (entry->is_freed) RefuseFreed(*entry);  // Freed while a rule ran.
    if (WritesInPlace(entry->op) && !entry->rule) {
      const DeferredCuts until_held;
      Propagate(entry, create_graph, visits);
      parts.Hold(*entry, visits);
      continue;
    }
    entry->rule ? PropagateByRule(entry, create_graph, visits, context, hold)
                : Propagate(entry, create_graph, visits);
  }
}

// Throws if the loss used an earlier value of a parameter, which would silently get zeros.
void RefuseReplaced(absl::Span<const Tensor> parameters, const Visits& visits) {
  HashSet<int64_t> others;
  for (const auto& [entry, visit] : visits) {
    if (entry->leaf_id != 0 && !visit.is_parameter) others.insert(entry->leaf_id);
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    const TapeEntry& own = *parameters[i].tape;
    const bool is_missed = own.leaf_id == 0 && own.follows_write && !visits.at(&own).entered;
    if (!is_missed && !others.contains(own.leaf_id)) continue;
    Fail(
        ErrorCode::kValue, "parameter ", i, ", ", parameters[i].Describe(),
        ", was changed after the loss used it; take the gradient first, or compute the loss again");
  }
}

// In a plain loop, the gradient would go on through the carries and rows into earlier work. That
// work cannot have used a leaf which the turn itself made.
void RefuseToSkipEarlierTurns(absl::Span<const Tensor> parameters, const Visits& visits) {
  const auto is_of_body = [](const Tensor& x) { return x.tape->body == RecordingBody::current(); };
  const auto hides_earlier_work = [](const auto& visit) {
    return visit.first->is_loop_parameter && visit.second.entered;
  };
  if (!std::ranges::all_of(parameters, is_of_body) &&
      std::any_of(visits.begin(), visits.end(), hides_earlier_work)) {
    Fail(ErrorCode::kValue, "a loop's body that is recorded once has no gradient of earlier turns");
  }
}

void CheckArguments(const Tensor& loss, absl::Span<const Tensor> parameters) {
  if (loss.element_count() != 1) {
    Fail(ErrorCode::kValue, "the loss must have one element, but is ", loss.Describe());
  }
  const auto is_complex = [](const Tensor& x) { return IsComplex(x.dtype()); };
  if (is_complex(loss) || std::ranges::any_of(parameters, is_complex)) {
    Fail(ErrorCode::kType,
         "the loss and the parameters must be real, though values between may be complex");
  }
  if (!loss.tape) {
    Fail(ErrorCode::kValue, "the loss ", loss.Describe(),
         " is not on the tape: it was not computed, with gradients on, from a tensor that requires "
         "them");
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].tape) continue;
    Fail(ErrorCode::kValue, "parameter ", i, ", ", parameters[i].Describe(),
         ", does not require gradients");
  }
}

}  // namespace

std::vector<Tensor> Grad(const Tensor& loss, absl::Span<const Tensor> parameters,
                         GradOptions options) {
  CheckArguments(loss, parameters);
  Context& context = *loss.place().context;
  std::optional<TapeLock> hold(std::in_place, context);
  Visits visits;
  for (const Tensor& parameter : parameters) visits[parameter.tape.get()].is_parameter = true;
  const std::vector<TapeRef> order = FindPaths(loss.tape.get(), visits);

  RefuseReplaced(parameters, visits);
  if (RecordingBody::active()) RefuseToSkipEarlierTurns(parameters, visits);
  visits.at(loss.tape.get()).gradient = FullLike(loss, 1);
  PropagateAll(order, options.create_graph, visits, context, hold);

  std::vector<Tensor> gradients;
  for (const Tensor& parameter : parameters) {
    const Tensor& found = visits.at(parameter.tape.get()).gradient;
    gradients.push_back(found ? found : FullLike(parameter, 0));
  }
  if (options.retain_graph || options.create_graph) return gradients;
  for (const TapeRef& entry : order) {
    entry->operands.clear();
    entry->result = {};
    entry->rule = {};
    entry->is_freed = true;
  }
  return gradients;
}

std::vector<Tensor> Pullback(Context& context, absl::Span<const Seed> seeds,
                             absl::Span<const TapeRef> sources, bool create_graph) {
  std::optional<TapeLock> hold(std::in_place, context);
  Visits visits;
  for (const TapeRef& source : sources)
    visits[source.get()] = {.is_parameter = true, .entered = true};
  std::vector<TapeRef> order;
  for (const auto& [entry, gradient] : seeds) {
    if (!entry) continue;
    AppendPaths(entry.get(), visits, order);
    Accumulate(visits.at(entry.get()).gradient, gradient);
  }
  PropagateAll(order, create_graph, visits, context, hold);
  std::vector<Tensor> gradients;
  for (const TapeRef& source : sources) gradients.push_back(visits.at(source.get()).gradient);
  return gradients;
}

}  // namespace stitchjit::capture
