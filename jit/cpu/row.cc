#include "jit/cpu/row.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "devices/cpu/topology.h"
#include "jit/cpu/calling_needs.h"
#include "jit/cpu/load_groups.h"
#include "jit/cpu/prefetcher.h"
#include "jit/emit/elements.h"
#include "jit/emit/elementwise.h"
#include "jit/emit/shuffles.h"

namespace stitchjit::jit::cpu {
namespace {

using optimizer::kColumnsPerBlock;

using devices::cpu::kCacheLine;
constexpr int64_t kPrefetchBytes = 2048;

class RowLowering {
 public:
  RowLowering(Emitter row, const RowContext& context)
      : row_(std::move(row)), context_(context), kernel_(row_.kernel()), builder_(row_.builder()) {}

  void Run() {
    const int last = kernel_.last_pass();
    for (int pass = 0; pass < last; ++pass) ReducePass(pass);
    WritePass(last);
    const std::vector<Effect> per_row =
        kernel_.EffectsWhere([](const Effect& e) { return e.per_row; });
    Perform(per_row, row_);
  }

 private:
  // A value to reduce along the row. `finish_block` takes the result of each block of columns.
  struct RowReduction {
    Op op;
    ValueId value;
    std::function<void(Val start, Val result)> finish_block;
  };

  void ReducePass(int pass) {
    std::vector<RowReduction> reductions;
    std::vector<std::pair<ValueId, Accumulator>> totals;
    for (const ValueId id : kernel_.ReductionsIn(pass)) {
      const Value& value = kernel_[id];
      const Accumulator total(builder_, value.op, AccumulatorType(value.op, value.dtype));
      totals.emplace_back(id, total);
      reductions.push_back({value.op, value.operands[0], [=](Val, Val sum) { total.Add(sum); }});
    }
    Pass(pass, reductions, {});
    for (const auto& [id, total] : totals) row_.Bind(id, Cast(total.get(), kernel_[id].dtype));
  }

  void WritePass(int pass) {
    std::vector<RowReduction> reductions;
    for (const Effect& effect : kernel_.effects) {
      if (effect.kind != Effect::Kind::kRowPartial) continue;
      const Val pointer = row_[effect.address.pointer];
      const Val base = row_[effect.address.base];
      const DType dtype = kernel_[effect.value].dtype;
      reductions.push_back({effect.op, effect.value, [=](Val start, Val result) {
                              Store(pointer, base + start / kColumnsPerBlock,
                                    Encode(dtype, result));
                            }});
    }
    const std::vector<Effect> effects = kernel_.EffectsWhere(
        [](const Effect& e) { return !e.per_row && e.kind != Effect::Kind::kRowPartial; });
    if (!reductions.empty() || !effects.empty()) Pass(pass, reductions, effects);
  }

  void Pass(int pass, const std::vector<RowReduction>& reductions,
            const std::vector<Effect>& effects) {
    std::vector<ValueId> roots = OperandsOf(effects);
    for (const RowReduction& reduction : reductions) roots.push_back(reduction.value);
    row_.Compute(roots);
    std::vector<PrefetchAddress> ahead;
    if (kernel_.prefetches) ahead = DenseReads(row_, kPrefetchBytes);
    if (pass == PrefetchingPass() && context_.next_row) ahead = DenseReads(*context_.next_row, 0);
    std::vector<BlockReduction> blocks;
    const auto run_columns = [&](LoopRange columns) {
      VectorLoop shape = {columns, context_.lanes, kernel_.vectors};
      if (kernel_.streams && !effects.empty()) AlignForStreaming(shape);
      ForEachVector(row_, shape, [&](Emitter& at) {
        if (!at.mask()) Prefetch(ahead, at);
        if (context_.bind_inputs) context_.bind_inputs(at);
        if (!kernel_.load_groups.empty() && !at.mask()) EmitLoadGroups(row_, at);
        RestoreAndSave(pass, at);
        at.Compute(roots);
        for (size_t i = 0; i < blocks.size(); ++i)
          blocks[i].Add(at[reductions[i].value], at.mask());
        Perform(effects, at);
      });
    };
    if (reductions.empty()) return run_columns(context_.columns);
    const auto reduce_block = [&](LoopRange block) {
      for (const RowReduction& reduction : reductions) {
        blocks.emplace_back(builder_, reduction.op, kernel_[reduction.value].dtype, context_.lanes);
      }
      run_columns(block);
      for (size_t i = 0; i < blocks.size(); ++i)
        reductions[i].finish_block(block.begin, blocks[i].Result());
    };
    const auto rounds = [&](const RowReduction& r) {
      return IsOrderSensitive(r.op, kernel_[r.value].dtype);
    };
    if (pass < kernel_.last_pass() && std::ranges::none_of(reductions, rounds))
      return reduce_block(context_.columns);
    ForEachChunk(context_.columns, kColumnsPerBlock, reduce_block);
  }

