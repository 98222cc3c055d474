// One rank of a group. Its rounds run in order on a stream of their own. A device waits for that
// stream only when it needs a result.
#pragma once

#include <atomic>
#include <memory>

#include "devices/collective/protocol.h"
#include "devices/collective/rendezvous.h"

namespace stitchjit::devices::collective {

class Member {
 public:
  Member(std::unique_ptr<Transport> transport, std::shared_ptr<Rendezvous> rendezvous, int lane,
         std::shared_ptr<Telemetry> telemetry);
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  ~Member() { Leave(); }

  const RankInfo& rank_info() const { return self_; }
  const std::shared_ptr<Stream>& stream() const { return rendezvous_->stream(lane_); }

  // Throws in a forked child of the process that joined the group.
  void RequireOwnProcess() const;
  // Queues a round, and marks its result as produced by this member's stream. Do not pass the
  // result to a device until WaitForNeighbours has returned true.
  void Post(Round round);
  // Waits up to `patience` for this process's other ranks to post the same rounds. True if they do.
  bool WaitForNeighbours(std::chrono::milliseconds patience) {
    return rendezvous_->WaitUntilClear(lane_, patience);
  }

  // Leaves after the posted rounds have run. Does not wait, and may be repeated. Thread-safe.
  void Leave() noexcept;

 private:
  const RankInfo self_;
  const std::shared_ptr<Protocol> protocol_;
  const std::shared_ptr<Rendezvous> rendezvous_;
  const int lane_;
  const int process_;
  std::atomic<bool> has_left_ = false;
};

}  // namespace stitchjit::devices::collective
