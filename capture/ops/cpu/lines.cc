#include "capture/ops/cpu/lines.h"

#include "capture/ops/axes.h"
#include "capture/ops/elementwise.h"
#include "devices/cpu/algorithms/lines.h"
#include "devices/cpu/algorithms/partition.h"
#include "devices/cpu/algorithms/sort.h"

namespace stitchjit::capture::cpu {
namespace {

namespace algorithms = devices::cpu;

constexpr int64_t kSortWork = 8;  // Nanoseconds for each element.
constexpr int64_t kPartitionWork = 2;
constexpr int64_t kHashWork = 4;

// The algorithms take elements of 4 or 8 bytes.
Tensor AtLeast32Bits(const Tensor& x) {
  return ByteWidth(x.dtype()) >= 4 ? x : Cast(x, IsFloat(x.dtype()) ? DType::kF32 : DType::kI32);
}

// Records compute(call, lines of x), for a result whose lines have `kept` elements.
Tensor AlongLines(const Tensor& x, DType dtype, int64_t kept, int64_t work, auto compute) {
  const int64_t length = x.shape().back(), count = x.element_count() / length;
  return RecordAlgorithm(
      x.place(), {dtype, WithSize(x.shape(), x.rank() - 1, kept)}, count * length * work, {x},
      [=](const AlgorithmCall& call) { compute(call, call.LinesOf(0, count, length)); });
}

}  // namespace

bool CanSort(const Tensor& x, int64_t axis) {
  return SuitsAlgorithms(x) && x.shape()[axis] <= algorithms::kMaxSortLength;
}

Tensor Sort(const Tensor& x, bool descending) {
  const Tensor wide = AtLeast32Bits(x);
  const auto sort = [=](const AlgorithmCall& call, const algorithms::Lines& lines) {
    algorithms::Sort(call.resources, lines, descending, call.result);
  };
  return Cast(AlongLines(wide, wide.dtype(), x.shape().back(), kSortWork, sort), x.dtype());
}

Tensor ArgSort(const Tensor& x, bool descending, int64_t kept) {
  const auto sort = [=](const AlgorithmCall& call, const algorithms::Lines& lines) {
    algorithms::ArgSort(call.resources, lines, descending, kept, call.ResultAs<int64_t>());
  };
  return AlongLines(AtLeast32Bits(x), DType::kI64, kept, kSortWork, sort);
}

Tensor Select(const Tensor& x, const Tensor& ranks) {
  const Tensor wide = AtLeast32Bits(x);
  const int64_t length = x.shape().back(), count = x.element_count() / length;
  const int64_t kept = ranks.element_count();
  const auto select = [=](const AlgorithmCall& call) {
    algorithms::Select(call.resources, call.LinesOf(0, count, length), call.Integers(1, kept),
                       call.result);
  };
  return Cast(RecordAlgorithm(x.place(), {wide.dtype(), WithSize(x.shape(), x.rank() - 1, kept)},
                              count * (length + kept) * kSortWork, {wide, ranks}, select),
              x.dtype());
}

Tensor Partition(const Tensor& x, int64_t rank) {
  const Tensor wide = AtLeast32Bits(x);
  const auto part = [=](const AlgorithmCall& call, const algorithms::Lines& lines) {
    algorithms::Partition(call.resources, lines, rank, call.result);
  };
  return Cast(AlongLines(wide, wide.dtype(), x.shape().back(), kPartitionWork, part), x.dtype());
}

Tensor ArgPartition(const Tensor& x, int64_t rank) {
  const auto part = [=](const AlgorithmCall& call, const algorithms::Lines& lines) {
    algorithms::ArgPartition(call.resources, lines, rank, call.ResultAs<int64_t>());
  };
  return AlongLines(AtLeast32Bits(x), DType::kI64, x.shape().back(), kPartitionWork, part);
}

Tensor ArgExtreme(Op op, const Tensor& x, int64_t length, ir::Integers shape) {
  const int64_t count = x.element_count() / length;
  const auto find = [=](const AlgorithmCall& call) {
    algorithms::ArgExtreme(call.resources, call.LinesOf(0, count, length), op,
                           call.ResultAs<int64_t>());
  };
  return RecordAlgorithm(x.place(), {DType::kI64, {shape.begin(), shape.end()}},
                         count * (length / 8 + 16), {x}, find);
}

Tensor Scan(Op op, const Tensor& x) {
  const auto scan = [=](const AlgorithmCall& call, const algorithms::Lines& lines) {
    algorithms::Scan(call.resources, lines, op, call.result);
  };
  return AlongLines(x, x.dtype(), x.shape().back(), 1, scan);
}

Tensor IsIn(const Tensor& x, const Tensor& candidates) {
  const int64_t length = x.element_count(), listed = candidates.element_count();
  const auto find = [=](const AlgorithmCall& call) {
    algorithms::IsIn(call.resources, call.LinesOf(0, 1, length), call.LinesOf(1, 1, listed),
                     call.ResultAs<bool>());
  };
  return RecordAlgorithm(x.place(), {DType::kBool, x.shape()}, (length + listed) * kHashWork,
                         {AtLeast32Bits(x), AtLeast32Bits(candidates)}, find);
}

}  // namespace stitchjit::capture::cpu
