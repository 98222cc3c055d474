// A chain's kernels are the same as if they ran apart, so they number rows from the start of a
// whole array. Each is given a pointer that is offset so that the current band's rows land in this
// thread's part of the intermediate.
#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "devices/cpu/launcher.h"
#include "devices/cpu/topology.h"
#include "ir/shape.h"

namespace stitchjit::devices::cpu {
namespace {

using Clock = std::chrono::steady_clock;

using ir::CeilQuotient;

// Some rows of one matrix, or several whole matrices.
struct Band {
  int64_t matrix, matrices;
  int64_t first_row, end_row;  // In each matrix.
};

class BandRunner {
 public:
  BandRunner(const Launcher& launcher, const Chain& chain, int64_t height,
             absl::Span<ChainStage> stages, const ReplayFrame& frame)
      : launcher_(launcher),
        chain_(chain),
        height_(height),
        stages_(stages),
        frame_(frame),
        matrices_(At(chain.matrices)),
        rows_(At(chain.matrix_rows)),
        workers_(launcher.pool().size()),
        cached_(stages.size()) {}

  void Run() {
    int64_t work = 0;
    for (size_t i = 0; i < stages_.size(); ++i) {
      work += At(DispatchOf(i).work);
      scratch_bytes_ = std::max(scratch_bytes_, At(stages_[i].launch->scratch_bytes));
      if (stages_[i].launch->is_matmul()) PackAhead(i);
    }
    const int64_t bands = rows_ > height_ ? matrices_ * CeilQuotient(rows_, height_)
                                          : CeilQuotient(matrices_, height_ / rows_);
    if (IsWorthSharing(work)) {
      launcher_.pool().ForEach(
          bands, [&](int64_t number, int worker) { RunBand(BandAt(number), worker); });
    } else {
      for (int64_t number = 0; number < bands; ++number) RunBand(BandAt(number), 0);
    }
    for (const Worker& worker : workers_) {
      for (size_t i = 0; i < worker.times.size(); ++i)
        stages_[i].nanoseconds += worker.times[i] / std::ssize(workers_);
    }
  }

 private:
  struct alignas(kCacheLine) Worker {
    int64_t packed_matrix = -1;
    absl::InlinedVector<int64_t, 6> times;  // By stage.
  };

  int64_t At(Register number) const { return frame_.registers[number]; }
  const Launch::Dispatch& DispatchOf(size_t stage) const {
    return stages_[stage].launch->dispatches[0];
  }
  int64_t StripsOf(size_t stage, int64_t rows) const {
    return CeilQuotient(rows, stages_[stage].launch->rows_per_block);
  }

  // Scratch has room for one packed right operand for each worker. If the batch has no more
  // matrices than that, all are packed ahead and shared. Otherwise each worker packs its own.
  bool SharesPanels() const { return matrices_ <= std::ssize(workers_); }
  std::byte* Panels(size_t stage, int64_t place) const {
    return frame_.scratch + At(chain_.panels[stage]) + place * At(DispatchOf(stage).panel_bytes);
  }

  void PackAhead(size_t stage) {
    const auto& [launch, entry, nanoseconds] = stages_[stage];
    cached_[stage] = launcher_.CachedPanels(*launch, DispatchOf(stage), entry, frame_);
    if (cached_[stage] || !SharesPanels() || rows_ <= height_) return;
    for (int64_t matrix = 0; matrix < matrices_; ++matrix) {
      launcher_.Pack(*launch, DispatchOf(stage), entry, matrix * StripsOf(stage, rows_), frame_,
                     Panels(stage, matrix));
    }
  }

  Band BandAt(int64_t number) const {
    if (rows_ <= height_) {
      const int64_t each = height_ / rows_;
      return {number * each, std::min(each, matrices_ - number * each), 0, rows_};
    }
    const int64_t per_matrix = CeilQuotient(rows_, height_);
    const int64_t first = number % per_matrix * height_;
    return {number / per_matrix, 1, first, std::min(first + height_, rows_)};
  }

