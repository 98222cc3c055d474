// A block computes a tile of the result, and each thread a few rows by one vector of that tile. The
// main loop is software-pipelined:
//
//   for each k-tile:
//     evaluate both operands of the next k-tile     into registers
//     multiply this k-tile                          from shared memory
//     store the next k-tile                         to shared memory
//   for each of the thread's rows: run the epilogue

#include "jit/simt/forms.h"

namespace stitchjit::jit::simt {
namespace {

constexpr int64_t kKTile = 16;
constexpr int kKUnroll = 4;

class MatmulLowering {
 public:
  explicit MatmulLowering(Threads& threads)
      : threads_(threads),
        kernel_(threads.kernel()),
        builder_(threads.builder()),
        c_(kernel_.contraction.value()),
        product_(kernel_.product()),
        vector_{kernel_[product_].dtype, kThreadLanes},
        depth_(threads[c_.depth]),
        height_(c_.tile_rows * c_.tile_columns / kThreadLanes /
                static_cast<int>(kThreadsPerBlock)) {}

  void Run() {
    const Val rows = threads_[c_.rows];
    const Division tile = Divide(threads_.block(), threads_[threads_.grid().parts]);
    const Division tile_row = Divide(tile.quotient, (rows + (c_.tile_rows - 1)) / c_.tile_rows);
    const Division own = Divide(threads_.thread() * kThreadLanes, builder_.Index(c_.tile_columns));
    const OperandTile left =
        MakeTile(c_.left.value, !c_.left.transposed, c_.rows, tile_row.remainder, c_.tile_rows);
    const OperandTile right = MakeTile(c_.right.value, c_.right.transposed, kernel_.columns,
                                       tile.remainder, c_.tile_columns);
    const Emitter top = threads_.Top();
    Emitter operands = top.AtBlock(tile_row.quotient);
    operands.Compute({left.value, right.value});

    const std::vector<Variable> sums = Zeros(builder_, vector_, height_);
    const std::vector<Variable> totals = Zeros(builder_, vector_, height_);
    builder_.For(0, depth_ + kKTile, kKTile, [&](Val next) {
      const std::vector<Val> lefts = LoadKTile(operands, left, next);
      const std::vector<Val> rights = LoadKTile(operands, right, next);
      builder_.If(next > 0, [&] {
        Multiply(left, own.quotient * height_, right, own.remainder, sums);
        builder_.If(((next & (optimizer::kDepthPerBlock - 1)) == 0) | (next >= depth_), [&] {
          for (int i = 0; i < height_; ++i) {
            totals[i].set(totals[i].get() + sums[i].get());
            sums[i].set(0);
          }
        });
      });
      threads_.Barrier();
      StoreKTile(left, lefts);
      StoreKTile(right, rights);
      threads_.Barrier();
    });

    // Each iteration shifts the totals down by one, so the epilogue's code is emitted only once.
    const Val first_row = left.first + own.quotient * height_;
    const Val column = right.first + own.remainder;
    const Val columns = threads_[kernel_.columns];
    builder_.For(first_row, Select(column < columns, Min(first_row + height_, rows), 0), 1,
                 [&](Val row) {
                   Emitter at = top.AtRow(tile_row.quotient * rows + row)
                                    .AtColumns(column, kThreadLanes,
                                               threads_.MaskAt(column, columns, kernel_.columns));
                   at.Bind(product_, totals[0].get());
                   Perform(kernel_.effects, at);
                   for (int i = 1; i < height_; ++i) totals[i - 1].set(totals[i].get());
                 });
  }

 private:
  // The block's part of one operand. A line is a row of the left operand, or a column of the right.
  struct OperandTile {
    ValueId value;
    bool columns_are_k;  // If not, the rows of `value` are k, and its columns are lines.
    ValueId lines;       // How many the whole operand has.
    Val first;           // The tile's first line.
    int count;           // How many lines the tile has.
    Val shared;          // One k-tile, as [k][line].

    int64_t pitch() const { return count + kThreadLanes; }
  };

  struct Coord {
    Val line, k;
  };

  OperandTile MakeTile(ValueId value, bool columns_are_k, ValueId lines, Val tile,
                       int count) const {
    OperandTile operand{value, columns_are_k, lines, tile * count, count, {}};
    operand.shared = threads_.Shared(vector_.dtype, kKTile * operand.pitch());
    return operand;
  }

  // Where this thread's vector number `i` begins in a k-tile.
  Coord CoordOf(const OperandTile& operand, int64_t i) const {
    const auto [down, across] =
        Divide((threads_.thread() + i * kThreadsPerBlock) * kThreadLanes,
               builder_.Index(operand.columns_are_k ? kKTile : operand.count));
    return operand.columns_are_k ? Coord{down, across} : Coord{across, down};
  }

  // Evaluates this thread's vectors of a k-tile. Elements past an edge are zero.
  std::vector<Val> LoadKTile(const Emitter& operands, const OperandTile& operand,
                             Val first_k) const {
    std::vector<Val> vectors;
    for (int64_t i = 0; i < operand.count * kKTile / kThreadLanes / kThreadsPerBlock; ++i) {
      const Coord coord = CoordOf(operand, i);
      const Val line = operand.first + coord.line;
      const Val k = first_k + coord.k;
      const Variable vector(builder_.As(vector_, 0));
      builder_.If((line < threads_[operand.lines]) & (k < depth_), [&] {
        const Val column = operand.columns_are_k ? k : line;
        const ValueId end = operand.columns_are_k ? c_.depth : operand.lines;
        const loop::Mask mask = threads_.MaskAt(column, threads_[end], end);
        const Val value = operands.AtRow(operand.columns_are_k ? line : k)
                              .AtColumns(column, kThreadLanes, mask)[operand.value];
        vector.set(mask ? Select(*mask, value, 0) : value);
      });
      vectors.push_back(vector.get());
    }
    return vectors;
  }

  void StoreKTile(const OperandTile& operand, const std::vector<Val>& vectors) const {
    for (int64_t i = 0; i < std::ssize(vectors); ++i) {
      Coord coord = CoordOf(operand, i);
      if (operand.columns_are_k)
        coord.k = coord.k + builder_.LaneIds(ir::DType::kI64, kThreadLanes);
      Store(operand.shared, coord.k * operand.pitch() + coord.line, vectors[i]);
    }
  }

  void Multiply(const OperandTile& left, Val row, const OperandTile& right, Val column,
                const std::vector<Variable>& sums) const {
    builder_.For(0, kKTile, kKUnroll, [&](Val k) {
      for (int ahead = 0; ahead < kKUnroll; ++ahead) {
        const Val b =
            Load(vector_, right.shared, k * right.pitch() + column + ahead * right.pitch());
        for (int first = 0; first < height_; first += kThreadLanes) {
          const Val a =
              Load(vector_, left.shared, k * left.pitch() + row + (ahead * left.pitch() + first));
          for (int i = 0; i < kThreadLanes; ++i)
            sums[first + i].set(MulAdd(Extract(a, i), b, sums[first + i].get()));
        }
      }
    });
  }

  Threads& threads_;
  const optimizer::Kernel& kernel_;
  loop::Builder& builder_;
  const optimizer::Contraction& c_;
  const ValueId product_;
  const loop::Type vector_;
  const Val depth_;
  const int height_;  // How many rows a thread computes.
};

}  // namespace

void LowerMatmul(Threads& threads) { MatmulLowering(threads).Run(); }

}  // namespace stitchjit::jit::simt
