#include "optimizer/loops/statement.h"

#include <numeric>
#include <utility>

#include "ir/error.h"
#include "ir/primitives/primitives.h"
#include "optimizer/loops/matmul_sizes.h"

namespace stitchjit::optimizer {
namespace {

using ir::OpClass;
using Kind = Statement::Kind;

// A longer row does not stay in a core's cache between passes, and is worth splitting among
// threads.
constexpr int64_t kMaxStitchedColumns = 65536;

// The running total of a concat's sizes. Spelling out n of those would take n * n / 2 terms, so as
// in a binary counter, each two equally long runs of sizes get one alias.
class RunningTotal {
 public:
  explicit RunningTotal(IndexAlgebra& algebra) : algebra_(algebra) {}

  void Add(const Polynomial& size) {
    latest_ += size;
    if (latest_.terms().size() < kMaxTerms) return;
    Polynomial run = algebra_.Alias(std::exchange(latest_, 0));
    for (size_t count = ++count_; count % 2 == 0; count /= 2, runs_.pop_back())
      run = algebra_.Alias(runs_.back() + run);
    runs_.push_back(std::move(run));
    earlier_ = algebra_.Alias(std::accumulate(runs_.begin(), runs_.end(), Polynomial()));
  }

  Polynomial get() const { return earlier_ + latest_; }

 private:
  static constexpr size_t kMaxTerms = 8;

  IndexAlgebra& algebra_;
  std::vector<Polynomial> runs_;  // From the longest to the shortest.
  size_t count_ = 0;              // How many runs of the shortest length those make up.
  Polynomial earlier_, latest_;   // The total of the runs, and of the sizes after them.
};

class Writer {
 public:
  Writer(const ir::Graph& graph, const DeviceFacts& device, IndexAlgebra& algebra,
         SizeClass& size_class)
      : graph_(graph), device_(device), algebra_(algebra), size_class_(size_class) {
    loops_.arrays.resize(size_t{2} * graph.size());
  }

  void Write(NodeId id) {
    const Node& node = graph_[id];
    loops_.arrays[id] = {node.dtype, node.element_count()};
    switch (ClassOf(node.op)) {
      case OpClass::kSource:
      case OpClass::kElementwise:
      case OpClass::kView:
      case OpClass::kGather:
        if (node.op != Op::kInput) Add(Kind::kPointwise, id, id);
        return;
      case OpClass::kWrite:
        if (node.op == Op::kConcat) return WriteConcat(id);
        if (WritesInPlace(node.op)) return WriteInPlace(id);
        Add(Kind::kPointwise, id, id);
        return;
      case OpClass::kReduce:
        return WriteReduction(id);
      case OpClass::kScan:
        return RunAlongAxis(Add(Kind::kScan, id, id));
      case OpClass::kSort:
        Add(Kind::kSort, id, id).columns = node.shape.back();
        return;
      case OpClass::kSegments:  // All the columns of a row share one segment.
        Add(Kind::kPointwise, id, id).columns = SplitAtAxis(graph_, node).inner;
        return;
      case OpClass::kContraction:
        return WriteMatmul(id);
      case OpClass::kRoutine:
        if (node.op == Op::kRoutine)
          Add(Kind::kRoutine, id, id).routine = As<ir::Routine>(node).kind;
        return;
      case OpClass::kTransfer:
        Unreachable("a graph has a transfer");
    }
  }

  Loops Finish() && { return std::move(loops_); }

 private:
  // Adds a statement with an iteration for each element of `domain`.
  Statement& Add(Kind kind, NodeId id, NodeId domain) {
    loops_.statements.push_back({.kind = kind,
                                 .node = id,
                                 .result = id,
                                 .domain = domain,
                                 .elements = graph_[domain].element_count()});
    return loops_.statements.back();
  }

  void RunAlongAxis(Statement& statement) const {
    const AxisSplit split = SplitAtAxis(graph_, graph_[statement.node]);
    statement.columns = split.inner;
    statement.run = split.length;
  }

  void WriteMatmul(NodeId id) {
    const Node& node = graph_[id];
    const bool uses_library = device_.has_library && SuitsLibrary(graph_, node, size_class_);
    Statement& statement = Add(uses_library ? Kind::kLibraryMatmul : Kind::kMatmul, id, id);
    statement.columns = node.shape.back();
    if (uses_library) statement.routine = ir::RoutineKind::kLibraryMatmul;
  }

  void WriteConcat(NodeId id) {
    const Node& node = graph_[id];
    RunningTotal start(algebra_);
    for (size_t piece = 0; piece < node.operands.size(); ++piece) {
      Statement& statement = Add(Kind::kConcatPiece, id, node.operands[piece]);
      statement.piece = piece;
      statement.start = start.get();
      start.Add(graph_.operand(node, piece).shape[As<ir::Concat>(node).axis]);
    }
  }

  void WriteInPlace(NodeId id) {
    const Node& node = graph_[id];
    const bool scatters = node.op != Op::kWrite;
    Statement& statement = Add(scatters ? Kind::kScatter : Kind::kWrite, id, node.operands[2]);
    statement.base = node.operands[0];
    if (scatters) RunAlongAxis(statement);
  }

  void WriteReduction(NodeId id) {
    const Node& node = graph_[id];
    const AxisSplit split = SplitAtAxis(graph_, node);
    const bool along_row = split.inner == 1;
    const bool whole =
        size_class_.AtMost(split.length, along_row ? kMaxStitchedColumns : kRowsPerBlock);
    const Kind kind = !along_row ? Kind::kColumnPartial
                      : whole    ? Kind::kRowReduce
                                 : Kind::kRowPartial;
    const int64_t block = along_row                   ? kColumnsPerBlock
                          : device_.is_simt && !whole ? kSimtRowsPerBlock
                                                      : kRowsPerBlock;
    Statement& first = Add(kind, id, node.operands[0]);
    first.block = block;
    if (along_row) {
      first.columns = split.length;
    } else {
      RunAlongAxis(first);
    }
    if (whole) return;
    first.result = PartialsOf(graph_, id);
    loops_.arrays[first.result] = {node.dtype,
                                   node.element_count() * BlockCount(graph_, first, algebra_)};
    Add(Kind::kCombine, id, id).block = block;
  }

  const ir::Graph& graph_;
  const DeviceFacts& device_;
  IndexAlgebra& algebra_;
  SizeClass& size_class_;
  Loops loops_;
};

}  // namespace

AxisSplit SplitAtAxis(const ir::Graph& graph, const Node& node) {
  const Node& operand = graph[node.operands.back()];
  const auto [first, end] = AxesOf(node.op, node.attributes);
  return {operand.Extent(0, first), operand.Extent(first, end), operand.Extent(end)};
}

Polynomial BlockCount(const ir::Graph& graph, const Statement& statement, IndexAlgebra& algebra) {
  return algebra.CeilQuotient(SplitAtAxis(graph, graph[statement.node]).length, statement.block);
}

Loops LowerToLoops(const ir::Graph& graph, absl::Span<const NodeId> roots,
                   const DeviceFacts& device, IndexAlgebra& algebra, SizeClass& size_class) {
  Writer writer(graph, device, algebra, size_class);
  for (const NodeId id : roots) writer.Write(id);
  return std::move(writer).Finish();
}

}  // namespace stitchjit::optimizer
