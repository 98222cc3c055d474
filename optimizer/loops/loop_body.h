// The loop body of a statement: what it reads, computes and writes at one row and column of a
// kernel.
#pragma once

#include <array>
#include <forward_list>
#include <utility>
#include <vector>

#include "optimizer/loops/inliner.h"
#include "optimizer/loops/matmul_sizes.h"
#include "optimizer/loops/statement.h"

namespace stitchjit::optimizer {

using StatementId = int32_t;
using Members = absl::InlinedVector<StatementId, 4>;  // The statements of one kernel, in order.

// The iteration space of a kernel.
struct Space {
  // An interchanged loop: statements over the shape of `domain` have `axis` as their columns.
  struct Innermost {
    ir::NodeId domain = -1;
    size_t axis = 0;

    bool operator==(const Innermost&) const = default;
  };

  Polynomial rows = 1;
  Polynomial columns = 1;
  std::optional<Innermost> innermost = std::nullopt;  // Without it, the order is row-major.

  Polynomial elements() const { return rows * columns; }
  bool operator==(const Space&) const = default;
};

// A matmul's right operand, if that is one strided matrix within an input, and so can be packed
// ahead of time. Its address may also jump by `leap` after each `period` steps of the depth, as the
// address of a convolution's weights does.
struct Weights {
  ArrayId array;
  Polynomial offset, depth_stride, column_stride;
  Polynomial period = 0, leap = 0;
};

// One operand of a matmul, as the loops that pack it compute it; see Contraction in kernel.h.
struct PackedOperand {
  ExprId expr = -1;
  bool transposed = false;
  bool irregular = false;  // Packing it would need strided reads or divisions, for every panel.
  std::optional<Polynomial> segment = std::nullopt;
  std::optional<Weights> weights = std::nullopt;
};

struct LoopBody {
  bool per_row = false;    // It runs once for each row, not for each element.
  ExprId value = -1;       // Absent from a matmul, which has factors instead.
  Polynomial address = 0;  // Where the value goes in the statement's result.
  std::array<PackedOperand, 2> factors = {};
  std::vector<ExprId> reads = {};
  std::vector<Polynomial> divisors = {};  // One for each division that every column needs.
  std::vector<Polynomial> strided = {};   // The addresses that are not dense along a row.
  int size = 0;                           // Of its code, in the units of the op table.
};

// Derives loop bodies on demand, and remembers them.
class LoopBodies {
 public:
  LoopBodies(const Loops& loops, Inliner& inliner, const DeviceFacts& device)
      : loops_(loops),
        inliner_(inliner),
        packs_panels_(!device.is_simt),
        known_(loops.statements.size()) {}

  // The statement must have one iteration for each element of `space`, or for each row.
  const LoopBody& In(const Space& space, StatementId id);

  // For statements that have equally many iterations and no fixed columns: the space with the
  // longest rows along which all their addresses are linear.
  Space Widest(absl::Span<const StatementId> members);
  // The space that a statement would have in a kernel of its own.
  Space Natural(StatementId id);

  // The row-major position of the element that the current row and column stand for.
  Polynomial Position(const Space& space) const;

  const Loops& loops() const { return loops_; }
  const Statement& statement(StatementId id) const { return loops_.statements[id]; }
  Inliner& inliner() const { return inliner_; }

 private:
  LoopBody Derive(const Space& space, const Statement& statement);
  void DeriveValue(const Statement& statement, const Space& space, LoopBody& body);
  PackedOperand Pack(const ir::Node& matmul, size_t side);
  std::optional<Weights> FindWeights(const PackedOperand& right, const MatmulSizes& sizes);

  const Loops& loops_;
  Inliner& inliner_;
  const bool packs_panels_;
  std::vector<std::forward_list<std::pair<Space, LoopBody>>> known_;  // By statement.
};

// Makes roots of the operands whose addresses, if they were inlined into a reduction or a matmul,
// would need a division for each element or strided packing.
Roots IsolateIrregularOperands(LoopBodies& bodies, Roots roots);

}  // namespace stitchjit::optimizer
