// Calls CPU kernels, tile by tile, on a pool of threads.
#pragma once

#include <memory>

#include "absl/container/inlined_vector.h"
#include "devices/cpu/packed_weights.h"
#include "devices/cpu/thread_pool.h"
#include "devices/cpu/tiling.h"
#include "devices/device.h"

namespace stitchjit::devices::cpu {

// The entry of a CPU kernel. It computes one tile of its call's grid.
//
// A matmul packs its right side into scratch as it goes, unless `panels` is not 0. That is the
// distance in bytes from scratch to a whole packed right side, which it reads; or, if the tile has
// no blocks, of which it writes the tile's columns, from the matrix that has `first_block`.
using KernelFunction = void(const int64_t* arguments, int64_t first_block, int64_t end_block,
                            int64_t first_column, int64_t end_column, void* scratch,
                            int64_t panels);

using Arguments = absl::InlinedVector<int64_t, 64>;
Arguments ArgumentsOf(const Launch::Call& call, const int64_t* registers);

// `panels` may be null.
void RunTile(void* entry, const Arguments& arguments, const Tile& tile, std::byte* scratch,
             const std::byte* panels);

class Launcher {
 public:
  Launcher(int threads, Allocator& allocator);

  ThreadPool& pool() const { return *pool_; }
  PackedWeights& weights() const { return *weights_; }

  void Run(const Launch& launch, void* entry, const Frame& frame) const;

  // Packs the right side of the matrix that has `block`, on all threads.
  void Pack(const Launch& launch, const Launch::Call& call, void* entry, int64_t block,
            const Frame& frame, std::byte* panels) const;
  // The call's right side as it is kept packed, or null.
  BufferRef KeptPanels(const Launch& launch, const Launch::Call& call, void* entry,
                       const Frame& frame) const;

 private:
  std::shared_ptr<ThreadPool> pool_;
  std::shared_ptr<PackedWeights> weights_;
  Allocator& allocator_;
};

}  // namespace stitchjit::devices::cpu
