// The pending nodes that make up a loop's body.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "capture/loops/loop.h"
#include "capture/record/record.h"
#include "ir/hash_tables.h"

namespace stitchjit::capture {

// A node *varies* if it depends on a parameter of the loop. The body is the nodes that vary, and
// the views and constants that those read, which cost nothing to repeat. Any other node is computed
// once, before the loop.
class Body {
 public:
  explicit Body(const Loop& loop);

  // Adds what `value` depends on, and returns whether it varies.
  bool Include(const NodeRef& value);
  bool Reads(const Tensor& parameter) const { return numbers_.contains(parameter.node.get()); }
  // Whether any node that varies is on another device than the loop.
  bool SpansDevices() const;

  // Records the body again, as new nodes, and returns the copies of `results`, which it includes.
  // `replace` gives the stand-in for a parameter or a node from outside. It is also given the
  // node's buffer, if that is computed, and whether the buffer holds a routine.
  using Replace = absl::FunctionRef<Tensor(const NodeRef&, const devices::BufferRef&, bool)>;
  std::vector<Tensor> Copy(absl::Span<const NodeRef> results, Replace replace) const;

 private:
  // A node as the walk found it. Another thread may have computed it since.
  struct Item {
    NodeRef node;
    absl::InlinedVector<size_t, 3> operands = {};
    devices::BufferRef buffer = nullptr;
    std::vector<ArrayType> results = {};  // Of a routine.
    bool varies = false;
    bool is_inside = false;
  };

  absl::Span<Node* const> OperandsOf(const Node& node) const;
  void Append(Node& node);

  Place& place_;
  const bool may_not_run_;
  HashSet<const Node*> parameters_;
  int64_t first_clock_ = INT64_MAX;  // No older node can vary, so a walk stops there.
  std::vector<Item> items_;          // Operands first.
  HashMap<const Node*, size_t> numbers_;
};

}  // namespace stitchjit::capture
