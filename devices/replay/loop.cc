#include "devices/replay/loop.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "devices/cpu/cpu_device.h"
#include "devices/cpu/tiling.h"
#include "devices/cpu/topology.h"
#include "devices/replay/execution.h"
#include "devices/replay/replay.h"

namespace stitchjit::devices {
namespace {

using Arrays = absl::Span<const RoutineArray>;

// The work that a step is worth however little it computes: about 50 ns.
constexpr int64_t kWorkPerStep = 2000;
// Code is chosen once for each round of turns, and lanes wait for each other only between rounds.
constexpr int64_t kTurnsPerRound = 64;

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

// The turns of one lane.
class Lane {
 public:
  Lane(Device& device, const LoopRoutine& loop, int64_t number, Arrays operands, Arrays results,
       const Buffers& inputs)
      : device_(device),
        loop_(loop),
        number_(number),
        operands_(operands),
        results_(results),
        registers_(loop.registers),
        body_(device, *loop.plan, registers_, inputs,
              Allocate(registers_[loop.plan->arena_bytes])) {
    for (const LoopRoutine::Carry& carry : loop.carries) carried_.push_back(Begin(carry));
    for (const LoopRoutine::Rows& rows : loop.stacked) {
      if (IsWrittenInPlace(rows)) body_.outputs[rows.port] = results[rows.array].data;
    }
    // Packing weights runs the start of a kernel, which may load from any input.
    for (const LoopRoutine::Carry& carry : loop.carries) {
      if (carry.input != LoopRoutine::kNone)
        body_.inputs[carry.input] = operands[carry.operand].data;
    }
    for (const LoopRoutine::Rows& rows : loop.scanned)
      body_.inputs[rows.port] = operands[rows.array].data;
    // The body's other outputs, and rows that cannot be written in place, get memory of their own.
    for (size_t i = 0; i < body_.outputs.size(); ++i) {
      if (!body_.outputs[i]) body_.outputs[i] = Allocate(registers_[loop.plan->outputs[i].bytes]);
    }
  }

  Execution& body() { return body_; }

  bool GoesOn() {
    if (!loop_.condition) return true;
    std::byte holds{};
    device_.Finish();
    device_.Download(&holds, carried_[*loop_.condition].value, 1);
    return holds != std::byte{};
  }

  // `run_body` runs the body's steps.
  void RunTurn(int64_t turn, auto run_body) {
    Advance(turn);
    run_body();
    for (const LoopRoutine::Rows& rows : loop_.stacked) {
      if (!IsWrittenInPlace(rows))
        std::memcpy(RowOf(results_, rows, turn), body_.outputs[rows.port], rows.row_bytes);
    }
    // Reading the faults drains a GPU's queue, which only a condition does anyway.
    if (!device_.driver() || loop_.condition) RequireNoFailure();
  }

