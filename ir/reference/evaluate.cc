#include "ir/reference/evaluate.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

#include "absl/functional/function_ref.h"
#include "ir/error.h"
#include "ir/primitives/primitives.h"
#include "ir/reference/elementwise.h"

namespace stitchjit::ir {
namespace {

// Drift per term: the unit roundoff with which blocks are added, divided by the fewest terms in a
// block. See docs/numerics.md.
constexpr double kScanDrift = 0x1p-53;
constexpr double kReductionDrift = 0x1p-53 / 16;
constexpr double kMatmulDrift = 0x1p-24 / 256;

using Array = ReferenceArray;

// The position of `index` in an array of `shape`, which broadcasts.
int64_t Offset(Integers shape, Integers index) {
  const size_t extra = index.size() - shape.size();
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    offset = offset * shape[axis] + (shape[axis] == 1 ? 0 : index[extra + axis]);
  }
  return offset;
}

template <typename A>
auto& At(A& array, Integers index) {
  return array.elements[Offset(array.shape, index)];
}

void ForEachIndex(Integers shape, absl::FunctionRef<void(const Shape&)> visit) {
  Shape index(shape.size(), 0);
  do visit(index);
  while (Advance(index, shape));
}

// The order of sorting: NaN comes last, and the two zeros are equal.
bool Precedes(const Estimate& a, const Estimate& b) {
  const auto is_nan = [](const Estimate& x) { return std::isnan(x.value.AsDouble()); };
  return is_nan(b) ? !is_nan(a)
                   : ApplyScalar(Op::kLess, DType::kBool, {a.value, b.value}).bits != 0;
}

bool IsExact(const Estimate& x) { return x.tolerance == 0; }

Estimate Position(int64_t position, bool is_certain) {
  const Scalar value = Scalar::FromInteger(DType::kI64, position);
  return is_certain ? Estimate{value} : Estimate::Unknown(value);
}

// Computes one node from the arrays of the earlier nodes.
class NodeEvaluator {
 public:
  NodeEvaluator(const Graph& graph, const Node& node, Integers slots,
                const std::vector<Array>& arrays)
      : graph_(graph), node_(node), slots_(slots), arrays_(arrays) {
    result_.dtype = node.dtype;
    result_.shape = ConcreteShape(node.shape, slots);
    result_.elements.resize(ElementCount(result_.shape));
    for (const NodeId operand : node.operands) result_.may_fail |= arrays[operand].may_fail;
  }

  Array Run(absl::Span<const void* const> inputs) && {
    Fill(inputs);
    return std::move(result_);
  }

 private:
  const Array& operand(size_t position) const { return arrays_[node_.operands[position]]; }
  int64_t slot(size_t position) const { return slots_[node_.slots[position]]; }

  void Fill(absl::Span<const void* const> inputs) {
    switch (ClassOf(node_.op)) {
      case OpClass::kSource:
        return Generate([&](const Shape& index) { return Estimate{Source(index, inputs)}; });
      case OpClass::kElementwise:
        return Generate([&](const Shape& index) { return Elementwise(index); });
      case OpClass::kView:
        return View();
      case OpClass::kGather:
        if (node_.op == Op::kSearch) return Search();
        return Generate([&](const Shape& index) { return At(operand(0), Indexed(index)); });
      case OpClass::kWrite:
        return Write();
      case OpClass::kReduce:
        return Generate([&](const Shape& index) { return Reduce(index); });
      case OpClass::kScan:
        return Scan();
      case OpClass::kSort:
        return ArgSort();
      case OpClass::kSegments:
        return Segments();
      case OpClass::kContraction:
        return Generate([&](const Shape& index) { return Matmul(index); });
      case OpClass::kRoutine:
        if (node_.op == Op::kResult) RoutineResult(inputs);
        return;
      case OpClass::kTransfer:
        Unreachable("a graph has a transfer");
    }
  }

  void Generate(absl::FunctionRef<Estimate(const Shape&)> element) {
    ForEachIndex(result_.shape, [&](const Shape& index) { At(result_, index) = element(index); });
  }

  Scalar Source(const Shape& index, absl::Span<const void* const> inputs) const {
    if (node_.op == Op::kConstant) return {node_.dtype, static_cast<uint64_t>(slot(0))};
    const int64_t offset = Offset(result_.shape, index);
    if (node_.op == Op::kIota) return Scalar::FromInteger(node_.dtype, offset);
    const auto* data = static_cast<const std::byte*>(inputs[As<Input>(node_).position]);
    return Scalar::Load(node_.dtype, data + offset * ByteWidth(node_.dtype));
  }

