// The loop body of a statement: what it reads, computes and writes at one row and column of a
// kernel.
#pragma once

#include <array>
#include <vector>

#include "ir/hash_tables.h"
#include "optimizer/loops/inliner.h"
#include "optimizer/loops/matmul_sizes.h"
#include "optimizer/loops/statement.h"

namespace stitchjit::optimizer {

using StatementId = int32_t;

// The iteration space of a kernel.
struct Space {
  // An interchanged loop: statements over the shape of `domain` have `axis` as their columns.
  struct Innermost {
    ir::NodeId domain = -1;
    size_t axis = 0;
  };

  Polynomial rows = 1;
  Polynomial columns = 1;
  std::optional<Innermost> innermost = std::nullopt;  // Without it, the order is row-major.

  Polynomial elements() const { return rows * columns; }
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
struct PackedTerm {
  TermId term = -1;
  bool transposed = false;
  bool irregular = false;  // Packing it would need strided reads or divisions, for every panel.
  std::optional<Polynomial> segment = std::nullopt;
  std::optional<Weights> weights = std::nullopt;
};

struct Formula {
  bool per_row = false;    // It runs once for each row, not for each element.
  TermId value = -1;       // Absent from a matmul, which has factors instead.
  Polynomial address = 0;  // Where the value goes in the statement's result.
  std::array<PackedTerm, 2> factors = {};
  std::vector<TermId> reads = {};
  std::vector<Polynomial> divisors = {};  // One for each division that every column needs.
  std::vector<Polynomial> strided = {};   // The addresses that are not dense along a row.
  int size = 0;                           // Of its code, in the units of the op table.
};

// Derives formulas on demand, and remembers them.
class Formulas {
 public:
  Formulas(const Program& program, Inliner& inliner, const DeviceFacts& device)
      : program_(program), inliner_(inliner), packs_panels_(!device.is_simt) {}

  // The statement must have one iteration for each element of `space`, or for each row.
  const Formula& In(const Space& space, StatementId id);

  // For statements that have equally many iterations and no fixed columns: the space with the
  // longest rows along which all their addresses are linear.
  Space Widest(absl::Span<const StatementId> members);
  // The space that a statement would have in a kernel of its own.
  Space Natural(StatementId id);

  const Program& program() const { return program_; }
  const Statement& statement(StatementId id) const { return program_.statements[id]; }
  Inliner& inliner() const { return inliner_; }

 private:
  Formula Derive(const Space& space, const Statement& statement);
  Polynomial PositionIn(const Space& space, const Statement& statement);
  void DeriveValue(const Statement& statement, const Space& space, Formula& formula);
  PackedTerm Pack(const ir::Node& matmul, size_t side);
  std::optional<Weights> FindWeights(const PackedTerm& right, const MatmulSizes& sizes);

  const Program& program_;
  Inliner& inliner_;
  const bool packs_panels_;
  HashMap<std::tuple<StatementId, Polynomial, Polynomial, ir::NodeId, size_t>, Formula> known_;
};

// Makes roots of the operands whose addresses, if they were inlined into a reduction or a matmul,
// would need a division for each element or strided packing.
Roots IsolateIrregularOperands(Formulas& formulas, Roots roots);

}  // namespace stitchjit::optimizer
