// Calls CPU kernels, tile by tile, on a pool of threads.
#pragma once

#include <memory>

#include "absl/container/inlined_vector.h"
#include "devices/cpu/packed_weights.h"
#include "devices/cpu/thread_pool.h"
#include "devices/cpu/tiling.h"
#include "devices/device.h"

namespace stitchjit::devices::cpu {

// The entry of a CPU kernel. It computes one tile: the blocks [first_block, end_block) and the
// columns [first_column, end_column). A block is usually one row.
//
// If `panels` is 0, a matmul packs its right operand into scratch as it goes. Otherwise `panels` is
// the distance in bytes from scratch to a whole packed right operand, which the kernel reads. As a
// special case, a tile with no blocks writes its columns of that packed operand instead, from the
// matrix that contains `first_block`.
using KernelFunction = void(const int64_t* arguments, int64_t first_block, int64_t end_block,
                            int64_t first_column, int64_t end_column, void* scratch,
                            int64_t panels);

using ArgumentWords = absl::InlinedVector<int64_t, 64>;
ArgumentWords ArgumentsOf(const Launch::Dispatch& dispatch, const int64_t* registers);

// `panels` may be null.
void RunTile(void* entry, const ArgumentWords& arguments, const Tile& tile, std::byte* scratch,
             const std::byte* panels);

class Launcher {
 public:
  Launcher(int threads, Allocator& allocator);

  ThreadPool& pool() const { return *pool_; }
  PackedWeights& weights() const { return *weights_; }

  void Run(const Launch& launch, void* entry, const ReplayFrame& frame) const;

  // Runs a chain: each thread takes a band of rows through every stage, and then the next band.
  void RunInBands(const Chain& chain, int64_t height, absl::Span<ChainStage> stages,
                  const ReplayFrame& frame) const;
  // Packs the right operand of the matrix that contains `block`, using all threads.
  void Pack(const Launch& launch, const Launch::Dispatch& dispatch, void* entry, int64_t block,
            const ReplayFrame& frame, std::byte* panels) const;
  // The dispatch's right operand from the cache of packed weights, or null.
  BufferRef CachedPanels(const Launch& launch, const Launch::Dispatch& dispatch, void* entry,
                         const ReplayFrame& frame, int64_t uses = 1) const;

 private:
  std::shared_ptr<ThreadPool> pool_;
  std::shared_ptr<PackedWeights> weights_;
  Allocator& allocator_;
};

}  // namespace stitchjit::devices::cpu
