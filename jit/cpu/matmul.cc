// The loop nest of Goto and van de Geijn, as in BLIS, around a generated micro-kernel:
//
//   for each panel of the result, by columns and then by rows:
//     for each k-block:
//       pack the right operand                  stays in the L2 cache
//       for each micro-panel of `tile_rows` rows:
//         pack the left operand                 stays in the L1 cache
//         for each micro-tile: multiply         stays in registers
//         after the last k-block: run the epilogue on these rows
//
// Packing evaluates an operand's expression, so views, casts and cheap producers need no kernel of
// their own, and the micro-kernel always reads dense, padded operands. There are two shortcuts. The
// right operand may be prepacked; see devices::cpu::KernelFunction. A left operand that is a plain
// load may be read in place, through a table of its rows' offsets, as in indirect convolution.
//
// Packing and the epilogue are bound by memory, so the micro-kernel prefetches their data.
#include <algorithm>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "jit/cpu/forms.h"
#include "jit/cpu/prefetcher.h"
#include "jit/emit/shuffles.h"

namespace stitchjit::jit::cpu {
namespace {

using optimizer::Contraction;

constexpr int64_t kKBlock = optimizer::kDepthPerBlock;
// Extra k in the left buffer. Packing may write past the end of a row, and the table of offsets may
// need entries for a partial segment at each end of the k-block.
constexpr int64_t kSpareK = 4;
constexpr int64_t kKPerPrefetch = 32;
constexpr size_t kMaxPrefetchedArrays = 3;  // For each operand, and for the epilogue.

int64_t RoundUp(int64_t n, int64_t unit) { return (n + unit - 1) / unit * unit; }
Val CeilQuotient(Val n, int64_t unit) { return (n + (unit - 1)) / unit; }
Val RoundUp(Val n, int64_t unit) { return CeilQuotient(n, unit) * unit; }

LoopRange SelectRange(Val condition, LoopRange yes, LoopRange no) {
  return {Select(condition, yes.begin, no.begin), Select(condition, yes.end, no.end)};
}

// The offset of each buffer in scratch, in elements.
struct ScratchLayout {
  explicit ScratchLayout(const Contraction& c)
      : lanes(c.tile_columns / c.tile_vectors),
        padded_rows(
            RoundUp(c.tile_rows, std::min<int>(lanes, std::bit_ceil<unsigned>(c.tile_rows)))),
        right(left + RoundUp(c.tile_rows, lanes) * (kKBlock + kSpareK)),
        staging(right + c.panel_columns * kKBlock),
        sums(staging + lanes * kKBlock),
        end(sums + int64_t{c.panel_rows} * c.panel_columns) {}

  int lanes;
  int64_t padded_rows;
  // [row][k], or [k][padded row] if transposed. If not packed, a table of offsets: [segment][row].
  int64_t left = 0;
  int64_t right;    // [micro-tile][k][column]
  int64_t staging;  // [column][k]: a transposed right operand, before its transpose into `right`.
  int64_t sums;     // [row][column]
  int64_t end;
};

class MatmulLowering {
 public:
  MatmulLowering(Emitter& top, int epilogue_lanes)
      : top_(top),
        builder_(top.builder()),
        c_(top.kernel().contraction.value()),
        layout_(c_),
        product_(top.kernel().product()),
        vector_{top.kernel()[product_].dtype, layout_.lanes},
        epilogue_lanes_(epilogue_lanes),
        scratch_(builder_.Scratch(0)),
        rows_(top[c_.rows]),
        depth_(top[c_.depth]),
        height_(static_cast<int>(std::min<int64_t>(
            top.kernel().LiteralOf(c_.rows).value_or(c_.tile_rows), c_.tile_rows))),
        panels_(builder_.Bound(4)) {}

