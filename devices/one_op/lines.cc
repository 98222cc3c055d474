// The primitives that work on whole lines of dense operands: reductions, scans, segments, sorts,
// searches and matmuls.
#include <bit>
#include <memory>
#include <new>

#include "devices/one_op/copy.h"
#include "devices/one_op/loop_nest.h"
#include "devices/one_op/primitives.h"
#include "devices/replay/failures.h"
#include "ir/primitives/primitives.h"

namespace stitchjit::devices::one_op {
namespace {

constexpr int64_t kMemoryCost = 4;

struct alignas(64) Line {
  std::byte bytes[64];
};

std::unique_ptr<Line[]> NewLines(int64_t bytes) {
  return std::make_unique_for_overwrite<Line[]>(ir::CeilQuotient(bytes, sizeof(Line)));
}

// Memory for one call. It is on the stack if it is small.
class Temporary {
 public:
  std::byte* Take(int64_t bytes) {
    if (bytes <= int64_t{sizeof small_}) return reinterpret_cast<std::byte*>(small_);
    large_ = NewLines(bytes);
    return reinterpret_cast<std::byte*>(large_.get());
  }

  // The address of x, or of a copy of it that is dense and has been broadcast to `shape`.
  int64_t Dense(const Array& x, ir::Integers shape, Device* threads) {
    const int64_t count = ir::ElementCount(shape);
    if (x.IsDense() && x.count() == count) return AddressOf(x.data);
    const Array copy{Take(count * x.width()), x.dtype, shape};
    Copy(copy, x, threads);
    return AddressOf(copy.data);
  }

 private:
  Line small_[64];
  std::unique_ptr<Line[]> large_;
};

// A matmul asks for the same megabyte or so at any size, and a small one touches little of it. So
// each thread keeps one block, whose pages are mapped only as they are used.
std::byte* ScratchOf(int64_t bytes, Temporary& otherwise) {
  constexpr int64_t kKeptBytes = int64_t{4} << 20;
  static thread_local std::unique_ptr<Line[]> kept;
  if (bytes == 0) return nullptr;
  if (bytes > kKeptBytes) return otherwise.Take(bytes);
  if (!kept) kept = NewLines(kKeptBytes);
  return reinterpret_cast<std::byte*>(kept.get());
}

void RunBlocks(const Kernel& kernel, std::initializer_list<int64_t> arguments, int64_t blocks,
               int64_t columns, int64_t work, Device* threads) {
  Share(threads, work, blocks, [&](int64_t first, int64_t end) {
    Temporary scratch;
    kernel.Run(arguments.begin(), first, end, 0, columns,
               ScratchOf(kernel.ScratchBytes(columns), scratch));
  });
}

// The values, as an array [outer, length, inner] whose middle axis the op works along. It is
// dense, except that a reduction along one axis of a matrix may have gaps between its rows.
struct AlongAxis {
  AlongAxis(const Call& call, ir::AxisRange axes, Device* threads) {
    const Array& x = call.operands[ClassOf(call.op) == ir::OpClass::kSegments ? 1 : 0];
    outer = ir::ElementCount(x.shape.first(axes.first));
    length = ir::ElementCount(axes.Of(x.shape));
    inner = ir::ElementCount(x.shape.subspan(axes.end));
    work = x.count() * (Info(call.op).cost + kMemoryCost);
    // The kernel's rows must be the matrix's own. A matrix of one column has no rows to keep.
    const int64_t columns = inner == 1 ? length : inner;
    const bool is_read_in_place = ClassOf(call.op) == ir::OpClass::kReduce &&
                                  x.strides.size() == 2 && x.strides[1] == 1 &&
                                  x.shape[1] == columns && columns != 1;
    operand = is_read_in_place ? AddressOf(x.data) : copy.Dense(x, x.shape, threads);
    pitch = is_read_in_place ? x.strides[0] : columns;
  }

