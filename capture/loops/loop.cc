// Plans a loop's body as an isolated sync, whose inputs and outputs have buffers without memory.
// Those buffers only tell which of the plan's inputs and outputs belongs to which node.
#include "capture/loops/loop.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "capture/loops/body.h"
#include "capture/ops/creation.h"
#include "capture/ops/public/copies.h"
#include "capture/ops/routine.h"
#include "capture/sync/isolation.h"
#include "capture/sync/sync.h"
#include "devices/replay/loop.h"

namespace stitchjit::capture {
namespace {

using devices::BufferRef;
using devices::LoopRoutine;

BufferRef NewMarker() { return std::make_shared<devices::Buffer>(nullptr); }

int32_t PositionOf(const BufferRef& marker, const devices::Buffers& markers) {
  return static_cast<int32_t>(std::ranges::find(markers, marker) - markers.begin());
}

// Gives each result a pending node of its own, so that the plan has an output for it.
NodeRefs AsOutputs(std::vector<Tensor> results) {
  NodeRefs outputs;
  for (Tensor& x : results) {
    while (x.node->op == Op::kReshape && x.node->is_view())
      x = {NodeRef::Share(x.node->operands[0])};
    const bool is_own = !x.node->is_view() && !x.node->is_computed() && !x.node->is_index_map &&
                        std::ranges::count(outputs, x.node.get(), &NodeRef::get) == 0;
    outputs.push_back(is_own ? x.node : DenseCopy(x).node);
  }
  return outputs;
}

struct RoutineArrays {
  std::vector<Tensor> operands;
  std::vector<ArrayType> results;
};

class LoopBuilder final : private Submitter {
 public:
  // Plans the body, and appends the loop's arrays.
  LoopBuilder(const Loop& loop, RoutineArrays& arrays)
      : loop_(loop),
        place_(*loop.place),
        body_(loop),
        arrays_(arrays),
        first_result_(static_cast<int32_t>(arrays.results.size())) {
    routine_->device = place_.device.get();
    routine_->turns = loop.turns;
    routine_->lanes = loop.lanes;
    ChooseOutputs();
    if (!outputs_.empty()) Plan();
  }

  const std::shared_ptr<LoopRoutine>& routine() const { return routine_; }

  // From the routine's results, to the loop's.
  std::vector<Tensor> Results(const TensorList& computed) const {
    std::vector<Tensor> results;
    for (const Loop::Carry& carry : loop_.carries)
      results.push_back(IsKept(carry) ? carry.initial.Detached() : Tensor());
    for (const Loop::Stacked& stacked : loop_.stacked) {
      const bool is_empty = stacked.row.element_count() == 0;
      results.push_back(is_empty ? Full(place_, 0, stacked.row.dtype(), StackShape(stacked))
                                 : Tensor());
    }
    for (size_t i = 0; i < positions_.size(); ++i)
      results[positions_[i]] = computed[first_result_ + i];
    return results;
  }

 private:
  // A parameter, or a value from outside, that the body reads.
  struct Input {
    NodeRef node;
    BufferRef buffer;
    bool holds_routine;
    BufferRef marker;
  };

  // Whether the routine need not carry it. Each lane needs its own part of an invariant carry.
  bool IsKept(const Loop::Carry& carry) const {
    return (carry.is_invariant() && loop_.lanes == 1) || carry.initial.element_count() == 0;
  }

  ir::Shape StackShape(const Loop::Stacked& stacked) const {
    ir::Shape shape = stacked.row.shape();
    if (loop_.lanes > 1) shape[0] *= loop_.lanes;
    shape.insert(shape.begin(), loop_.turns);
    return shape;
  }

  void AddOutput(size_t position, const Tensor& value, ir::Shape shape) {
    body_.Include(value.node);
    positions_.push_back(position);
    outputs_.push_back(value.node);
    arrays_.results.push_back({value.dtype(), std::move(shape)});
  }

  // Leaves out each carry that is not wanted, and that nothing wanted depends on.
  void ChooseOutputs() {
    for (size_t i = 0; i < loop_.stacked.size(); ++i) {
      const Loop::Stacked& stacked = loop_.stacked[i];
      if (stacked.row.element_count() != 0)
        AddOutput(loop_.carries.size() + i, stacked.row, StackShape(stacked));
    }
    std::vector<bool> is_added(loop_.carries.size());
    for (size_t before = SIZE_MAX; std::exchange(before, outputs_.size()) != outputs_.size();) {
      for (size_t i = 0; i < loop_.carries.size(); ++i) {
        const Loop::Carry& carry = loop_.carries[i];
        const bool matters = !IsKept(carry) && (carry.is_wanted || body_.Reads(carry.parameter));
        if (is_added[i] || !(matters || loop_.condition == i)) continue;
        is_added[i] = true;
        AddOutput(i, carry.next, carry.initial.shape());
      }
    }
  }

