// The kernel IR: one fused loop nest, as SSA values and the effects that write them to memory.
// Sizes and scalars are arguments, and arrays are addressed by flat offsets, so that equal kernels
// share machine code across calls, layers and traces.
//
// Every kernel iterates over rows and columns. It takes the rows in blocks, and makes one or more
// passes along each row:
//
//   for block:                      one row, or several that must be taken in order
//     for row in block:
//       for column: reduce          pass 0 of a softmax finds the maximum,
//       for column: reduce          pass 1 finds the sum,
//       for column: effects         and the last pass writes
//
// A matmul kernel also has a Contraction. Its one pass is the epilogue, run on each tile.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "ir/dtype.h"
#include "ir/op.h"

namespace stitchjit::optimizer {

using ir::DType;
using ir::Op;

// Sums are taken in blocks. The block sizes decide how a float sum rounds, so all kernels of a
// device share them. A reduction sums each block in its own dtype, and adds the blocks in order in
// float64. A matmul adds its blocks in its own dtype.
inline constexpr int64_t kColumnsPerBlock = 512;  // For a reduction along a row.
inline constexpr int64_t kRowsPerBlock = 64;      // For a reduction down the columns.
inline constexpr int64_t kSimtRowsPerBlock = 16;  // Used instead on a GPU, above 64 rows.
inline constexpr int64_t kDepthPerBlock = 256;    // For a matmul: the size of a k-block.

// A GPU's thread takes kThreadLanes adjacent columns at a time, and about kElementsPerThread in
// all.
inline constexpr int kThreadLanes = 4;
inline constexpr int64_t kElementsPerThread = 16;

// Staging copies strided loads into scratch, transposed, a square tile at a time. So it needs a run
// of as many rows as the widest vector has lanes.
inline constexpr int64_t kMinStagedRows = 16;

// The loops that a value varies with, a bit for each. The value is hoisted out of all other loops.
using Variance = uint8_t;
inline constexpr Variance kByBlock = 1;  // In a matmul's operand, a block is a batch index.
inline constexpr Variance kByRow = 2;
inline constexpr Variance kByColumn = 4;
inline constexpr Variance kBySegment = 8;  // See Contraction::segment.
inline constexpr Variance kByTerm = 16;    // The position in the loop of a kRangeReduce.
const char* AxisName(Variance axis);

using ValueId = int32_t;
inline constexpr ValueId kNoValue = -1;

// The element pointer[base + step * column].
struct Address {
  ValueId pointer, base, step;

  bool operator==(const Address&) const = default;
};

struct Value {
  // The parentheses list the operands. An address counts as three.
  enum class Kind : uint8_t {
    kArgument,   // Argument number `immediate`, which is a size or a scalar.
    kPointer,    // Argument number `immediate`, which is a pointer.
    kLiteral,    // The constant whose bits are `immediate`.
    kLoop,       // The index of the one loop in `varies`.
    kApply,      // The elementwise `op`, applied to the operands.
    kQuotient,   // (numerator, positive divisor): their quotient, rounded down.
    kLoad,       // (address, optional mask). Where the mask is false, the address may be invalid.
    kCheck,      // (index, wrap, size, fault pointer): the index, plus `wrap` if it is negative.
                 // If that is outside [0, size), the check records a fault and gives 0.
    kGuarded,    // (value, check): the value. It keeps an otherwise unused check alive.
    kRowReduce,  // (value): its reduction with `op` along the row.
    kCombine,    // (address, stride, count): `count` partial results, reduced in order with `op`.
    kSearch,     // (pointer, count, value): how many of the sorted elements e have `e op value`.
    // (term, begin, end, size): reduces the term with `op`, over the positions in [begin, end) of
    // an axis of that size. If `immediate` is 1, the result has no columns, and a CPU may fill its
    // vectors with terms.
    kRangeReduce,
    kProduct,  // The element of the matrix product, at this row and column.
  };

