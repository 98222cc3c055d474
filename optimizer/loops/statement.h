// A statement is one loop nest that computes a root, or part of one, before any fusion.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"
#include "ir/primitives/routines.h"
#include "optimizer/facts/size_class.h"
#include "optimizer/loops/inliner.h"

namespace stitchjit::optimizer {

struct Statement {
  enum class Kind : uint8_t {
    // These yield a value that other statements of the same kernel can use.
    kPointwise,
    kCombine,  // Finishes a reduction from its partial results.
    kRowReduce,
    kMatmul,
    // These only write memory.
    kRowPartial,     // Reduces each block of a row that is too long for one thread.
    kColumnPartial,  // Reduces each block of rows to one row.
    kConcatPiece,
    kWrite,  // Changes its base in place.
    // These never share a kernel.
    kScan,
    kSort,
    kLibraryMatmul,
    kRoutine,  // Writes the arrays of its result nodes, which have no statements.
    kScatter,
  };

  Kind kind = Kind::kPointwise;
  ir::NodeId node = -1;
  ArrayId result = -1;
  ArrayId base = -1;        // For a write or scatter: the array that it updates.
  ir::NodeId domain = -1;   // The node whose shape it loops over, such as a reduction's operand.
  Polynomial elements = 0;  // The size of the domain.
  std::optional<Polynomial> columns = std::nullopt;  // Absent if any row length will do.
  std::optional<Polynomial> run = std::nullopt;      // The rows in each ordered run, as of a scan.
  int64_t block = 0;     // For a reduction: the elements in each partial result.
  size_t piece = 0;      // For a concat: which operand it copies,
  Polynomial start = 0;  // and that operand's offset along the axis.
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

struct Loops {
  std::vector<Statement> statements;  // Writers precede readers.
  std::vector<Array> arrays;
};

// The statements follow the order of `roots`.
Loops LowerToLoops(const ir::Graph& graph, absl::Span<const ir::NodeId> roots,
                   const DeviceFacts& device, IndexAlgebra& algebra, SizeClass& size_class);

// A reduction's or scan's operand as [outer, length, inner], with the op along `length`.
struct AxisSplit {
  Polynomial outer, length, inner;
};
AxisSplit SplitAtAxis(const ir::Graph& graph, const ir::Node& node);

// How many partial results a reduction has for each element of its result.
Polynomial BlockCount(const ir::Graph& graph, const Statement& statement, IndexAlgebra& algebra);

inline ArrayId PartialsOf(const ir::Graph& graph, ir::NodeId reduction) {
  return graph.size() + reduction;
}

}  // namespace stitchjit::optimizer
