// The loop nest of Goto and van de Geijn, around a generated register tile:
//
//   for each panel of columns, and of rows:
//     for each block of depth:
//       pack the right side                      stays in the level 2 cache
//       for each strip of rows:
//         pack the left side                     stays in the level 1 cache
//         for each tile of columns: multiply     stays in registers
//         after the last block: run the strip's epilogue
//
// Packing evaluates each side's expression, so views, casts and cheap producers cost no pass of
// their own, and the tile always sees dense, padded operands. The right side may also have been
// packed ahead; see devices::cpu::KernelFunction. A left side that is in memory may be read in
// place, through a table of where its rows are.
//
// Packing and epilogues would spend their time waiting for memory, so tiles fetch for them as they
// multiply.
#include "jit/cpu/matmul.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "jit/cpu/fetcher.h"
#include "jit/shuffles.h"

namespace stitchjit::jit::cpu {
namespace {

using loop::Variable;
using optimizer::Contraction;
using optimizer::Kernel;

constexpr int64_t kDepth = optimizer::kDepthPerBlock;
// Room for what packing spills, or for a table with the two segments that a block's ends cut.
constexpr int64_t kSpareLevels = 4;
constexpr int64_t kLevelsPerFetch = 32;
constexpr size_t kMaxArraysFetched = 3;  // For a side, and for the epilogue.

int64_t RoundUp(int64_t n, int64_t unit) { return (n + unit - 1) / unit * unit; }
Val CeilQuotient(Val n, int64_t unit) { return (n + (unit - 1)) / unit; }
Val RoundUp(Val n, int64_t unit) { return CeilQuotient(n, unit) * unit; }

Span Either(Val condition, Span yes, Span no) {
  return {Select(condition, yes.begin, no.begin), Select(condition, yes.end, no.end)};
}

// Offsets in scratch, in elements.
struct Layout {
  explicit Layout(const Contraction& c)
      : lanes(c.tile_columns / c.tile_vectors),
        padded_rows(
            RoundUp(c.tile_rows, std::min<int>(lanes, std::bit_ceil<unsigned>(c.tile_rows)))),
        right(left + RoundUp(c.tile_rows, lanes) * (kDepth + kSpareLevels)),
        staging(right + c.panel_columns * kDepth),
        sums(staging + lanes * kDepth),
        end(sums + int64_t{c.panel_rows} * c.panel_columns) {}

  int lanes;
  int64_t padded_rows;
  // [row][depth], or [depth][padded row] if that side is transposed, or a table of [segment][row].
  int64_t left = 0;
  int64_t right;    // [tile][depth][column]
  int64_t staging;  // [column][depth], on its way to `right`.
  int64_t sums;     // [row][column]
  int64_t end;
};

class MatmulLowering {
 public:
  MatmulLowering(Evaluator& top, int epilogue_lanes)
      : top_(top),
        builder_(top.builder()),
        c_(top.kernel().contraction.value()),
        layout_(c_),
        product_(top.kernel().product()),
        vector_{top.kernel()[product_].dtype, layout_.lanes},
        epilogue_lanes_(epilogue_lanes),
        scratch_(builder_.Emit(loop::Opcode::kScratch, {}, {builder_.Index(0)})),
        rows_(top[c_.rows]),
        depth_(top[c_.depth]),
        panels_(builder_.Emit(loop::Opcode::kBound, {}, {}, 4)) {}

  void Run(const TileBounds& tile) {
    const Val strips = (rows_ + (c_.tile_rows - 1)) / c_.tile_rows;
    const Val last = Max(tile.blocks.end - 1, tile.blocks.begin);
    builder_.For(tile.blocks.begin / strips, last / strips + 1, 1, [&](Val matrix) {
      Evaluator operands = top_.AtBlock(matrix);
      operands.Compute({c_.left.value, c_.right.value});
      const Span rows = {Max(tile.blocks.begin - matrix * strips, 0) * c_.tile_rows,
                         Min((tile.blocks.end - matrix * strips) * c_.tile_rows, rows_)};
      InSteps(tile.columns, c_.panel_columns, [&](Span columns) {
        builder_.For(rows.begin, Max(rows.end, rows.begin + 1), c_.panel_rows, [&](Val first) {
          const Val end = Min(first + c_.panel_rows, rows.end);
          const Val next = Select(end < rows.end, columns.begin, columns.end);
          Panel(operands, matrix, {first, end}, columns,
                {next, Min(next + c_.panel_columns, tile.columns.end)});
        });
      });
    });
  }

