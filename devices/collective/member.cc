#include "devices/collective/member.h"

#include <unistd.h>

#include <utility>

namespace stitchjit::devices::collective {
namespace {

class QueuedRound final : public Stream::Task {
 public:
  QueuedRound(std::shared_ptr<Protocol> protocol, Round round)
      : protocol_(std::move(protocol)), round_(std::move(round)) {}

  void Run() noexcept override { protocol_->Run(round_); }
  int64_t bytes() const override { return round_.bytes; }

 private:
  std::shared_ptr<Protocol> protocol_;
  Round round_;
  RemoteWork remote_;
};

}  // namespace

Member::Member(std::unique_ptr<Transport> transport, std::shared_ptr<Rendezvous> rendezvous,
               int lane, std::shared_ptr<Telemetry> telemetry)
    : seat_(transport->seat),
      protocol_(std::make_shared<Protocol>(std::move(transport), std::move(telemetry))),
      rendezvous_(std::move(rendezvous)),
      lane_(lane),
      process_(getpid()) {}

void Member::RequireOwnProcess() const {
  if (getpid() == process_) return;
  Fail(ErrorCode::kGroup,
       "the group was joined before this process was forked, and works only in the parent");
}

void Member::Post(Round round) {
  const BufferRef result = round.result;
  const Rendezvous::Ends ends =
      round.is_last ? Rendezvous::Ends::kCall : Rendezvous::Ends::kNothing;
  const Event done =
      rendezvous_->Post(lane_, std::make_unique<QueuedRound>(protocol_, std::move(round)), ends);
  if (!result) return;
  result->producer = stream();
  result->ready = done;
}

void Member::Leave() noexcept try {
  if (getpid() != process_ || has_left_.exchange(true)) return;
  rendezvous_->Post(lane_, Stream::TaskOf([protocol = protocol_] { protocol->Leave(); }),
                    Rendezvous::Ends::kAllCalls);
} catch (...) {
  has_left_ = false;  // Out of memory, so the next call tries again.
}

}  // namespace stitchjit::devices::collective