  // Only the first pass misses the cache, which leaves the memory system idle during later passes.
  // So the costliest later pass prefetches the next row. Returns -1 if there is only one pass.
  int PrefetchingPass() const {
    std::vector<int> costs(kernel_.last_pass() + 1);
    for (const Value& value : kernel_.values) {
      if (value.kind == Value::Kind::kApply && value.VariesByColumn())
        costs[value.first_pass] += Info(value.op).cost;
    }
    return costs.size() == 1
               ? -1
               : static_cast<int>(std::max_element(costs.begin() + 1, costs.end()) - costs.begin());
  }

  struct PrefetchAddress {
    ir::DType dtype;
    Val pointer, base;
  };

  // The addresses to prefetch: `bytes` past each dense load of `row`.
  std::vector<PrefetchAddress> DenseReads(Emitter row, int64_t bytes) const {
    std::vector<PrefetchAddress> reads;
    for (const Value& value : kernel_.values) {
      if (!value.IsUnmaskedLoad()) continue;
      const auto [pointer, base, step] = value.address();
      const bool advances = kernel_[base].varies == optimizer::kByRow ||
                            (kernel_[base].varies == 0 && !kernel_.HasRows());
      if (kernel_.LiteralOf(step) == 1 && advances && IsSafeToSpeculate(kernel_, base)) {
        reads.push_back(
            {StorageType(value.dtype), row[pointer], row[base] + bytes / ByteWidth(value.dtype)});
      }
    }
    return reads;
  }

  void Prefetch(const std::vector<PrefetchAddress>& reads, const Emitter& at) const {
    for (const auto& [dtype, pointer, base] : reads) {
      for (int lane = 0; lane < at.lanes(); lane += kCacheLine / ByteWidth(dtype)) {
        builder_.Emit(loop::Opcode::kPrefetch, {dtype}, {pointer, base + (at.column() + lane)});
      }
    }
  }

  // Aligns the main loop to the cache lines of the first dense store. Arrays begin on cache lines,
  // so every store with the same offset and element size is then aligned too, and can be streamed.
  void AlignForStreaming(VectorLoop& shape) {
    const Effect& first = *std::ranges::find_if(
        kernel_.effects, [&](const Effect& e) { return kernel_.StoresDensely(e); });
    streamed_ = &first;
    shape.line = kCacheLine / ByteWidth(kernel_[first.value].dtype);
    const Val begin = shape.columns.begin;
    shape.aligned = begin + (-(row_[first.address.base] + begin) & (shape.line - 1));
  }

  bool IsStreamed(const Effect& effect) const {
    return streamed_ && kernel_.StoresDensely(effect) &&
           effect.address.base == streamed_->address.base &&
           ByteWidth(kernel_[effect.value].dtype) == ByteWidth(kernel_[streamed_->value].dtype);
  }

  Val ScratchRow(int64_t number) {
    return builder_.Scratch(PadColumns(row_[kernel_.columns]) * (8 * number));
  }

  // Loads the values that earlier passes saved, and stores those that this pass saves. Rows of
  // scratch are padded, so neither needs a mask.
  void RestoreAndSave(int pass, Emitter& at) {
    for (int64_t i = 0; i < std::ssize(kernel_.saved); ++i) {
      const auto [id, saved_in] = kernel_.saved[i];
      if (saved_in >= pass) continue;
      const DType dtype = ComputeType(kernel_[id].dtype);
      at.Bind(id,
              Decode(dtype, Load({StorageType(dtype), at.lanes()}, ScratchRow(i), at.column())));
    }
    for (int64_t i = 0; i < std::ssize(kernel_.saved); ++i) {
      const auto [id, saved_in] = kernel_.saved[i];
      if (saved_in != pass) continue;
      Store(ScratchRow(i), at.column(), Encode(ComputeType(kernel_[id].dtype), at[id]));
    }
  }

