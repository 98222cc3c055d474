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

// How much a computed node counts towards the limit on the memory that a trace keeps alive. Data
// from the host counts more, because a loop can take it in without end, and a cut frees all of it.
inline int64_t RetentionOf(const Node& node) {
  constexpr int64_t kHostWeight = 16;
  return node.op == ir::Op::kInput ? kHostWeight * std::min(node.bytes(), kMaxRetainedBytes)
                                   : node.bytes();
}

class Trace {
 public:
  struct alignas(32) Entry {
    Node* node = nullptr;
    int32_t uses = 0;  // By the trace itself.
    int32_t cost = 0;  // Of recomputing it from values in memory; see ir/cost.h.
    bool is_input = false;
    bool is_view = false;
    bool requested = false;   // By the caller.
    bool needed = false;      // Later, by a tape or by other pending work.
    bool multiplied = false;  // It is an operand of a matmul, or a view of it is.
    bool reused = false;      // An earlier sync computed it without storing it.
    bool copied = false;      // It is a view that gets a buffer of its own.
    bool stored = false;
    bool in_memory = false;  // An input, stored, or a view of either.
    bool survives = false;   // It is not stored, and is still referred to after the sync.
  };

  struct Extent {
    int32_t nodes = 0;
    int64_t input_bytes = 0;     // The size of the computed nodes that the trace reads.
    int64_t retained_bytes = 0;  // The RetentionOf those that no handle refers to.
    int64_t largest_held = 0;    // The size of the largest pending node that the host holds.
  };
  Extent Measure(const NodeRef& goal);

  // Work that spans devices runs in stages. A stage computes its goals and the operands of its
  // transfers, on whichever device has each, and then starts those transfers.
  struct Stage {
    NodeRefs goals, transfers;
  };
  std::vector<Stage> FindStages(absl::Span<const NodeRef> goals);

  // Walks from `goals`, and chooses what to store:
  //   - the goals, and nodes that the host holds;
  //   - costly nodes that a tape, or pending work elsewhere, will need;
  //   - small views that would otherwise keep an old value of a large array alive;
  //   - nodes that an earlier sync fused away, and that now have to be rematerialised;
  //   - every result of a routine, if any of them is stored.
  // The caller will drop the references in `expiring` if the sync succeeds.
  // With `low_memory`, only the goals are stored.
  void Collect(absl::Span<const NodeRef> goals, absl::Span<const NodeRef> expiring,
               bool low_memory = false);

  absl::Span<const Entry> entries() const { return entries_; }  // Operands first.

  // Where the rematerialised nodes were first computed, so that those plans can store them next
  // time.
  absl::Span<const Origin> reused() const { return reused_; }
  // The plan cache's key: the ops, edges, dtypes, ranks and unit axes, and which nodes are stored.
  absl::Span<const uint64_t> signature() const { return signature_; }
  // Adds an output that the signature's cache entry has learned to store.
  void AlsoStore(int32_t position) { Store(entries_[position]); }

  // The signature as a graph, in which each size and scalar is a slot.
  ir::Graph ToGraph() const;
  void WriteSlots(devices::Registers& slots) const;
  void WriteInputs(devices::Replay& replay);

  // Gives the stored nodes their buffers. The others note which entry of the plan cache computed
  // them without storing them.
  void Commit(devices::Buffers outputs, int64_t cache_entry);

 private:
  // If `crosses` is false, the walk stops at a transfer between devices, and treats it as an input.
  void Walk(absl::Span<const NodeRef> goals, bool crosses);
  void Append(Node& node, bool is_input);
  void AppendResults(const Node& routine);
  void FindReused();
  bool FindNeeded();
  int32_t CostOf(const Node& node);
  void Store(Entry& entry);
  void ChooseStored(bool any_needed, bool low_memory);
  void Sign(bool low_memory);
  void FindSurvivors();
  Entry& EntryOf(const Node* node) { return entries_[node->position]; }

  std::vector<Entry> entries_;
  std::vector<Origin> reused_;
  std::vector<uint64_t> signature_;
  size_t detail_count_ = 0;  // Of operands and attributes.
  size_t number_count_ = 0;  // Of sizes and scalars, which bounds the slots.
  bool has_rematerialized_ = false;
  int64_t visit_ = 0;
};

}  // namespace stitchjit::capture