  Estimate Elementwise(const Shape& index) const {
    if (node_.op == Op::kRescue) return At(operand(slot(0)), index);
    absl::InlinedVector<Estimate, 3> operands;
    for (const NodeId id : node_.operands) operands.push_back(At(arrays_[id], index));
    return EstimateElementwise(node_.op, node_.dtype, operands);
  }

  void RoutineResult(absl::Span<const void* const> inputs) {
    const Node& routine = graph_.operand(node_, 0);
    const void* const object = inputs[As<Input>(graph_.operand(routine, 0)).position];
    std::vector<const Array*> operands;
    for (const NodeId id : routine.operands | std::views::drop(1)) operands.push_back(&arrays_[id]);
    if (!result_.may_fail && static_cast<const RoutineReference*>(object)->EstimateResult(
                                 operands, As<Result>(node_).index, result_))
      return;
    result_.may_fail = true;
    Generate([&](const Shape&) { return Estimate::Unknown({node_.dtype, 0}); });
  }

  void View() {
    const Array& x = operand(0);
    if (node_.op == Op::kReshape) {
      result_.elements = x.elements;
      return;
    }
    Shape slots;
    for (size_t i = 0; i < node_.slots.size(); ++i) slots.push_back(slot(i));
    const AffineMap map = MapIndex(node_.op, node_.attributes, {x.shape, result_.shape, slots});
    Generate([&](const Shape& index) { return At(x, map(index)); });
  }

  // Replaces the coordinate on the op's axis by the one that the indices hold there.
  Shape Indexed(Shape index) {
    const auto [axis, mode] = As<Indexing>(node_);
    const int64_t size = (node_.op == Op::kGather ? operand(0) : result_).shape[axis];
    const Estimate& chosen = At(operand(1), index);
    const int64_t position = chosen.value.AsInteger();
    const bool valid = position >= (mode == IndexMode::kWrapped ? -size : 0) && position < size;
    result_.may_fail |= !valid || chosen.tolerance > 0;
    index[axis] = valid ? (position + size) % size : 0;
    return index;
  }

  void Write() {
    if (node_.op == Op::kConcat) return Concat();
    result_.elements = operand(0).elements;
    const Array& updates = arrays_[node_.operands.back()];
    ForEachIndex(updates.shape, [&](const Shape& index) {
      Estimate& target = TakesIndexMap(node_.op)
                             ? result_.elements[At(operand(1), index).value.AsInteger()]
                             : At(result_, Indexed(index));
      const Estimate& update = At(updates, index);
      target = node_.op == Op::kScatterAdd
                   ? EstimateElementwise(Op::kAdd, node_.dtype, {target, update})
                   : update;
    });
  }

  void Concat() {
    const int64_t axis = As<ir::Concat>(node_).axis;
    int64_t start = 0;
    for (const NodeId id : node_.operands) {
      ForEachIndex(arrays_[id].shape, [&](const Shape& index) {
        Shape target = index;
        target[axis] += start;
        At(result_, target) = At(arrays_[id], index);
      });
      start += arrays_[id].shape[axis];
    }
  }

  Estimate Reduce(const Shape& index) const {
    const Array& x = operand(0);
    Shape window(index.size(), 1);
    const auto [first, end] = As<ir::Reduce>(node_).axes;
    for (size_t i = first; i < end; ++i) window[i] = x.shape[i];
    Accumulator accumulator(Combiner(node_.op), node_.dtype, kReductionDrift);
    ForEachIndex(window, [&](const Shape& within) {
      accumulator.Add(x.elements[Offset(x.shape, index) + Offset(x.shape, within)]);
    });
    return accumulator.Result();
  }

  void Scan() {
    const int64_t axis = As<ir::Scan>(node_).axis;
    Shape lines = result_.shape;
    lines[axis] = 1;
    ForEachIndex(lines, [&](Shape index) {
      Accumulator accumulator(Combiner(node_.op), node_.dtype, kScanDrift);
      for (; index[axis] < result_.shape[axis]; ++index[axis]) {
        accumulator.Add(At(operand(0), index));
        At(result_, index) = accumulator.Result();
      }
    });
  }

