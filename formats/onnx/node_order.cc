#include "formats/onnx/node_order.h"

#include <utility>

#include "capture/program/program.h"
#include "ir/hash_tables.h"

namespace stitchjit::formats::onnx {
namespace {

// The node's inputs, and the names that its subgraphs take from outside. The reader refuses
// subgraphs that are nested deeper than this looks.
std::vector<Bytes> NamesRead(const NodeProto& node, int depth) {
  std::vector<Bytes> names = node.inputs;
  for (const Bytes message : node.attributes) {
    const AttributeProto attribute(message);
    if (attribute.type != AttributeProto::kGraph || depth == capture::Program::kMaxNesting)
      continue;
    const GraphProto graph(attribute.inner);
    HashSet<Bytes> own;
    std::vector<Bytes> read;
    for (const Bytes input : graph.inputs) own.insert(ValueInfoProto(input).name);
    for (const Bytes tensor : graph.initializers) own.insert(TensorProto(tensor).name);
    for (const Bytes output : graph.outputs) read.push_back(ValueInfoProto(output).name);
    for (const Bytes inner_message : graph.nodes) {
      const NodeProto inner(inner_message);
      own.insert(inner.outputs.begin(), inner.outputs.end());
      for (const Bytes name : NamesRead(inner, depth + 1)) read.push_back(name);
    }
    for (const Bytes name : read) {
      if (own.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

}  // namespace

std::vector<Bytes> SortedNodes(const std::vector<Bytes>& nodes) {
  HashMap<Bytes, size_t> producers;
  std::vector<std::vector<Bytes>> unresolved;  // By node.
  for (const Bytes message : nodes) {
    const NodeProto node(message);
    for (const Bytes name : node.outputs) {
      if (!name.empty()) producers.emplace(name, unresolved.size());
    }
    unresolved.push_back(NamesRead(node, 0));
  }
  // Depth first, without recursion, since a chain of nodes may be as long as the file.
  std::vector<Bytes> sorted;
  std::vector<bool> is_seen(nodes.size());
  std::vector<size_t> path;
  const auto visit = [&](size_t node) {
    if (!is_seen[node]) path.push_back(node);
    is_seen[node] = true;
  };
  for (size_t root = 0; root < nodes.size(); ++root) {
    visit(root);
    while (!path.empty()) {
      std::vector<Bytes>& names = unresolved[path.back()];
      if (names.empty()) {
        sorted.push_back(nodes[path.back()]);
        path.pop_back();
        continue;
      }
      const auto producer = producers.find(names.back());
      names.pop_back();
      if (producer != producers.end()) visit(producer->second);
    }
  }
  return sorted;
}

}  // namespace stitchjit::formats::onnx
