// Gathers and scatters. Both loop over the values, and find each one's place in a table.
#include "ir/primitives/indexing.h"

#include "devices/one_op/copy.h"
#include "devices/one_op/loop_nest.h"
#include "devices/one_op/primitives.h"
#include "devices/replay/failures.h"

namespace stitchjit::devices::one_op {
namespace {

constexpr int64_t kGatherCost = 24;

// Turns an index in memory into an offset in the table.
struct Lookup {
  int64_t operator()(const std::byte* address) const {
    const auto index = static_cast<int64_t>(LoadBits(address, sizeof(int64_t)));
    if (index >= 0 && index < size) [[likely]]
      return index * step;
    if (index < -wrap || index >= size) throw BadIndex(call.op, call.slots, index, size);
    return (index + size) * step;
  }

  const Call& call;
  int64_t size, wrap, step;
};

// Calls move(value, value_step, place, place_step, count) for each run of values that share an
// index, in order. `place` is in the table, and the steps are in bytes.
void ForEachRun(const Call& call, const Array& values, const Array& table, Device* threads,
                auto move) {
  const auto indexing = ir::Decode<ir::Indexing>(call.attributes);
  ir::Shape strides = table.Strides();
  const int64_t size = table.shape[indexing.axis];
  const int64_t step = std::exchange(strides[indexing.axis], 0) * table.width();
  const Lookup lookup{call, size, indexing.mode == ir::IndexMode::kWrapped ? size : 0, step};
  const Array others[] = {{table.data, table.dtype, table.shape, strides}, call.operands[1]};
  LoopNest(values, others)
      .ForEachPlane(threads, kGatherCost, [&](auto at, auto rows, auto columns) {
        const Lookup offset_of = lookup;  // A copy, which the stores cannot alias.
        const auto [value_step, place_step, index_step, unused] = columns.steps;
        for (int64_t row = 0; row < rows.size; ++row) {
          std::byte* const value = at[0] + row * rows.steps[0];
          std::byte* const place = at[1] + row * rows.steps[1];
          const std::byte* const index = at[2] + row * rows.steps[2];
          if (index_step == 0) {
            move(value, value_step, place + offset_of(index), place_step, columns.size);
            continue;
          }
          for (int64_t i = 0; i < columns.size; ++i) {
            move(value + i * value_step, 0,
                 place + i * place_step + offset_of(index + i * index_step), 0, 1);
          }
        }
      });
}

template <typename Word>
void CopyRun(std::byte* to, int64_t to_step, std::byte* from, int64_t from_step, int64_t count) {
  if (count > 1) return CopyPlane({to, 0, to_step}, {from, 0, from_step}, 1, count, sizeof(Word));
  std::memcpy(to, from, sizeof(Word));
}

void ScatterAdd(const Kernels& kernels, const Call& call) {
  const ir::DType dtype = call.result.dtype;
  const int64_t width = ByteWidth(dtype);
  const Kernel& add_lines = kernels[{ir::Op::kAdd, dtype, dtype, kLine}];
  const Kernel& add = kernels[{ir::Op::kAdd, dtype, dtype, kElement}];
  ForEachRun(call, call.operands[2], call.result, nullptr,
             [&](auto value, int64_t value_step, auto place, int64_t place_step, int64_t count) {
               if (value_step == width && place_step == width) {
                 const int64_t lines[] = {AddressOf(place), AddressOf(place), AddressOf(value)};
                 return add_lines.Run(lines, 0, 1, 0, count);
               }
               for (; count > 0; --count, value += value_step, place += place_step) {
                 const int64_t terms[] = {AddressOf(place),
                                          static_cast<int64_t>(LoadBits(place, width)),
                                          static_cast<int64_t>(LoadBits(value, width))};
                 add.Run(terms, 0, 1, 0, 1);
               }
             });
}

}  // namespace

void Gather(const Call& call, Device* threads) {
  WithWordOf(call.result.width(), [&](auto word) {
    ForEachRun(call, call.result, call.operands[0], threads,
               [](auto... run) { CopyRun<decltype(word)>(run...); });
  });
}

void Scatter(const Kernels& kernels, const Call& call) {
  if (call.op == ir::Op::kScatterAdd) return ScatterAdd(kernels, call);
  WithWordOf(call.result.width(), [&](auto word) {
    ForEachRun(call, call.operands[2], call.result, nullptr,
               [](auto value, int64_t value_step, auto place, int64_t place_step, int64_t count) {
                 CopyRun<decltype(word)>(place, place_step, value, value_step, count);
               });
  });
}

}  // namespace stitchjit::devices::one_op
