#include "devices/plan/plan.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace stitchjit::devices {
namespace {

int64_t Compute(const Plan::Arithmetic& step, const int64_t* registers) {
  using Op = Plan::Arithmetic::Op;
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
  if (step.op == Op::kConstant) return step.a;
  const int64_t a = registers[step.a];
  const int64_t b = registers[step.b];
  int64_t result = 0;
  if (step.op == Op::kAdd) return __builtin_add_overflow(a, b, &result) ? kHuge : result;
  if (step.op == Op::kMultiply) return __builtin_mul_overflow(a, b, &result) ? kHuge : result;
  if (step.op == Op::kQuotient) return a / b - (a % b < 0 ? 1 : 0);
  if (step.op == Op::kLog2)
    return std::bit_width(static_cast<uint64_t>(std::max<int64_t>(a, 1) - 1));
  if (step.op == Op::kPow2) return int64_t{1} << std::min<int64_t>(a, 62);
  return step.op == Op::kMax ? std::max(a, b) : std::min(a, b);
}

}  // namespace

bool Plan::Admit(Registers& registers) const {
  registers.resize(graph.slot_count + arithmetic.size());
  int64_t* const file = registers.data();
  int64_t* next = file + graph.slot_count;
  for (const Arithmetic& step : arithmetic) *next++ = Compute(step, file);
  const bool admitted = std::ranges::all_of(guards, [&](const RangeCheck& guard) {
    return guard.low <= file[guard.value] && file[guard.value] <= guard.high;
  });
  if (!admitted) registers.resize(graph.slot_count);
  return admitted;
}

}  // namespace stitchjit::devices