  // The offset pointers stay aligned to cache lines, like those of whole arrays.
  ArgumentWords ArgumentsFor(const Launch::Dispatch& dispatch, const Band& band, int worker) const {
    ArgumentWords arguments = ArgumentsOf(dispatch, frame_.registers);
    for (const auto& [pointer, row_bytes] : chain_.intermediates) {
      const auto found = std::ranges::find(dispatch.arguments, pointer);
      if (found == dispatch.arguments.end()) continue;
      const int64_t part =
          ((height_ + At(chain_.halo)) * At(row_bytes) + Chain::kBandPadding) & -kCacheLine;
      const int64_t skipped =
          ((band.matrix * rows_ + band.first_row) * At(row_bytes)) & -kCacheLine;
      arguments[found - dispatch.arguments.begin()] += worker * part - skipped;
    }
    return arguments;
  }

  Tile ShareOf(size_t stage, const Band& band) const {
    const Launch::Dispatch& dispatch = DispatchOf(stage);
    const Chain::Share& share = chain_.shares[stage];
    const int64_t halo = stage + 1 < stages_.size() ? At(chain_.halo) : 0;
    const auto granule_at = [&](int64_t matrix, int64_t row) {
      if (stages_[stage].launch->is_matmul())
        return matrix * StripsOf(stage, rows_) + StripsOf(stage, row);
      return CeilQuotient((matrix * rows_ + row) * At(share.per_row), share.granule);
    };
    const int64_t first = granule_at(band.matrix, band.first_row);
    const int64_t end =
        granule_at(band.matrix + band.matrices - 1, std::min(band.end_row + halo, rows_));
    const int64_t columns = At(dispatch.columns);
    if (!share.of_columns) return {&dispatch, first, end, 0, columns};
    return {&dispatch, 0, 1, std::min(first * share.granule, columns),
            std::min(end * share.granule, columns)};
  }

  void RunStage(size_t stage, const Band& band, int worker) const {
    const Tile tile = ShareOf(stage, band);
    void* const entry = stages_[stage].entry;
    const ArgumentWords arguments = ArgumentsFor(*tile.dispatch, band, worker);
    std::byte* const scratch = frame_.scratch + worker * scratch_bytes_;

    const std::byte* panels = cached_[stage] ? cached_[stage]->data() : nullptr;
    if (stages_[stage].launch->is_matmul() && !panels && rows_ > height_) {
      panels = Panels(stage, SharesPanels() ? band.matrix : worker);
      if (!SharesPanels() && workers_[worker].packed_matrix != band.matrix) {
        Tile packing = tile;
        packing.end_block = tile.first_block;
        RunTile(entry, arguments, packing, scratch, panels);
      }
    }
    RunTile(entry, arguments, tile, scratch, panels);
  }

  void RunBand(const Band& band, int worker) {
    Worker& state = workers_[worker];
    state.times.resize(stages_.size());
    Clock::time_point start = Clock::now();
    for (size_t stage = 0; stage < stages_.size(); ++stage) {
      RunStage(stage, band, worker);
      const Clock::time_point now = Clock::now();
      state.times[stage] += std::chrono::nanoseconds(now - std::exchange(start, now)).count();
    }
    state.packed_matrix = band.matrix;
  }

  const Launcher& launcher_;
  const Chain& chain_;
  const int64_t height_;
  const absl::Span<ChainStage> stages_;
  const ReplayFrame& frame_;
  const int64_t matrices_, rows_;
  std::vector<Worker> workers_;
  std::vector<BufferRef> cached_;  // By stage.
  int64_t scratch_bytes_ = 0;      // Of each worker.
};

}  // namespace

void Launcher::RunInBands(const Chain& chain, int64_t height, absl::Span<ChainStage> stages,
                          const ReplayFrame& frame) const {
  BandRunner(*this, chain, height, stages, frame).Run();
}

}  // namespace stitchjit::devices::cpu
