#include "devices/replay/loop.h"

#include <algorithm>
#include <utility>

#include "devices/cpu/topology.h"
#include "devices/replay/execution.h"
#include "devices/replay/replay.h"

namespace stitchjit::devices {
namespace {

using Arrays = absl::Span<const RoutineArray>;

// The work that a step is worth however little it computes: about 50 ns.
constexpr int64_t kWorkPerStep = 2000;

// Invariant inputs get constant buffers, which may be packed. The others move from turn to turn.
Buffers InputsOf(const LoopRoutine& loop, Arrays operands) {
  Buffers inputs(loop.plan->graph.input_count, std::make_shared<Buffer>(nullptr));
  for (const auto& [operand, input, buffer] : loop.invariants) {
    if (operand == LoopRoutine::kNone || (buffer && buffer->data() == operands[operand].data &&
                                          (!buffer->borrowed() || buffer->is_constant))) {
      inputs[input] = buffer;
    } else {
      inputs[input] = std::make_shared<Buffer>(operands[operand].data);
      inputs[input]->is_constant = true;
    }
  }
  return inputs;
}

// One run of a loop.
class Turns {
 public:
  Turns(Device& device, const LoopRoutine& loop, Arrays operands, Arrays results)
      : device_(device),
        loop_(loop),
        operands_(operands),
        results_(results),
        registers_(loop.registers),
        inputs_(InputsOf(loop, operands)),
        body_(device, *loop.plan, registers_, inputs_,
              Allocate(registers_[loop.plan->arena_bytes])) {
    for (const LoopRoutine::Carry& carry : loop.carries) carried_.push_back(Begin(carry));
    // The body's other outputs, and rows that cannot be written in place, get memory of their own.
    for (const LoopRoutine::Rows& rows : loop.stacked) {
      if (IsWrittenInPlace(rows)) body_.outputs[rows.port] = results[rows.array].data;
    }
    for (size_t i = 0; i < body_.outputs.size(); ++i) {
      if (!body_.outputs[i]) body_.outputs[i] = Allocate(registers_[loop.plan->outputs[i].bytes]);
    }
  }

  void Run() {
    for (int64_t turn = 0; turn < loop_.turns && GoesOn(); ++turn) {
      RunTurn(turn);
      // Reading the faults drains a GPU's queue, which only a condition does anyway.
      if (!device_.driver() || loop_.condition) RequireNoFailure();
    }
    RequireNoFailure();
    for (size_t i = 0; i < carried_.size(); ++i) {
      std::byte* const result = results_[loop_.carries[i].result].data;
      if (carried_[i].value != result)
        device_.Copy(result, carried_[i].value, loop_.carries[i].bytes);
    }
  }

 private:
  // The next turn reads `value` and writes `next`, and the turn after that writes `spare`.
  struct Carried {
    std::byte *value, *next, *spare;
  };

  // Device::Allocate may wait for the stream, which is running this loop.
  std::byte* Allocate(int64_t bytes) {
    if (bytes == 0) return nullptr;
    if (!memory_.emplace_back(device_.allocator().TryAllocate(bytes)))
      Fail(ErrorCode::kMemory, "out of memory on ", device_.name(), ": a loop needs ", bytes,
           " more bytes");
    return memory_.back()->data();
  }

  // A carry is updated in place if the plan allows that. Otherwise it alternates between two
  // buffers, so that the last turn writes the result.
  Carried Begin(const LoopRoutine::Carry& carry) {
    std::byte* const result = results_[carry.result].data;
    const bool in_place =
        carry.input == LoopRoutine::kNone ||
        std::ranges::count(loop_.plan->outputs[carry.output].donors, carry.input) > 0;
    Carried carried{operands_[carry.operand].data, result,
                    in_place ? result : Allocate(carry.bytes)};
    if (loop_.turns % 2 == 0) std::swap(carried.next, carried.spare);
    body_.outputs[carry.output] = carried.next;
    return carried;
  }

  bool IsWrittenInPlace(const LoopRoutine::Rows& rows) const {
    return device_.driver() || rows.row_bytes % cpu::kCacheLine == 0;
  }

  std::byte* RowOf(Arrays arrays, const LoopRoutine::Rows& rows, int64_t turn) const {
    return arrays[rows.array].data +
           (rows.reversed ? loop_.turns - 1 - turn : turn) * rows.row_bytes;
  }

  bool GoesOn() {
    if (!loop_.condition) return true;
    std::byte holds{};
    device_.Finish();
    device_.Download(&holds, carried_[*loop_.condition].value, 1);
    return holds != std::byte{};
  }

  void RunTurn(int64_t turn) {
    for (size_t i = 0; i < carried_.size(); ++i) {
      const LoopRoutine::Carry& carry = loop_.carries[i];
      auto& [value, next, spare] = carried_[i];
      if (carry.input != LoopRoutine::kNone) body_.inputs[carry.input] = value;
      body_.outputs[carry.output] = value = next;
      std::swap(next, spare);
    }
    for (const LoopRoutine::Rows& rows : loop_.scanned)
      body_.inputs[rows.port] = RowOf(operands_, rows, turn);
    for (const LoopRoutine::Rows& rows : loop_.stacked) {
      if (IsWrittenInPlace(rows)) body_.outputs[rows.port] = RowOf(results_, rows, turn);
    }
    body_.RunSteps();
    for (const LoopRoutine::Rows& rows : loop_.stacked) {
      if (!IsWrittenInPlace(rows))
        device_.Copy(RowOf(results_, rows, turn), body_.outputs[rows.port], rows.row_bytes);
    }
  }

  void RequireNoFailure() {
    body_.ReadFaults();
    for (const Failure& failure : body_.failures()) {
      if (failure) throw Error(*failure);
    }
  }

  Device& device_;
  const LoopRoutine& loop_;
  const Arrays operands_, results_;
  Registers registers_;
  const Buffers inputs_;
  Buffers memory_;
  Execution body_;
  absl::InlinedVector<Carried, 4> carried_;
};

}  // namespace

void LoopRoutine::Run(Device& on, Arrays operands, Arrays results) const {
  Turns(on, *this, operands, results).Run();
}

bool LoopRoutine::IsBrief() const {
  const auto is_kernel = [](const PlanStep& step) { return std::holds_alternative<Launch>(step); };
  int64_t work =
      std::min(registers[plan->work], ir::kMaxElements) + kWorkPerStep * std::ssize(plan->steps);
  return std::ranges::all_of(plan->steps, is_kernel) &&
         !__builtin_mul_overflow(work, turns, &work) && device->IsTiny(work) &&
         Unloaded(*plan).empty();
}

}  // namespace stitchjit::devices
