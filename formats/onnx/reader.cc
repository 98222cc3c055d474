#include "formats/onnx/reader.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "absl/strings/str_join.h"
#include "capture/host/from_host.h"
#include "capture/program/program.h"
#include "formats/onnx/node_order.h"
#include "formats/onnx/operators.h"
#include "formats/onnx/ops/dtypes.h"
#include "formats/onnx/ops/operation.h"
#include "formats/onnx/source.h"
#include "ir/hash_tables.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

// Functions that call each other can make a small file expand to any amount of code. The code may
// exceed the file's size by kMaxExpansion bytes, and each inlined node counts as at least
// kNodeBytes.
constexpr int64_t kMaxExpansion = 128 << 20;
constexpr int64_t kNodeBytes = 256;

struct Scope;

// An attribute, with the scope in which its subgraph, if any, looks names up.
struct Attribute {
  AttributeProto proto;
  const Scope* scope;
  size_t bytes;
};
using Attributes = std::map<Bytes, Attribute>;

// The names of a graph or of one call of a function.
struct Scope {
  const Scope* outer = nullptr;
  int64_t opset = 0;
  const Attributes* attributes = nullptr;  // Of the function's call.
  HashMap<Bytes, ValueId> values = {};
};

// If the standard opset is imported more than once, the highest version counts.
int64_t StandardOpset(const std::vector<Opset>& opsets, int64_t otherwise) {
  std::optional<int64_t> highest;
  for (const Opset& opset : opsets) {
    if (opset.domain.empty()) highest = std::max(highest.value_or(opset.version), opset.version);
  }
  return highest.value_or(otherwise);
}

class Reader {
 public:
  Reader(Place& place, Source& source)
      : place_(place), source_(source), allowance_(kMaxExpansion + std::ssize(source.bytes())) {}

  Code Read() && {
    const ModelProto model(source_.bytes());
    for (const Bytes message : model.functions) {
      FunctionProto function(message);
      const FunctionKey key(function.domain, function.name, function.overload);
      functions_.insert_or_assign(key, std::move(function));
    }
    ir_version_ = model.ir_version;
    const Scope top{.opset = StandardOpset(model.opsets, 0)};
    code_.body = ReadGraph(GraphProto(model.graph), top, true);
    RequireSupport();
    // An initializer that nothing uses is never read.
    std::vector<bool> used(code_.constants.size());
    for (const Call& call : code_.body.calls)
      ForEachUse(call, [&](ValueId id) { used[id] = true; });
    for (const ValueId id : code_.body.results) used[id] = true;
    for (const auto& [id, message] : tensors_) {
      if (used[id]) code_.constants[id] = source_.Load(place_, message);
    }
    return std::move(code_);
  }

 private:
  using FunctionKey = std::tuple<Bytes, Bytes, Bytes>;

  void RequireSupport() const {
    std::vector<std::string> parts;
    if (!missing_ops_.empty())
      parts.push_back("unsupported ops: " + absl::StrJoin(missing_ops_, ", "));
    if (!missing_types_.empty())
      parts.push_back("unsupported types: " + absl::StrJoin(missing_types_, ", "));
    parts.insert(parts.end(), problems_.begin(), problems_.end());
    if (!parts.empty())
      Fail(ErrorCode::kValue, "cannot run ", source_.name(), ": ", absl::StrJoin(parts, "; "));
  }

  void Spend(size_t bytes) {
    allowance_ -= static_cast<int64_t>(bytes);
    if (allowance_ < 0) throw Damage("its functions expand to too much code");
  }

  void Enter() {
    if (++depth_ > Program::kMaxNesting) {
      throw Damage(absl::StrCat("its graphs and functions are nested more than ",
                                Program::kMaxNesting, " deep, or a function calls itself"));
    }
  }

  static void Define(Scope& scope, Bytes name, ValueId id) {
    if (!name.empty() && !scope.values.emplace(name, id).second)
      throw Damage(absl::StrCat("\"", Printable(name), "\" is defined twice"));
  }

