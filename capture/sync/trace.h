// The pending work behind some nodes, as one sync sees it. Use it under the context's lock.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "capture/record/node.h"
#include "devices/plan/replay.h"
#include "ir/graph.h"

namespace stitchjit::capture {

class Trace {
 public:
  struct Extent {
    int32_t nodes = 0;
    int64_t input_bytes = 0;   // Of computed nodes.
    int64_t pinned_bytes = 0;  // Of those to which no handle refers.
    int64_t largest_held = 0;  // In bytes, of the pending nodes that a sync would also store.
  };
  Extent Measure(const NodeRef& root);

  // Pending work across devices goes in stages. Each computes its roots and the operands of its
  // transfers, each on its own device, and then starts those transfers.
  struct Stage {
    NodeRefs roots, transfers;
  };
  std::vector<Stage> FindStages(absl::Span<const NodeRef> roots);

  // Walks from `roots`, and chooses what to store:
  //   - the roots, and nodes that the host holds;
  //   - costly nodes that a tape, or pending work elsewhere, will need;
  //   - small views that would otherwise keep an old value of a large array alive;
  //   - recipes: nodes that an earlier sync computed and dropped, and that are used after all;
  //   - every result of a routine, if any of them is stored.
  // The caller will drop the references in `expiring` if the sync succeeds.
  // If memory is `scarce`, only the roots are stored.
  void Collect(absl::Span<const NodeRef> roots, absl::Span<const NodeRef> expiring,
               bool scarce = false);

  // Where the recipes that are used after all were first computed.
  absl::Span<const Origin> reused() const { return reused_; }
  // The ops, wiring, dtypes, ranks and unit axes, and what is stored: all that a plan depends on.
  absl::Span<const uint64_t> signature() const { return signature_; }
  // Stores one more node than the signature says.
  void AlsoStore(int32_t position) { Store(entries_[position]); }

  // The signature as a graph, in which each size and scalar is a slot.
  ir::Graph ToGraph() const;
  void WriteSlots(devices::Registers& slots) const;
  void WriteInputs(devices::Replay& replay);

  // Gives the stored nodes their buffers, and marks the others as recipes of `signature`.
  void Commit(devices::Buffers outputs, int64_t signature);

 private:
  struct alignas(32) Entry {
    Node* node = nullptr;
    int32_t uses = 0;  // By the trace itself.
    int32_t cost = 0;  // Of computing it again from what is stored.
    bool is_input = false;
    bool is_view = false;
    bool requested = false;
    bool needed = false;
    bool multiplied = false;  // It is an operand of a matmul, or a view of it is.
    bool reused = false;
    bool copied = false;  // It is a view that gets a buffer of its own.
    bool stored = false;
    bool in_memory = false;  // An input, stored, or a view of either.
    bool survives = false;   // Something will still refer to it, as it is, after the sync.
  };

  // Unless it `crosses` devices, it takes a transfer for an input.
  void Walk(absl::Span<const NodeRef> roots, bool crosses);
  void Append(Node& node, bool is_input);
  void AppendResults(const Node& routine);
  void FindReused();
  bool FindNeeded();
  int32_t CostOf(const Node& node);
  void Store(Entry& entry);
  void ChooseStored(bool any_needed, bool scarce);
  void Sign(bool scarce);
  void FindSurvivors();
  Entry& EntryOf(const Node* node) { return entries_[node->position]; }

  std::vector<Entry> entries_;  // Operands first.

  std::vector<Origin> reused_;
  std::vector<uint64_t> signature_;
  size_t detail_count_ = 0;  // Of operands and attributes.
  size_t number_count_ = 0;  // Of sizes and slots.
  bool has_recipes_ = false;
  int64_t visit_ = 0;
};

}  // namespace stitchjit::capture