  void Plan() {
    const Isolation isolation(*this);
    const NodeRefs goals = AsOutputs(
        body_.Copy(outputs_, [&](const NodeRef& node, const BufferRef& buffer, bool holds_routine) {
          const Input& input =
              inputs_.emplace_back(Input{node, buffer, holds_routine, NewMarker()});
          return RecordInput(place_, node->dtype, node->shape, input.marker);
        }));
    Evaluate(goals);
    for (size_t i = 0; i < goals.size(); ++i)
      ConnectOutput(static_cast<int32_t>(i), PositionOf(goals[i]->buffer, output_markers_));
    for (const Input& input : inputs_)
      ConnectInput(input, PositionOf(input.marker, input_markers_));
  }

  std::shared_ptr<const devices::Plan> PlanFor(const Trace& trace,
                                               devices::Registers& registers) override {
    return outer_ ? outer_->submitter.PlanFor(trace, registers)
                  : PlanIsolated(place_, trace, registers);
  }

  devices::Buffers Submit(const Trace& trace, devices::Replay&& replay, bool) override {
    routine_->plan = PlanFor(trace, replay.registers);
    routine_->registers = std::move(replay.registers);
    input_markers_ = std::move(replay.inputs);
    output_markers_.resize(routine_->plan->outputs.size());
    std::ranges::generate(output_markers_, NewMarker);
    return output_markers_;
  }

  int32_t AddOperand(const NodeRef& node) {
    arrays_.operands.push_back({node});
    return static_cast<int32_t>(arrays_.operands.size() - 1);
  }

  void ConnectOutput(int32_t number, int32_t output) {
    const int32_t result = first_result_ + number;
    const size_t position = positions_[number];
    const int64_t bytes = outputs_[number]->bytes();
    if (position >= loop_.carries.size()) {
      const bool reversed = loop_.stacked[position - loop_.carries.size()].reversed;
      return routine_->stacked.push_back({result, output, bytes, reversed});
    }
    const Loop::Carry& carry = loop_.carries[position];
    if (loop_.condition == position) routine_->condition = routine_->carries.size();
    carried_.emplace(carry.parameter.node.get(), routine_->carries.size());
    routine_->carries.push_back(
        {AddOperand(carry.initial.node), result, LoopRoutine::kNone, output, bytes});
  }

  void ConnectInput(const Input& input, int32_t number) {
    const auto is_it = [&](const auto& x) { return x.parameter.node.get() == input.node.get(); };
    if (const auto carried = carried_.find(input.node.get()); carried != carried_.end()) {
      routine_->carries[carried->second].input = number;
    } else if (const auto x = std::ranges::find_if(loop_.scanned, is_it);
               x != loop_.scanned.end()) {
      routine_->scanned.push_back(
          {AddOperand(x->rows.node), number, input.node->bytes(), x->reversed});
    } else if (const auto c = std::ranges::find_if(loop_.carries, is_it);
               c != loop_.carries.end()) {
      routine_->invariants.push_back({AddOperand(c->initial.node), number, nullptr});
    } else {
      const int32_t operand = input.holds_routine ? LoopRoutine::kNone : AddOperand(input.node);
      routine_->invariants.push_back({operand, number, input.buffer});
    }
  }

  const Loop& loop_;
  Place& place_;
  Body body_;
  RoutineArrays& arrays_;
  const int32_t first_result_;
  const Isolation* const outer_ = Isolation::current();
  const std::shared_ptr<LoopRoutine> routine_ = std::make_shared<LoopRoutine>();

  // For each result that the routine computes: its position among the loop's, and its value in one
  // turn.
  std::vector<size_t> positions_;
  NodeRefs outputs_;

  std::vector<Input> inputs_;
  devices::Buffers input_markers_, output_markers_;  // In the plan's order.
  HashMap<const Node*, size_t> carried_;             // The routine's carry for a parameter.
};

}  // namespace

std::vector<Tensor> RecordLoopRoutine(const Loop& loop, const Loop* companion) {
  RoutineArrays arrays;
  const LoopBuilder own(loop, arrays);
  std::optional<LoopBuilder> other;
  if (companion) own.routine()->companion = other.emplace(*companion, arrays).routine();
  TensorList computed;
  if (!arrays.results.empty())
    computed = RecordRoutine(*loop.place, ir::RoutineKind::kLoop, own.routine(), arrays.operands,
                             arrays.results);
  std::vector<Tensor> results = own.Results(computed);
  if (other) std::ranges::move(other->Results(computed), std::back_inserter(results));
  return results;
}

}  // namespace stitchjit::capture
