// A statement laid over a kernel's rows and columns: what it reads, computes and writes there.
#pragma once

#include <array>
#include <vector>

#include "ir/hash_tables.h"
#include "optimizer/loops/inliner.h"
#include "optimizer/loops/statement.h"

namespace stitchjit::optimizer {

using StatementId = int32_t;

struct Space {
  Polynomial rows = 1;
  Polynomial columns = 1;

  Polynomial elements() const { return rows * columns; }
};

// A matmul's right side that is one matrix within an input. Its address may also take a leap after
// each period of the depth, as that of a convolution's weights does.
struct Weights {
  ArrayId array;
  Polynomial offset, depth_stride, column_stride;
  Polynomial period = 0, leap = 0;
};

// One side of a matmul; see Factor and Contraction.
struct PackedTerm {
  TermId term = -1;
  bool transposed = false;
  bool awkward = false;  // Its columns are not adjacent in memory, and it would be packed often.
  std::optional<Polynomial> segment = std::nullopt;
  std::optional<Weights> weights = std::nullopt;
};

struct Formula {
  bool per_row = false;    // It has one iteration for each row, not for each element.
  TermId value = -1;       // Absent from a matmul, which has factors instead.
  Polynomial address = 0;  // In the statement's result.
  std::array<PackedTerm, 2> factors = {};
  std::vector<TermId> reads = {};
  std::vector<Polynomial> divisors = {};  // Of the divisions needed for each column.
  int size = 0;                           // Of its code, in the units of the op table.
};

// A matmul as `batch` products of [rows, depth] by [depth, columns]. When the right side is one
// plain matrix, the left side's leading axes all count as rows.
struct MatmulSizes {
  ir::SymbolicShape batch, rows;
  Polynomial depth, columns;
};
MatmulSizes SizesOf(const ir::Graph& graph, const ir::Node& matmul);

class Formulas {
 public:
  Formulas(const Program& program, Inliner& inliner, const DeviceFacts& device)
      : program_(program), inliner_(inliner), packs_panels_(!device.is_simt) {}

  // The statement has as many iterations as `space` has elements, or rows.
  const Formula& In(const Space& space, StatementId id);

  // The space for statements that have the same number of iterations and no fixed columns: the
  // widest in which their addresses are linear along a row.
  Space Widest(absl::Span<const StatementId> members);
  // The space that a statement would have in a kernel of its own.
  Space Natural(StatementId id);

  const Program& program() const { return program_; }
  Inliner& inliner() const { return inliner_; }

 private:
  Formula Derive(const Space& space, const Statement& statement);
  void DeriveValue(const Statement& statement, const Space& space, Formula& formula);
  PackedTerm Pack(const ir::Node& matmul, size_t side);
  std::optional<Weights> FindWeights(const PackedTerm& right, const MatmulSizes& sizes);

  const Program& program_;
  Inliner& inliner_;
  const bool packs_panels_;
  HashMap<std::tuple<StatementId, Polynomial, Polynomial>, Formula> known_;
};

// Adds as roots the operands that are better stored than inlined, now that addresses are known:
// those whose statement would divide for each element.
Roots IsolateAwkwardOperands(Formulas& formulas, Roots roots);

}  // namespace stitchjit::optimizer
