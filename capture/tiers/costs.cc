#include "capture/tiers/costs.h"

#include <algorithm>
#include <bitset>

#include "capture/ops/index_map.h"
#include "capture/tiers/source.h"
#include "capture/tiers/weighted_sum.h"

namespace stitchjit::capture {
namespace {

using ir::Op;
using ir::OpClass;

constexpr double kPerOp = 400;
constexpr double kPerByte = 1.0 / 16;
constexpr double kPerInstruction = 1.0 / 20;  // For one element, in the units of the op table.
constexpr double kPerMultiplyAdd = 1.0 / 16;
// A fused kernel is also specialised and tuned, and its matmuls keep their packed weights.
constexpr double kUntunedShare = 0.1;

constexpr double kPlanningPerTrace = 40e3, kPlanningPerNode = 5e3;
constexpr double kPerKernel = 5e6, kPerMatmulKernel = 20e6;
constexpr double kBrief = 100e3;
// A plan does not store a broadcast that is only reduced, so running op by op must not either.
constexpr int64_t kSmallTemporary = int64_t{4} << 20, kMaxGrowth = 4;

double BytesOf(const Node& node) { return static_cast<double>(node.bytes()); }

bool CanRun(const Node& node) {
  const bool has_map = TakesIndexMap(node.op);
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const Node& operand = *node.operands[i];
    const bool is_map = has_map && i == 1;
    if (operand.is_index_map != is_map) return false;
    if (is_map && !IndexMap(NodeRef::Share(node.operands[i])).AsStrided()) return false;
  }
  return node.is_view() || ClassOf(node.op) == OpClass::kRoutine ||
         CanCompute(node, node.operands.empty() ? node.dtype : node.operands.end()[-1]->dtype);
}

// To make it dense, as a broadcast or a convolution's windows are.
bool MayBeCopied(const Node& operand) {
  return operand.is_view() && (operand.op != Op::kReshape || operand.view_depth > 1);
}

// The most memory that one op needs for a value which the sync does not keep.
int64_t TemporaryBytes(const Trace::Entry& entry) {
  const Node& node = *entry.node;
  int64_t bytes = entry.stored || entry.is_view ? 0 : node.bytes();
  if (node.op != Op::kReshape && (IsPointwise(node.op) || WritesInPlace(node.op))) return bytes;
  for (const Node* const operand : node.operands)
    bytes = std::max(bytes, MayBeCopied(*operand) ? operand->bytes() : 0);
  return bytes;
}

// Whether a product costs nothing beyond the sum that follows it.
bool IsReadInPlace(const Node& product, const Node& sum) {
  const std::optional<WeightedSum> factors = AsWeightedSum(product, sum);
  return factors && product.clock + 1 == sum.clock &&
         (!MayBeCopied(*factors->terms) ||
          (factors->terms->op == Op::kSlice && factors->terms->view_depth == 1));
}

void AddOp(const Trace::Entry& entry, Costs& costs) {
  const Node& node = *entry.node;
  const Node& written = WritesInPlace(node.op) ? *node.operands[2] : node;
  const bool reads_whole = !IsPointwise(node.op) && !WritesInPlace(node.op);
  auto elements = static_cast<double>(ir::ElementCount(written.shape));
  double bytes = 2 * BytesOf(written);
  double wasted_bytes = entry.stored || WritesInPlace(node.op) ? 0 : bytes;
  for (const Node* const operand : node.operands) {
    if (!reads_whole && operand->op != Op::kReshape) continue;
    const bool is_copied = MayBeCopied(*operand);
    wasted_bytes += is_copied ? 3 * BytesOf(*operand) : 0;
    if (!reads_whole) continue;
    bytes += (is_copied ? 4 : 1) * BytesOf(*operand);
    elements = std::max(elements, static_cast<double>(ir::ElementCount(operand->shape)));
  }
  const double arithmetic = node.op == Op::kMatmul
                                ? static_cast<double>(ir::ElementCount(node.shape)) *
                                      static_cast<double>(node.operands[0]->shape.back()) *
                                      kPerMultiplyAdd
                                : elements * Info(node.op).cost * kPerInstruction;
  const double run = bytes * kPerByte + arithmetic;
  costs.run += kPerOp + run;
  costs.waste += kPerOp + wasted_bytes * kPerByte + run * kUntunedShare;
}

}  // namespace

Costs CostsOf(const Trace& trace) {
  Costs costs{.planning = kPlanningPerTrace, .compiling = kPerKernel};
  std::bitset<std::size(ir::kOps)> starts_kernel;
  int64_t largest_temporary = 0, largest_kept = 0;
  const absl::Span<const Trace::Entry> entries = trace.entries();
  for (const Trace::Entry& entry : entries) {
    const Node& node = *entry.node;
    costs.planning += kPlanningPerNode;
    if (entry.stored || entry.is_input) largest_kept = std::max(largest_kept, node.bytes());
    if (entry.stored || (entry.is_input && node.handle_count() == 0))
      costs.bytes_held = std::min(costs.bytes_held + node.bytes(), ir::kMaxElements);
    if (entry.is_input) {
      const devices::Buffer& buffer = *node.buffer;
      costs.is_brief &= !buffer.producer || buffer.producer->Reached(buffer.ready);
      continue;
    }
    if (node.is_index_map) {
      costs.can_run &= !entry.stored;
      continue;
    }
    costs.can_run &= CanRun(node);
    if (!entry.stored && &entry != &entries.back() && IsReadInPlace(node, *(&entry)[1].node))
      continue;
    largest_temporary = std::max(largest_temporary, TemporaryBytes(entry));
    if (node.op == Op::kRoutine)
      costs.is_brief &= devices::RoutineIn(*node.operands[0]->buffer).IsBrief();
    if (entry.stored || !(entry.is_view || node.op == Op::kConstant)) AddOp(entry, costs);
    if (IsPointwise(node.op) || ClassOf(node.op) == OpClass::kRoutine) continue;
    if (!starts_kernel[static_cast<size_t>(node.op)])
      costs.compiling += node.op == Op::kMatmul ? kPerMatmulKernel : kPerKernel;
    starts_kernel[static_cast<size_t>(node.op)] = true;
  }
  costs.can_run &=
      largest_temporary <= kSmallTemporary || largest_temporary / kMaxGrowth <= largest_kept;
  costs.bytes_held += 2 * largest_temporary;
  costs.is_brief &= costs.run < kBrief + kPerOp * static_cast<double>(trace.entries().size());
  return costs;
}

}  // namespace stitchjit::capture