  Kind kind = Kind::kLiteral;
  ir::Op op = ir::Op::kAdd;
  ir::DType dtype = ir::DType::kI64;
  Variance varies = 0;
  int32_t first_pass = 0;  // The earliest that can compute it, after the reductions it needs.
  std::array<ValueId, 5> operands = {kNoValue, kNoValue, kNoValue, kNoValue, kNoValue};
  int64_t immediate = 0;

  // The operands that are present. Absent ones come last.
  absl::Span<const ValueId> inputs() const {
    return {operands.data(),
            static_cast<size_t>(std::ranges::find(operands, kNoValue) - operands.begin())};
  }
  Address address() const { return {operands[0], operands[1], operands[2]}; }
  bool IsUnmaskedLoad() const { return kind == Kind::kLoad && operands[3] == kNoValue; }
  bool VariesByColumn() const { return (varies & kByColumn) != 0; }
  int Cost() const;  // In the units of ir::Info(op).cost.
  bool VariesByTerm() const { return (varies & kByTerm) != 0; }

  bool operator==(const Value&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Value& v) {
    return H::combine(std::move(hash), v.kind, v.op, v.varies, v.operands[0], v.operands[1],
                      v.immediate);
  }
};

// A write to memory.
struct Effect {
  enum class Kind : uint8_t {
    kStore,
    kAccumulate,     // memory = op(memory, value)
    kColumnPartial,  // Reduces a block's rows with `op`, to one partial result for each column.
    kRowPartial,     // Reduces each block of columns with `op`. Block i goes to address + i.
    kScan,           // Stores the reduction with `op` of the run's rows, up to and including this.
    kSort,           // Stores the row's argsort: ascending if `op` is kMinimum, else descending.
  };

  Kind kind;
  ir::Op op;
  bool per_row;  // Happens once for each row, not for each element.
  ValueId value;
  Address address;
  // If n > 1, this store and the next n - 1 write adjacent elements, such as a pixel's channels.
  int32_t interleave_factor = 1;

  bool operator==(const Effect&) const = default;
};

// An operand of a matmul, as an expression that is evaluated while the operand is packed. If
// `transposed`, the expression's row is the matrix's column and the reverse. The optimizer chooses
// the form in which consecutive columns are adjacent in memory.
struct MatmulOperand {
  ValueId value;
  bool transposed;

  bool operator==(const MatmulOperand&) const = default;
};

// A batch of products [rows, depth] @ [depth, Kernel::columns]. The index along the depth is k.
struct Contraction {
  // Sets the width of a panel to `columns`, rounded up to whole tiles.
  void CoverColumns(int32_t columns) {
    panel_columns = (columns + tile_columns - 1) / tile_columns * tile_columns;
  }

  MatmulOperand left, right;
  ValueId rows, depth;
  int32_t tile_rows, tile_columns;    // A CPU's micro-tile in registers, or a GPU block's tile.
  int32_t panel_rows, panel_columns;  // The part of the result that a CPU blocks for its cache.
  int32_t k_unroll = 1;               // The unroll factor of the innermost loop, over k.
  int32_t tile_vectors = 2;           // The width of a CPU's micro-tile, in vectors.
  // If present, the left operand is contiguous along k only in segments of this length, such as the
  // rows of a convolution's window. Its expression then has k = segment index * length + column.
  ValueId segment = kNoValue;
  bool packs_left = true;  // If false, the left operand is read in place. Results are the same.

  bool operator==(const Contraction&) const = default;
};

// A value that one pass writes to scratch, so that later passes need not recompute it.
struct SavedValue {
  ValueId value;
  int32_t pass;  // The pass that computes it.

  bool operator==(const SavedValue&) const = default;
};

// Four gathers of consecutive elements, x[i] to x[i + 3]. Each lane loads all four in one access.
using LoadGroup = std::array<ValueId, 4>;

// How the threads of a SIMT device cover a kernel. optimizer/schedule/grid.h describes each form,
// and what `count` and `parts` mean for it.
struct Grid {
  enum class Form : uint8_t { kRows, kCombines, kTiles, kScan, kSort, kSortedWrites, kMatmul };