  void Run(const TileBounds& tile) {
    const Val blocks = CeilQuotient(rows_, c_.tile_rows);  // In each matrix.
    // A tile with no blocks only prepacks the right operand, so the loops run at least once.
    const Val last = Max(tile.blocks.end - 1, tile.blocks.begin);
    builder_.For(tile.blocks.begin / blocks, last / blocks + 1, 1, [&](Val matrix) {
      Emitter operands = top_.AtBlock(matrix);
      operands.Compute({c_.left.value, c_.right.value});
      const LoopRange rows = {Max(tile.blocks.begin - matrix * blocks, 0) * c_.tile_rows,
                              Min((tile.blocks.end - matrix * blocks) * c_.tile_rows, rows_)};
      ForEachChunk(tile.columns, c_.panel_columns, [&](LoopRange columns) {
        builder_.For(rows.begin, Max(rows.end, rows.begin + 1), c_.panel_rows, [&](Val first) {
          const Val end = Min(first + c_.panel_rows, rows.end);
          const Val next = Select(end < rows.end, columns.begin, columns.end);
          MultiplyPanel(operands, matrix, {first, end}, columns,
                        {next, Min(next + c_.panel_columns, tile.columns.end)});
        });
      });
    });
  }

 private:
  // One k-block of a panel of the right operand: [micro-tile][k][column].
  struct PackedPanel {
    Val pointer, padded_depth;
  };

  using Prefetchers = std::vector<Prefetcher>;

  // In bytes. A prepacked operand has each k-block in turn, across all columns.
  Val PrepackedOffset(Val first_k, Val first_column) const {
    const Val width = RoundUp(top_.known(top_.kernel().columns), c_.tile_columns);
    const Val depth = RoundUp(Min(depth_ - first_k, kKBlock), layout_.lanes);
    return (first_k * width + first_column * depth) * ByteWidth(vector_.dtype);
  }

  PackedPanel RightPanel(LoopRange k_block, LoopRange columns) const {
    return {builder_.Scratch(Select(panels_ == 0, layout_.right * ByteWidth(vector_.dtype),
                                    panels_ + PrepackedOffset(k_block.begin, columns.begin))),
            RoundUp(k_block.end - k_block.begin, layout_.lanes)};
  }

  static void AddPrefetchers(const Emitter& outer, absl::Span<const DenseArray> arrays,
                             LoopRange rows, LoopRange columns, Val steps,
                             Prefetchers& prefetchers) {
    for (const DenseArray& array : arrays.subspan(0, kMaxPrefetchedArrays))
      prefetchers.emplace_back(outer, array, rows, columns, steps);
  }

  Prefetchers PrefetchRight(const Emitter& operands, LoopRange k_block, LoopRange columns,
                            Val steps) const {
    const Val count = RoundUp(columns.end - columns.begin, c_.tile_columns) *
                      (k_block.end - k_block.begin) * ByteWidth(vector_.dtype);
    Prefetchers prefetchers = {
        Prefetcher({builder_.Scratch(panels_), PrepackedOffset(k_block.begin, columns.begin),
                    builder_.Index(0), builder_.Index(1), Select(panels_ == 0, 0, count)},
                   steps)};
    columns.end = Select(panels_ == 0, columns.end, columns.begin);
    if (c_.right.transposed) std::swap(k_block, columns);
    AddPrefetchers(operands, DenseArraysOf(top_.kernel(), {c_.right.value}), k_block, columns,
                   steps, prefetchers);
    return prefetchers;
  }

  void PrefetchLeft(const Emitter& operands, LoopRange micro_panel, LoopRange k_block, Val steps,
                    Prefetchers& prefetchers) const {
    if (c_.left.transposed) std::swap(micro_panel, k_block);
    AddPrefetchers(operands, DenseArraysOf(top_.kernel(), {c_.left.value}), micro_panel, k_block,
                   steps, prefetchers);
  }

