// A finished plan: all that replay needs, for every trace of one signature and size class.
//
// Sizes, scalars and pointers meet in one file of 64-bit registers: first the trace's slots, then
// the results of the plan's arithmetic, then its pointers. Kernels' arguments are copied from
// there.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "ir/graph.h"

namespace stitchjit::devices {

using Register = int32_t;
using Registers = absl::InlinedVector<int64_t, 128>;

// Machine code, made on first need.
class Kernel {
 public:
  virtual ~Kernel() = default;
  // Null until Load has returned.
  void* entry() const { return entry_.load(std::memory_order_acquire); }
  // Thread-safe. Returns true if it had to compile.
  virtual bool Load() = 0;
  // Whether Load needs a Headroom.
  virtual bool may_compile() const { return false; }
  // For logs and timelines.
  virtual int64_t number() const = 0;

 protected:
  std::atomic<void*> entry_ = nullptr;
};

// Where a kernel reports an index that is out of range.
struct Fault {
  int64_t raised;
  int64_t index;
};

struct Launch;

// Picks the code for each run of one launch, among versions of its kernel that give the same bits.
// Runs never overlap.
class Site {
 public:
  virtual ~Site() = default;
  // The launch's own kernel is loaded.
  virtual void* Enter(const Launch& launch, const int64_t* registers) = 0;
  // Until then, each run ends with a Leave.
  virtual bool settled() const = 0;
  virtual void Leave(int64_t nanoseconds) = 0;
};

// Picks the height of the bands for each run of one chain.
class ChainSite {
 public:
  virtual ~ChainSite() = default;
  // One of Chain::kHeights, or 0 to leave it open.
  virtual int64_t Enter(int64_t work) = 0;
  virtual void Leave(int64_t nanoseconds) = 0;
};

// Launches of one call each, over the same rows, of which each needs only its own rows of the
// others' results. A band of rows can therefore pass through them all while it is in cache, and
// what they hand on need not exist whole.
struct Chain {
  // Each is a whole number of any matmul's strips. The first is the usual one.
  static constexpr std::array<int64_t, 3> kHeights = {48, 96, 24};
  // A thread's band of an array takes up to this much more than its rows.
  static constexpr int64_t kBandPadding = 128;

  struct Array {
    Register pointer, row_bytes;
  };

  int32_t length;
  Register matrices, matrix_rows;  // The rows, as the matmuls group them.
  Register held_rows;  // That each array has room for. If it is all, the launches may run apart.
  std::vector<Array> arrays;
  std::vector<Register> panels;     // By launch: where in scratch a matmul may pack right sides.
  std::shared_ptr<ChainSite> site;  // May be null.
};

struct Launch {
  // A matmul's right side that is one matrix within an input.
  struct Weights {
    int32_t input;
    std::array<Register, 8> layout;  // Where its elements are, and how wide a packed tile is.
  };

  // On a GPU a call may be launched several times, the last with other blocks.
  struct Rounds {
    Register count, last_blocks;
  };

  struct Call {
    std::vector<Register> arguments;
    Register blocks, columns;  // Any tile of this grid can run by itself. A GPU has only blocks.
    Register work;             // Roughly, in vector-lane instructions.
    Register panel_bytes = 0;  // Of a matmul: one right side, packed.
    std::optional<Weights> weights = std::nullopt;
    std::optional<Rounds> rounds = std::nullopt;
  };

  bool is_matmul() const { return rows_per_block != 0; }
  bool is_copy() const { return !kernel && !product && !custom; }

  // Without a kernel there is one call, which does one of these:
  //   - copies: (to, from, bytes);
  //   - has the vendor's library make a `product` of that dtype: (result, batch, rows, depth,
  //     columns, and for each side its array, offset, line stride, batch stride and whether it is
  //     transposed);
  //   - computes the `custom` node: (its CustomCall, its other operands, result).
  std::shared_ptr<Kernel> kernel;
  std::shared_ptr<Site> site;  // Null if the kernel is to stay as it is.
  std::vector<Call> calls;
  int64_t column_granule = 0;  // Tiles begin at its multiples. If 0, they span all columns.
  int64_t rows_per_block = 0;  // Of a matmul, whose tiles are best square. Otherwise 0.
  Register scratch_bytes = 0;  // For each tile that runs at once.
  int32_t calls_at_once = 1;   // On a GPU.
  std::optional<Chain> chain = std::nullopt;  // The one that it begins.
  std::optional<ir::DType> product = std::nullopt;
  std::optional<ir::NodeId> custom = std::nullopt;
};

struct Plan {
  struct Arithmetic {
    // Sums and products saturate, so an absurd size fails to allocate instead of wrapping.
    enum class Op : uint8_t { kConstant, kAdd, kMultiply, kQuotient, kMax, kMin, kLog2, kPow2 };
    Op op;
    int64_t a, b;  // Registers, or in `a` the constant.
  };
  struct Guard {
    Register value;
    int64_t low, high;
  };
  struct Pointer {
    enum class Into : uint8_t { kInput, kOutput, kArena };
    Into into;
    int32_t where;  // The input's or output's number, or the register of an offset.
  };
  struct Output {
    Register bytes;
    std::vector<int32_t> donors;  // The inputs that it may overwrite.
  };

  // Appends the arithmetic's results to the slots in `registers`, and returns whether this plan
  // serves them. If not, it leaves only the slots.
  bool Admit(Registers& registers) const;

  ir::Graph graph;  // Failures follow its edges.
  std::vector<Arithmetic> arithmetic;
  std::vector<Guard> guards;
  std::vector<Pointer> pointers;
  std::vector<Output> outputs;
  std::vector<Launch> launches;
  std::vector<ir::NodeId> fault_sites;  // The arena begins with a Fault for each.
  Register arena_bytes = 0;
  Register scratch_offset = 0;  // In the arena.
  // These two leave out its copies, which mostly move nothing.
  Register work = 0;
  Register bytes_written = 0;
};

}  // namespace stitchjit::devices
