#include "devices/collective/local.h"

#include <atomic>
#include <barrier>
#include <cstring>
#include <utility>

namespace stitchjit::devices::collective {
namespace {

// Where each rank publishes its blocks for the others to read.
struct Exchange {
  explicit Exchange(int size) : shown(size), barrier(size) {}

  std::vector<RankBlocks> shown;
  std::barrier<> barrier;
  std::atomic<bool> is_broken = false;
};

class LocalTransport final : public Transport {
 public:
  LocalTransport(RankInfo self, std::shared_ptr<Exchange> exchange)
      : Transport(self), exchange_(std::move(exchange)) {}

  void AllGather(RankBlocks blocks) override {
    Step(blocks, [&](int rank, const RankBlocks& theirs) {
      if (rank != self.rank) std::memcpy(blocks[rank], theirs[rank], blocks.bytes);
    });
  }

  void AllToAll(RankBlocks blocks, std::byte* received) override {
    Step(blocks, [&](int rank, const RankBlocks& theirs) {
      std::memcpy(received + rank * blocks.bytes, theirs[self.rank], blocks.bytes);
    });
  }

  void Broadcast(std::byte* data, int64_t bytes, int root) override {
    Step({data, bytes, 0}, [&](int rank, const RankBlocks& theirs) {
      if (rank == root && rank != self.rank) std::memcpy(data, theirs.data, bytes);
    });
  }

  // The rendezvous held this round back until all ranks posted it.
  void Depart(int64_t bytes) override {
    std::vector<std::byte> zeros(bytes);
    Step({zeros.data(), bytes, 0}, [](int, const RankBlocks&) {});
  }

  void Break() noexcept override {
    exchange_->is_broken = true;
    exchange_->barrier.arrive_and_drop();
  }

 private:
  template <typename Take>
  void Step(RankBlocks own, Take take) {
    exchange_->shown[self.rank] = own;
    exchange_->barrier.arrive_and_wait();
    if (exchange_->is_broken)
      Fail(ErrorCode::kGroup, "another rank ran out of memory in a collective");
    for (int rank = 0; rank < self.size; ++rank) take(rank, exchange_->shown[rank]);
    exchange_->barrier.arrive_and_wait();
  }

  std::shared_ptr<Exchange> exchange_;
};

}  // namespace

std::vector<std::shared_ptr<Member>> CreateLocal(int size,
                                                 const std::shared_ptr<Telemetry>& telemetry) {
  const auto exchange = std::make_shared<Exchange>(size);
  const auto rendezvous = Rendezvous::Create(size);
  std::vector<std::shared_ptr<Member>> members;
  members.reserve(size);
  for (int rank = 0; rank < size; ++rank) {
    members.push_back(std::make_shared<Member>(
        std::make_unique<LocalTransport>(RankInfo{rank, size, rank}, exchange), rendezvous, rank,
        telemetry));
  }
  return members;
}

}  // namespace stitchjit::devices::collective
