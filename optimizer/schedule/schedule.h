// The optimizer's result: kernels, the order of their launches, and where each array lives.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "optimizer/fusion/fuse.h"
#include "optimizer/kernel/kernel.h"
#include "optimizer/loops/index_algebra.h"
#include "optimizer/size_class.h"

namespace stitchjit::optimizer {

struct Argument {
  enum class Kind : uint8_t {
    kNumber,  // The size or scalar `number`.
    kArray,   // A pointer to array `id`.
    kFault,   // A pointer to where node `id` reports a bad index.
  };

  Kind kind = Kind::kNumber;
  int32_t id = -1;
  Polynomial number = 0;

  bool operator==(const Argument&) const = default;
};

// What a call does to one array.
struct Use {
  ArrayId array;
  bool writes;
  bool aligned;         // It touches each element only in the iteration of the same number.
  bool by_row = false;  // The array has as many rows as the call, and each touches only its own.
};

// The sizes of each matrix of a matmul's batch.
struct Matrices {
  Polynomial rows, depth;
  std::optional<Weights> weights;
};

// One side of a matmul as a vendor's library takes it. Strides count elements.
struct StridedMatrix {
  ArrayId array;
  Polynomial offset, line_stride, batch_stride;
  bool transposed;  // Its lines are columns.
};

struct LibraryProduct {
  std::array<StridedMatrix, 2> sides;
  ArrayId result;
  Polynomial batch, rows, depth, columns;
};

// On a SIMT device, a call is launched once for each round, and rounds share scratch.
struct Rounds {
  Polynomial count, last_blocks, scratch_bytes;
};

// One kernel applied to one set of arguments.
struct Call {
  // In place of a kernel: it copies the array of its first use to that of its second.
  static constexpr int32_t kCopy = -1;
  static constexpr int32_t kLibrary = -2;  // Or it has a `product`.
  static constexpr int32_t kCustom = -3;  // Or its uses are a custom op's operands, and its result.

  bool has_kernel() const { return kernel >= 0; }

  int32_t kernel = kCopy;
  std::vector<Argument> arguments;
  Polynomial rows;
  Polynomial blocks, columns;  // The grid that threads share out.
  Polynomial work;             // In the units of the op table.
  Polynomial bytes_written;
  bool writes_in_place = false;
  std::optional<Matrices> matrices;
  std::optional<LibraryProduct> product;
  std::optional<Rounds> rounds;
  std::vector<Use> uses;
  std::vector<ir::NodeId> nodes;  // The roots that it computes.
};

// Calls that start together: a copy, independent calls of one kernel, or a chain (see chains.h).
struct Step {
  bool is_copy() const { return calls[0].kernel == Call::kCopy; }
  bool is_library() const { return calls[0].kernel == Call::kLibrary; }
  bool is_custom() const { return calls[0].kernel == Call::kCustom; }
  bool is_chain() const { return !banded.empty(); }

  std::vector<Call> calls;
  std::vector<ArrayId> banded = {};  // What only this chain uses.
};

struct Home {
  enum class Kind : uint8_t { kNone, kInput, kOutput, kCell, kBand };

  Kind kind = Kind::kNone;
  int32_t number = 0;

  bool operator==(const Home&) const = default;
};

struct MemoryPlan {
  std::vector<Home> homes;  // By array.
  // The parts of the arena. Each is as large as the largest of the byte counts that take turns in
  // it.
  std::vector<std::vector<Polynomial>> cells;
  // For each output, the inputs whose buffer it may take if nothing else needs them.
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

  // The graph, the launches, the kernels' loop nests, and why each fusion stopped.
  std::string ToString() const;
};

// These add to a kernel a value, or a number that the call passes, unless it has that already.
ValueId Append(Kernel& kernel, const Value& value);
ValueId Pass(Kernel& kernel, Call& call, const Polynomial& number);

}  // namespace stitchjit::optimizer