  // `next_columns` belong to the panel that follows, and are only prefetched.
  void MultiplyPanel(const Emitter& operands, Val matrix, LoopRange rows, LoopRange columns,
                     LoopRange next_columns) {
    const Val width = columns.end - columns.begin;
    const Val micro_panels = Max(CeilQuotient(rows.end - rows.begin, c_.tile_rows), 1);
    ForEachChunk({builder_.Index(0), depth_}, kKBlock, [&](LoopRange k_block) {
      const PackedPanel right = RightPanel(k_block, columns);
      builder_.If((panels_ == 0) | (rows.begin >= rows.end),
                  [&] { PackRight(operands, k_block, columns, right); });
      const Val is_last = k_block.end == depth_;
      const Val next_k = Select(is_last, 0, k_block.end);
      const LoopRange next_k_block = {next_k, Min(next_k + kKBlock, depth_)};
      const Val steps = Max(width / c_.tile_columns, 1) *
                        CeilQuotient(k_block.end - k_block.begin, kKPerPrefetch);
      const Prefetchers for_right =
          PrefetchRight(operands, next_k_block, SelectRange(is_last, next_columns, columns),
                        steps * micro_panels);
      ForEachChunk(rows, c_.tile_rows, [&](LoopRange micro_panel) {
        c_.packs_left ? PackLeft(operands, micro_panel, k_block)
                      : TabulateLeft(operands, micro_panel, k_block);
        Prefetchers prefetchers = for_right;
        const Val ends = micro_panel.end == rows.end;
        const Val next_row = Select(ends, rows.begin, micro_panel.end);
        PrefetchLeft(operands, {next_row, Min(next_row + c_.tile_rows, rows.end)},
                     SelectRange(ends, next_k_block, k_block), steps, prefetchers);
        const Val first = matrix * rows_ + micro_panel.begin;
        AddPrefetchers(top_, DenseArraysOfEffects(top_.kernel()),
                       {first, first + Select(is_last, micro_panel.end - micro_panel.begin, 0)},
                       columns, steps, prefetchers);
        // With one k-block, the epilogue consumes the sums at once, so all rows share a buffer.
        const Val sums =
            layout_.sums +
            Select(depth_ > kKBlock, micro_panel.begin - rows.begin, 0) * c_.panel_columns;
        MultiplyMicroPanel(right, micro_panel.end - micro_panel.begin, width, k_block, sums,
                           prefetchers);
        builder_.If(is_last, [&] { Epilogue(matrix, micro_panel, columns, sums); });
      });
    });
  }

  // Packs `count` rows of an expression whose columns are k, into scratch at `to`, as [row][k].
  // Rows past the end repeat the last row.
  void PackRows(const Emitter& operands, ValueId value, LoopRange rows, int count,
                LoopRange k_block, int64_t to) {
    builder_.For(0, count, 1, [&](Val i) {
      Emitter row = operands.AtRow(Min(rows.begin + i, rows.end - 1));
      row.Compute({value});
      const Val start = to + i * kKBlock - k_block.begin;
      ForEachVector(row, {k_block, layout_.lanes},
                    [&](Emitter& at) { Store(scratch_, start + at.column(), at[value]); });
    });
  }

  // A left operand without segments counts as a single segment.
  Val SegmentLength() const {
    return c_.segment == optimizer::kNoValue ? depth_ : top_.known(c_.segment);
  }
  LoopRange SegmentsOf(LoopRange k_block) const {
    if (c_.segment == optimizer::kNoValue) return {builder_.Index(0), builder_.Index(1)};
    return {k_block.begin / SegmentLength(), (k_block.end - 1) / SegmentLength() + 1};
  }

  // Emits `body` for each row of a micro-panel and each segment, with the invariants of `value`
  // hoisted. Rows past the end repeat the last row.
  void ForEachRowAndSegment(const Emitter& operands, ValueId value, LoopRange rows,
                            LoopRange segments,
                            absl::FunctionRef<void(Val i, Val number, const Emitter&)> body) {
    builder_.For(0, c_.tile_rows, 1, [&](Val i) {
      Emitter row = operands.AtRow(Min(rows.begin + i, rows.end - 1));
      row.Compute({value});
      builder_.For(segments.begin, segments.end, 1, [&](Val number) {
        Emitter segment = row.AtSegment(number);
        segment.Compute({value});
        body(i, number, segment);
      });
    });
  }

  // Fills the table for reading the left operand in place. Within a segment, a row's element k is
  // at the table's offset plus k - k_block.begin.
  void TabulateLeft(const Emitter& operands, LoopRange rows, LoopRange k_block) {
    const ValueId base = top_.kernel()[c_.left.value].address().base;
    const LoopRange segments = SegmentsOf(k_block);
    ForEachRowAndSegment(operands, base, rows, segments,
                         [&](Val i, Val number, const Emitter& segment) {
                           Store(scratch_, (number - segments.begin) * c_.tile_rows + i,
                                 segment.known(base) + (k_block.begin - number * SegmentLength()));
                         });
  }

