// Each lane computes its address in scalar registers, and loads its four elements in one access. A
// transpose then turns the lanes' groups into four vectors.
#include "jit/cpu/load_groups.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "jit/emit/elements.h"

namespace stitchjit::jit::cpu {
namespace {

// By value: whether it needs only loads and simple arithmetic, so that each lane can recompute it.
std::vector<bool> FindCheap(const optimizer::Kernel& kernel) {
  std::vector<bool> cheap;
  for (const Value& value : kernel.values) {
    const bool is_arithmetic = value.kind == Value::Kind::kApply && Info(value.op).cost == 1;
    const bool cheap_operands =
        std::ranges::all_of(value.inputs(), [&](ValueId x) { return cheap[x]; });
    cheap.push_back(!value.VariesByColumn() ||
                    (cheap_operands && (is_arithmetic || value.IsUnmaskedLoad() ||
                                        value.kind == Value::Kind::kLoop)));
  }
  return cheap;
}

// A group of four bytes is one 32-bit word, which shifts split faster than shuffles do.
std::array<Val, 4> SplitWords(const std::vector<Val>& groups) {
  loop::Builder& builder = groups[0].builder();
  Val words = builder.As({DType::kU32, static_cast<int>(groups.size())}, 0);
  for (size_t lane = 0; lane < groups.size(); ++lane) {
    words = Insert(words, builder.Index(lane),
                   builder.Emit(loop::Opcode::kBitcast, {DType::kU32}, {groups[lane]}));
  }
  std::array<Val, 4> parts;
  for (int i = 0; i < 4; ++i) parts[i] = Convert(words >> (8 * i), groups[0].dtype());
  return parts;
}

// Does 4x4 transposes. The groups of lanes i and i + 4 are first concatenated, so that no later
// shuffle crosses between the halves of a register.
std::array<Val, 4> SplitVectors(std::vector<Val> groups) {
  for (; groups.size() > 4; groups.erase(groups.begin() + std::ssize(groups) / 2, groups.end())) {
    std::vector<uint64_t> both(size_t{2} * groups[0].lanes());
    std::iota(both.begin(), both.end(), 0);
    for (size_t i = 0; i < groups.size() / 2; ++i)
      groups[i] = Shuffle(groups[i / 4 * 8 + i % 4], groups[i / 4 * 8 + i % 4 + 4], both);
  }
  const size_t lanes = groups[0].lanes();
  const auto mix = [&](Val a, Val b, std::array<size_t, 4> pattern) {
    std::vector<uint64_t> picks(lanes);
    for (size_t i = 0; i < lanes; ++i)
      picks[i] = i / 4 * 4 + pattern[i % 4] % 4 + pattern[i % 4] / 4 * lanes;
    return Shuffle(a, b, picks);
  };
  const Val low[] = {mix(groups[0], groups[1], {0, 4, 1, 5}),
                     mix(groups[2], groups[3], {0, 4, 1, 5})};
  const Val high[] = {mix(groups[0], groups[1], {2, 6, 3, 7}),
                      mix(groups[2], groups[3], {2, 6, 3, 7})};
  return {mix(low[0], low[1], {0, 1, 4, 5}), mix(low[0], low[1], {2, 3, 6, 7}),
          mix(high[0], high[1], {0, 1, 4, 5}), mix(high[0], high[1], {2, 3, 6, 7})};
}

}  // namespace

void EmitLoadGroups(const Emitter& row, Emitter& at) {
  const optimizer::Kernel& kernel = row.kernel();
  const std::vector<bool> cheap = FindCheap(kernel);
  std::vector<Emitter> lanes;
  lanes.reserve(at.lanes());
  for (int lane = 0; lane < at.lanes(); ++lane)
    lanes.push_back(row.AtColumns(at.column() + lane, 1, std::nullopt));

  for (const optimizer::LoadGroup& group : kernel.load_groups) {
    const Value& first = kernel[group[0]];
    const optimizer::Address address = first.address();
    if (!cheap[address.base]) at.Compute({address.base, address.step});
    std::vector<Val> loaded;
    for (int lane = 0; lane < at.lanes(); ++lane) {
      if (cheap[address.base]) lanes[lane].Compute({address.base, address.step});
      const Val offset =
          cheap[address.base] ? lanes[lane].Offset(address) : Extract(at.Offset(address), lane);
      loaded.push_back(Load({StorageType(first.dtype), 4}, at.known(address.pointer), offset));
    }
    const std::array<Val, 4> parts =
        ByteWidth(first.dtype) == 1 ? SplitWords(loaded) : SplitVectors(loaded);
    for (int i = 0; i < 4; ++i) at.Bind(group[i], Decode(first.dtype, parts[i]));
  }
}

}  // namespace stitchjit::jit::cpu
