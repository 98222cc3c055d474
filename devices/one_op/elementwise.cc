// An elementwise kernel takes only contiguous operands. Any other operand, such as a scalar, a
// column or a transpose, is first staged: copied to a small buffer, one chunk at a time.
#include <algorithm>

#include "devices/one_op/copy.h"
#include "devices/one_op/loop_nest.h"
#include "devices/one_op/primitives.h"

namespace stitchjit::devices::one_op {
namespace {

constexpr int64_t kChunk = 512;   // Elements.
constexpr int64_t kLongRow = 32;  // Shorter rows are staged together, to fill the kernel's vectors.
constexpr int64_t kMostCopied = 2048;
constexpr int64_t kMemoryCost = 8;

class Stage {
 public:
  // Returns the address of a dense copy of the chunk. A chunk that repeats is copied only once.
  const std::byte* Load(const Plane& from, int64_t rows, int64_t columns, int64_t width) {
    if ((from.column_step == width || columns == 1) &&
        (rows == 1 || from.row_step == columns * width))
      return from.data;
    if (from.data != source_ || rows != rows_ ||
        (rows == 1 ? columns > columns_ : columns != columns_)) {
      CopyPlane({buffer_, columns * width, width}, from, rows, columns, width);
      source_ = from.data;
      rows_ = rows;
      columns_ = columns;
    }
    return buffer_;
  }

 private:
  const std::byte* source_ = nullptr;
  int64_t rows_, columns_;
  alignas(64) std::byte buffer_[kChunk * sizeof(uint64_t)];
};

void MapPlane(const Kernel& kernel, const Call& call, const LoopNest::Pointers& at,
              const LoopNest::Axis& rows, const LoopNest::Axis& columns) {
  const size_t count = call.operands.size();
  bool has_dense_rows = columns.size >= kLongRow;
  for (size_t i = 0; i < count; ++i)
    has_dense_rows &= columns.steps[i + 1] == call.operands[i].width();
  const int64_t length = has_dense_rows ? columns.size : std::min(columns.size, kChunk);
  const int64_t height = length >= kLongRow || rows.size == 1 ? 1 : kChunk / length;

  Stage stages[LoopNest::kMaxArrays - 1];
  for (int64_t row = 0; row < rows.size; row += height) {
    for (int64_t column = 0; column < columns.size; column += length) {
      const int64_t down = std::min(height, rows.size - row);
      const int64_t across = std::min(length, columns.size - column);
      const auto chunk = [&](size_t i) -> Plane {
        return {at[i] + row * rows.steps[i] + column * columns.steps[i], rows.steps[i],
                columns.steps[i]};
      };
      int64_t arguments[LoopNest::kMaxArrays] = {AddressOf(chunk(0).data)};
      for (size_t i = 0; i < count; ++i) {
        arguments[i + 1] =
            AddressOf(stages[i].Load(chunk(i + 1), down, across, call.operands[i].width()));
      }
      kernel.Run(arguments, 0, 1, 0, down * across);
    }
  }
}

void MapElement(const Kernel& kernel, const Call& call) {
  int64_t arguments[LoopNest::kMaxArrays] = {AddressOf(call.result.data)};
  for (size_t i = 1; const Array& operand : call.operands)
    arguments[i++] = static_cast<int64_t>(LoadBits(operand.data, operand.width()));
  kernel.Run(arguments, 0, 1, 0, 1);
}

// The commonest case needs no loop nest: every operand is a line, and is dense or fits one chunk.
bool TryMapLine(const Kernel& kernel, const Call& call, int64_t count) {
  Stage stages[LoopNest::kMaxArrays - 1];
  int64_t arguments[LoopNest::kMaxArrays] = {AddressOf(call.result.data)};
  for (size_t i = 0; i < call.operands.size(); ++i) {
    const Array& x = call.operands[i];
    Plane line{x.data, 0, 0};
    if (!x.IsLine(count, line.column_step) || (line.column_step != x.width() && count > kChunk))
      return false;
    arguments[i + 1] = AddressOf(stages[i].Load(line, 1, count, x.width()));
  }
  kernel.Run(arguments, 0, 1, 0, count);
  return true;
}

// A few short rows, as in a pooling window, are quickest to copy out whole.
[[gnu::noinline]] void MapCopies(const Kernel& kernel, const Call& call, int64_t count) {
  alignas(64) std::byte copies[LoopNest::kMaxArrays - 1][kMostCopied * sizeof(uint64_t)];
  int64_t arguments[LoopNest::kMaxArrays] = {AddressOf(call.result.data)};
  for (size_t i = 0; i < call.operands.size(); ++i) {
    const Array& x = call.operands[i];
    const bool is_dense = x.count() == count && x.IsDense();
    if (!is_dense) Copy({copies[i], x.dtype, call.result.shape}, x);
    arguments[i + 1] = AddressOf(is_dense ? x.data : copies[i]);
  }
  kernel.Run(arguments, 0, 1, 0, count);
}

}  // namespace

void Map(const Kernels& kernels, const Call& call, Device* threads) {
  const int64_t count = call.result.count();
  if (count == 1) return MapElement(kernels[KeyOf(call, kElement)], call);
  const Kernel& kernel = kernels[KeyOf(call, kLine)];
  if (threads == nullptr && TryMapLine(kernel, call, count)) return;
  if (count <= kMostCopied && call.result.shape.back() < kLongRow)
    return MapCopies(kernel, call, count);
  LoopNest(call.result, call.operands)
      .ForEachPlane(
          threads, Info(call.op).cost + kMemoryCost,
          [&](auto& at, auto& rows, auto& columns) { MapPlane(kernel, call, at, rows, columns); });
}

}  // namespace stitchjit::devices::one_op
