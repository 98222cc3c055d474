#include "jit/cpu/prefetcher.h"

#include <algorithm>

#include "devices/cpu/topology.h"

namespace stitchjit::jit::cpu {
namespace {

using optimizer::Address;

constexpr int64_t kLineBytes = devices::cpu::kCacheLine;
constexpr int64_t kMaxLinesInFlight = 12;

bool IsDense(const Kernel& kernel, const Address& address) {
  return kernel.LiteralOf(address.step) == 1 &&
         (kernel[address.base].varies & ~optimizer::kByBlock) == optimizer::kByRow &&
         IsSafeToSpeculate(kernel, address.base);
}

Prefetcher::StridedRegion RegionOf(const Emitter& outer, const DenseArray& array, LoopRange rows,
                                   LoopRange columns) {
  const int64_t width = ByteWidth(array.dtype);
  const auto start_of = [&](Val number) {
    Emitter row = outer.AtRow(number);
    row.Compute({array.address.base});
    return (row.known(array.address.base) + columns.begin) * width;
  };
  Emitter top = outer;
  top.Compute({array.address.pointer});
  const Val start = start_of(rows.begin);
  return {top.known(array.address.pointer), start, start_of(rows.begin + 1) - start,
          rows.end - rows.begin, (columns.end - columns.begin) * width};
}

}  // namespace

bool IsSafeToSpeculate(const Kernel& kernel, ValueId value) {
  return std::ranges::all_of(kernel.Closure({value}),
                             [&](ValueId id) { return kernel[id].kind <= Value::Kind::kQuotient; });
}

std::vector<DenseArray> DenseArraysOf(const Kernel& kernel, absl::Span<const ValueId> roots) {
  std::vector<DenseArray> arrays;
  for (const ValueId id : kernel.Closure(roots)) {
    const Value& value = kernel[id];
    if (value.IsUnmaskedLoad() && IsDense(kernel, value.address()))
      arrays.push_back({value.address(), value.dtype});
  }
  return arrays;
}

std::vector<DenseArray> DenseArraysOfEffects(const Kernel& kernel) {
  std::vector<DenseArray> arrays = DenseArraysOf(kernel, OperandsOf(kernel.effects));
  for (const optimizer::Effect& effect : kernel.effects) {
    if (kernel.StoresDensely(effect) && IsDense(kernel, effect.address))
      arrays.push_back({effect.address, kernel[effect.value].dtype});
  }
  return arrays;
}

Prefetcher::Prefetcher(const StridedRegion& region, Val steps)
    : region_(region),
      lines_left_(region.count * ((region.length + (kLineBytes - 1)) / kLineBytes)),
      start_(region.start),
      along_(steps.builder().Index(0)),
      lines_per_step_(Min(lines_left_.get() / steps + 1, kMaxLinesInFlight)) {}

Prefetcher::Prefetcher(const Emitter& outer, const DenseArray& array, LoopRange rows,
                       LoopRange columns, Val steps)
    : Prefetcher(RegionOf(outer, array, rows, columns), steps) {}

void Prefetcher::Step() const {
  loop::Builder& builder = lines_per_step_.builder();
  builder.For(0, Min(lines_per_step_, lines_left_.get()), 1, [&](Val) {
    builder.Emit(loop::Opcode::kPrefetch, {ir::DType::kU8},
                 {region_.pointer, start_.get() + along_.get()});
    const Val next = along_.get() + kLineBytes;
    start_.set(start_.get() + Select(next < region_.length, 0, region_.stride));
    along_.set(Select(next < region_.length, next, 0));
  });
  lines_left_.set(lines_left_.get() - lines_per_step_);
}

}  // namespace stitchjit::jit::cpu
