#include "devices/one_op/copy.h"

#include <algorithm>

#include "devices/one_op/loop_nest.h"

namespace stitchjit::devices::one_op {
namespace {

// The work for one element, in the units of the op table.
constexpr int64_t kCopyCost = 8;
constexpr int64_t kCachedElements = 4096;

template <typename Word>
[[gnu::always_inline]] inline void CopyRows(Plane to, Plane from, int64_t rows, int64_t columns) {
  constexpr int64_t kWidth = sizeof(Word);
  constexpr int64_t kLongRow = 8;  // A shorter row does not repay a call or a vector loop.
  const bool is_long = to.column_step == kWidth && columns >= kLongRow;
  for (; rows > 0; --rows, to.data += to.row_step, from.data += from.row_step) {
    if (is_long && from.column_step == kWidth) {
      std::memcpy(to.data, from.data, columns * kWidth);
    } else if (is_long && from.column_step == 0) {
      const auto word = static_cast<Word>(LoadBits(from.data, kWidth));
      Word block[kLongRow];
      std::ranges::fill(block, word);
      for (int64_t i = 0; i < columns - kLongRow; i += kLongRow)
        std::memcpy(to.data + i * kWidth, block, sizeof block);
      std::memcpy(to.data + (columns - kLongRow) * kWidth, block, sizeof block);
    } else {
#pragma GCC unroll 4
      for (int64_t i = 0; i < columns; ++i)
        std::memcpy(to.data + i * to.column_step, from.data + i * from.column_step, kWidth);
    }
  }
}

}  // namespace

[[gnu::flatten]] void CopyPlane(const Plane& to, const Plane& from, int64_t rows, int64_t columns,
                                int64_t width) {
  WithWordOf(width, [&](auto word) { CopyRows<decltype(word)>(to, from, rows, columns); });
}

void Copy(const Array& to, const Array& from, Device* threads) {
  const int64_t count = to.count();
  Plane target{to.data, 0, 0}, source{from.data, 0, 0};
  if (!threads && to.IsLine(count, target.column_step) && from.IsLine(count, source.column_step))
    return CopyPlane(target, source, 1, count, to.width());
  LoopNest nest(to, {&from, 1});
  if (count <= kCachedElements) nest.PreferLongAxes();
  nest.ForEachPlane(threads, kCopyCost, [&](auto& at, auto& rows, auto& columns) {
    CopyPlane({at[0], rows.steps[0], columns.steps[0]}, {at[1], rows.steps[1], columns.steps[1]},
              rows.size, columns.size, to.width());
  });
}

}  // namespace stitchjit::devices::one_op
