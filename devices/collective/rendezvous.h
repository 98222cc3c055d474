// Holds each round back until all the ranks of this process have posted it, and then hands it to
// their streams. With one rank in the process, a round goes through at once.
//
// Queued work therefore never waits for a thread of this process to record something. So a thread
// that holds a lock, or that forks, can safely wait for any stream.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "devices/stream.h"

namespace stitchjit::devices::collective {

// Thread-safe. Each rank has a lane.
class Rendezvous final : public Participant {
 public:
  enum class Ends : uint8_t { kNothing, kCall, kAllCalls };

  static std::shared_ptr<Rendezvous> Create(int lanes);
  ~Rendezvous() override;

  const std::shared_ptr<Stream>& stream(int lane) const { return lanes_[lane].stream; }
  // Returns the event of the lane's stream at which the task will have run.
  Event Post(int lane, std::unique_ptr<Stream::Task> task, Ends ends);
  // Waits no longer than `patience`, and returns whether all the lane's tasks reached its stream.
  bool WaitUntilClear(int lane, std::chrono::milliseconds patience);

  Phase phase() const override { return Phase::kSubmitters; }
  void Pause() override { mutex_.lock(); }
  void Resume(bool in_child) override;

 private:
  struct Posted {
    std::unique_ptr<Stream::Task> task;
    Ends ends;
  };
  struct Lane {
    std::shared_ptr<Stream> stream = Stream::Create();
    std::deque<Posted> waiting;
    int64_t calls_ended = 0;

    void SubmitFirst();
  };

  explicit Rendezvous(int lanes) : lanes_(lanes) {}
  void Advance();

  std::mutex mutex_;
  std::condition_variable advanced_;
  std::vector<Lane> lanes_;
};

}  // namespace stitchjit::devices::collective
