#include "devices/collective/rendezvous.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace stitchjit::devices::collective {
namespace {

constexpr int64_t kAllCalls = std::numeric_limits<int64_t>::max();

}  // namespace

std::shared_ptr<Rendezvous> Rendezvous::Create(int lanes) {
  std::shared_ptr<Rendezvous> rendezvous(new Rendezvous(lanes));
  Enlist(rendezvous);
  return rendezvous;
}

Rendezvous::~Rendezvous() {
  for (const Lane& lane : lanes_) lane.stream->Close();
}

Event Rendezvous::Post(int lane, std::unique_ptr<Stream::Task> task, Ends ends) {
  const std::lock_guard lock(mutex_);
  Lane& own = lanes_[lane];
  own.waiting.push_back({std::move(task), ends});
  const Event event = own.stream->last() + own.waiting.size();
  Advance();
  advanced_.notify_all();
  return event;
}

bool Rendezvous::WaitUntilClear(int lane, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  return advanced_.wait_for(lock, patience, [&] { return lanes_[lane].waiting.empty(); });
}

void Rendezvous::Resume(bool in_child) {
  if (in_child) std::construct_at(&advanced_);  // It may count the parent's waiters.
  mutex_.unlock();
}

void Rendezvous::Lane::SubmitFirst() {
  Posted first = std::move(waiting.front());
  waiting.pop_front();
  if (first.ends == Ends::kAllCalls) calls_ended = kAllCalls;
  if (first.ends == Ends::kCall && calls_ended != kAllCalls) ++calls_ended;
  stream->Submit(std::move(first.task));
}

// If another rank has already ended a call, the protocol has abandoned that call, so its remaining
// rounds wait for nobody.
void Rendezvous::Advance() {
  for (;;) {
    const int64_t ended = std::ranges::max_element(lanes_, {}, &Lane::calls_ended)->calls_ended;
    for (Lane& lane : lanes_) {
      while (!lane.waiting.empty() && (lane.calls_ended < ended || ended == kAllCalls))
        lane.SubmitFirst();
    }
    if (std::ranges::any_of(lanes_, [](const Lane& lane) { return lane.waiting.empty(); })) return;
    for (Lane& lane : lanes_) lane.SubmitFirst();
  }
}

}  // namespace stitchjit::devices::collective