  // Packs a left operand that has segments, as [row][k]. A segment's last vector may write past its
  // end, and the next segment overwrites those elements.
  void PackSegments(const Emitter& operands, LoopRange rows, LoopRange k_block) {
    const Val length = SegmentLength();
    const auto pack = [&](Val i, Val number, const Emitter& segment) {
      const Val first = k_block.begin - number * length;
      const Val start = layout_.left + i * kKBlock - first;
      ForEachVector(segment,
                    {{Max(first, 0), Min(k_block.end - number * length, length)}, layout_.lanes},
                    [&](Emitter& at) { Store(scratch_, start + at.column(), at[c_.left.value]); });
    };
    ForEachRowAndSegment(operands, c_.left.value, rows, SegmentsOf(k_block), pack);
  }

  void PackLeft(const Emitter& operands, LoopRange micro_panel, LoopRange k_block) {
    if (c_.segment != optimizer::kNoValue) return PackSegments(operands, micro_panel, k_block);
    if (!c_.left.transposed) {
      return PackRows(operands, c_.left.value, micro_panel, height_, k_block, layout_.left);
    }
    const int lanes = std::min<int>(layout_.lanes, layout_.padded_rows);
    builder_.For(0, layout_.padded_rows, lanes, [&](Val row) {
      const Val ids = builder_.LaneIds(ir::DType::kI32, lanes);
      const Val exists = ids < Convert(micro_panel.end - micro_panel.begin - row, ir::DType::kI32);
      builder_.For(k_block.begin, k_block.end, 1, [&](Val k) {
        Emitter at_k = operands.AtRow(k);
        at_k.Compute({c_.left.value});
        Store(scratch_, layout_.left + (k - k_block.begin) * layout_.padded_rows + row,
              at_k.AtColumns(micro_panel.begin + row, lanes, exists)[c_.left.value]);
      });
    });
  }

  void PackRight(const Emitter& operands, LoopRange k_block, LoopRange columns,
                 const PackedPanel& right) {
    const auto offset = [&](Val k, Val column) {
      return k * c_.tile_columns +
             (column + column / c_.tile_columns * ((right.padded_depth - 1) * c_.tile_columns));
    };
    const Val padded_count = RoundUp(columns.end - columns.begin, layout_.lanes);
    if (!c_.right.transposed) {
      return builder_.For(k_block.begin, k_block.end, 1, [&](Val k) {
        Emitter row = operands.AtRow(k);
        row.Compute({c_.right.value});
        ForEachVector(row, {columns, layout_.lanes, 1, columns.begin + padded_count},
                      [&](Emitter& at) {
                        Store(right.pointer, offset(k - k_block.begin, at.column() - columns.begin),
                              at[c_.right.value]);
                      });
      });
    }
    const int lanes = layout_.lanes;
    builder_.For(0, padded_count, lanes, [&](Val column) {
      PackRows(operands, c_.right.value, {columns.begin + column, columns.end}, lanes, k_block,
               layout_.staging);
      builder_.For(0, k_block.end - k_block.begin, lanes, [&](Val k) {
        std::vector<Val> tile(lanes);
        for (int i = 0; i < lanes; ++i) {
          tile[i] = Load(vector_, scratch_, k + (layout_.staging + i * kKBlock));
        }
        tile = Transpose(std::move(tile));
        const Val to = offset(k, column);
        for (int i = 0; i < lanes; ++i) Store(right.pointer, to + i * c_.tile_columns, tile[i]);
      });
    });
  }

  // The heights of the micro-kernels for a micro-panel that has fewer rows than a micro-tile.
  std::vector<int> ShortHeights() const {
    if (const std::optional<int64_t> rows = top_.kernel().LiteralOf(c_.rows)) {
      const auto rest = static_cast<int>(*rows % c_.tile_rows);
      return rest == 0 ? std::vector<int>() : std::vector{rest};
    }
    return {2, 4};
  }

