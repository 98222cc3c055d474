#include "optimizer/schedule/graphviz.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "ir/hash_tables.h"

namespace stitchjit::optimizer {
namespace {

using absl::StrAppend;
using absl::StrCat;

// Labels are made of op names, numbers and our own reasons, so none needs escaping.
class Drawing {
 public:
  Drawing(const Schedule& schedule, ir::Integers slots)
      : schedule_(schedule), graph_(schedule.graph), slots_(slots), last_box_(graph_.size(), -1) {}

  std::string Draw() && {
    text_ =
        "digraph plan {\n"
        "  graph [fontname=Helvetica, fontsize=12, labeljust=l];\n"
        "  node [fontname=Helvetica, fontsize=11, shape=box, style=filled, fillcolor=white];\n"
        "  edge [fontname=Helvetica, fontsize=9];\n";
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].op != ir::Op::kInput) continue;
      StrAppend(&text_, "  ", Name(id, -1), " [label=\"", Label(id), "\", shape=ellipse];\n");
    }
    for (const Step& step : schedule_.steps) {
      for (const KernelCall& call : CallsOf(step))
        DrawBox(StrCat("kernel ", call.kernel), call.nodes);
      if (const auto* const routine = std::get_if<RoutineStep>(&step)) DrawRoutine(*routine);
    }
    return StrCat(text_, edges_, "}\n");
  }

 private:
  static std::string Name(NodeId id, int box) { return StrCat("n", id, "_", box + 1); }

  std::string Label(NodeId id) const {
    const ir::Node& node = graph_[id];
    if (node.op == ir::Op::kConstant) {
      const int64_t bits = schedule_.algebra.Evaluate(ir::ValueOf(node.slots[0]), slots_);
      const ir::Scalar value{node.dtype, static_cast<uint64_t>(bits)};
      return IsFloat(node.dtype) ? absl::StrFormat("%g", value.AsDouble()) : value.ToString();
    }
    if (node.op == ir::Op::kRoutine) return ir::Name(node.op);
    return StrCat(ir::Name(node.op), "\\n",
                  Describe(node.dtype, ConcreteShape(node.shape, slots_)));
  }

  std::string Reason(NodeId producer, const std::vector<NodeId>& roots) const {
    if (graph_[producer].op == ir::Op::kResult) producer = graph_[producer].operands[0];
    for (const Boundary& boundary : schedule_.boundaries) {
      if (boundary.producer == producer && std::ranges::count(roots, boundary.consumer) > 0) {
        return StrCat(", label=\" ", boundary.reason, "\"");
      }
    }
    return "";
  }

  void DrawRoutine(const RoutineStep& routine) {
    std::vector<NodeId> roots = {routine.node};
    for (const NodeId result : ResultsOf(graph_, routine.node)) roots.push_back(result);
    DrawBox(Info(routine.kind).name, roots);
  }

  // The box holds the roots, and all the nodes that are inlined into them.
  void DrawBox(const std::string& title, const std::vector<NodeId>& roots) {
    const int box = boxes_++;
    StrAppend(&text_, "  subgraph cluster_", box, " {\n    label=\"", title,
              "\"; style=\"rounded,filled\"; fillcolor=aliceblue;\n");
    HashSet<NodeId> inside(roots.begin(), roots.end());
    for (std::vector<NodeId> open = roots; !open.empty();) {
      const NodeId id = open.back();
      open.pop_back();
      const bool is_output = std::ranges::count(graph_.outputs, id) > 0;
      StrAppend(&text_, "    ", Name(id, box), " [label=\"", Label(id), "\"",
                is_output ? ", penwidth=2" : "", "];\n");
      if (last_box_[id] >= 0) {  // An earlier kernel computed part of this node.
        StrAppend(&edges_, "  ", Name(id, last_box_[id]), " -> ", Name(id, box),
                  " [style=dashed];\n");
        if (ClassOf(graph_[id].op) == ir::OpClass::kReduce) continue;
      }
      for (const NodeId operand : graph_[id].operands) {
        const bool is_read = !inside.contains(operand) &&
                             (last_box_[operand] >= 0 || graph_[operand].op == ir::Op::kInput);
        StrAppend(&edges_, "  ", Name(operand, is_read ? last_box_[operand] : box), " -> ",
                  Name(id, box), is_read ? StrCat(" [penwidth=2", Reason(operand, roots), "]") : "",
                  ";\n");
        if (!is_read && inside.insert(operand).second) open.push_back(operand);
      }
    }
    for (const NodeId id : roots) last_box_[id] = box;
    text_ += "  }\n";
  }

  const Schedule& schedule_;
  const ir::Graph& graph_;
  ir::Integers slots_;
  std::vector<int> last_box_;  // By node: the last box that had it as a root, or -1.
  int boxes_ = 0;
  std::string text_, edges_;
};

}  // namespace

std::string Draw(const Schedule& schedule, ir::Integers slots) {
  return Drawing(schedule, slots).Draw();
}

}  // namespace stitchjit::optimizer
