// Builds the scalar expression for one element of a node, down to reads of roots. Views become part
// of the addresses of those reads.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/graph.h"
#include "ir/interner.h"
#include "optimizer/loops/index_algebra.h"
#include "optimizer/loops/roots.h"

namespace stitchjit::optimizer {

// Names a dense array. A root's array has the root's NodeId; see also PartialsOf in statement.h.
using ArrayId = int32_t;
using ExprId = int32_t;

struct Expr {
  enum class Kind : uint8_t {
    kRead,     // Array `id` at `index`. An operand, if there is one, is the load's mask.
    kCombine,  // Reduces with `op` the `count` elements of array `id` at `index` + i * `stride`.
    kSearch,   // Counts the elements e of sorted array `id`, of size `count`, with e `op` operand.
    kScalar,   // Slot `id`.
    kIndex,    // The value of `index`.
    kApply,    // The elementwise `op`.
    kCheck,    // Its operand, plus `stride` if negative. Outside [0, `count`), node `id` fails.
    kGuarded,  // Its first operand. The second is a check, which must run even if unused.
    // (term, begin, end, size): reduces the term with `op`, over those values of the kByTerm loop.
    // The whole node has `count` terms, which are `stride` elements apart.
    kRangeReduce,
  };

  Kind kind = Kind::kApply;
  ir::Op op = ir::Op::kAdd;
  ir::DType dtype = ir::DType::kI64;
  int32_t id = -1;
  Polynomial index = 0;
  Polynomial stride = 0;
  Polynomial count = 0;
  absl::InlinedVector<ExprId, 3> operands = {};
  Variance varies = 0;  // Set by Intern.

  bool reads() const { return kind <= Kind::kSearch; }

  bool operator==(const Expr&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Expr& t) {
    return H::combine(std::move(hash), t.op, t.id, t.index, t.operands);
  }
};

class Inliner {
 public:
  Inliner(const ir::Graph& graph, Roots roots, IndexAlgebra& algebra)
      : graph_(graph), roots_(std::move(roots)), algebra_(algebra) {}

  // A read if the node is a root, and otherwise its inlined definition. The node is broadcast if
  // `index` has more axes than it has.
  ExprId Element(ir::NodeId id, Index index);
  // Expands a pointwise node or a reduction of segments, root or not.
  ExprId Define(ir::NodeId id, const Index& index);

  // Evaluates a write's index map at `index`, which gives a position in the write's base.
  Polynomial PositionAt(ir::NodeId map, const Index& index);
  // For a gather or scatter: replaces the coordinate of `index` on the node's axis with the value
  // of its indices operand. Returns the bounds check, if one is needed.
  std::optional<ExprId> LookUp(ir::NodeId id, Index& index);

  // If `index` is nothing but a checked index: the size of its axis.
  std::optional<Polynomial> BoundOfLookup(const Polynomial& index) const;

  bool HasLookup(const Polynomial& address) const;

  ExprId Intern(Expr expr);
  const Expr& operator[](ExprId id) const { return exprs_[id]; }

  // Every expression that `starts`, or the lookups in `address`, depend on.
  std::vector<ExprId> Closure(std::vector<ExprId> starts, const Polynomial& address) const;

  bool is_root(ir::NodeId id) const { return roots_[id]; }
  const ir::Graph& graph() const { return graph_; }
  IndexAlgebra& algebra() const { return algebra_; }

 private:
  // An elementwise op passes its index on unchanged, so indices are numbered to compare quickly.
  using IndexId = int32_t;

  ExprId ElementAt(ir::NodeId id, IndexId index);
  ExprId DefineAt(ir::NodeId id, IndexId at);
  ExprId Read(ir::NodeId root, IndexId index);
  ExprId Apply(const ir::Node& node, IndexId index);
  ExprId Test(ir::Op op, const Polynomial& a, const Polynomial& b);
  ExprId Both(ExprId a, ExprId b);  // Logical and. `a` may be -1, which means true.
  ExprId SelectPiece(const ir::Node& concat, const Index& index);
  ExprId SelectWritten(const ir::Node& overlay, const Index& index);
  ExprId ReduceSegment(ir::NodeId id, Index index);
  // Inverts an index map. Adds to `inside` the condition under which the view holds that element.
  Index IndexInView(ir::NodeId map, const Index& in_base, ExprId& inside);
  Index Regroup(const ir::Node& reshape, const Index& index, bool to_operand);
  void AppendLookups(const Polynomial& polynomial, std::vector<ExprId>& lookups) const;

  const ir::Graph& graph_;
  Roots roots_;
  IndexAlgebra& algebra_;
  Interner<Expr> exprs_;
  Interner<Index> indices_;
  Memo<std::tuple<ir::NodeId, IndexId, ExprId>, ExprId> elements_;
  Memo<std::pair<IndexId, ir::SymbolicShape>, Polynomial> positions_;
  mutable std::vector<bool> seen_;  // By expression, for Closure. All false between calls.
  ExprId within_ = -1;  // While a piece of a concat or overlay is inlined: the mask for its loads.
};

}  // namespace stitchjit::optimizer