  // Multiplies as many of a short micro-panel's `wide` columns as suit its micro-kernel, and
  // returns that number. The kernel spans several micro-tiles, if it needs more sums to hide their
  // latency.
  Val MultiplyShortPanel(const PackedPanel& right, Val rows, Val wide, LoopRange k_block,
                         Val sums) {
    constexpr int kIndependentSums = 9;
    Val done = builder_.Index(0);
    for (int shorter = 0; const int height : ShortHeights()) {
      const Val applies = (rows > std::exchange(shorter, height)) & (rows <= height);
      const int most = std::max(kIndependentSums / (height * c_.tile_vectors), 1);
      for (int tiles = most; tiles >= std::min(most, 2); --tiles) {
        const int64_t step = int64_t{tiles} * c_.tile_columns;
        const Val end = done + Select(applies, (wide - done) / step * step, 0);
        builder_.For(done, end, step, [&](Val column) {
          MultiplyMicroTile(right, column * right.padded_depth, height, tiles * c_.tile_vectors,
                            k_block, sums + column, {});
        });
        done = end;
      }
    }
    return done;
  }

  // Columns left over after the full micro-tiles use single vectors. If a micro-tile has four
  // vectors, they use one half-width micro-tile first. A single row is bound by latency, so it
  // takes the last micro-tile whole, padding and all.
  void MultiplyMicroPanel(const PackedPanel& right, Val rows, Val width, LoopRange k_block,
                          Val sums, const Prefetchers& prefetchers) {
    const int lanes = layout_.lanes;
    const auto multiply = [&](Val tile, Val column, int vectors) {
      MultiplyMicroTile(right, tile * right.padded_depth + (column - tile), height_, vectors,
                        k_block, sums + column,
                        vectors == c_.tile_vectors ? prefetchers : Prefetchers());
    };
    const int overhang = height_ == 1 ? c_.tile_columns : lanes;
    const Val wide = (width + (overhang - 1)) / c_.tile_columns * c_.tile_columns;
    builder_.For(MultiplyShortPanel(right, rows, wide, k_block, sums), wide, c_.tile_columns,
                 [&](Val column) { multiply(column, column, c_.tile_vectors); });
    if (height_ == 1) return;
    Val narrow = wide;
    if (c_.tile_vectors > 3) {
      narrow = wide + Select(width - wide > lanes, builder_.Index(int64_t{2} * lanes), 0);
      builder_.If(narrow > wide, [&] { multiply(wide, wide, 2); });
    }
    builder_.For(narrow, width, lanes, [&](Val column) { multiply(wide, column, 1); });
  }

  // Loads the left operand at a row of the micro-panel, and at k + ahead from the k-block's start.
  using LeftElement = absl::FunctionRef<Val(int row, Val k, int64_t ahead)>;

  // Splits a k-block into ranges in which the left operand's address is linear in k: the whole
  // k-block if the operand is packed, and otherwise each segment.
  void ForEachLinearRange(LoopRange k_block,
                          absl::FunctionRef<void(LoopRange range, LeftElement)> body) {
    const Val count = k_block.end - k_block.begin;
    if (c_.packs_left) {
      const int64_t row_stride = c_.left.transposed ? 1 : kKBlock;
      const int64_t k_stride = c_.left.transposed ? layout_.padded_rows : 1;
      return body({builder_.Index(0), count}, [&](int row, Val k, int64_t ahead) {
        return Load({vector_.dtype}, scratch_,
                    k * k_stride + (layout_.left + row * row_stride + ahead * k_stride));
      });
    }
    const Val array = top_.known(top_.kernel()[c_.left.value].address().pointer);
    const LoopRange segments = SegmentsOf(k_block);
    builder_.For(segments.begin, segments.end, 1, [&](Val number) {
      std::vector<Val> starts(c_.tile_rows);
      for (int row = 0; row < c_.tile_rows; ++row)
        starts[row] = Load({}, scratch_, (number - segments.begin) * c_.tile_rows + row);
      const Val first = number * SegmentLength() - k_block.begin;
      body({Max(first, 0), Min(first + SegmentLength(), count)},
           [&](int row, Val k, int64_t ahead) {
             return Load({vector_.dtype}, array, starts[row] + k + ahead);
           });
    });
  }

