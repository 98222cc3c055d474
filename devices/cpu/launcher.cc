#include "devices/cpu/launcher.h"

#include <algorithm>

namespace stitchjit::devices::cpu {

Arguments ArgumentsOf(const Launch::Call& call, const int64_t* registers) {
  Arguments arguments(call.arguments.size());
  std::ranges::transform(call.arguments, arguments.data(),
                         [&](Register source) { return registers[source]; });
  return arguments;
}

void RunTile(void* entry, const Arguments& arguments, const Tile& tile, std::byte* scratch,
             const std::byte* panels) {
  const int64_t distance =
      panels ? reinterpret_cast<intptr_t>(panels) - reinterpret_cast<intptr_t>(scratch) : 0;
  reinterpret_cast<KernelFunction*>(entry)(arguments.data(), tile.first_block, tile.end_block,
                                           tile.first_column, tile.end_column, scratch, distance);
}

Launcher::Launcher(int threads, Allocator& allocator)
    : pool_(ThreadPool::Create(threads)),
      weights_(std::make_shared<PackedWeights>()),
      allocator_(allocator) {
  Enlist(weights_);
}

void Launcher::Run(const Launch& launch, void* entry, const Frame& frame) const {
  absl::InlinedVector<BufferRef, 4> kept(launch.is_matmul() ? launch.calls.size() : 0);
  for (size_t i = 0; i < kept.size(); ++i)
    kept[i] = KeptPanels(launch, launch.calls[i], entry, frame);

  const Tiling tiling(launch, frame.registers, pool_->size(),
                      !kept.empty() && std::ranges::count(kept, nullptr) == 0);
  pool_->ForEach(tiling.task_count(), [&](int64_t task, int worker) {
    // A launch with fewer blocks than there are workers has scratch for only so many.
    const int64_t share = tiling.task_count() <= pool_->size() ? task : worker;
    for (const Tile& tile : tiling.task(task)) {
      const Buffer* const panels =
          kept.empty() ? nullptr : kept[tile.call - launch.calls.data()].get();
      RunTile(entry, ArgumentsOf(*tile.call, frame.registers), tile,
              frame.scratch + share * frame.registers[launch.scratch_bytes],
              panels ? panels->data() : nullptr);
    }
  });
}

void Launcher::Pack(const Launch& launch, const Launch::Call& call, void* entry, int64_t block,
                    const Frame& frame, std::byte* panels) const {
  const int64_t columns = frame.registers[call.columns];
  const int64_t granules = (columns + launch.column_granule - 1) / launch.column_granule;
  const bool shares = IsWorthSharing(frame.registers[call.work]);
  const int64_t parts = shares ? std::min<int64_t>(granules, pool_->size()) : 1;
  const Arguments arguments = ArgumentsOf(call, frame.registers);
  pool_->ForEach(parts, [&](int64_t task, int) {
    const auto edge = [&](int64_t part) {
      return std::min(granules * part / parts * launch.column_granule, columns);
    };
    RunTile(entry, arguments, {&call, block, block, edge(task), edge(task + 1)},
            frame.scratch + task * frame.registers[launch.scratch_bytes], panels);
  });
}

BufferRef Launcher::KeptPanels(const Launch& launch, const Launch::Call& call, void* entry,
                               const Frame& frame) const {
  if (!call.weights) return nullptr;
  PackedWeights::Layout layout;
  std::ranges::transform(call.weights->layout, layout.begin(),
                         [&](Register source) { return frame.registers[source]; });
  return weights_->Find(*frame.inputs[call.weights->input], layout,
                        frame.registers[call.panel_bytes], allocator_,
                        [&](std::byte* panels) { Pack(launch, call, entry, 0, frame, panels); });
}

}  // namespace stitchjit::devices::cpu