 private:
  // A block of the right side: [tile][level][column].
  struct Packed {
    Val pointer, levels;
  };

  using Fetchers = std::vector<Fetcher>;

  // A whole right side is its blocks of depth in turn, each across all the columns. In bytes.
  Val OffsetOfBlock(Val first_level, Val first_column) const {
    const Val width = RoundUp(top_.known(top_.kernel().columns), c_.tile_columns);
    const Val levels = RoundUp(Min(depth_ - first_level, kDepth), layout_.lanes);
    return (first_level * width + first_column * levels) * ByteWidth(vector_.dtype);
  }

  Val Pointer(Val bytes) const { return builder_.Emit(loop::Opcode::kScratch, {}, {bytes}); }

  Packed PlaceOfRight(Span depth, Span columns) const {
    return {Pointer(Select(panels_ == 0, layout_.right * ByteWidth(vector_.dtype),
                           panels_ + OffsetOfBlock(depth.begin, columns.begin))),
            RoundUp(depth.end - depth.begin, layout_.lanes)};
  }

  static void Fetch(const Evaluator& outer, absl::Span<const DenseArray> arrays, Span rows,
                    Span columns, Val steps, Fetchers& fetchers) {
    for (const DenseArray& array : arrays.subspan(0, kMaxArraysFetched))
      fetchers.emplace_back(outer, array, rows, columns, steps);
  }

  Fetchers FetchRight(const Evaluator& operands, Span depth, Span columns, Val steps) const {
    const Val count = RoundUp(columns.end - columns.begin, c_.tile_columns) *
                      (depth.end - depth.begin) * ByteWidth(vector_.dtype);
    Fetchers fetchers = {
        Fetcher({Pointer(panels_), OffsetOfBlock(depth.begin, columns.begin), builder_.Index(0),
                 builder_.Index(1), Select(panels_ == 0, 0, count)},
                steps)};
    columns.end = Select(panels_ == 0, columns.end, columns.begin);
    if (c_.right.transposed) std::swap(depth, columns);
    Fetch(operands, DenseArraysOf(top_.kernel(), c_.right.value), depth, columns, steps, fetchers);
    return fetchers;
  }

  void FetchLeft(const Evaluator& operands, Span strip, Span depth, Val steps,
                 Fetchers& fetchers) const {
    if (c_.left.transposed) std::swap(strip, depth);
    Fetch(operands, DenseArraysOf(top_.kernel(), c_.left.value), strip, depth, steps, fetchers);
  }

  void InSteps(Span whole, int64_t step, absl::FunctionRef<void(Span)> body) {
    builder_.For(whole.begin, whole.end, step,
                 [&](Val begin) { body({begin, Min(begin + step, whole.end)}); });
  }

  void Panel(const Evaluator& operands, Val matrix, Span rows, Span columns, Span next_columns) {
    const Val width = columns.end - columns.begin;
    const Val strips = Max(CeilQuotient(rows.end - rows.begin, c_.tile_rows), 1);
    InSteps({builder_.Index(0), depth_}, kDepth, [&](Span depth) {
      const Packed right = PlaceOfRight(depth, columns);
      builder_.If((panels_ == 0) | (rows.begin >= rows.end),
                  [&] { PackRight(operands, depth, columns, right); });
      const Val is_last = depth.end == depth_;
      const Val next_level = Select(is_last, 0, depth.end);
      const Span next_depth = {next_level, Min(next_level + kDepth, depth_)};
      const Val steps =
          Max(width / c_.tile_columns, 1) * CeilQuotient(depth.end - depth.begin, kLevelsPerFetch);
      const Fetchers of_block =
          FetchRight(operands, next_depth, Either(is_last, next_columns, columns), steps * strips);
      InSteps(rows, c_.tile_rows, [&](Span strip) {
        c_.packs_left ? PackLeft(operands, strip, depth) : LocateLeft(operands, strip, depth);
        Fetchers fetchers = of_block;
        const Val ends = strip.end == rows.end;
        const Val next_row = Select(ends, rows.begin, strip.end);
        FetchLeft(operands, {next_row, Min(next_row + c_.tile_rows, rows.end)},
                  Either(ends, next_depth, depth), steps, fetchers);
        const Val first = matrix * rows_ + strip.begin;
        Fetch(top_, DenseArraysOfEffects(top_.kernel()),
              {first, first + Select(is_last, strip.end - strip.begin, 0)}, columns, steps,
              fetchers);
        // With one block of depth no sum outlives its strip, so all strips share a place.
        const Val sums =
            layout_.sums + Select(depth_ > kDepth, strip.begin - rows.begin, 0) * c_.panel_columns;
        MultiplyStrip(right, width, depth, sums, fetchers);
        builder_.If(is_last, [&] { Epilogue(matrix, strip, columns, sums); });
      });
    });
  }

