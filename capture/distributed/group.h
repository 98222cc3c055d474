// One rank's membership of a group, and how the rank issues collectives.
//
// Collectives are not lazy. Recording a collective starts computing its inputs and posts it, so
// each runs once and in program order, whatever this rank later reads, cuts or compiles. The
// results are computed nodes, which a device waits for only when it uses them.
#pragma once

#include <atomic>
#include <memory>
#include <type_traits>
#include <vector>

#include "absl/types/span.h"
#include "capture/record/tensor.h"
#include "devices/collective/member.h"

namespace stitchjit::capture {

namespace collective = devices::collective;

// The positions, in a collective's list, of tensors that travel together. They have one dtype.
using Bucket = std::vector<size_t>;

class Group final : public Counted {
 public:
  class Invocation;
  static constexpr int64_t kMaxLocalRanks = 256;

  // Joins the processes that an MPI launcher started. Without a launcher the group has one rank.
  static Ref<Group> Join(Context& context);
  static std::vector<Ref<Group>> CreateLocal(Context& context, int64_t size);
  static void Destroy(Group* group) { delete group; }

  Context& context() const { return *context_; }
  collective::RankInfo rank_info() const {
    return member_ ? member_->rank_info() : collective::RankInfo();
  }
  uint64_t Seed(uint64_t common) const;  // Of this rank's random stream.
  void Leave();

  // Runs one collective: `body` checks its arguments and calls Exchange once. If it throws before
  // that, the collective still counts, and the other ranks get the error. One thread at a time.
  template <typename Body>
  std::invoke_result_t<Body, Invocation&> Invoke(const char* name, Body body);

 private:
  Group(Context& context, std::shared_ptr<collective::Member> member);

  Ref<Context> context_;
  std::shared_ptr<collective::Member> member_;  // Null for a rank that is alone.
  std::atomic<bool> is_busy_ = false, has_left_ = false;
  int64_t invocations_ = 0;
};

class Group::Invocation {
 public:
  Invocation(Group& group, const char* name);
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;
  ~Invocation() { group_.is_busy_ = false; }

  Group& group() const { return group_; }
  const char* name() const { return name_; }
  int64_t number() const { return group_.invocations_; }  // From 1.

  // The inputs are real. Each result has the given shape, is on its input's device, and is off the
  // tape. A barrier has no inputs, and blocks.
  std::vector<Tensor> Exchange(collective::Collective call, absl::Span<const Tensor> inputs,
                               absl::Span<const ir::Shape> shapes);
  void ReportFailure(const Failure& failure) noexcept;

 private:
  collective::Round Prepare(collective::Kind kind, absl::Span<const Tensor> inputs,
                            const Bucket& bucket) const;
  void Post(collective::Round round, bool is_last);
  void AwaitNeighbours() const;

  Group& group_;
  const char* name_;
  std::shared_ptr<const collective::Collective> call_;
  bool is_posted_ = false;  // Whether the last round has been posted.
};

template <typename Body>
std::invoke_result_t<Body, Group::Invocation&> Group::Invoke(const char* name, Body body) {
  Invocation invocation(*this, name);
  try {
    return body(invocation);
  } catch (...) {
    invocation.ReportFailure(CurrentFailure());
    throw;
  }
}

}  // namespace stitchjit::capture
