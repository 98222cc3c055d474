#include "capture/ops/cpu/mask.h"

#include "capture/host/to_host.h"
#include "capture/ops/cpu/algorithm.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "capture/sync/sync.h"
#include "devices/cpu/algorithms/bit_mask.h"

namespace stitchjit::capture {
namespace {

using devices::cpu::BitMask;

// The caller's thread searches no more bools than this, which take about 0.1 ms.
constexpr size_t kMostPeeked = 4 << 20;

// The positions at which a running count of the bools first reaches 1, 2, 3... The last of equal
// indices wins a scatter, so the positions are scattered in reverse.
Tensor ScatteredPositions(const Tensor& bools) {
  Place& place = bools.place();
  const Tensor counts = Scan(Op::kCumulativeSum, Cast(Flatten(bools), DType::kI64), 0);
  if (counts.element_count() == 0) return counts;
  Evaluate({counts.node});
  const Tensor blank = Full(place, 0, DType::kI64, {ReadInteger(Between(counts, 0, -1)) + 1});
  const Tensor positions = RecordIota(place, counts.element_count());
  const Tensor firsts =
      Put(Op::kScatter, blank, Flip(counts, Axes::All()), Flip(positions, Axes::All()), 0);
  return Between(firsts, 0, 1);
}

int64_t WorkOf(const BitMask& bits) { return bits.size() / 32 + bits.count() / 2; }

std::optional<Elements> PeekBools(const Tensor& x) {
  return x.dtype() == DType::kBool && SuitsAlgorithms(x) ? Peek(x) : std::nullopt;
}

}  // namespace

Mask::Mask(const Tensor& x) : place_(x.place()) {
  const Tensor bools = Truth(x);
  if (SuitsAlgorithms(bools)) {
    bits_ = std::make_shared<BitMask>(AwaitElements(bools).bytes);
    count_ = bits_->count();
  } else {
    positions_ = ScatteredPositions(bools);
    count_ = positions_.element_count();
  }
}

Tensor Mask::Positions() const {
  if (!bits_) return positions_;
  const auto list = [bits = bits_](const AlgorithmCall& call) {
    bits->Positions(call.resources, call.ResultAs<int64_t>());
  };
  return RecordAlgorithm(place_, {DType::kI64, {count_}}, WorkOf(*bits_), {}, list);
}

// Whether one pass along all of x beats going to each position. A gather computes only the elements
// that it picks, and a scatter works in place, so they suit a sparse mask.
bool Mask::StreamsThrough(const Tensor& x) const {
  constexpr int64_t kSparse = 16, kSmall = 1024;
  return bits_ && count_ > 0 && &x.place() == &place_ && SuitsAlgorithms(x) &&
         count_ * kSparse + kSmall >= bits_->size();
}

Tensor Mask::Pick(const Tensor& x) const {
  if (x.node->is_pair()) return Pair(Pick(x.Part(0)), Pick(x.Part(1)));
  if (!StreamsThrough(x)) return TakeInRange(Flatten(x), Positions(), 0);
  const auto compress = [bits = bits_](const AlgorithmCall& call) {
    const devices::RoutineArray& all = call.operands[0];
    bits->Compress(call.resources, ByteWidth(all.dtype), all.data, call.result);
  };
  return RecordAlgorithm(place_, {x.dtype(), {count_}}, WorkOf(*bits_), {x}, compress);
}

Tensor Mask::Replace(const Tensor& x, const Tensor& values) const {
  if (x.node->is_pair())
    return Pair(Replace(x.Part(0), values.Part(0)), Replace(x.Part(1), values.Part(1)));
  if (!StreamsThrough(x) || !StreamsThrough(values))
    return Reshape(Put(Op::kScatter, Flatten(x), Positions(), values, 0), x.shape());
  const auto expand = [bits = bits_](const AlgorithmCall& call) {
    const devices::RoutineArray& base = call.operands[0];
    bits->Expand(call.resources, ByteWidth(base.dtype), base.data, call.operands[1].data,
                 call.result);
  };
  return RecordAlgorithm(place_, {x.dtype(), x.shape()}, 2 * WorkOf(*bits_), {x, values}, expand);
}

std::optional<bool> KnownToContain(const Tensor& x, bool value) {
  const std::optional<Elements> bools = PeekBools(x);
  if (!bools) return std::nullopt;
  if (devices::cpu::Contains(bools->bytes.subspan(0, kMostPeeked), value)) return true;
  return bools->bytes.size() <= kMostPeeked ? std::optional(false) : std::nullopt;
}

std::optional<int64_t> KnownTrueCount(const Tensor& x) {
  const std::optional<Elements> bools = PeekBools(x);
  if (!bools || bools->bytes.size() > kMostPeeked) return std::nullopt;
  return devices::cpu::CountTrue(bools->bytes);
}

}  // namespace stitchjit::capture
