#include "devices/collective/member.h"

#include <unistd.h>

#include <utility>

namespace stitchjit::devices::collective {

Member::Member(std::unique_ptr<Transport> transport, std::shared_ptr<Rendezvous> rendezvous,
               int lane, std::shared_ptr<Telemetry> telemetry)
    : self_(transport->self),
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
  const int64_t bytes = round.bytes;
  auto run = [protocol = protocol_, round = std::move(round),
              remote = std::make_unique<RemoteWork>()]() mutable { protocol->Run(round); };
  const Event done = rendezvous_->Post(lane_, Stream::TaskOf(std::move(run), bytes), ends);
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
