// Routines: code that we do not generate, with any number of results. A call is one `routine` node,
// which has no value, directly followed by a `result` node for each of its results:
//
//   %2 = routine u8[] %0 %1 {0,2}
//   %3 = result f32[s0] %2 {0}
//   %4 = result i64[s1,s2] %2 {1}
//
// A routine writes all its results, so each stays in the graph even if nothing reads it.
#pragma once

#include <ranges>

#include "ir/primitives/rules.h"

namespace stitchjit::ir {

// Adding a kind takes a name here, and a row in kRoutines; see capture/ops/routine.h.
enum class RoutineKind : int64_t { kCustom, kLibraryMatmul, kAlgorithm, kLoop };

// How timelines and explanations refer to a kind of routine.
struct RoutineInfo {
  const char* name;
  const char* subject;  // As in "a custom op computes %3".
  const char* why_unfused;
};

inline constexpr RoutineInfo kRoutines[] = {
    {"custom op", "a custom op", "a custom op reads and writes whole arrays"},
    {"library", "the vendor's library", "the vendor's library multiplies"},
    {"algorithm", "an algorithm", "an algorithm reads and writes whole arrays"},
    {"loop", "a loop", "a loop reads and writes whole arrays"},
};

constexpr const RoutineInfo& Info(RoutineKind kind) { return kRoutines[static_cast<int>(kind)]; }

// One axis of an array that a routine is given. The stride counts elements.
template <typename Number>
struct StridedAxis {
  Number size, stride;
};

struct ReferenceArray;

// A recorded routine, as the reference evaluator sees it.
class RoutineReference {
 public:
  virtual ~RoutineReference() = default;
  // Estimates the elements of result number `index`, whose dtype and shape are already set. Returns
  // false if the routine has no reference, as a custom op has none. Its results then go unchecked.
  virtual bool EstimateResult(absl::Span<const ReferenceArray* const> /*operands*/,
                              int64_t /*index*/, ReferenceArray& /*result*/) const {
    return false;
  }
};

// The first operand is an input that holds the object to run; see devices/routine.h. The
// others are dense arrays of any dtype and shape.
struct Routine {
  RoutineKind kind;
  int64_t result_count;

  void Verify(const Verifier& op) const {
    op.Expect(static_cast<size_t>(kind) < std::size(kRoutines), "unknown kind of routine");
    op.Expect(op.operand_count() > 0 && op.operand(0).op == Op::kInput,
              "no input holds the routine");
    op.Expect(result_count > 0 && result_count < op.graph.size() - op.id, "results are missing");
    for (NodeId id = op.id + 1; id <= op.id + result_count; ++id)
      op.Expect(op.graph[id].op == Op::kResult, "results are missing");
  }
  void RelateSizes(const SizeRelations&) const {}
};

// One result of the routine that is its operand. It is an array of its own.
struct Result {
  int64_t index;

  void Verify(const Verifier& op) const {
    op.Expect(op.operand(0).op == Op::kRoutine && index == op.id - op.node.operands[0] - 1 &&
                  index < As<Routine>(op.operand(0)).result_count,
              "it is not in its place after its routine");
  }
  // The routine worked out the sizes as it was recorded, and each of them is a slot.
  void RelateSizes(const SizeRelations&) const {}
};

// The result nodes of a routine. Any other node has none.
inline auto ResultsOf(const Graph& graph, NodeId id) {
  const int64_t count = graph[id].op == Op::kRoutine ? As<Routine>(graph[id]).result_count : 0;
  return std::views::iota(id + 1, id + 1 + static_cast<NodeId>(count));
}

}  // namespace stitchjit::ir