  // Emits every load before any store, because a result may share its buffer with an operand.
  void Perform(const std::vector<Effect>& effects, Emitter& at) {
    at.Compute(OperandsOf(effects));
    for (auto effect = effects.begin(); effect != effects.end();) {
      const DType dtype = kernel_[effect->value].dtype;
      const optimizer::Address& to = effect->address;
      const bool whole = at.lanes() > 1 && !at.mask();
      if (const int count = effect->interleave_factor;
          whole && count > 1 && at.known(to.base).lanes() == 1) {
        std::vector<Val> vectors(count);
        for (Val& vector : vectors) vector = Encode(dtype, at[effect++->value]);
        StoreInterleaved(at.known(to.pointer), at.known(to.base) + at.column() * count, vectors);
      } else if (whole && IsStreamed(*effect)) {
        at.Stream(dtype, to, at[effect++->value]);
      } else if (effect->kind == Effect::Kind::kScan) {
        at.Store(dtype, to, Cast(AdvanceScan(*effect++, at), dtype));
      } else {
        at.Perform(*effect++, context_.is_first);
      }
    }
  }

  // Each column's running total is in a row of scratch, after the saved values.
  Val AdvanceScan(const Effect& scan, Emitter& at) {
    const Val value = at[scan.value];
    const DType wide = AccumulatorType(scan.op, kernel_[scan.value].dtype);
    const Val totals = ScratchRow(std::ssize(kernel_.saved));
    const Val so_far = Load({wide, at.lanes()}, totals, at.column());
    const Val start = Select(context_.is_first, Neutral(builder_, scan.op, wide), so_far);
    const Val total = LowerElementwise(scan.op, wide, {start, Convert(value, wide)});
    Store(totals, at.column(), total);
    return total;
  }

  Emitter row_;
  const RowContext& context_;
  const optimizer::Kernel& kernel_;
  loop::Builder& builder_;
  const Effect* streamed_ = nullptr;  // The store that the last pass is aligned to.
};

}  // namespace

void ForEachChunk(LoopRange whole, int64_t size, absl::FunctionRef<void(LoopRange)> body) {
  whole.end.builder().For(whole.begin, whole.end, size,
                          [&](Val begin) { body({begin, Min(begin + size, whole.end)}); });
}

Val PadColumns(Val columns) { return (columns + (kColumnPadding - 1)) & -kColumnPadding; }

void ForEachVector(const Emitter& row, const VectorLoop& shape,
                   absl::FunctionRef<void(Emitter&)> body) {
  loop::Builder& builder = row.builder();
  const auto [begin, end] = shape.columns;
  const int lanes = shape.lanes;
  const int step = lanes * shape.vectors;
  const Val whole_begin = shape.aligned ? Min(*shape.aligned, end) : begin;
  const Val whole_end = end - ((end - whole_begin) & (std::max(step, shape.line) - 1));
  builder.For(whole_begin, whole_end, step, [&](Val column) {
    Emitter at = row.AtColumns(column, step, std::nullopt);
    body(at);
  });
  const auto masked = [&](Val column, Val limit) {
    const Val ids = builder.LaneIds(DType::kI32, lanes);
    Emitter at = row.AtColumns(column, lanes, ids < Convert(limit - column, DType::kI32));
    body(at);
  };
  if (shape.aligned) {
    return builder.For(0, 2, 1, [&](Val side) {
      const Val limit = Select(side == 0, whole_begin, shape.columns.end);
      builder.For(Select(side == 0, shape.columns.begin, whole_end), limit, lanes,
                  [&](Val column) { masked(column, limit); });
    });
  }
  const auto last = [&](Val column) { masked(column, shape.columns.end); };
  if (step == lanes && !shape.padded_end)
    return builder.If(whole_end < end, [&] { last(whole_end); });
  builder.For(whole_end, shape.padded_end.value_or(end), lanes, last);
}

void LowerRow(Emitter row, const RowContext& context) {
  RowLowering(std::move(row), context).Run();
}

}  // namespace stitchjit::jit::cpu
