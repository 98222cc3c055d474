// The routine that runs a loop. It holds the plan of the loop's body, and runs that plan's steps
// once for each turn. Between turns only pointers change.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "devices/device.h"

namespace stitchjit::devices {

// The items of a batch may be divided among *lanes*, which run apart, each on a thread of its own.
// The plan and the sizes below are then for one lane, and each carry and row has the lanes' parts
// one after another.
//
// Below, `operand` and `result` number the routine's arrays, and `input` and `output` the plan's.
struct LoopRoutine final : Routine {
  static constexpr int32_t kNone = -1;

  // An array that each turn reads, and replaces for the next turn.
  struct Carry {
    int32_t operand, result;  // The first value, and the last.
    int32_t input, output;    // The input is kNone if the body does not read the carry.
    int64_t bytes;
  };
  // An array of which each turn reads or writes one row.
  struct Rows {
    int32_t array;  // An operand, or a result.
    int32_t port;   // An input, or an output.
    int64_t row_bytes;
    bool reversed;
  };
  // An array that every turn reads.
  struct Invariant {
    int32_t operand;  // kNone for a buffer that holds a routine of the body.
    int32_t input;
    BufferRef buffer;  // If known. Its packed copies then outlast the loop.
  };

  void Run(Device& device, absl::Span<const RoutineArray> operands,
           absl::Span<const RoutineArray> results) const override;
  bool IsBrief() const override;

  const Device* device = nullptr;
  std::shared_ptr<const Plan> plan;
  Registers registers;  // As Plan::Admit left them.
  int64_t turns = 0;
  int64_t lanes = 1;
  // The number of a carry that is one bool. The loop ends early, before a turn, if that is false.
  // Such a loop has one lane.
  std::optional<size_t> condition;
  std::vector<Carry> carries;
  std::vector<Rows> scanned, stacked;
  std::vector<Invariant> invariants;
  // An independent loop that runs beside this one if there are threads to spare, as the other
  // direction of a recurrent layer does. It has as many turns and lanes, and neither has a
  // condition. Its arrays are among this routine's.
  std::shared_ptr<const LoopRoutine> companion;
};

}  // namespace stitchjit::devices