  // The micro-kernel. It computes `rows` by `vectors`, which may span adjacent micro-tiles.
  void MultiplyMicroTile(const PackedPanel& right, Val start, int rows, int vectors,
                         LoopRange k_block, Val sums, const Prefetchers& prefetchers) {
    const int lanes = layout_.lanes;
    const std::vector<Variable> tile = Zeros(builder_, vector_, vectors * rows);  // By row.
    const auto multiply = [&](LeftElement left, Val k, int64_t ahead) {
      std::vector<Val> b(vectors);
      Val at = start + k * c_.tile_columns;
      for (int64_t i = 0; i < vectors; ++i) {
        if (i > 0 && i % c_.tile_vectors == 0) at = at + right.padded_depth * c_.tile_columns;
        b[i] = Load(vector_, right.pointer,
                    at + (ahead * c_.tile_columns + i % c_.tile_vectors * lanes));
      }
      for (int row = 0; row < rows; ++row) {
        const Val a = Splat(left(row, k, ahead), lanes);
        for (int i = 0; i < vectors; ++i) {
          const Variable& sum = tile[vectors * row + i];
          sum.set(MulAdd(a, b[i], sum.get()));
        }
      }
    };
    ForEachLinearRange(k_block, [&](LoopRange range, LeftElement left) {
      const Val whole = range.begin + ((range.end - range.begin) & -c_.k_unroll);
      const auto run = [&](LoopRange chunk) {
        for (const Prefetcher& prefetcher : prefetchers) prefetcher.Step();
        builder_.For(chunk.begin, chunk.end, c_.k_unroll, [&](Val k) {
          for (int ahead = 0; ahead < c_.k_unroll; ++ahead) multiply(left, k, ahead);
        });
      };
      const LoopRange unrolled = {range.begin, whole};
      prefetchers.empty() ? run(unrolled) : ForEachChunk(unrolled, kKPerPrefetch, run);
      if (c_.k_unroll > 1) builder_.For(whole, range.end, 1, [&](Val k) { multiply(left, k, 0); });
    });
    const auto place = [&](int i) {
      return sums + (i / vectors * c_.panel_columns + i % vectors * lanes);
    };
    builder_.If(k_block.begin > 0, [&] {
      for (int i = 0; i < std::ssize(tile); ++i) {
        tile[i].set(Load(vector_, scratch_, place(i)) + tile[i].get());
      }
    });
    for (int i = 0; i < std::ssize(tile); ++i) Store(scratch_, place(i), tile[i].get());
  }

  void Epilogue(Val matrix, LoopRange micro_panel, LoopRange columns, Val sums) {
    builder_.For(micro_panel.begin, micro_panel.end, 1, [&](Val row) {
      const Val start = sums + (row - micro_panel.begin) * c_.panel_columns - columns.begin;
      const auto bind_inputs = [&](Emitter& at) {
        at.Bind(product_, Load({vector_.dtype, at.lanes()}, scratch_, start + at.column()));
      };
      LowerRow(top_.AtRow(matrix * rows_ + row),
               {.columns = columns, .lanes = epilogue_lanes_, .bind_inputs = bind_inputs});
    });
  }

  const Emitter& top_;
  loop::Builder& builder_;
  const Contraction& c_;
  const ScratchLayout layout_;
  const ValueId product_;
  const loop::Type vector_;
  const int epilogue_lanes_;
  const Val scratch_, rows_, depth_;
  const int height_;  // The most rows that a micro-panel can have.
  const Val panels_;  // The prepacked right operand's distance in bytes from scratch, or 0.
};

}  // namespace

void LowerMatmul(Emitter& top, const TileBounds& tile, int lanes) {
  MatmulLowering(top, lanes).Run(tile);
}

CallingNeeds MatmulNeeds(const Kernel& kernel) {
  const ScratchLayout layout(kernel.contraction.value());
  const int64_t element_bytes = ByteWidth(kernel[kernel.product()].dtype);
  return {.column_granule = kernel.contraction->tile_columns,
          .scratch_bytes = layout.end * element_bytes,
          .depth_granule = layout.lanes,
          .element_bytes = element_bytes};
}

}  // namespace stitchjit::jit::cpu
