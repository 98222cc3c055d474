// The structure of a kernel: all that its code depends on, and no size, rank or scalar. Equal
// kernels share machine code, across calls, layers and traces.
//
// Every kernel covers a space of rows by columns. It takes rows in blocks, and makes one or more
// passes along the columns of each:
//
//   for block:                      one row, or part of a `run` of rows that must go in order
//     for row in block:
//       for column: ...             a pass for each stage of row reductions
//       for column: effects         the last pass writes
//
// A matmul kernel is the same, with a contraction that feeds the last pass tile by tile.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/dtype.h"
#include "ir/op.h"

namespace stitchjit::optimizer {

// These fix the order of float sums, so they are the same for every kernel of a device.
// Elements are summed in their dtype within a block, and blocks are added in order in float64.
inline constexpr int64_t kColumnsPerBlock = 512;  // Of a reduction along a row.
inline constexpr int64_t kRowsPerBlock = 64;      // Of a reduction down the columns.
inline constexpr int64_t kSimtRowsPerBlock =
    16;  // The same for more rows than that, on a SIMT device.
inline constexpr int64_t kDepthPerBlock = 256;  // Of a matmul, whose blocks add in its dtype.

// A run of rows whose loads are staged has at least this many: the lanes of the widest vector.
inline constexpr int64_t kMinStagedRows = 16;

// The loops that a value changes with, as a set. It is computed outside the others.
using Variance = uint8_t;
inline constexpr Variance kByBlock = 1;  // In a matmul's operand: by matrix of the batch.
inline constexpr Variance kByRow = 2;
inline constexpr Variance kByColumn = 4;
inline constexpr Variance kBySegment = 8;  // Of the depth, in a matmul's left side.
const char* AxisName(Variance axis);

using ValueId = int32_t;
inline constexpr ValueId kNoValue = -1;

// The element is at base + step * column. Among a value's operands it takes three places.
struct Address {
  ValueId pointer, base, step;
};

struct Value {
  enum class Kind : uint8_t {
    kArgument,   // Argument number `immediate`: a size or a scalar.
    kPointer,    // The same, for a pointer.
    kLiteral,    // The element whose bits are `immediate`.
    kLoop,       // The position along the axis in `varies`.
    kApply,      // The elementwise `op`.
    kQuotient,   // (numerator, positive divisor), rounded down.
    kLoad,       // (address, optional condition). Where that is false, the address may be anything.
    kCheck,      // (index, what to add if it is negative, size, fault pointer): in [0, size).
    kGuarded,    // (value, check): the value, once the check has run.
    kRowReduce,  // (value) folded with `op` over the row.
    kCombine,    // (address, stride, count): partial results folded with `op`, in order.
    kSearch,     // (pointer, count, value): how many of the sorted elements are `op` the value.
    kProduct,    // The contraction's element.
  };

  Kind kind = Kind::kLiteral;
  ir::Op op = ir::Op::kAdd;
  ir::DType dtype = ir::DType::kI64;
  Variance varies = 0;
  int32_t stage = 0;  // The first pass in which it can be known.
  std::array<ValueId, 5> operands = {kNoValue, kNoValue, kNoValue, kNoValue, kNoValue};
  int64_t immediate = 0;

  Address address() const { return {operands[0], operands[1], operands[2]}; }

  bool operator==(const Value&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Value& v) {
    return H::combine(std::move(hash), v.kind, v.op, v.dtype, v.varies, v.operands, v.immediate);
  }
};

struct Effect {
  enum class Kind : uint8_t {
    kStore,
    kAccumulate,     // Folds the value into memory with `op`.
    kColumnPartial,  // The same, but each block starts from the neutral element.
    kRowPartial,     // Folds each block of columns; the address is that of the row's first.
    kScan,           // Stores the fold of the run's rows so far.
    kSort,  // Stores the row's columns in the order of their values, the `op` of all first.
  };

