// How finely a kernel's loops and its arrays can be cut along the same lines.
//
// Cut a kernel's iterations into n equal runs, and an array into n equal runs, both in row-major
// order. The array has n parts if run i of the iterations touches only run i of the array. It then
// also has any number of parts that divides n. An array that is read element by element has as many
// parts as elements, and one that is broadcast along the first axis has one.
#pragma once

#include <functional>
#include <map>

#include "optimizer/loops/loop_body.h"

namespace stitchjit::optimizer {

class Partition {
 public:
  // The statements' loops must be in row-major order.
  Partition(const LoopBodies& bodies, absl::Span<const StatementId> members);

  ir::Polynomial PartsOf(ArrayId array) const;

 private:
  using Parts = std::map<ArrayId, ir::Polynomial, std::greater<>>;

  void Start(const Statement& statement);
  void Expand(const ir::Node& node, const ir::Polynomial& parts);
  void Reach(ir::NodeId id, const ir::Polynomial& parts);

  const Inliner& inliner_;
  const ir::Graph& graph_;
  Parts arrays_;
  Parts inlined_;  // The nodes that are yet to be expanded. Users come before their operands.
};

}  // namespace stitchjit::optimizer
