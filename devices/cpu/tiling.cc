#include "devices/cpu/tiling.h"

#include <algorithm>
#include <cmath>

namespace stitchjit::devices::cpu {
namespace {

// Spare tasks let threads even out, but each tile of a matmul packs its operands again.
constexpr int64_t kTasksPerWorker = 8;
constexpr int64_t kMatmulTasksPerWorker = 2;
constexpr int64_t kWideTile = 192;

// The start of part `part` of `total` in `parts` nearly equal ones.
int64_t Boundary(int64_t total, int64_t part, int64_t parts) {
  return total / parts * part + total % parts * part / parts;
}

}  // namespace

Tiling::Tiling(const Launch& launch, const int64_t* registers, int workers, bool prepacked)
    : prepacked_(prepacked) {
  double total = 0;
  for (const Launch::Call& call : launch.calls) total += static_cast<double>(registers[call.work]);
  const int64_t per_worker =
      launch.is_matmul() && !prepacked ? kMatmulTasksPerWorker : kTasksPerWorker;
  auto tasks = static_cast<int64_t>(
      std::clamp(total / kMinWorkPerTile, 1.0, static_cast<double>(workers * per_worker)));
  if (tasks > workers) tasks = workers == 1 ? 1 : tasks / workers * workers;
  const double share = total / static_cast<double>(tasks);

  double gathered = 0;
  for (const Launch::Call& call : launch.calls) {
    const auto work = static_cast<double>(registers[call.work]);
    const Tile whole{&call, 0, registers[call.blocks], 0, registers[call.columns]};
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
  const int64_t granules = (columns + granule - 1) / granule;

  // Columns are split only for want of blocks, or to make a matmul's tiles squarer. What is packed
  // already is best read once, by tiles just wide enough to pay for packing their left side.
  int64_t across = std::min((parts + blocks - 1) / blocks, granules);
  const auto is_wide = [&] {
    const int64_t height = blocks * launch.rows_per_block * across / parts;
    return columns / across > (prepacked_ ? std::max(kWideTile, height / 2) : height);
  };
  while (launch.is_matmul() && parts % (2 * across) == 0 && 2 * across <= granules && is_wide()) {
    across *= 2;
  }
  const int64_t down = std::clamp<int64_t>(parts / across, 1, blocks);
  for (int64_t i = 0; i < down; ++i) {
    for (int64_t j = 0; j < across; ++j) {
      tiles_.push_back({whole.call, Boundary(blocks, i, down), Boundary(blocks, i + 1, down),
                        Boundary(granules, j, across) * granule,
                        std::min(Boundary(granules, j + 1, across) * granule, columns)});
      starts_.push_back(tiles_.size());
    }
  }
}

}  // namespace stitchjit::devices::cpu
