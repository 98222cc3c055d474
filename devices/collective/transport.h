// How one rank's bytes reach the others. Collectives are built on these few steps, so that they
// give the same results and the same errors between threads as between machines.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stitchjit::devices::collective {

struct RankInfo {
  int rank = 0, size = 1;
  int local_rank = 0;  // Among the ranks on its machine.
};

// One block of memory for each rank.
struct RankBlocks {
  std::byte* data;
  int64_t bytes;   // Of each.
  int64_t stride;  // From one to the next.

  std::byte* operator[](int rank) const { return data + rank * stride; }
};

// Every rank takes the same steps, with the same counts, none above kMaxBytes. A step returns when
// it is done. If a step throws, the transport is broken, and may go on using the memory.
class Transport {
 public:
  static constexpr int64_t kMaxBytes = int64_t{16} << 20;

  explicit Transport(RankInfo self) : self(self) {}
  virtual ~Transport() = default;

  // Fills each other rank's block with that rank's own copy of the block.
  virtual void AllGather(RankBlocks blocks) = 0;
  // Sends each rank its block, and stores the blocks that arrive side by side.
  virtual void AllToAll(RankBlocks blocks, std::byte* received) = 0;
  virtual void Broadcast(std::byte* data, int64_t bytes, int root) = 0;

  // The last step. Contributes zeros to the other ranks' next AllGather, without waiting for them.
  virtual void Depart(int64_t bytes) = 0;
  // This rank will take no more steps, though the others expect them.
  virtual void Break() noexcept = 0;

  const RankInfo self;
};

}  // namespace stitchjit::devices::collective
