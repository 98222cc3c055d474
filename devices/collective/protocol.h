// One rank's side of the rounds, on its group's stream.
//
// Each round opens with an exchange of short notices. From those every rank draws the same
// conclusion: move the data, fail this round, abandon the call, or close the group. So the ranks
// stay in step whatever goes wrong on one of them, and none receives bytes that it did not expect.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "devices/collective/round.h"
#include "devices/collective/transport.h"

namespace stitchjit::devices::collective {

class Protocol : public std::enable_shared_from_this<Protocol> {
 public:
  Protocol(std::unique_ptr<Transport> transport, std::shared_ptr<Telemetry> telemetry);

  // Stores the data, or the failure, in the round's result.
  void Run(Round& round) noexcept;
  // After this, every later round fails, on every rank.
  void Leave() noexcept;

 private:
  struct Notice {
    enum class State : int32_t { kLeft = 0, kReady, kFailed, kRefused };

    State state;
    ErrorCode code;
    uint64_t digest;  // Of the description.
    double weight;
    int64_t description_bytes, message_bytes;
  };

  Failure Attempt(Round& round);
  Failure Prepare(Round& round) noexcept;
  Failure Agree(const Round& round, const Failure& own);
  Failure Disagreement(const Round& round, int rank);
  Failure FailureOn(const Round& round, int rank, const Failure& own);
  std::string BroadcastText(int rank, int64_t bytes, std::string_view own);

  void Move(const Round& round);
  void Reduce(const Round& round, RankBlocks blocks, std::byte* results);
  void Gather(RankBlocks blocks);

  std::unique_ptr<Transport> transport_;
  const RankInfo self_;
  const std::shared_ptr<Telemetry> telemetry_;
  Failure abandoned_;  // Why the remaining rounds of the current call are skipped.
  Failure closed_;     // Why all later rounds fail.

  // All memory that the transport sees is here or in a round's work buffer.
  std::vector<Notice> notices_;
  std::string text_;
  std::vector<std::byte> received_;
  std::vector<double> weights_;
  // A broken transport may use that memory for ever, so these leak it.
  std::shared_ptr<Protocol> stranded_;
  BufferRef stranded_work_;
};

}  // namespace stitchjit::devices::collective
