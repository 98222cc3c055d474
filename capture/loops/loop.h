// A loop whose body has been recorded once, on parameters (see parameters.h).
#pragma once

#include <optional>
#include <vector>

#include "capture/record/tensor.h"

namespace stitchjit::capture {

// Every tensor is real, and on `place`. Whatever else the body reads is the same in every turn.
struct Loop {
  struct Carry {
    Tensor parameter, initial, next;  // All have one dtype and shape.
    bool is_wanted = true;            // Whether the caller reads its last value.

    bool is_invariant() const {
      return next.node.get() == parameter.node.get() && next.tape.get() == parameter.tape.get();
    }
  };
  // A turn gets one row of an array, or gives one. If `reversed`, the first turn has the last row.
  struct Scanned {
    Tensor parameter, rows;
    bool reversed;
  };
  struct Stacked {
    Tensor row;
    bool reversed;
  };

  Place* place;
  int64_t turns;
  std::vector<Carry> carries = {};
  std::vector<Scanned> scanned = {};
  std::vector<Stacked> stacked = {};
  // The number of a carry that is one bool. The loop ends early, before a turn, if that is false.
  std::optional<size_t> condition = std::nullopt;
  // The body handles this fraction of a batch, which is the first axis of every carry and row. So
  // its parameters and results are shorter along that axis. See devices/replay/loop.h.
  int64_t lanes = 1;
};

// Plans the body, and records the loop as one routine, off the tape. Returns the last value of each
// carry, which may be null if it is not wanted, and then each stack. The loop has at least one
// turn, and no stack if it has a condition.
//
// A `companion` is a loop of the same sizes, as in LoopRoutine. Its results follow the first
// loop's.
std::vector<Tensor> RecordLoopRoutine(const Loop& loop, const Loop* companion = nullptr);

}  // namespace stitchjit::capture
