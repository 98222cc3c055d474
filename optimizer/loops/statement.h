// Statements: the loops that compute the roots, before any are fused.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"
#include "ir/primitives/routines.h"
#include "optimizer/loops/inliner.h"
#include "optimizer/size_class.h"

namespace stitchjit::optimizer {

struct Statement {
  enum class Kind : uint8_t {
    // These yield a value that other statements of the same kernel can use.
    kPointwise,
    kCombine,  // Finishes a reduction from its partial results.
    kRowReduce,
    kMatmul,
    // These only write memory.
    kRowPartial,     // Reduces blocks of a row too long for one thread.
    kColumnPartial,  // Reduces blocks of rows, column by column.
    kConcatPiece,
    kTurned,  // Pointwise, with a narrow axis other than the last as its columns.
    kWrite,   // Changes its base in place, as a scatter does.
    // These share no kernel.
    kScan,
    kSort,
    kLibraryMatmul,
    kRoutine,  // Writes the arrays of its result nodes, which have no statements.
    kScatter,
  };

  Kind kind = Kind::kPointwise;
  ir::NodeId node = -1;
  ArrayId result = -1;
  ArrayId base = -1;        // Of a write or scatter: the array that its result starts as.
  Polynomial elements = 0;  // The iterations of its loop.
  std::optional<Polynomial> columns = std::nullopt;  // Absent if any split of them will do.
  std::optional<Polynomial> run = std::nullopt;      // Consecutive rows that it takes in order.
  int64_t block = 0;     // Of a reduction: the elements behind each partial result.
  size_t axis = 0;       // Of a turned statement.
  size_t piece = 0;      // Of a concat: which operand,
  Polynomial start = 0;  // and where it goes on the axis.
  std::optional<ir::RoutineKind> routine = std::nullopt;  // What runs in place of a kernel.

  bool multiplies() const { return kind == Kind::kMatmul || kind == Kind::kLibraryMatmul; }
  bool yields_value() const { return kind <= Kind::kMatmul; }
  bool is_in_place() const { return base >= 0; }
  bool stands_alone() const { return kind >= Kind::kScan; }
};

struct Array {
  ir::DType dtype = ir::DType::kF32;
  Polynomial elements = 0;

  Polynomial bytes() const { return elements * ByteWidth(dtype); }
};

struct Program {
  std::vector<Statement> statements;  // Writers precede readers.
  std::vector<Array> arrays;
};

// For the roots, in the order given.
Program WriteStatements(const ir::Graph& graph, absl::Span<const ir::NodeId> roots,
                        const DeviceFacts& device, IndexAlgebra& algebra, SizeClass& size_class);

// A reduction's or scan's operand as [outer, length, inner], with the op along `length`.
struct AxisSplit {
  Polynomial outer, length, inner;
};
AxisSplit SplitAtAxis(const ir::Graph& graph, const ir::Node& node);

// How many partial results make up each element of a reduction.
Polynomial BlockCount(const ir::Graph& graph, const Statement& statement, IndexAlgebra& algebra);

inline ArrayId PartialsOf(const ir::Graph& graph, ir::NodeId reduction) {
  return graph.size() + reduction;
}

}  // namespace stitchjit::optimizer