  void Finish() {
    RequireNoFailure();
    for (size_t i = 0; i < carried_.size(); ++i) {
      const LoopRoutine::Carry& carry = loop_.carries[i];
      std::byte* const result = results_[carry.result].data + number_ * carry.bytes;
      if (carried_[i].value != result) device_.Copy(result, carried_[i].value, carry.bytes);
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
  // buffers, so that the last turn writes the result. Lanes must not share a cache line of it.
  Carried Begin(const LoopRoutine::Carry& carry) {
    std::byte* const last = loop_.lanes == 1 ? results_[carry.result].data : Allocate(carry.bytes);
    const bool in_place =
        carry.input == LoopRoutine::kNone ||
        std::ranges::count(loop_.plan->outputs[carry.output].donors, carry.input) > 0;
    Carried carried{operands_[carry.operand].data + number_ * carry.bytes, last,
                    in_place ? last : Allocate(carry.bytes)};
    if (loop_.turns % 2 == 0) std::swap(carried.next, carried.spare);
    body_.outputs[carry.output] = carried.next;
    return carried;
  }

  bool IsWrittenInPlace(const LoopRoutine::Rows& rows) const {
    return device_.driver() || rows.row_bytes % cpu::kCacheLine == 0;
  }

  std::byte* RowOf(Arrays arrays, const LoopRoutine::Rows& rows, int64_t turn) const {
    const int64_t row = rows.reversed ? loop_.turns - 1 - turn : turn;
    return arrays[rows.array].data + (row * loop_.lanes + number_) * rows.row_bytes;
  }

  void Advance(int64_t turn) {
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
  }

  void RequireNoFailure() {
    body_.ReadFaults();
    for (const Failure& failure : body_.failures()) {
      if (failure) throw Error(*failure);
    }
  }

  Device& device_;
  const LoopRoutine& loop_;
  const int64_t number_;
  const Arrays operands_, results_;
  Registers registers_;
  Buffers memory_;
  Execution body_;
  absl::InlinedVector<Carried, 4> carried_;
};

// One run of a loop.
struct LoopRun {
  LoopRun(Device& device, const LoopRoutine& loop, Arrays operands, Arrays results)
      : loop(loop), inputs(InputsOf(loop, operands)) {
    while (std::ssize(lanes) < loop.lanes)
      lanes.push_back(
          std::make_unique<Lane>(device, loop, std::ssize(lanes), operands, results, inputs));
  }

  const LoopRoutine& loop;
  const Buffers inputs;
  absl::InlinedVector<std::unique_ptr<Lane>, 4> lanes;
};

bool IsTiny(const LoopRoutine& loop) {
  int64_t work = std::min(loop.registers[loop.plan->work], ir::kMaxElements) +
                 kWorkPerStep * std::ssize(loop.plan->steps);
  return !__builtin_mul_overflow(work, loop.turns, &work) &&
         !__builtin_mul_overflow(work, loop.lanes, &work) && loop.device->IsTiny(work);
}

// Whether threads would share any launch of a turn.
bool HasLargeStep(const LoopRoutine& loop) {
  bool found = false;
  ForEachLaunch(loop.plan->steps, [&](const Launch& launch) {
    int64_t work = 0;
    for (const Launch::Dispatch& dispatch : launch.dispatches)
      found |=
          cpu::IsWorthSharing(work += std::min(loop.registers[dispatch.work], ir::kMaxElements));
  });
  return found;
}

// Whether each lane should stay on one thread.
bool SuitsRounds(const LoopRun& run) {
  return !run.loop.condition && run.lanes[0]->body().CanRunSerially() &&
         (run.loop.lanes > 1 || !HasLargeStep(run.loop));
}

// Each turn's launches may use all threads.
void RunInTurn(const LoopRun& run) {
  for (const std::unique_ptr<Lane>& lane : run.lanes) {
    for (int64_t turn = 0; turn < run.loop.turns && lane->GoesOn(); ++turn)
      lane->RunTurn(turn, [&] { lane->body().RunSteps(); });
    lane->Finish();
  }
}

// Runs a loop, and perhaps its companion. The last turn of a round is timed, as the caches are warm
// by then. Both may have one plan, whose tuners serve one run at a time, so only the first is
// tuned.
void RunInRounds(Device& device, absl::Span<const LoopRun* const> runs) {
  const LoopRoutine& loop = runs[0]->loop;
  const int64_t lanes = loop.lanes * std::ssize(runs);
  const int64_t threads = IsTiny(loop) ? 1 : lanes;
  for (int64_t first = 0; first < loop.turns; first += kTurnsPerRound) {
    const int64_t end = std::min(first + kTurnsPerRound, loop.turns);
    absl::InlinedVector<Execution::Prepared, 2> launches;
    for (const LoopRun* const run : runs)
      launches.push_back(run->lanes[0]->body().Prepare((end - first) * loop.lanes, run == runs[0]));
    cpu::PoolOf(device).ForEach(threads, [&](int64_t thread, int) {
      for (int64_t number = thread; number < lanes; number += threads) {
        Lane& lane = *runs[number / loop.lanes]->lanes[number % loop.lanes];
        Execution::Prepared& own = launches[number / loop.lanes];
        for (int64_t turn = first; turn < end; ++turn)
          lane.RunTurn(turn, [&] { lane.body().RunSerially(own, number == 0 && turn + 1 == end); });
      }
    });
  }
  for (const LoopRun* const run : runs) {
    for (const std::unique_ptr<Lane>& lane : run->lanes) lane->Finish();
  }
}

void RunAlone(Device& device, const LoopRun& run) {
  SuitsRounds(run) ? RunInRounds(device, {&run}) : RunInTurn(run);
}

}  // namespace

void LoopRoutine::Run(Device& on, Arrays operands, Arrays results) const {
  const LoopRun own(on, *this, operands, results);
  if (!companion) return RunAlone(on, own);
  const LoopRun other(on, *companion, operands, results);
  if (2 * lanes <= on.workers() && SuitsRounds(own) && SuitsRounds(other))
    return RunInRounds(on, {&own, &other});
  RunAlone(on, own);
  RunAlone(on, other);
}

// A copy may be large enough to need other threads.
bool LoopRoutine::IsBrief() const {
  const auto only_launches = [](const PlanStep& step) {
    return std::holds_alternative<Launch>(step) || std::holds_alternative<Chain>(step);
  };
  return IsTiny(*this) && std::ranges::all_of(plan->steps, only_launches) &&
         Unloaded(*plan).empty() && (!companion || companion->IsBrief());
}

}  // namespace stitchjit::devices