  // Writes `count` lines of a side whose depth is adjacent in memory, each to a row of kDepth at
  // `to`. Lines past the end repeat the last.
  void PackLines(const Evaluator& operands, ValueId side, Span lines, int count, Span depth,
                 int64_t to) {
    builder_.For(0, count, 1, [&](Val line) {
      Evaluator row = operands.AtRow(Min(lines.begin + line, lines.end - 1));
      row.Compute({side});
      const Val start = to + line * kDepth - depth.begin;
      Sweep(row, {depth, layout_.lanes},
            [&](Evaluator& at) { Store(scratch_, start + at.column(), at[side]); });
    });
  }

  // A left side that has no segments is one.
  Val SegmentLength() const {
    return c_.segment == optimizer::kNoValue ? depth_ : top_.known(c_.segment);
  }
  Span SegmentsOf(Span depth) const {
    if (c_.segment == optimizer::kNoValue) return {builder_.Index(0), builder_.Index(1)};
    return {depth.begin / SegmentLength(), (depth.end - 1) / SegmentLength() + 1};
  }

  // Writes, for each segment and line, the offset at which the block's first level would be.
  void LocateLeft(const Evaluator& operands, Span lines, Span depth) {
    const ValueId base = top_.kernel()[c_.left.value].operands[1];
    const Span segments = SegmentsOf(depth);
    builder_.For(0, c_.tile_rows, 1, [&](Val line) {
      Evaluator row = operands.AtRow(Min(lines.begin + line, lines.end - 1));
      row.Compute({base});
      builder_.For(segments.begin, segments.end, 1, [&](Val number) {
        Evaluator segment = row.AtSegment(number);
        segment.Compute({base});
        Store(scratch_, (number - segments.begin) * c_.tile_rows + line,
              segment.known(base) + (depth.begin - number * SegmentLength()));
      });
    });
  }

  // As PackLines, for a left side in segments. What a segment's last vector spills is overwritten.
  void PackSegments(const Evaluator& operands, Span lines, Span depth) {
    const Val length = SegmentLength();
    const Span segments = SegmentsOf(depth);
    builder_.For(0, c_.tile_rows, 1, [&](Val line) {
      Evaluator row = operands.AtRow(Min(lines.begin + line, lines.end - 1));
      row.Compute({c_.left.value});
      builder_.For(segments.begin, segments.end, 1, [&](Val number) {
        Evaluator segment = row.AtSegment(number);
        segment.Compute({c_.left.value});
        const Val first = depth.begin - number * length;
        const Val start = layout_.left + line * kDepth - first;
        Sweep(segment, {{Max(first, 0), Min(depth.end - number * length, length)}, layout_.lanes},
              [&](Evaluator& at) { Store(scratch_, start + at.column(), at[c_.left.value]); });
      });
    });
  }