  void ArgSort() {
    const bool descending = As<ir::ArgSort>(node_).order == ArgSort::Order::kDescending;
    std::vector<int64_t> order(result_.shape.back());
    for (size_t start = 0; start < result_.elements.size(); start += order.size()) {
      const auto line = absl::MakeConstSpan(operand(0).elements).subspan(start, order.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, [&](int64_t i, int64_t j) {
        return descending ? Precedes(line[j], line[i]) : Precedes(line[i], line[j]);
      });
      const bool is_certain = std::ranges::all_of(line, IsExact);
      for (size_t i = 0; i < order.size(); ++i)
        result_.elements[start + i] = Position(order[i], is_certain);
    }
  }

  void Segments() {
    const int64_t axis = As<ir::Segments>(node_).axis;
    std::vector<int64_t> offsets;
    for (const Estimate& offset : operand(0).elements) offsets.push_back(offset.value.AsInteger());
    const bool valid = AreOffsets(offsets, operand(1).shape[axis]);
    result_.may_fail |= !valid || !std::ranges::all_of(operand(0).elements, IsExact);
    Generate([&](Shape index) {
      const int64_t segment = index[axis];
      Accumulator accumulator(Combiner(node_.op), node_.dtype, kScanDrift);
      for (index[axis] = offsets[segment]; valid && index[axis] < offsets[segment + 1];
           ++index[axis])
        accumulator.Add(At(operand(1), index));
      return accumulator.Result();
    });
  }

  // If the list may be unsorted, any result is accepted.
  void Search() {
    const std::vector<Estimate>& list = operand(0).elements;
    const bool is_sorted =
        std::ranges::all_of(list, IsExact) && std::ranges::is_sorted(list, Precedes);
    Generate([&](const Shape& index) {
      if (!is_sorted) return Position(0, false);
      const Estimate& value = At(operand(1), index);
      const auto found = As<ir::Search>(node_).side == Search::Side::kRight
                             ? std::ranges::upper_bound(list, value, Precedes)
                             : std::ranges::lower_bound(list, value, Precedes);
      return Position(found - list.begin(), IsExact(value));
    });
  }

  Estimate Matmul(const Shape& index) const {
    Shape left = index;
    Shape right = index;
    Accumulator accumulator(Op::kAdd, node_.dtype,
                            node_.dtype == DType::kF64 ? kReductionDrift : kMatmulDrift);
    for (int64_t k = 0; k < operand(0).shape.back(); ++k) {
      left.back() = right[index.size() - 2] = k;
      accumulator.AddProduct(At(operand(0), left), At(operand(1), right));
    }
    return accumulator.Result();
  }

  const Graph& graph_;
  const Node& node_;
  Integers slots_;
  const std::vector<Array>& arrays_;
  Array result_;
};

}  // namespace

std::optional<std::string> ReferenceArray::FindMismatch(const void* actual) const {
  if (may_fail) return std::nullopt;
  const auto* data = static_cast<const std::byte*>(actual);
  for (size_t i = 0; i < elements.size(); ++i) {
    const Scalar found = Scalar::Load(dtype, data + i * ByteWidth(dtype));
    if (elements[i].Admits(found)) continue;
    return absl::StrCat("element ", i, " of ", Describe(dtype, shape), " is ", found.ToString(),
                        ", but the reference has ", elements[i].value.ToString(), " +- ",
                        elements[i].tolerance);
  }
  return std::nullopt;
}

std::vector<ReferenceArray> EvaluateReference(const Graph& graph, Integers slots,
                                              absl::Span<const void* const> inputs) {
  std::vector<NodeId> last_use(graph.size(), 0);
  // A routine's results read its operands, so those are kept until the last result.
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId operand : graph[id].operands)
      last_use[operand] = id + static_cast<NodeId>(ResultsOf(graph, id).size());
  }
  for (const NodeId output : graph.outputs) last_use[output] = graph.size();

  std::vector<Array> arrays;
  for (NodeId id = 0; id < graph.size(); ++id) {
    arrays.push_back(NodeEvaluator(graph, graph[id], slots, arrays).Run(inputs));
    const Node& reader = graph[id].op == Op::kResult ? graph.operand(graph[id], 0) : graph[id];
    for (const NodeId operand : reader.operands) {
      if (last_use[operand] == id) arrays[operand] = {};
    }
  }
  std::vector<Array> outputs;
  for (const NodeId output : graph.outputs) outputs.push_back(arrays[output]);
  return outputs;
}

}  // namespace stitchjit::ir
