// The optimizer's result: kernels, the steps that run them, and where each array is stored.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/graph.h"
#include "ir/primitives/routines.h"
#include "optimizer/facts/size_class.h"
#include "optimizer/fusion/fuse.h"
#include "optimizer/kernel/kernel.h"
#include "optimizer/loops/index_algebra.h"

namespace stitchjit::optimizer {

struct KernelArgument {
  enum class Kind : uint8_t {
    kNumber,  // The size or scalar `number`.
    kArray,   // A pointer to array `id`.
    kFault,   // A pointer to where node `id` reports a bad index.
  };

  Kind kind = Kind::kNumber;
  int32_t id = -1;
  Polynomial number = 0;

  bool operator==(const KernelArgument&) const = default;
};

// A read or a write of one array.
struct Use {
  ArrayId array;
  bool writes;
  bool aligned = false;  // Iteration i touches only element i.
};

// The sizes of each matrix in a matmul's batch.
struct Matrices {
  Polynomial rows, depth;
  std::optional<Weights> weights;
};

// A GPU sorts or scans by running one kernel for several rounds, which share their scratch.
struct Rounds {
  Polynomial count, last_blocks, scratch_bytes;
};

// One kernel applied to one set of arguments.
struct KernelCall {
  int32_t kernel = -1;  // Its position in Schedule::kernels.
  std::vector<KernelArgument> arguments;
  Polynomial rows;
  Polynomial blocks, columns;  // The grid that threads divide among them.
  Polynomial work;             // In the units of the op table.
  Polynomial bytes_written;
  bool writes_in_place = false;
  bool is_interchanged = false;
  std::optional<Matrices> matrices;
  std::optional<Rounds> rounds;
  std::vector<Use> uses;
  Members statements;
  std::vector<ir::NodeId> nodes;  // The roots that it computes.
};

// Independent calls of one kernel, which start together.
struct LaunchStep {
  std::vector<KernelCall> calls;
};

// Copies the base of an in-place write into the write's result, before the write runs.
struct CopyStep {
  ArrayId from, to;
};

// Calls that take turns on each band of rows; see chains.h.
struct ChainStep {
  // The part of a call's grid that belongs to each row; see Chain::Share in devices/plan/steps.h.
  struct Share {
    bool of_columns = false;
    Polynomial per_row = 1;
    int64_t granule = 1;
  };

  Polynomial rows;
  std::vector<KernelCall> calls = {};
  std::vector<Share> shares = {};      // By call.
  std::vector<ArrayId> intermediates;  // Only this chain uses them, so only bands of them exist.
};

// Runs code that we do not generate; see routines.h.
struct RoutineStep {
  // Part of an array. The offset counts elements. Without axes, it is the whole array.
  struct View {
    ArrayId array;
    Polynomial offset = 0;
    std::vector<ir::StridedAxis<Polynomial>> axes = {};
  };

  ir::RoutineKind kind;
  ir::NodeId node;
  std::optional<int32_t> holder = std::nullopt;  // The input that holds a recorded routine.
  std::vector<View> operands = {}, results = {};
};

using Step = std::variant<LaunchStep, CopyStep, ChainStep, RoutineStep>;

// The calls of a launch or a chain. Other steps have none.
absl::Span<const KernelCall> CallsOf(const Step& step);

// Visits the uses of a copy or a routine, or those of each kernel call in turn.
void ForEachUseList(const Step& step, absl::FunctionRef<void(absl::Span<const Use>)> visit);

// The memory that holds an array.
struct Allocation {
  enum class Kind : uint8_t { kNone, kInput, kOutput, kRegion, kBand };

  Kind kind = Kind::kNone;
  int32_t number = 0;  // Of the input, the output, or the region of the arena.

  bool operator==(const Allocation&) const = default;
};

struct MemoryPlan {
  std::vector<Allocation> allocations;  // By array.
  // By region of the arena: the sizes in bytes of the arrays that it holds, one after another.
  std::vector<std::vector<Polynomial>> regions;
  // By output: the inputs whose buffers it may take over, if nothing else needs them.
  std::vector<std::vector<int32_t>> donors;
};

struct Schedule {
  ir::Graph graph;
  IndexAlgebra algebra;  // Defines the variables of the polynomials here.
  std::vector<Guard> guards = {};
  std::vector<Array> arrays = {};
  std::vector<Kernel> kernels = {};
  std::vector<Step> steps = {};
  MemoryPlan memory = {};
  std::vector<Boundary> boundaries = {};

  // The graph, the steps, the kernels' loop nests, and why each fusion stopped.
  std::string ToString() const;
};

// Returns the position of `item` in the list, and appends it first if it is missing.
template <typename T>
int32_t FindOrAppend(std::vector<T>& list, const T& item) {
  const auto position = static_cast<int32_t>(std::ranges::find(list, item) - list.begin());
  if (position == std::ssize(list)) list.push_back(item);
  return position;
}

}  // namespace stitchjit::optimizer
