// A block computes a tile of the result, and each thread a few rows by one vector of that:
//
//   for each slab of depth:
//     evaluate both sides of the next slab          into registers
//     multiply this one                             from shared memory
//     move the next one there
//   for each of the thread's rows: run the epilogue

#include <algorithm>

#include "jit/simt/forms.h"

namespace stitchjit::jit::simt {
namespace {

using loop::Variable;

constexpr int64_t kSlab = 16;
constexpr int kLevelsAtATime = 4;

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
    const Division strip = Divide(tile.quotient, (rows + (c_.tile_rows - 1)) / c_.tile_rows);
    const Division own = Divide(threads_.thread() * kThreadLanes, builder_.Index(c_.tile_columns));
    const Side left =
        MakeSide(c_.left.value, !c_.left.transposed, c_.rows, strip.remainder, c_.tile_rows);
    const Side right = MakeSide(c_.right.value, c_.right.transposed, kernel_.columns,
                                tile.remainder, c_.tile_columns);
    const Evaluator top = threads_.Top();
    Evaluator operands = top.AtBlock(strip.quotient);
    operands.Compute({left.value, right.value});

    const std::vector<Variable> sums = Zeros();
    const std::vector<Variable> totals = Zeros();
    builder_.For(0, depth_ + kSlab, kSlab, [&](Val next) {
      const std::vector<Val> lefts = Fetch(operands, left, next);
      const std::vector<Val> rights = Fetch(operands, right, next);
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
      Share(left, lefts);
      Share(right, rights);
      threads_.Barrier();
    });

    // The totals rotate, so that the epilogue's code is there only once.
    const Val first_row = left.first + own.quotient * height_;
    const Val column = right.first + own.remainder;
    const Val columns = threads_[kernel_.columns];
    builder_.For(first_row, Select(column < columns, Min(first_row + height_, rows), 0), 1,
                 [&](Val row) {
                   Evaluator at = top.AtRow(strip.quotient * rows + row)
                                      .AtColumns(column, kThreadLanes,
                                                 threads_.MaskAt(column, columns, kernel_.columns));
                   at.Bind(product_, totals[0].get());
                   Perform(kernel_.effects, at);
                   for (int i = 1; i < height_; ++i) totals[i - 1].set(totals[i].get());
                 });
  }

 private:
  // A line is a row of the left side, or a column of the right.
  struct Side {
    ValueId value;
    bool along_depth;  // Its expression has lines as rows, and depth as columns.
    ValueId lines;     // In all.
    Val first;         // Of the tile's lines,
    int count;         // and how many it has.
    Val slab;          // [level][line], in shared memory.

    int64_t pitch() const { return count + kThreadLanes; }
  };

  struct Spot {
    Val line, level;
  };

  Side MakeSide(ValueId value, bool along_depth, ValueId lines, Val tile, int count) const {
    Side side{value, along_depth, lines, tile * count, count, {}};
    side.slab = threads_.Shared(vector_.dtype, kSlab * side.pitch());
    return side;
  }

  std::vector<Variable> Zeros() const {
    std::vector<Variable> zeros;
    zeros.reserve(height_);
    for (int i = 0; i < height_; ++i) zeros.emplace_back(builder_.As(vector_, 0));
    return zeros;
  }

  // Where in a slab this thread's vector number `i` begins.
  Spot SpotOf(const Side& side, int64_t i) const {
    const auto [down, across] = Divide((threads_.thread() + i * kThreadsPerBlock) * kThreadLanes,
                                       builder_.Index(side.along_depth ? kSlab : side.count));
    return side.along_depth ? Spot{down, across} : Spot{across, down};
  }

  // What lies past an edge is zero.
  std::vector<Val> Fetch(const Evaluator& operands, const Side& side, Val first_level) const {
    std::vector<Val> vectors;
    for (int64_t i = 0; i < side.count * kSlab / kThreadLanes / kThreadsPerBlock; ++i) {
      const Spot spot = SpotOf(side, i);
      const Val line = side.first + spot.line;
      const Val level = first_level + spot.level;
      const Variable vector(builder_.As(vector_, 0));
      builder_.If((line < threads_[side.lines]) & (level < depth_), [&] {
        const Val column = side.along_depth ? level : line;
        const ValueId end = side.along_depth ? c_.depth : side.lines;
        const loop::Mask mask = threads_.MaskAt(column, threads_[end], end);
        const Val value = operands.AtRow(side.along_depth ? line : level)
                              .AtColumns(column, kThreadLanes, mask)[side.value];
        vector.set(mask ? Select(*mask, value, 0) : value);
      });
      vectors.push_back(vector.get());
    }
    return vectors;
  }

  void Share(const Side& side, const std::vector<Val>& vectors) const {
    for (int64_t i = 0; i < std::ssize(vectors); ++i) {
      Spot spot = SpotOf(side, i);
      if (side.along_depth)
        spot.level =
            spot.level + builder_.Emit(loop::Opcode::kLaneIds, {ir::DType::kI64, kThreadLanes});
      Store(side.slab, spot.level * side.pitch() + spot.line, vectors[i]);
    }
  }

  void Multiply(const Side& left, Val row, const Side& right, Val column,
                const std::vector<Variable>& sums) const {
    builder_.For(0, kSlab, kLevelsAtATime, [&](Val level) {
      for (int ahead = 0; ahead < kLevelsAtATime; ++ahead) {
        const Val b =
            Load(vector_, right.slab, level * right.pitch() + column + ahead * right.pitch());
        for (int first = 0; first < height_; first += kThreadLanes) {
          const Val a =
              Load(vector_, left.slab, level * left.pitch() + row + (ahead * left.pitch() + first));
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
  const int height_;  // A thread's rows.
};

}  // namespace

void LowerMatmul(Threads& threads) { MatmulLowering(threads).Run(); }

}  // namespace stitchjit::jit::simt