  Form form = Form::kRows;
  // A team has 2^team_bits threads. In a scan, each thread takes 2^strip_bits elements.
  ValueId count = kNoValue, team_bits = kNoValue, parts = kNoValue, strip_bits = kNoValue;
  int32_t arguments = 0;  // How many each call has.
  int32_t lanes = 0;      // The width of a thread's vectors, or 0 for kThreadLanes.
  int32_t calls = 1;      // How many calls one launch can batch.

  bool operator==(const Grid&) const = default;
};

struct Kernel {
  std::vector<Value> values;  // Each value comes after its operands.
  std::vector<Effect> effects;
  std::vector<SavedValue> saved;
  ValueId columns = kNoValue;
  // A reduction or scan down the columns takes the rows in runs, of `run` rows each, and cuts each
  // run into blocks of `block_rows`. So does a kernel with `staged` loads. If both are absent, a
  // block is one row.
  ValueId run = kNoValue;
  ValueId block_rows = kNoValue;
  // If present, every divisor of the row index is a multiple of this number. All quotients of the
  // row index are then constant over `period` consecutive rows.
  ValueId period = kNoValue;
  std::optional<Contraction> contraction;
  std::optional<Grid> grid;

  // Choices that affect speed, and never a result.
  int32_t vectors = 1;      // The unroll factor of the loop over columns.
  int32_t jammed_rows = 1;  // The unroll-and-jam factor of the row loop: 1, 4 or kRowsPerBlock.
  bool prefetches =
      false;  // Dense and gathered loads are prefetched. Only for a kernel with one pass.
  bool streams = false;          // Dense stores are non-temporal.
  bool rows_as_columns = false;  // The vectors run across the original rows; see narrow_rows.h.
  // Loads that are contiguous down the rows. Each block first transposes them into a buffer.
  std::vector<ValueId> staged;
  std::vector<LoadGroup> load_groups;

  const Value& operator[](ValueId id) const { return values[id]; }
  // The new value, with the variance and the first pass that its operands give it.
  Value Placed(Value value) const;
  bool Has(Effect::Kind kind) const;
  bool Has(Value::Kind kind) const;
  bool OnlyReducesColumns()
      const;                  // Whether unroll-and-jam applies: one pass, all column partials.
  bool HasDenseLeft() const;  // Whether the left operand is a plain load, contiguous along k.
  bool HasRows() const;       // Whether any value depends on the row index.
  std::optional<int64_t> LiteralOf(ValueId id) const;
  ValueId product() const;                            // The kProduct value.
  std::vector<ValueId> ReductionsIn(int pass) const;  // The kRowReduce values that `pass` computes.
  template <typename Predicate>
  std::vector<Effect> EffectsWhere(Predicate wanted) const {
    std::vector<Effect> found = effects;
    std::erase_if(found, [&](const Effect& effect) { return !wanted(effect); });
    return found;
  }
  // The roots and their transitive operands, in the kernel's order. The walk neither includes nor
  // looks past a value that is `skipped`.
  std::vector<ValueId> Closure(
      absl::Span<const ValueId> roots,
      absl::FunctionRef<bool(ValueId)> skipped = [](ValueId) { return false; }) const;
  // The values that the loop of a kRangeReduce computes at each position.
  std::vector<ValueId> LoopOf(const Value& reduction) const;
  bool StoresDensely(const Effect& effect) const;
  int last_pass() const;
  // The work for one element, in the units of ir::Info(op).cost. A contraction is not counted.
  int64_t Cost() const;

  // The kernel as a readable loop nest. This text is also the kernel's cache key, so it must show
  // every field that cannot be derived from the others or from the device.
  std::string ToString() const;

  bool operator==(const Kernel&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Kernel& kernel) {
    return H::combine(std::move(hash), kernel.values);
  }
};

}  // namespace stitchjit::optimizer
