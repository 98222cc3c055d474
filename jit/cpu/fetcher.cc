#include "jit/cpu/fetcher.h"
#include "devices/cpu/topology.h"

#include <algorithm>
#include <array>

namespace stitchjit::jit::cpu {
namespace {

using optimizer::Address;
using optimizer::Kernel;
using optimizer::Value;
using Kind = Value::Kind;

constexpr int64_t kLineBytes = devices::cpu::kCacheLine;
constexpr int64_t kMaxLinesInFlight = 12;

// The roots and all that they need, in the kernel's order. A product's sides are not among them.
std::vector<const Value*> ValuesBehind(const Kernel& kernel, absl::Span<const ValueId> roots) {
  std::vector<bool> needed(kernel.values.size());
  for (const ValueId root : roots) needed[root] = true;
  std::vector<const Value*> values;
  for (size_t id = needed.size(); id-- > 0;) {
    const Value& value = kernel.values[id];
    if (!needed[id] || value.kind == Kind::kProduct) continue;
    values.push_back(&value);
    for (const ValueId operand : value.operands) {
      if (operand != optimizer::kNoValue) needed[operand] = true;
    }
  }
  std::ranges::reverse(values);
  return values;
}

// So that it is safe to compute for a row past the end.
bool IsArithmetic(const Value* value) {
  constexpr std::array kKinds = {Kind::kArgument, Kind::kLiteral, Kind::kLoop, Kind::kApply,
                                 Kind::kQuotient};
  return std::ranges::count(kKinds, value->kind) > 0;
}

bool IsDense(const Kernel& kernel, const Address& address) {
  return kernel.LiteralOf(address.step) == 1 &&
         (kernel[address.base].varies & ~optimizer::kByBlock) == optimizer::kByRow &&
         std::ranges::all_of(ValuesBehind(kernel, {address.base}), IsArithmetic);
}

std::vector<DenseArray> DenseLoads(const Kernel& kernel, absl::Span<const ValueId> roots) {
  std::vector<DenseArray> arrays;
  for (const Value* value : ValuesBehind(kernel, roots)) {
    if (value->kind != Kind::kLoad || value->operands[3] != optimizer::kNoValue) continue;
    const Address address = value->address();
    if (IsDense(kernel, address)) arrays.push_back({address, value->dtype});
  }
  return arrays;
}

Fetcher::Runs RunsOf(const Evaluator& outer, const DenseArray& array, Span rows, Span columns) {
  const int64_t width = ByteWidth(array.dtype);
  const auto start_of = [&](Val number) {
    Evaluator row = outer.AtRow(number);
    row.Compute({array.address.base});
    return (row.known(array.address.base) + columns.begin) * width;
  };
  Evaluator top = outer;
  top.Compute({array.address.pointer});
  const Val start = start_of(rows.begin);
  return {top.known(array.address.pointer), start, start_of(rows.begin + 1) - start,
          rows.end - rows.begin, (columns.end - columns.begin) * width};
}

}  // namespace

std::vector<DenseArray> DenseArraysOf(const Kernel& kernel, ValueId value) {
  return DenseLoads(kernel, {value});
}

std::vector<DenseArray> DenseArraysOfEffects(const Kernel& kernel) {
  std::vector<DenseArray> arrays = DenseLoads(kernel, Inputs(kernel.effects));
  for (const optimizer::Effect& effect : kernel.effects) {
    if (kernel.StoresDensely(effect) && IsDense(kernel, effect.address))
      arrays.push_back({effect.address, kernel[effect.value].dtype});
  }
  return arrays;
}

Fetcher::Fetcher(const Runs& runs, Val steps)
    : runs_(runs),
      lines_left_(runs.count * ((runs.length + (kLineBytes - 1)) / kLineBytes)),
      start_(runs.start),
      along_(steps.builder().Index(0)),
      pace_(Min(lines_left_.get() / steps + 1, kMaxLinesInFlight)) {}

Fetcher::Fetcher(const Evaluator& outer, const DenseArray& array, Span rows, Span columns,
                 Val steps)
    : Fetcher(RunsOf(outer, array, rows, columns), steps) {}

void Fetcher::Step() const {
  loop::Builder& builder = pace_.builder();
  builder.For(0, Min(pace_, lines_left_.get()), 1, [&](Val) {
    builder.Emit(loop::Opcode::kPrefetch, {ir::DType::kU8},
                 {runs_.pointer, start_.get() + along_.get()});
    const Val next = along_.get() + kLineBytes;
    start_.set(start_.get() + Select(next < runs_.length, 0, runs_.stride));
    along_.set(Select(next < runs_.length, next, 0));
  });
  lines_left_.set(lines_left_.get() - pace_);
}

}  // namespace stitchjit::jit::cpu
