// Each lane works out its address in scalar registers, and loads its four elements at once.
#include "jit/cpu/load_groups.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "jit/elements.h"

namespace stitchjit::jit::cpu {
namespace {

using ir::DType;
using optimizer::Value;

// For each value, whether it is only sums, products and loads, which a lane can afford to repeat.
std::vector<bool> FindPlain(const optimizer::Kernel& kernel) {
  std::vector<bool> plain;
  for (const Value& value : kernel.values) {
    const bool is_arithmetic = value.kind == Value::Kind::kApply && Info(value.op).cost == 1;
    const bool is_load =
        value.kind == Value::Kind::kLoad && value.operands[3] == optimizer::kNoValue;
    const bool of_plain = std::ranges::all_of(
        value.operands, [&](ValueId x) { return x == optimizer::kNoValue || plain[x]; });
    plain.push_back((value.varies & optimizer::kByColumn) == 0 ||
                    (of_plain && (is_arithmetic || is_load || value.kind == Value::Kind::kLoop)));
  }
  return plain;
}

// Four bytes make a word, and shifts are quicker than shuffles.
std::array<Val, 4> SplitWords(const std::vector<Val>& quads) {
  loop::Builder& builder = quads[0].builder();
  Val words = builder.As({DType::kU32, static_cast<int>(quads.size())}, 0);
  for (size_t lane = 0; lane < quads.size(); ++lane) {
    words = Insert(words, builder.Index(lane),
                   builder.Emit(loop::Opcode::kBitcast, {DType::kU32}, {quads[lane]}));
  }
  std::array<Val, 4> parts;
  for (int i = 0; i < 4; ++i) parts[i] = Convert(words >> (8 * i), quads[0].dtype());
  return parts;
}

// Transposes each four quads. Those four lanes apart go side by side, so no shuffle crosses a
// register's halves.
std::array<Val, 4> SplitVectors(std::vector<Val> quads) {
  for (; quads.size() > 4; quads.erase(quads.begin() + std::ssize(quads) / 2, quads.end())) {
    std::vector<uint64_t> both(size_t{2} * quads[0].lanes());
    std::iota(both.begin(), both.end(), 0);
    for (size_t i = 0; i < quads.size() / 2; ++i)
      quads[i] = Shuffle(quads[i / 4 * 8 + i % 4], quads[i / 4 * 8 + i % 4 + 4], both);
  }
  const size_t lanes = quads[0].lanes();
  const auto mix = [&](Val a, Val b, std::array<size_t, 4> pattern) {
    std::vector<uint64_t> picks(lanes);
    for (size_t i = 0; i < lanes; ++i)
      picks[i] = i / 4 * 4 + pattern[i % 4] % 4 + pattern[i % 4] / 4 * lanes;
    return Shuffle(a, b, picks);
  };
  const Val low[] = {mix(quads[0], quads[1], {0, 4, 1, 5}), mix(quads[2], quads[3], {0, 4, 1, 5})};
  const Val high[] = {mix(quads[0], quads[1], {2, 6, 3, 7}), mix(quads[2], quads[3], {2, 6, 3, 7})};
  return {mix(low[0], low[1], {0, 1, 4, 5}), mix(low[0], low[1], {2, 3, 6, 7}),
          mix(high[0], high[1], {0, 1, 4, 5}), mix(high[0], high[1], {2, 3, 6, 7})};
}

}  // namespace

void FetchQuads(const Evaluator& row, Evaluator& at) {
  const optimizer::Kernel& kernel = row.kernel();
  const std::vector<bool> plain = FindPlain(kernel);
  std::vector<Evaluator> lanes;
  lanes.reserve(at.lanes());
  for (int lane = 0; lane < at.lanes(); ++lane)
    lanes.push_back(row.AtColumns(at.column() + lane, 1, std::nullopt));

  for (const optimizer::Quad& quad : kernel.quads) {
    const Value& first = kernel[quad[0]];
    const optimizer::Address address = first.address();
    if (!plain[address.base]) at.Compute({address.base, address.step});
    std::vector<Val> fetched;
    for (int lane = 0; lane < at.lanes(); ++lane) {
      if (plain[address.base]) lanes[lane].Compute({address.base, address.step});
      const Val offset =
          plain[address.base] ? lanes[lane].Offset(address) : Extract(at.Offset(address), lane);
      fetched.push_back(Load({StorageType(first.dtype), 4}, at.known(address.pointer), offset));
    }
    const std::array<Val, 4> parts =
        ByteWidth(first.dtype) == 1 ? SplitWords(fetched) : SplitVectors(fetched);
    for (int i = 0; i < 4; ++i) at.Bind(quad[i], Decode(first.dtype, parts[i]));
  }
}

}  // namespace stitchjit::jit::cpu
