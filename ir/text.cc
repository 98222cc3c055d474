#include "ir/text.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace stitchjit::ir {

std::string SlotName(Variable slot) { return absl::StrCat("s", slot); }

std::string ToText(const Node& node) {
  const auto size = [](std::string* out, const Polynomial& p) { *out += p.ToString(SlotName); };
  const auto slot = [](std::string* out, Variable variable) {
    *out += ValueOf(variable).ToString(SlotName);
  };
  std::string text = absl::StrCat(Name(node.op), " ", Name(node.dtype), "[",
                                  absl::StrJoin(node.shape, ",", size), "]");
  for (const NodeId operand : node.operands) absl::StrAppend(&text, " %", operand);
  if (!node.attributes.empty()) {
    absl::StrAppend(&text, " {", absl::StrJoin(node.attributes, ","), "}");
  }
  if (!node.slots.empty()) absl::StrAppend(&text, " (", absl::StrJoin(node.slots, ",", slot), ")");
  return text;
}

std::string ToText(const Graph& graph) {
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    absl::StrAppend(&text, "%", id, " = ", ToText(graph[id]), "\n");
  }
  text += "return";
  for (const NodeId output : graph.outputs) absl::StrAppend(&text, " %", output);
  return text + "\n";
}

}  // namespace stitchjit::ir
