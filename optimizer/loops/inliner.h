// Turns "this element of that node" into an expression over reads of roots. Views vanish into the
// addresses on the way.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/graph.h"
#include "ir/hash_tables.h"
#include "optimizer/loops/index_algebra.h"
#include "optimizer/loops/roots.h"

namespace stitchjit::optimizer {

// A dense array. A root's has the root's number; a reduction's partial results follow the nodes.
using ArrayId = int32_t;
using TermId = int32_t;

struct Term {
  enum class Kind : uint8_t {
    kRead,     // The element of array `id` at `index`; with an operand, only where that is true.
    kCombine,  // `count` elements of array `id`, `stride` apart from `index`, folded with `op`.
    kSearch,   // How many of the `count` sorted elements of array `id` are `op` its operand.
    kScalar,   // Slot `id`.
    kIndex,    // The value of `index`.
    kApply,    // The elementwise `op`.
    kCheck,  // Its operand, plus `stride` if negative, as one of `count` positions, for node `id`.
    kGuarded,  // Its first operand. The second is a check, which must run even if unused.
  };

  Kind kind = Kind::kApply;
  ir::Op op = ir::Op::kAdd;
  ir::DType dtype = ir::DType::kI64;
  int32_t id = -1;
  Polynomial index = 0;
  Polynomial stride = 0;
  Polynomial count = 0;
  absl::InlinedVector<TermId, 3> operands = {};
  Variance varies = 0;  // Derived from the rest.

  bool reads() const { return kind <= Kind::kSearch; }

  bool operator==(const Term&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Term& t) {
    return H::combine(std::move(hash), t.kind, t.op, t.dtype, t.id, t.index, t.operands);
  }
};

class Inliner {
 public:
  Inliner(const ir::Graph& graph, Roots roots, IndexAlgebra& algebra)
      : graph_(graph), roots_(std::move(roots)), algebra_(algebra) {}

  // A read if the node is a root, and otherwise its definition. `index` may be into a shape that
  // the node's broadcasts to.
  TermId Element(ir::NodeId id, Index index);
  // Expands a pointwise node, root or not.
  TermId Define(ir::NodeId id, const Index& index);

  // The position in its base that an index map holds at `index`.
  Polynomial PositionAt(ir::NodeId map, const Index& index);
  // For a gather or scatter: puts the index from its second operand on its axis of `index`, and
  // returns its check, if it needs one.
  std::optional<TermId> LookUp(ir::NodeId id, Index& index);

  // If `index` is nothing but a checked index: the size of its axis.
  std::optional<Polynomial> BoundOfLookup(const Polynomial& index) const;

  bool HasLookup(const Polynomial& address) const;

  TermId Intern(Term term);
  const Term& operator[](TermId id) const { return terms_[id]; }

  // Every term that `starts`, or the lookups in `address`, depend on.
  std::vector<TermId> Closure(std::vector<TermId> starts, const Polynomial& address) const;

  const ir::Graph& graph() const { return graph_; }
  IndexAlgebra& algebra() const { return algebra_; }

 private:
  TermId Test(ir::Op op, const Polynomial& a, const Polynomial& b);
  TermId Both(TermId a, TermId b);  // The first may be -1, for true.
  TermId SelectPiece(const ir::Node& concat, const Index& index);
  TermId SelectWritten(const ir::Node& overlay, const Index& index);
  // Inverts an index map. The index means nothing where the condition that joins `inside` fails.
  Index IndexInView(ir::NodeId map, const Index& in_base, TermId& inside);
  Index Regroup(const ir::Node& reshape, const Index& index, bool to_operand);
  void AppendLookups(const Polynomial& polynomial, std::vector<TermId>& lookups) const;

  const ir::Graph& graph_;
  Roots roots_;
  IndexAlgebra& algebra_;
  std::vector<Term> terms_;
  HashMap<Term, TermId> known_;
  HashMap<std::tuple<ir::NodeId, Index, TermId>, TermId> defined_;
  TermId within_ = -1;  // Inside pieces of concats and overlays: where the index is in range.
};

}  // namespace stitchjit::optimizer
