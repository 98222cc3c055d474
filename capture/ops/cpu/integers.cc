#include "capture/ops/cpu/integers.h"

#include "capture/host/to_host.h"
#include "capture/ops/reductions.h"
#include "capture/sync/sync.h"

namespace stitchjit::capture {
namespace {

// A kernel, which has all the threads, is quicker for more.
constexpr int64_t kMostPeeked = 65536;

bool IsQuickToRead(const Tensor& x) {
  return x.dtype() == DType::kI64 && x.element_count() <= kMostPeeked && SuitsAlgorithms(x);
}

devices::cpu::Bounds BoundsOf(const Elements& x) {
  return devices::cpu::BoundsOf(
      {reinterpret_cast<const int64_t*>(x.bytes.data()), x.bytes.size() / sizeof(int64_t)});
}

}  // namespace

devices::cpu::Bounds BoundsOf(const Tensor& x) {
  if (IsQuickToRead(x)) return BoundsOf(AwaitElements(x));
  const Tensor least = Min(x, Axes::All(), false), most = Max(x, Axes::All(), false);
  Evaluate({least.node, most.node});
  return {ReadInteger(least), ReadInteger(most)};
}

bool AreKnownInRange(const Tensor& indices, int64_t size) {
  const std::optional<Elements> finished = IsQuickToRead(indices) ? Peek(indices) : std::nullopt;
  if (!finished) return false;
  const auto [least, most] = BoundsOf(*finished);
  return least >= -size && most < size;
}

Tensor cpu::CountEach(const Tensor& x, int64_t length) {
  const int64_t count = x.element_count();
  return RecordAlgorithm(
      x.place(), {DType::kI64, {length}}, count + length / 4, {x}, [=](const AlgorithmCall& call) {
        devices::cpu::CountEach(call.resources, call.Integers(0, count),
                                absl::MakeSpan(call.ResultAs<int64_t>(), length));
      });
}

}  // namespace stitchjit::capture
