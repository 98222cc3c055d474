// Runs a loop for any front end: sj_scan, programs and ONNX.
#pragma once

#include <array>
#include <vector>

#include "absl/functional/function_ref.h"
#include "capture/program/value.h"

namespace stitchjit::capture {

struct LoopRequest {
  struct Carry {
    Value initial;
    bool is_wanted = true;  // If not, its result may be nothing.
  };
  // Each turn gets one row of a scanned array, and gives one row of each stack. If `reversed`, the
  // first turn has the last row.
  struct Scanned {
    Tensor rows;
    bool reversed = false;
  };
  struct Stack {
    bool reversed = false;
    Value if_empty = {};  // If given, the result of a loop with no turns.
  };

  std::vector<Carry> carries = {};
  std::vector<Scanned> scanned = {};
  std::vector<Stack> stacks = {};
  // The length of the scanned arrays. If there are none, only a loop with a condition may omit it.
  std::optional<int64_t> turns = std::nullopt;
  // The first carry has one element, and the loop ends early, before a turn, if that is zero.
  bool has_condition = false;
  // Set this to promise that nothing in the loop needs a gradient, and that the first axis of every
  // carry and row is a batch of independent items, whose bits do not depend on its size. Threads
  // may then divide the batch. It estimates the work of one turn for one item, as in
  // Launch::Dispatch.
  std::optional<int64_t> work_per_item = std::nullopt;
};

// Maps the carries and a row of each scanned array to the next carries and a row of each stack. A
// stack's row may be nothing, in every turn, and so is that stack then.
using LoopBody = absl::FunctionRef<std::vector<Value>(absl::Span<const Value>)>;

// Returns the last carries, and then the stacks.
//
// It first calls the body once, on parameters, to record one routine for all turns. That fails if
// the body throws, needs the elements of a parameter, draws random numbers, writes to a tensor from
// outside, takes a gradient that earlier turns would add to, moves a parameter's
// value to another device, or changes the type of a carry. It then calls the body for each turn.
//
// A loop with a condition waits to learn its number of turns, if it has stacks or is on the tape.
std::vector<Value> RunLoop(Place& place, const LoopRequest& request, LoopBody body);

// As RunLoop for each of two independent loops, which threads may run at once if they give their
// `work_per_item`. They have the same sizes and no condition, and their bodies can be recorded
// once.
std::array<std::vector<Value>, 2> RunLoopPair(Place& place, const LoopRequest& first,
                                              LoopBody first_body, const LoopRequest& second,
                                              LoopBody second_body);

}  // namespace stitchjit::capture
