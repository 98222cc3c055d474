// The pending nodes that one sync has to compute, and the choice of which to store. Use it under
// the context's lock.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "capture/nodes/node.h"
#include "devices/replay/replay.h"
#include "ir/graph.h"

namespace stitchjit::capture {

class Trace {
 public:
  struct Extent {
    int32_t nodes = 0;
    int64_t input_bytes = 0;   // The size of the computed nodes that the trace reads.
    int64_t pinned_bytes = 0;  // The part of that which no handle refers to.
    int64_t largest_held = 0;  // The size of the largest pending node that the host holds.
  };
  Extent Measure(const NodeRef& root);

  // Work that spans devices runs in stages. A stage computes its roots and the operands of its
  // transfers, on whichever device has each, and then starts those transfers.
  struct Stage {
    NodeRefs roots, transfers;
  };
  std::vector<Stage> FindStages(absl::Span<const NodeRef> roots);

  // Walks from `roots`, and chooses what to store:
  //   - the roots, and nodes that the host holds;
  //   - costly nodes that a tape, or pending work elsewhere, will need;
  //   - small views that would otherwise keep an old value of a large array alive;
  //   - nodes that an earlier sync fused away, and that now have to be rematerialised;
  //   - every result of a routine, if any of them is stored.
  // The caller will drop the references in `expiring` if the sync succeeds.
  // If memory is `scarce`, only the roots are stored.
  void Collect(absl::Span<const NodeRef> roots, absl::Span<const NodeRef> expiring,
               bool scarce = false);

  // Where the rematerialised nodes were first computed, so that those plans can store them next
  // time.
  absl::Span<const Origin> reused() const { return reused_; }
  // The ops, wiring, dtypes, ranks and unit axes, and what is stored: all that a plan depends on.
  absl::Span<const uint64_t> signature() const { return signature_; }
  // Stores one more node than the signature says.
  void AlsoStore(int32_t position) { Store(entries_[position]); }

  // The signature as a graph, in which each size and scalar is a slot.
  ir::Graph ToGraph() const;
  void WriteSlots(devices::Registers& slots) const;
  void WriteInputs(devices::Replay& replay);

  // Gives the stored nodes their buffers. The others note that the plan for `signature` fused them
  // away.
  void Commit(devices::Buffers outputs, int64_t signature);

 private:
  struct alignas(32) Entry {
    Node* node = nullptr;
    int32_t uses = 0;  // By the trace itself.
    int32_t cost = 0;  // Of recomputing it from values in memory; see ir/cost.h.
    bool is_input = false;
    bool is_view = false;
    bool requested = false;
    bool needed = false;
    bool multiplied = false;  // It is an operand of a matmul, or a view of it is.
    bool reused = false;
    bool copied = false;  // It is a view that gets a buffer of its own.
    bool stored = false;
    bool in_memory = false;  // An input, stored, or a view of either.
    bool survives = false;   // It is not stored, and is still referred to after the sync.
  };

  // If `crosses` is false, the walk stops at a transfer between devices, and treats it as an input.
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
  bool has_fused_away_ = false;
  int64_t visit_ = 0;
};

}  // namespace stitchjit::capture
