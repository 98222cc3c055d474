#include "devices/cpu/launcher.h"

#include <algorithm>

namespace stitchjit::devices::cpu {

ArgumentWords ArgumentsOf(const Launch::Dispatch& dispatch, const int64_t* registers) {
  ArgumentWords arguments(dispatch.arguments.size());
  std::ranges::transform(dispatch.arguments, arguments.data(),
                         [&](Register source) { return registers[source]; });
  return arguments;
}

void RunTile(void* entry, const ArgumentWords& arguments, const Tile& tile, std::byte* scratch,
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

void Launcher::Run(const Launch& launch, void* entry, const ReplayFrame& frame) const {
  absl::InlinedVector<BufferRef, 4> cached(launch.is_matmul() ? launch.dispatches.size() : 0);
  for (size_t i = 0; i < cached.size(); ++i)
    cached[i] = CachedPanels(launch, launch.dispatches[i], entry, frame);

  const Tiling tiling(launch, frame.registers, pool_->size(),
                      !cached.empty() && std::ranges::count(cached, nullptr) == 0);
  pool_->ForEach(tiling.task_count(), [&](int64_t task, int worker) {
    // A launch with fewer blocks than workers has scratch for each block, not for each worker.
    const int64_t share = tiling.task_count() <= pool_->size() ? task : worker;
    for (const Tile& tile : tiling.task(task)) {
      const Buffer* const panels =
          cached.empty() ? nullptr : cached[tile.dispatch - launch.dispatches.data()].get();
      RunTile(entry, ArgumentsOf(*tile.dispatch, frame.registers), tile,
              frame.scratch + share * frame.registers[launch.scratch_bytes],
              panels ? panels->data() : nullptr);
    }
  });
}

void Launcher::Pack(const Launch& launch, const Launch::Dispatch& dispatch, void* entry,
                    int64_t block, const ReplayFrame& frame, std::byte* panels) const {
  const int64_t columns = frame.registers[dispatch.columns];
  const int64_t granules = (columns + launch.column_granule - 1) / launch.column_granule;
  const bool shares = IsWorthSharing(frame.registers[dispatch.work]);
  const int64_t parts = shares ? std::min<int64_t>(granules, pool_->size()) : 1;
  const ArgumentWords arguments = ArgumentsOf(dispatch, frame.registers);
  pool_->ForEach(parts, [&](int64_t task, int) {
    const auto edge = [&](int64_t part) {
      return std::min(granules * part / parts * launch.column_granule, columns);
    };
    RunTile(entry, arguments, {&dispatch, block, block, edge(task), edge(task + 1)},
            frame.scratch + task * frame.registers[launch.scratch_bytes], panels);
  });
}

BufferRef Launcher::CachedPanels(const Launch& launch, const Launch::Dispatch& dispatch,
                                 void* entry, const ReplayFrame& frame, int64_t uses) const {
  if (!dispatch.packing_key) return nullptr;
  PackedWeights::Layout layout;
  std::ranges::transform(dispatch.packing_key->layout, layout.begin(),
                         [&](Register source) { return frame.registers[source]; });
  return weights_->Find(
      *frame.inputs[dispatch.packing_key->input], layout, frame.registers[dispatch.panel_bytes],
      uses, allocator_,
      [&](std::byte* panels) { Pack(launch, dispatch, entry, 0, frame, panels); });
}

}  // namespace stitchjit::devices::cpu
