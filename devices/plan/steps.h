// The steps of a plan. A step holds no sizes: it names the registers (see plan.h) that will.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "devices/plan/executable.h"
#include "ir/graph.h"
#include "ir/primitives/routines.h"

namespace stitchjit::devices {

using Register = int32_t;

// Where an array starts. Each replay has its own buffers, and resolves this to a pointer.
struct BufferAddress {
  enum class Space : uint8_t { kInput, kOutput, kArena };

  Space space;
  int32_t index;  // The input's or output's number. In the arena, the register of a byte offset.

  bool operator==(const BufferAddress&) const = default;
};

struct Launch;

// Chooses the code for each run of one launch, among versions of its kernel that give the same
// bits. Runs of one launch never overlap.
class LaunchTuner {
 public:
  virtual ~LaunchTuner() = default;
  // Returns the entry point to run. The launch's own executable must be loaded.
  virtual void* Choose(const Launch& launch, const int64_t* registers) = 0;
  // Until the choice is settled, time each run and report it.
  virtual bool settled() const = 0;
  virtual void Report(int64_t nanoseconds) = 0;
};

// Runs one kernel on one or more independent sets of arguments.
struct Launch {
  // Identifies a matmul's right operand that is a single matrix within an input, so that the CPU
  // can keep its packed form from one replay to the next.
  struct PackingKey {
    int32_t input;
    std::array<Register, 8> layout;  // The matrix's offset, strides and sizes, and the tile width.
  };

  // A GPU sorts or scans by running one kernel for several rounds.
  struct Rounds {
    Register count;
    Register last_blocks;  // The last round has a grid of its own.
  };

  // One set of arguments, and the grid to run them over.
  struct Dispatch {
    std::vector<Register> arguments;
    Register blocks, columns;  // Any tile of this grid can run by itself. A GPU has only blocks.
    Register work;             // An estimate, in instructions times vector lanes.
    Register panel_bytes = 0;  // For a matmul, the size of one packed right operand.
    std::optional<PackingKey> packing_key = std::nullopt;
    std::optional<Rounds> rounds = std::nullopt;
  };

  bool is_matmul() const { return rows_per_block != 0; }

  std::shared_ptr<Executable> executable;
  std::shared_ptr<LaunchTuner> tuner;  // Null if the kernel is not tuned.
  std::vector<Dispatch> dispatches;
  int64_t column_granule = 0;      // Tiles start at multiples of this. If 0, they span all columns.
  int64_t rows_per_block = 0;      // For a matmul, whose tiles are best kept square. Otherwise 0.
  Register scratch_bytes = 0;      // For each tile that is running.
  int32_t dispatches_at_once = 1;  // How many a GPU kernel takes in one call of the driver.
};

// Copies the base of an in-place write into its result. If the two share a buffer, nothing moves.
struct Copy {
  BufferAddress to, from;
  Register bytes;
};

// Chooses the height of the bands for each run of one chain.
class ChainTuner {
 public:
  virtual ~ChainTuner() = default;
  // Returns one of Chain::kHeights, or 0 for no preference. Time each run and report it.
  virtual int64_t Choose(int64_t work) = 0;
  virtual void Report(int64_t nanoseconds) = 0;
};

// Consecutive launches whose work divides into the same rows, in which row i of each stage needs
// only row i of the earlier stages. A CPU thread takes a band of rows through all stages while the
// band is in cache, so the arrays between the stages need never exist whole.
struct Chain {
  // For a chain with matmuls. Each is a multiple of every rows_per_block. The first is the default.
  static constexpr std::array<int64_t, 3> kHeights = {48, 96, 24};
  // The most bytes that aligning one thread's band can add to it.
  static constexpr int64_t kBandPadding = 128;

  // An array that only this chain uses. It lives in scratch, and holds a band for each thread.
  struct Intermediate {
    Register pointer, row_bytes;
  };

  // The part of its grid that a stage other than a matmul computes for some rows. Row i starts at
  // position i * per_row, rounded up to a whole granule.
  struct Share {
    bool of_columns;  // The positions are columns. Otherwise each granule is one block.
    Register per_row;
    int64_t granule;
  };

  std::vector<Launch> stages;      // Each has one dispatch.
  std::vector<Share> shares;       // By stage.
  Register matrices, matrix_rows;  // The rows, as the matmuls' batch groups them.
  Register height;                 // Of a band, unless the tuner chooses another.
  Register
      halo;  // The rows after its band that the last stage may need, as its share is rounded up.
  Register held_rows;  // The capacity of each intermediate. With all rows, stages may run apart.
  std::vector<Intermediate> intermediates;
  std::vector<Register> panels;       // By stage: the offset in scratch of packed right operands.
  std::shared_ptr<ChainTuner> tuner;  // Null if the height is not tuned.
};

// Runs code that we did not generate; see devices/routine.h.
struct RoutineCall {
  // Becomes a RoutineArray.
  struct Array {
    ir::DType dtype;
    BufferAddress address;
    Register offset;  // In elements.
    std::vector<ir::StridedAxis<Register>> axes;
  };

  ir::RoutineKind kind;
  // The input that holds a recorded routine. Absent if the optimizer chose a library's.
  std::optional<int32_t> holder;
  ir::NodeId node;  // The node that fails if the routine throws.
  std::vector<Array> operands, results;
};

using PlanStep = std::variant<Launch, Copy, Chain, RoutineCall>;

// Visits every launch of the steps in order, including the stages of chains.
void ForEachLaunch(auto& steps, auto visit) {
  for (auto& step : steps) {
    if (auto* const launch = std::get_if<Launch>(&step)) visit(*launch);
    if (auto* const chain = std::get_if<Chain>(&step)) {
      for (auto& stage : chain->stages) visit(stage);
    }
  }
}

}  // namespace stitchjit::devices
