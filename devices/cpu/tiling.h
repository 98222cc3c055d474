// Divides a launch among threads. The division never affects results, because each kernel fixes the
// order of its own sums.
#pragma once

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "devices/plan/steps.h"

namespace stitchjit::devices::cpu {

// About 10 us of vector work, which is what it takes to bring in a second thread.
inline constexpr int64_t kMinWorkPerTile = 400'000;

inline bool IsWorthSharing(int64_t work) { return work >= 2 * kMinWorkPerTile; }

struct Tile {
  const Launch::Dispatch* dispatch;
  int64_t first_block, end_block, first_column, end_column;
};

// Large dispatches are split into tiles, and small ones are grouped. A task is a run of tiles.
class Tiling {
 public:
  // `prepacked` says that the launch is a matmul whose right operands are already packed.
  Tiling(const Launch& launch, const int64_t* registers, int workers, bool prepacked = false);

  int64_t task_count() const { return std::ssize(starts_) - 1; }
  absl::Span<const Tile> task(int64_t number) const {
    return {tiles_.data() + starts_[number], starts_[number + 1] - starts_[number]};
  }

 private:
  void Split(const Launch& launch, const Tile& whole, int64_t parts);

  int workers_;
  bool prepacked_;
  absl::InlinedVector<Tile, 16> tiles_;
  absl::InlinedVector<size_t, 17> starts_ = {0};
};

}  // namespace stitchjit::devices::cpu