  Temporary copy;
  int64_t operand, outer, length, inner, pitch, work;
};

}  // namespace

void Reduce(const Kernels& kernels, const Call& call, Device* threads) {
  const AlongAxis x(call, ir::Decode<ir::Reduce>(call.attributes).axes, threads);
  const int64_t result = AddressOf(call.result.data);
  Temporary copy;
  const Array* const given = call.operands.size() == 2 ? &call.operands[1] : nullptr;
  const int64_t weights = given ? copy.Dense(*given, given->shape, threads) : 0;
  if (x.inner == 1) {
    return RunBlocks(kernels[KeyOf(call, given ? kWeightedRows : kAlongRows)],
                     {result, x.operand, x.length, /*run=*/0, x.pitch, weights}, x.outer, x.length,
                     x.work, threads);
  }
  const Kernel& by_blocks = kernels[KeyOf(call, given ? kWeightedColumns : kDownColumns)];
  const int64_t blocks = ir::CeilQuotient(x.length, by_blocks.rows_per_block);
  Temporary memory;
  const int64_t partials =
      blocks == 1 ? result
                  : AddressOf(memory.Take(blocks * call.result.count() * call.result.width()));
  RunBlocks(by_blocks, {partials, x.operand, x.inner, x.length, x.pitch, weights}, x.outer * blocks,
            x.inner, x.work, threads);
  if (blocks == 1) return;
  RunBlocks(kernels[KeyOf(call, kPartials)], {result, partials, x.inner, blocks}, x.outer, x.inner,
            x.work / x.length * blocks, threads);
}

void Scan(const Kernels& kernels, const Call& call, Device* threads) {
  const AlongAxis x(call, AxesOf(call.op, call.attributes), threads);
  RunBlocks(kernels[KeyOf(call, x.inner == 1 ? kAlongRows : kDownColumns)],
            {AddressOf(call.result.data), x.operand, x.inner, x.length}, x.outer, x.inner, x.work,
            threads);
}

void ReduceSegments(const Kernels& kernels, const Call& call, Device* threads) {
  const AlongAxis x(call, AxesOf(call.op, call.attributes), threads);
  const Array& given = call.operands[0];
  Temporary copy;
  const int64_t offsets = copy.Dense(given, given.shape, threads);
  if (!ir::AreOffsets(absl::MakeSpan(std::bit_cast<const int64_t*>(offsets), given.count()),
                      x.length))
    throw BadIndex(call.op, call.slots, 0, x.length);
  const Kernel& kernel = kernels[KeyOf(call, x.inner == 1 ? kAlongRows : kDownColumns)];
  const int64_t count = given.count() - 1, row_bytes = x.inner * call.result.width();
  Share(threads, x.work, x.outer * count, [&](int64_t first, int64_t end) {
    for (int64_t i = first / count; i * count < end; ++i) {
      const int64_t arguments[] = {AddressOf(call.result.data) + i * count * row_bytes,
                                   x.operand + i * x.length * row_bytes, x.inner, offsets,
                                   x.length};
      kernel.Run(arguments, std::max<int64_t>(first - i * count, 0),
                 std::min(end - i * count, count), 0, x.inner);
    }
  });
}

void ArgSort(const Kernels& kernels, const Call& call, Device* threads) {
  const AlongAxis x(call, ir::AxisRange::Only(call.result.shape.size() - 1), threads);
  RunBlocks(kernels[KeyOf(call, call.attributes[0])],
            {AddressOf(call.result.data), x.operand, x.length}, x.outer, x.length, x.work, threads);
}

void Search(const Kernels& kernels, const Call& call, Device* threads) {
  const Array &sorted = call.operands[0], &values = call.operands[1];
  Temporary copies[2];
  const int64_t arguments[] = {AddressOf(call.result.data),
                               copies[0].Dense(values, values.shape, threads),
                               copies[1].Dense(sorted, sorted.shape, threads), sorted.count()};
  Share(threads, values.count() * Info(call.op).cost, values.count(),
        [&](int64_t first, int64_t end) {
          kernels[KeyOf(call, call.attributes[0])].Run(arguments, 0, 1, first, end);
        });
}

// If the right operand is one matrix, the left operand's batch becomes more rows.
void Matmul(const Kernels& kernels, const Call& call, Device* threads) {
  const Array &left = call.operands[0], &right = call.operands[1], &result = call.result;
  const int64_t depth = left.shape.back();
  const int64_t columns = result.shape.back();
  const bool is_batched = right.count() != depth * columns;
  const int64_t rows = is_batched ? result.shape.end()[-2] : result.count() / columns;
  ir::Shape left_shape(result.shape.begin(), result.shape.end());
  ir::Shape right_shape = left_shape;
  left_shape.back() = right_shape.end()[-2] = depth;

  Temporary copies[2];
  const Kernel& kernel = kernels[KeyOf(call)];
  RunBlocks(kernel,
            {AddressOf(result.data), copies[0].Dense(left, left_shape, threads),
             copies[1].Dense(right, is_batched ? ir::Integers(right_shape) : right.shape, threads),
             rows, depth, columns},
            result.count() / (rows * columns) * ir::CeilQuotient(rows, kernel.rows_per_block),
            columns, result.count() * depth, threads);
}

}  // namespace stitchjit::devices::one_op