  void PackLeft(const Evaluator& operands, Span strip, Span depth) {
    if (c_.segment != optimizer::kNoValue) return PackSegments(operands, strip, depth);
    if (!c_.left.transposed) {
      return PackLines(operands, c_.left.value, strip, c_.tile_rows, depth, layout_.left);
    }
    const int lanes = std::min<int>(layout_.lanes, layout_.padded_rows);
    builder_.For(0, layout_.padded_rows, lanes, [&](Val row) {
      const Val ids = builder_.Emit(loop::Opcode::kLaneIds, {ir::DType::kI32, lanes});
      const Val exists = ids < Convert(strip.end - strip.begin - row, ir::DType::kI32);
      builder_.For(depth.begin, depth.end, 1, [&](Val k) {
        Evaluator level = operands.AtRow(k);
        level.Compute({c_.left.value});
        Store(scratch_, layout_.left + (k - depth.begin) * layout_.padded_rows + row,
              level.AtColumns(strip.begin + row, lanes, exists)[c_.left.value]);
      });
    });
  }

  void PackRight(const Evaluator& operands, Span depth, Span columns, const Packed& right) {
    const auto offset = [&](Val level, Val column) {
      return level * c_.tile_columns +
             (column + column / c_.tile_columns * ((right.levels - 1) * c_.tile_columns));
    };
    const Val padded_count = RoundUp(columns.end - columns.begin, layout_.lanes);
    if (!c_.right.transposed) {
      return builder_.For(depth.begin, depth.end, 1, [&](Val k) {
        Evaluator row = operands.AtRow(k);
        row.Compute({c_.right.value});
        Sweep(row, {columns, layout_.lanes, 1, columns.begin + padded_count}, [&](Evaluator& at) {
          Store(right.pointer, offset(k - depth.begin, at.column() - columns.begin),
                at[c_.right.value]);
        });
      });
    }
    const int lanes = layout_.lanes;
    builder_.For(0, padded_count, lanes, [&](Val column) {
      PackLines(operands, c_.right.value, {columns.begin + column, columns.end}, lanes, depth,
                layout_.staging);
      builder_.For(0, depth.end - depth.begin, lanes, [&](Val level) {
        std::vector<Val> square(lanes);
        for (int i = 0; i < lanes; ++i) {
          square[i] = Load(vector_, scratch_, level + (layout_.staging + i * kDepth));
        }
        square = Transpose(std::move(square));
        const Val to = offset(level, column);
        for (int i = 0; i < lanes; ++i) Store(right.pointer, to + i * c_.tile_columns, square[i]);
      });
    });
  }

  // What whole tiles leave takes half of the widest tile, and then one vector at a time.
  void MultiplyStrip(const Packed& right, Val width, Span depth, Val sums,
                     const Fetchers& fetchers) {
    const int lanes = layout_.lanes;
    const auto multiply = [&](Val tile, Val column, int across) {
      MultiplyTile(right.pointer, tile * right.levels + (column - tile), across, depth,
                   sums + column, across == c_.tile_vectors ? fetchers : Fetchers());
    };
    const Val wide = (width + (lanes - 1)) / c_.tile_columns * c_.tile_columns;
    builder_.For(0, wide, c_.tile_columns,
                 [&](Val column) { multiply(column, column, c_.tile_vectors); });
    Val narrow = wide;
    if (c_.tile_vectors > 3) {
      narrow = wide + Select(width - wide > lanes, builder_.Index(int64_t{2} * lanes), 0);
      builder_.If(narrow > wide, [&] { multiply(wide, wide, 2); });
    }
    builder_.For(narrow, width, lanes, [&](Val column) { multiply(wide, column, 1); });
  }

  // The element of the left side in a row of the strip, at a level plus so many more.
  using LeftElement = absl::FunctionRef<Val(int row, Val level, int64_t ahead)>;

  // Splits a block's levels into runs along which the left side's rows are evenly spaced.
  void ForEachRun(Span depth, absl::FunctionRef<void(Span levels, LeftElement)> body) {
    const Val count = depth.end - depth.begin;
    if (c_.packs_left) {
      const int64_t across = c_.left.transposed ? 1 : kDepth;
      const int64_t down = c_.left.transposed ? layout_.padded_rows : 1;
      return body({builder_.Index(0), count}, [&](int row, Val level, int64_t ahead) {
        return Load({vector_.dtype}, scratch_,
                    level * down + (layout_.left + row * across + ahead * down));
      });
    }
    const Val array = top_.known(top_.kernel()[c_.left.value].operands[0]);
    const Span segments = SegmentsOf(depth);
    builder_.For(segments.begin, segments.end, 1, [&](Val number) {
      std::vector<Val> starts(c_.tile_rows);
      for (int row = 0; row < c_.tile_rows; ++row)
        starts[row] = Load({}, scratch_, (number - segments.begin) * c_.tile_rows + row);
      const Val first = number * SegmentLength() - depth.begin;
      body({Max(first, 0), Min(first + SegmentLength(), count)},
           [&](int row, Val level, int64_t ahead) {
             return Load({vector_.dtype}, array, starts[row] + level + ahead);
           });
    });
  }