  Kind kind;
  ir::Op op;
  bool per_row;  // Happens once for each row, not for each element.
  ValueId value;
  Address address;
  int32_t interleaves = 1;  // So many stores, from this one, fill memory in turn, an element each.
};

// One side of a matmul, as an expression that packing evaluates. Its rows and columns are those of
// the matrix, or swapped if `transposed`, whichever makes columns adjacent in memory.
struct Factor {
  ValueId value;
  bool transposed;
};

struct Contraction {
  // Makes panels of the fewest tiles that have so many.
  void CoverColumns(int32_t columns) {
    panel_columns = (columns + tile_columns - 1) / tile_columns * tile_columns;
  }

  Factor left, right;
  ValueId rows, depth;                // Of each matrix in the batch.
  int32_t tile_rows, tile_columns;    // What the registers hold.
  int32_t panel_rows, panel_columns;  // What the cache holds.
  int32_t levels = 1;                 // Of depth, in each turn of the innermost loop.
  int32_t tile_vectors = 2;           // Across a tile, on a CPU.
  // If present, the left side's depth comes in segments of this length, and its columns are those
  // of one segment.
  ValueId segment = kNoValue;
  bool packs_left = true;  // If not, tiles read that side where it is. It changes no result.
};

// A value that a later pass reads from scratch instead of computing it again.
struct Kept {
  ValueId value;
  int32_t pass;  // The one that computes it.
};

// Four loads of adjacent elements. A lane that has to fetch its own takes them together.
using Quad = std::array<ValueId, 4>;

// How the threads of a SIMT device cover a kernel. See grid.h for each form and its numbers.
struct Grid {
  enum class Form : uint8_t { kRows, kCombines, kTiles, kScan, kSort, kSortedWrites, kMatmul };

  Form form = Form::kRows;
  ValueId count = kNoValue, team_bits = kNoValue, parts = kNoValue, strip_bits = kNoValue;
  int32_t arguments = 0;  // Of each call.
  int32_t lanes = 0;      // Of a thread, where that is more than kThreadLanes.
  int32_t calls = 1;      // That one launch has room for.
};

struct Kernel {
  std::vector<Value> values;  // Operands come first.
  std::vector<Effect> effects;
  std::vector<Kept> kept;
  ValueId columns = kNoValue;
  ValueId run = kNoValue;         // If absent, each block is one row.
  ValueId block_rows = kNoValue;  // Present with `run`.
  // Every quotient of the row is constant within runs of this length. Absent if there is no such.
  ValueId period = kNoValue;
  std::optional<Contraction> contraction;
  std::optional<Grid> grid;

  // None of these changes a result.
  int32_t vectors = 1;      // How many a loop takes at a time.
  int32_t jammed_rows = 1;  // Folded into the column partials at a time: 1, 4 or kRowsPerBlock.
  bool prefetches = false;  // Its one pass asks for dense reads ahead of time.
  bool streams = false;     // Its dense stores bypass the caches.
  bool rows_as_columns = false;  // Its rows, of `period` columns, run along the blocks of its grid.
  std::vector<ValueId>
      staged;  // Loads that run down the rows, so each block transposes them first.
  std::vector<Quad> quads;

  const Value& operator[](ValueId id) const { return values[id]; }
  bool Has(Effect::Kind kind) const;
  bool Has(Value::Kind kind) const;
  bool OnlyFoldsColumns() const;  // In one plain pass, so that its rows can be jammed.
  bool HasDenseLeft() const;      // A matmul's left side is in memory as it is, along its depth.
  bool HasRows() const;           // That anything depends on.
  std::optional<int64_t> LiteralOf(ValueId id) const;
  ValueId product() const;  // The value that is its contraction's element.
  template <typename Predicate>
  std::vector<Effect> EffectsWhere(Predicate wanted) const {
    std::vector<Effect> found = effects;
    std::erase_if(found, [&](const Effect& effect) { return !wanted(effect); });
    return found;
  }
  bool StoresDensely(const Effect& effect) const;
  int last_pass() const;
  // The work on one element, in the units of the op table, without the contraction.
  int64_t Cost() const;

  // The kernel as a readable loop nest. It omits only what follows from the rest and from the
  // device, so it is also the kernel's cache key.
  std::string ToString() const;
};

}  // namespace stitchjit::optimizer
