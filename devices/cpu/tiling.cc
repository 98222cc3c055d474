#include "devices/cpu/tiling.h"

#include <algorithm>
#include <cmath>

#include "ir/shape.h"

namespace stitchjit::devices::cpu {
namespace {

// More tasks balance the load better, but each tile of a matmul packs its operands again.
constexpr int64_t kTasksPerWorker = 8;
constexpr int64_t kMatmulTasksPerWorker = 2;

// Where part number `part` starts, when `total` is divided into `parts` nearly equal parts.
int64_t PartStart(int64_t total, int64_t part, int64_t parts) {
  return total / parts * part + total % parts * part / parts;
}

using ir::CeilQuotient;

// A count of blocks and of column granules, or of the tiles that they are cut into.
struct Counts {
  int64_t down, across;
};

// Columns are split only if there are too few blocks, or to make a matmul's tiles squarer.
Counts Cut(const Launch& launch, Counts whole, int64_t columns, int64_t parts) {
  int64_t across = std::min(CeilQuotient(parts, whole.down), whole.across);
  while (launch.is_matmul() && parts % (2 * across) == 0 && 2 * across <= whole.across &&
         columns / across > whole.down * launch.rows_per_block * across / parts) {
    across *= 2;
  }
  return {std::clamp<int64_t>(parts / across, 1, whole.down), across};
}

// Chooses the cut with the least estimated time. A tile fetches its columns of the packed operand,
// which costs as much as kRowsToFetch more rows. It packs its rows of the left operand, which costs
// as much as kColumnsToPack more columns. At the end, a thread idles for part of a tile.
Counts CutPrepacked(const Launch& launch, Counts whole, int64_t parts, int workers) {
  constexpr double kRowsToFetch = 8, kColumnsToPack = 12, kIdleTiles = 0.15;
  const auto time_of = [&](Counts cut) {
    const auto height =
        static_cast<double>(CeilQuotient(whole.down, cut.down) * launch.rows_per_block);
    const auto width =
        static_cast<double>(CeilQuotient(whole.across, cut.across) * launch.column_granule);
    const auto turns = static_cast<double>(CeilQuotient(cut.down * cut.across, workers));
    return (turns + kIdleTiles) * (height + kRowsToFetch) * (width + kColumnsToPack);
  };
  Counts best = {1, 1};
  for (int64_t tiles = parts; tiles >= std::clamp<int64_t>(workers, 1, parts); tiles /= 2) {
    for (int64_t across = 1; across < 2 * tiles; across *= 2) {
      const int64_t fitting = std::min({across, tiles, whole.across});
      const Counts cut = {std::min(tiles / fitting, whole.down), fitting};
      if (time_of(cut) < time_of(best)) best = cut;
    }
  }
  return best;
}

}  // namespace

Tiling::Tiling(const Launch& launch, const int64_t* registers, int workers, bool prepacked)
    : workers_(workers), prepacked_(prepacked) {
  double total = 0;
  for (const Launch::Dispatch& dispatch : launch.dispatches)
    total += static_cast<double>(registers[dispatch.work]);
  const int64_t per_worker =
      launch.is_matmul() && !prepacked ? kMatmulTasksPerWorker : kTasksPerWorker;
  auto tasks = static_cast<int64_t>(
      std::clamp(total / kMinWorkPerTile, 1.0, static_cast<double>(workers * per_worker)));
  if (tasks > workers) tasks = workers == 1 ? 1 : tasks / workers * workers;
  const double share = total / static_cast<double>(tasks);

  double gathered = 0;
  for (const Launch::Dispatch& dispatch : launch.dispatches) {
    const auto work = static_cast<double>(registers[dispatch.work]);
    const Tile whole{&dispatch, 0, registers[dispatch.blocks], 0, registers[dispatch.columns]};
    if (work > 1.5 * share) {
      Split(launch, whole, std::lround(work / share));
      gathered = 0;
      continue;
    }
    tiles_.push_back(whole);
    gathered += work;
    if (gathered < share) continue;
    starts_.push_back(tiles_.size());
    gathered = 0;
  }
  if (starts_.back() != tiles_.size()) starts_.push_back(tiles_.size());
}

void Tiling::Split(const Launch& launch, const Tile& whole, int64_t parts) {
  const int64_t blocks = whole.end_block;
  const int64_t columns = whole.end_column;
  const int64_t granule = launch.column_granule == 0 ? columns : launch.column_granule;
  const int64_t granules = CeilQuotient(columns, granule);

  const Counts grid = {blocks, granules};
  const auto [down, across] =
      prepacked_ ? CutPrepacked(launch, grid, parts, workers_) : Cut(launch, grid, columns, parts);
  for (int64_t i = 0; i < down; ++i) {
    for (int64_t j = 0; j < across; ++j) {
      tiles_.push_back({whole.dispatch, PartStart(blocks, i, down), PartStart(blocks, i + 1, down),
                        PartStart(granules, j, across) * granule,
                        std::min(PartStart(granules, j + 1, across) * granule, columns)});
      starts_.push_back(tiles_.size());
    }
  }
}

}  // namespace stitchjit::devices::cpu
