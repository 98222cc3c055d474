// One rank of a group. Its rounds run in order on a stream of their own, beside those of the
// devices, which wait only when they need a result.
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

  const Seat& seat() const { return seat_; }
  const std::shared_ptr<Stream>& stream() const { return rendezvous_->stream(lane_); }

  // Throws if it was inherited through a fork.
  void RequireOwnProcess() const;
  // Makes the round's result a value that its stream will produce. Give that to no device until
  // WaitForNeighbours has returned true.
  void Post(Round round);
  // Whether, within `patience`, the other ranks of this process have posted as much.
  bool WaitForNeighbours(std::chrono::milliseconds patience) {
    return rendezvous_->WaitUntilClear(lane_, patience);
  }

  // After what has been posted. It does not wait, and may be repeated. Thread-safe.
  void Leave() noexcept;

 private:
  const Seat seat_;
  const std::shared_ptr<Protocol> protocol_;
  const std::shared_ptr<Rendezvous> rendezvous_;
  const int lane_;
  const int process_;
  std::atomic<bool> has_left_ = false;
};

}  // namespace stitchjit::devices::collective
