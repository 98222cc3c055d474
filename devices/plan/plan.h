// A finished plan: all that is needed to replay any trace of one signature and size class.
//
// A replay keeps its sizes, scalars and pointers in one array of 64-bit registers: first the
// trace's slots, then the results of the plan's arithmetic, then the plan's pointers. Kernels'
// arguments are copied from there.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "devices/plan/steps.h"
#include "ir/graph.h"

namespace stitchjit::devices {

using Registers = absl::InlinedVector<int64_t, 128>;

// The record in which a kernel reports an index that is out of range.
struct Fault {
  int64_t raised;
  int64_t index;
};

struct Plan {
  // Computes the next register from earlier ones.
  struct Arithmetic {
    // Sums and products saturate, so an absurd size fails to allocate instead of wrapping.
    enum class Op : uint8_t { kConstant, kAdd, kMultiply, kQuotient, kMax, kMin, kLog2, kPow2 };
    Op op;
    int64_t a, b;  // Registers, except that a kConstant has its value in `a`.
  };
  // One of the optimizer's guards, compiled: the register must be within the closed range.
  struct RangeCheck {
    Register value;
    int64_t low, high;
  };
  struct Output {
    Register bytes;
    std::vector<int32_t> donors;  // The inputs whose buffers this output may overwrite.
  };

  // Returns whether this plan serves the slots in `registers`. If it does, the results of the
  // arithmetic are appended to them.
  bool Admit(Registers& registers) const;

  ir::Graph graph;  // Failures spread along its edges.
  std::vector<Arithmetic> arithmetic;
  std::vector<RangeCheck> guards;
  std::vector<BufferAddress> pointers;  // Those that kernels take as arguments.
  std::vector<Output> outputs;
  std::vector<PlanStep> steps;
  // The nodes that check indices. The arena begins with a Fault for each.
  std::vector<ir::NodeId> checked_nodes;
  Register arena_bytes = 0;
  Register scratch_offset = 0;  // In the arena.
  // These two totals leave out the copies, most of which move nothing.
  Register work = 0;
  Register bytes_written = 0;
};

}  // namespace stitchjit::devices