  void MultiplyTile(Val right, Val start, int across, Span depth, Val sums,
                    const Fetchers& fetchers) {
    const int lanes = layout_.lanes;
    std::vector<Variable> tile;  // [row][vector]
    tile.reserve(size_t{1} * across * c_.tile_rows);
    for (int i = 0; i < across * c_.tile_rows; ++i) tile.emplace_back(builder_.As(vector_, 0));
    const auto multiply = [&](LeftElement left, Val level, int64_t ahead) {
      const Val at = start + level * c_.tile_columns;
      std::vector<Val> vectors(across);
      for (int64_t i = 0; i < across; ++i)
        vectors[i] = Load(vector_, right, at + (ahead * c_.tile_columns + i * lanes));
      for (int row = 0; row < c_.tile_rows; ++row) {
        const Val a = Splat(left(row, level, ahead), lanes);
        for (int i = 0; i < across; ++i) {
          const Variable& sum = tile[across * row + i];
          sum.set(MulAdd(a, vectors[i], sum.get()));
        }
      }
    };
    ForEachRun(depth, [&](Span levels, LeftElement left) {
      const Val whole = levels.begin + ((levels.end - levels.begin) & -c_.levels);
      const auto run = [&](Span some) {
        for (const Fetcher& fetcher : fetchers) fetcher.Step();
        builder_.For(some.begin, some.end, c_.levels, [&](Val level) {
          for (int ahead = 0; ahead < c_.levels; ++ahead) multiply(left, level, ahead);
        });
      };
      const Span most = {levels.begin, whole};
      fetchers.empty() ? run(most) : InSteps(most, kLevelsPerFetch, run);
      if (c_.levels > 1)
        builder_.For(whole, levels.end, 1, [&](Val level) { multiply(left, level, 0); });
    });
    const auto place = [&](int i) {
      return sums + (i / across * c_.panel_columns + i % across * lanes);
    };
    builder_.If(depth.begin > 0, [&] {
      for (int i = 0; i < std::ssize(tile); ++i) {
        tile[i].set(Load(vector_, scratch_, place(i)) + tile[i].get());
      }
    });
    for (int i = 0; i < std::ssize(tile); ++i) Store(scratch_, place(i), tile[i].get());
  }

  void Epilogue(Val matrix, Span strip, Span columns, Val sums) {
    builder_.For(strip.begin, strip.end, 1, [&](Val row) {
      const Val start = sums + (row - strip.begin) * c_.panel_columns - columns.begin;
      const auto supply = [&](Evaluator& at) {
        at.Bind(product_, Load({vector_.dtype, at.lanes()}, scratch_, start + at.column()));
      };
      LowerRow(top_.AtRow(matrix * rows_ + row),
               {.columns = columns, .lanes = epilogue_lanes_, .supply = supply});
    });
  }

  const Evaluator& top_;
  loop::Builder& builder_;
  const Contraction& c_;
  const Layout layout_;
  const ValueId product_;
  const loop::Type vector_;
  const int epilogue_lanes_;
  const Val scratch_, rows_, depth_, panels_;
};

}  // namespace

void LowerMatmul(Evaluator& top, const TileBounds& tile, int lanes) {
  MatmulLowering(top, lanes).Run(tile);
}

PanelPadding PaddingOfPanels(const Kernel& kernel) {
  const Contraction& c = kernel.contraction.value();
  return {Layout(c).lanes, c.tile_columns, ByteWidth(kernel[kernel.product()].dtype)};
}

int64_t MatmulScratchBytes(const Kernel& kernel) {
  return Layout(kernel.contraction.value()).end * ByteWidth(kernel[kernel.product()].dtype);
}

}  // namespace stitchjit::jit::cpu
