#include "optimizer/fusion/fuse.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "optimizer/fusion/interchange.h"
#include "optimizer/fusion/launch_limits.h"
#include "optimizer/loops/overlap.h"

namespace stitchjit::optimizer {
namespace {

using Kind = Statement::Kind;
using Refusal = const char*;  // Null when there is none.

// In the units of the op table. Compile time grows faster than code: about 30 ms at this size.
constexpr int kMaxKernelSize = 400;
// Siblings are statements that read the same array, so fusing them saves a read. A statement tries
// to join at most this many of its most recent siblings.
constexpr size_t kMaxSiblings = 4;
// With more readers of an array that is written in more pieces, the later readers wait for the
// first reader, and not for every piece.
constexpr size_t kMaxFullyLinked = 16;
// Bounds the search for a path between two groups, which keeps planning linear.
constexpr int kMaxSearchedEdges = 256;

// Greedy fusion: visits the statements in order, and merges each with the groups of its producers
// and siblings where that is legal. A group's number is that of its first statement.
class Fuser {
 public:
  Fuser(LoopBodies& bodies, const DeviceFacts& device, SizeClass& size_class)
      : bodies_(bodies),
        device_(device),
        size_class_(size_class),
        inliner_(bodies.inliner()),
        statements_(bodies.loops().statements),
        arrays_(bodies.loops().arrays),
        writers_(arrays_.size()),
        readers_(arrays_.size()),
        successors_(statements_.size()),
        stored_(arrays_.size()),
        reached_in_(statements_.size()) {
    for (const ir::NodeId output : inliner_.graph().outputs) stored_[output] = true;
  }

  Fusion Run() && {
    for (StatementId id = 0; id < std::ssize(statements_); ++id) Add(id);
    return Finish();
  }

 private:
  struct Edge {
    StatementId producer, consumer;
    Refusal refusal;
  };

  struct Successor {
    StatementId id;
    bool uses_result;  // If false, it only has to run later, as when it overwrites what this reads.
  };

  // An in-place write must follow the statements that write its base, and all earlier readers.
  void FollowBase(StatementId write) {
    const ArrayId base = statements_[write].base;
    for (const StatementId id : writers_[base]) successors_[id].push_back({write, true});
    for (const StatementId id : readers_[base]) successors_[id].push_back({write, false});
    readers_[base] = {write};
  }

  void Add(StatementId id) {
    const Statement& statement = statements_[id];
    group_of_.push_back(id);
    groups_.push_back({.members = {id}, .space = bodies_.Natural(id)});
    TryInterchange(groups_[id]);

    Members producers;
    Members siblings;
    if (statement.is_in_place()) FollowBase(id);
    for (const ExprId read : bodies_.In(groups_[id].space, id).reads) {
      const ArrayId array = inliner_[read].id;
      Members& readers = readers_[array];
      if (!readers.empty() && readers.back() == id) continue;
      if (std::min(readers.size(), writers_[array].size()) > kMaxFullyLinked) {
        successors_[readers.front()].push_back({id, false});
      } else {
        std::ranges::copy(writers_[array], std::back_inserter(producers));
      }
      if (arrays_[array].elements == statement.elements) {
        std::copy_n(readers.rbegin(), std::min(readers.size(), kMaxSiblings),
                    std::back_inserter(siblings));
      }
      readers.push_back(id);
    }
    writers_[statement.result].push_back(id);
    for (const ArrayId result : ResultsOf(inliner_.graph(), statement.node))
      writers_[result].push_back(id);
    for (const StatementId producer : producers) successors_[producer].push_back({id, true});

    // Latest first: a path from an earlier producer may run through a later one, and block a merge.
    std::ranges::sort(producers, std::greater<>());
    for (const StatementId producer : producers) {
      edges_.push_back({producer, id, TryMerge(producer, id)});
    }
    for (const StatementId sibling : siblings) {
      if (!HasMatmul(sibling) && !HasMatmul(id)) TryMerge(sibling, id);
    }
  }

  bool Any(const Members& members, Kind kind) const {
    return std::ranges::any_of(members, [&](auto id) { return statements_[id].kind == kind; });
  }
  bool HasMatmul(StatementId id) const {
    return Any(groups_[group_of_[id]].members, Kind::kMatmul);
  }

