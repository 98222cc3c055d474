#include "optimizer/kernel/load_groups.h"

#include <map>
#include <tuple>

namespace stitchjit::optimizer {
namespace {

using Kind = Value::Kind;

// An index as a constant plus multiples of other values. Like the kernel's arithmetic, it wraps.
struct AffineIndex {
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

std::vector<LoadGroup> FindLoadGroups(const Kernel& kernel) {
  // Loads whose addresses differ only by a constant share a key, and are sorted by that constant.
  using Key = std::tuple<ValueId, ValueId, std::map<ValueId, uint64_t>>;
  std::map<Key, std::map<int64_t, ValueId>> similar;
  for (ValueId id = 0; id < std::ssize(kernel.values); ++id) {
    const auto [pointer, base, step] = kernel[id].address();
    if (!kernel[id].IsUnmaskedLoad() || !kernel[base].VariesByColumn() || kernel[id].VariesByTerm())
      continue;
    AffineIndex index;
    index.Add(kernel, base, 1);
    similar[{pointer, step, index.multiples}][static_cast<int64_t>(index.constant)] = id;
  }

  std::vector<LoadGroup> groups;
  for (const auto& [key, loads] : similar) {
    std::vector<ValueId> adjacent;
    for (auto load = loads.begin(); load != loads.end(); ++load) {
      adjacent.push_back(load->second);
      const auto next = std::next(load);
      const bool ends = next == loads.end() || next->first - 1 != load->first;
      if (adjacent.size() >= 4 && (ends || adjacent.size() % 4 == 0)) {
        groups.push_back(
            {adjacent.end()[-4], adjacent.end()[-3], adjacent.end()[-2], adjacent.end()[-1]});
      }
      if (ends) adjacent.clear();
    }
  }
  return groups;
}

}  // namespace stitchjit::optimizer
