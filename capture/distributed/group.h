// One rank's place in a group, and how it issues collectives.
//
// Collectives are not lazy. Recording one starts its inputs and posts it, so each runs once and in
// the order recorded, whatever this rank goes on to read, cut or compile. Its results are computed
// nodes, which a device waits for only when it comes to use them.
#pragma once

#include <atomic>
#include <memory>
#include <type_traits>
#include <vector>

#include "absl/types/span.h"
#include "capture/distributed/buckets.h"
#include "capture/record/tensor.h"
#include "devices/collective/member.h"

namespace stitchjit::capture {

namespace collective = devices::collective;

class Group final : public Counted {
 public:
  class Turn;
  static constexpr int64_t kMaxLocalRanks = 256;

  // With the processes that an MPI launcher started, or else alone.
  static Ref<Group> Join(Context& context);
  static std::vector<Ref<Group>> CreateLocal(Context& context, int64_t size);
  static void Destroy(Group* group) { delete group; }

  Context& context() const { return *context_; }
  collective::RankInfo rank_info() const {
    return member_ ? member_->rank_info() : collective::RankInfo();
  }
  uint64_t Seed(uint64_t common) const;  // Of this rank's random stream.
  void Leave();

  // Runs `body`, which checks its arguments and exchanges once. If it throws before it has, the
  // turn is still taken, and the other ranks get its error. One thread at a time.
  template <typename Body>
  std::invoke_result_t<Body, Turn&> TakeTurn(const char* name, Body body);

 private:
  Group(Context& context, std::shared_ptr<collective::Member> member);

  Ref<Context> context_;
  std::shared_ptr<collective::Member> member_;  // Null for a rank that is alone.
  std::atomic<bool> is_busy_ = false, has_left_ = false;
  int64_t turns_ = 0;
};

class Group::Turn {
 public:
  Turn(Group& group, const char* name);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { group_.is_busy_ = false; }

  Group& group() const { return group_; }
  const char* name() const { return name_; }
  int64_t number() const { return group_.turns_; }  // From 1.

  // The inputs are real, and each result has the given shape, on its input's device. No tape is
  // kept. A barrier has no inputs, and waits.
  std::vector<Tensor> Exchange(collective::Collective call, absl::Span<const Tensor> inputs,
                               absl::Span<const ir::Shape> shapes);
  void Refuse(const Failure& failure) noexcept;

 private:
  collective::Round Prepare(collective::Kind kind, absl::Span<const Tensor> inputs,
                            const Bucket& bucket) const;
  void Post(collective::Round round, bool is_last);
  void AwaitNeighbours() const;

  Group& group_;
  const char* name_;
  std::shared_ptr<const collective::Collective> call_;
  bool is_posted_ = false;  // To its last round.
};

template <typename Body>
std::invoke_result_t<Body, Group::Turn&> Group::TakeTurn(const char* name, Body body) {
  Turn turn(*this, name);
  try {
    return body(turn);
  } catch (...) {
    turn.Refuse(CurrentFailure());
    throw;
  }
}

}  // namespace stitchjit::capture