  Refusal TryMerge(StatementId x, StatementId y) {
    const StatementId first = std::min(group_of_[x], group_of_[y]);
    const StatementId second = std::max(group_of_[x], group_of_[y]);
    if (first == second) return nullptr;
    Group merged;
    std::ranges::merge(groups_[first].members, groups_[second].members,
                       std::back_inserter(merged.members));
    if (const Refusal refusal = CheckKinds(merged.members)) return refusal;
    const std::optional<Space> space = FindSpace(merged.members);
    if (!space) return "their loops have different shapes";
    merged.space = *space;
    TryInterchange(merged);
    if (const Refusal refusal = CheckBodies(merged)) return refusal;
    if (!merged.space.innermost && (NeedsInterchange(first) || NeedsInterchange(second)))
      return "one loop for both would make dense accesses strided";
    if (Divisions(merged) > Divisions(groups_[first]) + Divisions(groups_[second])) {
      return "one loop for both would divide for each element";
    }
    if (const Refusal refusal = CheckPaths(first, second)) return refusal;
    if (const Refusal refusal = CheckPaths(second, first)) return refusal;
    if (const Refusal refusal = CheckWrites(merged)) return refusal;
    for (const StatementId id : merged.members) group_of_[id] = first;
    groups_[first] = std::move(merged);
    groups_[second].members.clear();
    return nullptr;
  }

  void TryInterchange(Group& group) {
    if (device_.is_simt) return;
    const auto space = InterchangeLoops(bodies_, group.space, group.members, size_class_);
    if (!space) return;
    Group changed{group.members, *space};
    if (!CheckBodies(changed) && !CheckWrites(changed)) group = std::move(changed);
  }

  // Giving up an interchange pays only if the merge can keep the group's results out of memory.
  bool NeedsInterchange(StatementId group) const {
    return groups_[group].space.innermost &&
           std::ranges::any_of(groups_[group].members, [&](StatementId id) {
             return stored_[statements_[id].result] || !statements_[id].yields_value();
           });
  }

  Refusal CheckKinds(const Members& members) const {
    int matmuls = 0;
    int reductions = 0;
    for (const StatementId id : members) {
      const Statement& statement = statements_[id];
      if (statement.routine) return Info(*statement.routine).why_unfused;
      if (statement.stands_alone()) return "a scan, a sort or a scatter has a kernel to itself";
      if (statement.columns) ++(statement.kind == Kind::kMatmul ? matmuls : reductions);
    }
    if (matmuls > 0 && matmuls + reductions > 1) return "a matmul takes only elementwise consumers";
    if (Any(members, Kind::kRowPartial) && Any(members, Kind::kColumnPartial)) {
      return "the rows are too long to reduce both ways at once";
    }
    return nullptr;
  }

  std::optional<Space> FindSpace(const Members& members) {
    const auto fixed =
        std::ranges::find_if(members, [&](auto id) { return !!statements_[id].columns; });
    const Statement& leader = statements_[fixed == members.end() ? members[0] : *fixed];
    // Only a kernel that reduces whole rows can run a statement once for each row.
    std::optional<Polynomial> rows;
    if (Any(members, Kind::kRowReduce)) rows = bodies_.Natural(*fixed).rows;
    std::optional<Polynomial> run;
    for (const StatementId id : members) {
      const Statement& statement = statements_[id];
      if (statement.columns && statement.columns != leader.columns) return std::nullopt;
      if (!run) run = statement.run;
      if (statement.run && statement.run != run) return std::nullopt;
      const bool per_row = statement.elements == rows && !statement.columns;
      if (statement.elements != leader.elements && !per_row) return std::nullopt;
    }
    return fixed == members.end() ? bodies_.Widest(members) : bodies_.Natural(*fixed);
  }

  // The statements that write one array are consecutive.
  absl::Span<const StatementId> WritersAmong(const Members& members, ArrayId array) const {
    const Members& writers = writers_[array];
    if (writers.empty()) return {};
    return absl::MakeConstSpan(std::ranges::lower_bound(members, writers.front()),
                               std::ranges::upper_bound(members, writers.back()));
  }

