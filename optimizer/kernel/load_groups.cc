#include "optimizer/kernel/load_groups.h"

#include <map>
#include <tuple>

namespace stitchjit::optimizer {
namespace {

using Kind = Value::Kind;

// An index as a constant plus multiples of other values. It wraps, as the kernel's own does.
struct Sum {
  void Add(const Kernel& kernel, ValueId id, uint64_t times) {
    const Value& value = kernel[id];
    const ValueId a = value.operands[0];
    const ValueId b = value.operands[1];
    const bool adds = value.kind == Kind::kApply && value.op == ir::Op::kAdd;
    const bool multiplies = value.kind == Kind::kApply && value.op == ir::Op::kMultiply;
    if (value.kind == Kind::kLiteral) {
      constant += times * value.immediate;
    } else if (--budget > 0 && adds) {
      Add(kernel, a, times);
      Add(kernel, b, times);
    } else if (budget > 0 && multiplies && kernel[a].kind == Kind::kLiteral) {
      Add(kernel, b, times * kernel[a].immediate);
    } else {
      multiples[id] += times;
    }
  }

  uint64_t constant = 0;
  std::map<ValueId, uint64_t> multiples;
  int budget = 64;  // Values are shared, so a full expansion could be exponential.
};

}  // namespace

std::vector<Quad> FindQuads(const Kernel& kernel) {
  // Loads that differ only by a constant, in its order.
  using Family = std::tuple<ValueId, ValueId, std::map<ValueId, uint64_t>>;
  std::map<Family, std::map<int64_t, ValueId>> families;
  for (ValueId id = 0; id < std::ssize(kernel.values); ++id) {
    const auto [pointer, base, step, condition, unused] = kernel[id].operands;
    if (kernel[id].kind != Kind::kLoad || condition != kNoValue ||
        (kernel[base].varies & kByColumn) == 0)
      continue;
    Sum sum;
    sum.Add(kernel, base, 1);
    families[{pointer, step, sum.multiples}][static_cast<int64_t>(sum.constant)] = id;
  }

  std::vector<Quad> quads;
  for (const auto& [family, loads] : families) {
    std::vector<ValueId> run;
    for (auto load = loads.begin(); load != loads.end(); ++load) {
      run.push_back(load->second);
      const auto next = std::next(load);
      const bool ends = next == loads.end() || next->first - 1 != load->first;
      if (run.size() >= 4 && (ends || run.size() % 4 == 0)) {
        quads.push_back({run.end()[-4], run.end()[-3], run.end()[-2], run.end()[-1]});
      }
      if (ends) run.clear();
    }
  }
  return quads;
}

}  // namespace stitchjit::optimizer
