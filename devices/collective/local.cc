#include "devices/collective/local.h"

#include <atomic>
#include <barrier>
#include <cstring>
#include <utility>

namespace stitchjit::devices::collective {
namespace {

// Where each rank shows the others its memory.
struct Board {
  explicit Board(int size) : shown(size), barrier(size) {}

  std::vector<Blocks> shown;
  std::barrier<> barrier;
  std::atomic<bool> is_broken = false;
};

class LocalTransport final : public Transport {
 public:
  LocalTransport(Seat seat, std::shared_ptr<Board> board)
      : Transport(seat), board_(std::move(board)) {}

  void AllGather(Blocks blocks) override {
    Step(blocks, [&](int rank, const Blocks& theirs) {
      if (rank != seat.rank) std::memcpy(blocks[rank], theirs[rank], blocks.bytes);
    });
  }

  void AllToAll(Blocks blocks, std::byte* received) override {
    Step(blocks, [&](int rank, const Blocks& theirs) {
      std::memcpy(received + rank * blocks.bytes, theirs[seat.rank], blocks.bytes);
    });
  }

  void Broadcast(std::byte* data, int64_t bytes, int root) override {
    Step({data, bytes, 0}, [&](int rank, const Blocks& theirs) {
      if (rank == root && rank != seat.rank) std::memcpy(data, theirs.data, bytes);
    });
  }

  // The rendezvous held this round back until all ranks posted it.
  void Depart(int64_t bytes) override {
    std::vector<std::byte> zeros(bytes);
    Step({zeros.data(), bytes, 0}, [](int, const Blocks&) {});
  }

  void Break() noexcept override {
    board_->is_broken = true;
    board_->barrier.arrive_and_drop();
  }

 private:
  template <typename Take>
  void Step(Blocks own, Take take) {
    board_->shown[seat.rank] = own;
    board_->barrier.arrive_and_wait();
    if (board_->is_broken)
      Fail(ErrorCode::kGroup, "another rank ran out of memory in a collective");
    for (int rank = 0; rank < seat.size; ++rank) take(rank, board_->shown[rank]);
    board_->barrier.arrive_and_wait();
  }

  std::shared_ptr<Board> board_;
};

}  // namespace

std::vector<std::shared_ptr<Member>> CreateLocal(int size,
                                                 const std::shared_ptr<Telemetry>& telemetry) {
  const auto board = std::make_shared<Board>(size);
  const auto rendezvous = Rendezvous::Create(size);
  std::vector<std::shared_ptr<Member>> members;
  members.reserve(size);
  for (int rank = 0; rank < size; ++rank) {
    members.push_back(
        std::make_shared<Member>(std::make_unique<LocalTransport>(Seat{rank, size, rank}, board),
                                 rendezvous, rank, telemetry));
  }
  return members;
}

}  // namespace stitchjit::devices::collective