  static ValueId Lookup(const Scope& innermost, Bytes name) {
    if (name.empty()) return kAbsent;
    for (const Scope* scope = &innermost; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->values.find(name); found != scope->values.end())
        return found->second;
    }
    throw Damage(absl::StrCat("\"", Printable(name), "\" is used before it is defined"));
  }

  // A tensor in a function is one constant, however often the function is called.
  ValueId ConstantFor(Bytes message) {
    const auto [entry, is_new] = tensor_ids_.try_emplace(message.data());
    if (!is_new) return entry->second;
    if (const int64_t dtype = TensorProto(message).dtype; !DTypeOf(dtype))
      missing_types_.insert(DTypeName(dtype));
    tensors_.emplace_back(code_.NewValue(), message);
    return entry->second = tensors_.back().first;
  }

  Port PortFor(const ValueInfoProto& info) {
    if (info.kind) missing_types_.insert(absl::StrCat(info.kind, " (as an input or output)"));
    if (info.dtype != 0 && !DTypeOf(info.dtype)) missing_types_.insert(DTypeName(info.dtype));
    return {Printable(info.name), DTypeOf(info.dtype), info.axes};
  }

  Block ReadGraph(const GraphProto& graph, const Scope& outer, bool is_main) {
    Enter();
    Scope scope{&outer, outer.opset, outer.attributes};
    Block block;
    if (!graph.sparse_initializers.empty())
      Fail(ErrorCode::kValue, "cannot run ", source_.name(), ": unsupported types: sparse tensor");
    Spend(kNodeBytes * (graph.initializers.size() + graph.inputs.size() + graph.outputs.size()));
    // Of two initializers with one name, the last counts.
    for (const Bytes message : graph.initializers)
      scope.values.insert_or_assign(TensorProto(message).name, ConstantFor(message));
    const auto weights = scope.values;
    for (const Bytes message : graph.inputs) {
      const ValueInfoProto input(message);
      if (const auto weight = weights.find(input.name); weight != weights.end()) {
        // Before version 4 of the format, a model had to list all its weights among its inputs.
        if (is_main && ir_version_ >= 4)
          code_.optional_inputs.push_back({PortFor(input), weight->second});
        continue;
      }
      Define(scope, input.name, block.parameters.emplace_back(code_.NewValue()));
      if (is_main) code_.inputs.push_back(PortFor(input));
    }
    ReadNodes(graph.nodes, scope, block);
    for (const Bytes message : graph.outputs) {
      const ValueInfoProto output(message);
      if (block.results.emplace_back(Lookup(scope, output.name)) == kAbsent)
        throw Damage("an output of a graph has no value");
      if (is_main) code_.outputs.push_back(PortFor(output));
    }
    --depth_;
    return block;
  }

  // A reference to an attribute of the function's call is resolved, or dropped if the call lacks
  // it.
  void AddAttributes(const std::vector<Bytes>& messages, const Scope& scope, Attributes& into) {
    for (const Bytes message : messages) {
      Attribute attribute{AttributeProto(message), &scope, message.size()};
      const Bytes name = attribute.proto.name;
      if (const Bytes reference = attribute.proto.reference; !reference.empty()) {
        if (scope.attributes == nullptr || !scope.attributes->contains(reference)) continue;
        attribute = scope.attributes->at(reference);
      }
      if (attribute.proto.inner.empty()) Spend(attribute.bytes);
      into.emplace(name, std::move(attribute));
    }
  }

  // A function's nodes are sorted once, however often it is called.
  void ReadNodes(const std::vector<Bytes>& nodes, Scope& scope, Block& block) {
    if (nodes.empty()) return;
    const auto [sorted, is_new] = sorted_nodes_.try_emplace(nodes[0].data());
    if (is_new) sorted->second = SortedNodes(nodes);
    for (const Bytes node : sorted->second) ReadNode(node, scope, block);
  }

  void ReadNode(Bytes message, Scope& scope, Block& block) {
    const NodeProto node(message);
    // The file's own size pays for a node that is read once.
    if (calls_open_ > 0) {
      Spend(kNodeBytes + node.name.size() +
            8 * (node.inputs.size() + node.outputs.size() + node.attributes.size()));
    }
    Attributes attributes;
    AddAttributes(node.attributes, scope, attributes);
    Argument::Values inputs;
    for (const Bytes name : node.inputs) inputs.push_back(Lookup(scope, name));

    const bool is_standard = node.domain.empty();
    const auto function = functions_.find({node.domain, node.op, node.overload});
    std::vector<ValueId> results;
    if (is_standard && node.op == "Constant") {
      results = {ReadConstant(attributes)};
    } else if (function != functions_.end()) {
      results = Inline(function->second, inputs, std::move(attributes), scope.opset, block);
    } else {
      for (const Bytes name : node.outputs)
        results.push_back(name.empty() ? kAbsent : code_.NewValue());
      block.calls.push_back(CallFor(node, std::move(inputs), attributes, results, scope.opset));
    }
    if (results.size() < node.outputs.size())
      throw Damage(absl::StrCat("a call of ", Printable(node.op), " has too many outputs"));
    for (size_t i = 0; i < node.outputs.size(); ++i) Define(scope, node.outputs[i], results[i]);
  }

  ValueId ReadConstant(const Attributes& attributes) {
    if (attributes.size() != 1) throw Damage("a Constant must have one attribute");
    const AttributeProto& value = attributes.begin()->second.proto;
    switch (value.type) {
      case AttributeProto::kTensor:
        return ConstantFor(value.inner);
      case AttributeProto::kInt:
      case AttributeProto::kInts:
        return ConstantOf(ir::DType::kI64, value.integers.data(), std::ssize(value.integers),
                          value.type == AttributeProto::kInts);
      case AttributeProto::kFloat:
      case AttributeProto::kFloats:
        return ConstantOf(ir::DType::kF32,
                          std::vector<float>(value.reals.begin(), value.reals.end()).data(),
                          std::ssize(value.reals), value.type == AttributeProto::kFloats);
      default:
        missing_types_.insert(value.type == AttributeProto::kSparseTensor ? "sparse tensor"
                                                                          : "STRING");
        return code_.NewValue();
    }
  }

  ValueId ConstantOf(ir::DType dtype, const void* data, int64_t count, bool is_list) {
    const ir::Shape shape = is_list ? ir::Shape{count} : ir::Shape();
    if (count > Known::kMaxElements) return code_.NewConstant(FromHost(place_, dtype, shape, data));
    return code_.NewConstant(Value::Constant(place_, Known::Load(dtype, shape, data)));
  }

  std::vector<ValueId> Inline(const FunctionProto& function, const Argument::Values& inputs,
                              Attributes attributes, int64_t opset, Block& block) {
    Enter();
    ++calls_open_;
    if (inputs.size() > function.inputs.size())
      throw Damage(absl::StrCat("a call of ", Printable(function.name), " has too many inputs"));
    Spend(8 * (function.inputs.size() + function.outputs.size() + function.opsets.size() +
               function.defaults.size()));
    Scope scope{nullptr, StandardOpset(function.opsets, opset), &attributes};
    AddAttributes(function.defaults, scope, attributes);
    for (size_t i = 0; i < function.inputs.size(); ++i)
      Define(scope, function.inputs[i], i < inputs.size() ? inputs[i] : kAbsent);
    ReadNodes(function.nodes, scope, block);
    std::vector<ValueId> results;
    for (const Bytes name : function.outputs) results.push_back(Lookup(scope, name));
    --calls_open_;
    --depth_;
    return results;
  }

  decltype(Argument::content) ContentOf(const Attribute& attribute) {
    const AttributeProto& proto = attribute.proto;
    switch (proto.type) {
      case AttributeProto::kFloat:
      case AttributeProto::kFloats:
        return proto.reals;
      case AttributeProto::kInt:
      case AttributeProto::kInts:
        return proto.integers;
      case AttributeProto::kString:
      case AttributeProto::kStrings:
        return Argument::Texts(proto.texts.begin(), proto.texts.end());
      case AttributeProto::kTensor:
        return Argument::Values{ConstantFor(proto.inner)};
      case AttributeProto::kGraph: {
        Argument::Blocks blocks;
        blocks.push_back(ReadGraph(GraphProto(proto.inner), *attribute.scope, false));
        return blocks;
      }
      default:
        return {};
    }
  }

  // See kEmptyOutputs. A size that is not stated is 0.
  Argument EmptyOutputs(const GraphProto& body) {
    Argument::Values ids;
    for (const Bytes message : body.outputs) {
      const ValueInfoProto output(message);
      ir::Shape shape = {0};
      for (const Port::Axis& axis : output.axes.value_or(std::vector<Port::Axis>()))
        shape.push_back(std::max<int64_t>(axis.size, 0));
      const std::optional<ir::DType> dtype = DTypeOf(output.dtype);
      ids.push_back(dtype ? code_.NewConstant(Value::Constant(place_, {*dtype, shape, {}}))
                          : kAbsent);
    }
    return {std::string(kEmptyOutputs), std::move(ids)};
  }

  Call CallFor(const NodeProto& node, Argument::Values inputs, const Attributes& attributes,
               std::vector<ValueId> results, int64_t opset) {
    const std::string op = Printable(node.op);
    Call call{std::string(kOpPrefix) + op,
              static_cast<int32_t>(std::clamp<int64_t>(opset, 0, INT32_MAX)),
              {},
              std::move(results),
              Printable(node.name)};
    call.arguments.push_back({"", std::move(inputs)});
    for (const auto& [name, attribute] : attributes) {
      call.arguments.push_back({Printable(name), ContentOf(attribute)});
      if (name == "body" && (op == "Loop" || op == "Scan"))
        call.arguments.push_back(EmptyOutputs(GraphProto(attribute.proto.inner)));
    }
    const int32_t first_opset = node.domain.empty() ? FirstOpset(op) : 0;
    if (first_opset == 0) {
      missing_ops_.insert(node.domain.empty() ? op : Printable(node.domain) + "." + op);
    } else if (opset > kNewestOpset) {
      problems_.insert(
          absl::StrCat("opset ", opset, " is unsupported; the newest is ", kNewestOpset));
    } else if (opset < first_opset) {
      missing_ops_.insert(absl::StrCat(op, " (before opset ", first_opset, ")"));
    } else {
      try {
        Bind(call);
      } catch (const Error& error) {
        problems_.insert(absl::StrCat(op, ": ", error.what()));
      }
    }
    return call;
  }

  Place& place_;
  Source& source_;
  Code code_;
  std::map<FunctionKey, FunctionProto> functions_;
  std::vector<std::pair<ValueId, Bytes>> tensors_;  // Yet to be loaded.
  HashMap<const void*, ValueId> tensor_ids_;
  std::map<const void*, std::vector<Bytes>> sorted_nodes_;
  int64_t ir_version_ = 0;
  std::set<std::string> missing_ops_, missing_types_, problems_;
  int depth_ = 0;
  int calls_open_ = 0;
  int64_t allowance_;
};

Code Read(Place& place, Source&& source) {
  try {
    return Reader(place, source).Read();
  } catch (const Damage& damage) {
    Fail(ErrorCode::kValue, source.name(), " is not valid ONNX: ", damage.what());
  }
}

}  // namespace

Code ReadFile(Place& place, const std::string& path) { return Read(place, Source(path)); }

Code ReadBytes(Place& place, const void* data, size_t size) {
  return Read(place, Source(data, size));
}

}  // namespace stitchjit::formats::onnx