  Refusal CheckBodies(const Group& group) {
    int size = 0;
    for (const StatementId id : group.members) {
      const LoopBody& body = bodies_.In(group.space, id);
      size += body.size;
      for (const ExprId read : body.reads) {
        const Polynomial index = inliner_[read].index;
        for (const StatementId writer : WritersAmong(group.members, inliner_[read].id)) {
          if (statements_[id].kind == Kind::kMatmul)
            return "a matmul reads its operands many times";
          if (!statements_[writer].yields_value())
            return "it is complete only when its kernel ends";
          if (index != bodies_.In(group.space, writer).address) {
            return "it is read at other positions than it is computed";
          }
        }
      }
    }
    if (size > kMaxKernelSize) return "one kernel for both would be too large";
    return FitsOneLaunch(bodies_, group.space, group.members, device_)
               ? nullptr
               : "one launch could not pass all their arguments";
  }

  Refusal CheckWrites(const Group& group) {
    for (const StatementId id : group.members) {
      if (!statements_[id].is_in_place()) continue;
      if (!WritersAmong(group.members, statements_[id].base).empty())
        return "a write in place starts from the whole of its base";
      if (!CanReadInPlace(bodies_, group.space, group.members, id, size_class_))
        return "it reads elements that are overwritten in place";
    }
    return nullptr;
  }

  size_t Divisions(const Group& group) {
    size_t count = 0;
    for (const StatementId id : group.members) count += bodies_.In(group.space, id).divisors.size();
    return count;
  }

  // Merging would make a cycle if a path led from one group to the other through a third.
  Refusal CheckPaths(StatementId from, StatementId to) {
    int edges = 0;
    reached_in_[from] = ++searches_;
    for (Members open = {from}; !open.empty();) {
      const StatementId group = open.back();
      open.pop_back();
      for (const StatementId member : groups_[group].members) {
        for (const Successor& successor : successors_[member]) {
          const StatementId next = group_of_[successor.id];
          if (next == to && group != from) return "another kernel has to run between them";
          if (next != group && ++edges > kMaxSearchedEdges)
            return "too many kernels lie between them";
          if (next != to && std::exchange(reached_in_[next], searches_) != searches_)
            open.push_back(next);
        }
      }
    }
    return nullptr;
  }

  Fusion Finish() {
    Fusion fusion{.stored = std::move(stored_)};
    std::vector<int32_t> position(groups_.size());
    for (size_t name = 0; name < groups_.size(); ++name) {
      if (groups_[name].members.empty()) continue;
      position[name] = static_cast<int32_t>(fusion.groups.size());
      fusion.groups.push_back(std::move(groups_[name]));
    }
    for (StatementId id = 0; id < std::ssize(statements_); ++id) {
      for (const auto& [user, uses_result] : successors_[id]) {
        if (group_of_[user] == group_of_[id]) continue;
        if (uses_result) fusion.stored[statements_[id].result] = true;
        fusion.groups[position[group_of_[id]]].successors.push_back(position[group_of_[user]]);
      }
    }
    for (const auto& [producer, consumer, refusal] : edges_) {
      if (group_of_[producer] == group_of_[consumer]) continue;
      fusion.boundaries.push_back(
          {statements_[producer].node, statements_[consumer].node, refusal});
    }
    return fusion;
  }

  LoopBodies& bodies_;
  const DeviceFacts& device_;
  SizeClass& size_class_;
  const Inliner& inliner_;
  const std::vector<Statement>& statements_;
  const std::vector<Array>& arrays_;
  std::vector<Members> writers_;                    // By array.
  std::vector<Members> readers_;                    // By array.
  std::vector<std::vector<Successor>> successors_;  // By statement.
  std::vector<bool> stored_;                        // By array: whether it is an output.
  std::vector<int> reached_in_;                     // By group: the latest search that reached it.
  int searches_ = 0;
  std::vector<StatementId> group_of_;
  std::vector<Group> groups_;
  std::vector<Edge> edges_;
};

}  // namespace

Fusion Fuse(LoopBodies& bodies, const DeviceFacts& device, SizeClass& size_class) {
  return Fuser(bodies, device, size_class).Run();
}

}  // namespace stitchjit::optimizer
