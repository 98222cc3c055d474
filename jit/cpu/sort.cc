// A short row is sorted by counting each key's rank, and a long row by radix sort. Both methods use
// integer keys, are stable, and have no branch that depends on the order of the data.
#include "jit/cpu/forms.h"
#include "jit/emit/elements.h"

namespace stitchjit::jit::cpu {
namespace {

// At about this length, comparing all pairs costs as much as the radix sort's histograms.
constexpr int64_t kMaxRankedColumns = 64;
constexpr int kDigitBits = 8;
constexpr int64_t kDigits = 1 << kDigitBits;
constexpr int64_t kHistogramBytes = 8 * kDigits;

class SortLowering {
 public:
  SortLowering(Emitter& top, int lanes)
      : builder_(top.builder()),
        effect_(top.kernel().effects[0]),
        lanes_(lanes),
        word_(ByteWidth(top.kernel()[effect_.value].dtype) == 8 ? DType::kU64 : DType::kU32),
        count_(top[top.kernel().columns]),
        padded_(PadColumns(count_)),
        histogram_(builder_.Scratch(0)),
        keys_(builder_.Scratch(kHistogramBytes)),
        order_(builder_.Scratch(padded_ * 16 + kHistogramBytes)) {}

  void Row(Emitter row) {
    const optimizer::Address& to = effect_.address;
    row.Compute({effect_.value, to.pointer, to.base, to.step});
    const VectorLoop whole = {{builder_.Index(0), count_}, lanes_};
    ForEachVector(row, whole, [&](Emitter& at) {
      const Val key = SortKey(at[effect_.value]);
      Store(keys_, at.column(), effect_.op == ir::Op::kMaximum ? ~key : key);
      Store(order_, at.column(), Positions(at.column(), DType::kI64));
    });

    const Variable half(builder_.Index(0));
    builder_.If(count_ <= kMaxRankedColumns, [&] { CountRanks(); });
    builder_.If(count_ > kMaxRankedColumns, [&] {
      builder_.For(0, BitWidth(word_), kDigitBits,
                   [&](Val shift) { SortByDigit(Convert(shift, word_), half); });
    });

    ForEachVector(row, whole, [&](Emitter& at) {
      at.Store(DType::kI64, to, Load({DType::kI64, lanes_}, order_, half.get() + at.column()));
    });
  }

 private:
  Val Positions(Val first, DType dtype) const {
    return Convert(first, dtype) + builder_.LaneIds(dtype, lanes_);
  }

  void CountRanks() {
    builder_.For(0, count_, lanes_, [&](Val first) {
      const Val mine = Load({word_, lanes_}, keys_, first);
      const Val positions = Positions(first, DType::kI32);
      const Variable rank(Like(positions, 0));
      builder_.For(0, count_, 1, [&](Val other) {
        const Val key = Load({word_}, keys_, other);
        const Val wins_tie = Convert(other, DType::kI32) < positions;
        rank.set(rank.get() + Convert((key < mine) | ((key == mine) & wins_tie), DType::kI32));
      });
      Store(order_, Convert(rank.get(), DType::kI64), Convert(positions, DType::kI64),
            positions < Convert(count_, DType::kI32));
    });
  }

  // One pass of the radix sort. It moves the keys and their positions to the other buffer, and sets
  // `half` to that buffer's offset. It skips the move if all keys have the same digit.
  void SortByDigit(Val shift, const Variable& half) {
    const Val from = half.get();
    const Val to = padded_ - from;
    const auto key_at = [&](Val i) { return Load({word_}, keys_, i); };
    const auto digit = [&](Val key) {
      return Convert((key >> shift) & (kDigits - 1), DType::kI64);
    };
    const auto post_increment = [&](Val which) {
      const Val seen = Load({}, histogram_, which);
      Store(histogram_, which, seen + 1);
      return seen;
    };

    builder_.For(0, kDigits, lanes_,
                 [&](Val d) { Store(histogram_, d, builder_.As({DType::kI64, lanes_}, 0)); });
    builder_.For(from, from + count_, 1, [&](Val i) { post_increment(digit(key_at(i))); });
    builder_.If(Load({}, histogram_, digit(key_at(from))) != count_, [&] {
      const Variable next(to);
      builder_.For(0, kDigits, 1, [&](Val d) {
        const Val start = next.get();
        next.set(start + Load({}, histogram_, d));
        Store(histogram_, d, start);
      });
      builder_.For(from, from + count_, 1, [&](Val i) {
        const Val key = key_at(i);
        const Val place = post_increment(digit(key));
        Store(keys_, place, key);
        Store(order_, place, Load({}, order_, i));
      });
      half.set(to);
    });
  }

  loop::Builder& builder_;
  const optimizer::Effect& effect_;
  const int lanes_;
  const DType word_;
  const Val count_, padded_;
  const Val histogram_, keys_, order_;  // Keys and order each have two buffers of `padded_`.
};

}  // namespace

CallingNeeds SortNeeds() { return {.scratch_bytes = kHistogramBytes, .scratch_rows = 4}; }

void LowerSort(Emitter& top, const TileBounds& tile, int lanes) {
  SortLowering sort(top, lanes);
  top.builder().For(tile.blocks.begin, tile.blocks.end, 1,
                    [&](Val row) { sort.Row(top.AtRow(row)); });
}

}  // namespace stitchjit::jit::cpu
