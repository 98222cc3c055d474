#include "capture/distributed/group.h"

#include <algorithm>
#include <map>
#include <utility>

#include "capture/ops/creation.h"
#include "capture/ops/indexing.h"
#include "capture/ops/placement.h"
#include "capture/ops/views.h"
#include "capture/record/record.h"
#include "capture/sync/sync.h"
#include "devices/collective/local.h"
#include "devices/collective/mpi.h"

namespace stitchjit::capture {
namespace {

using collective::Kind;

// Buckets depend only on dtypes and sizes, on which the ranks agree. The end of the list comes
// first, because a backward pass reaches the last parameters first.
std::vector<Bucket> IntoBuckets(absl::Span<const Tensor> tensors) {
  // Each bucket but the last travels while the next is computed. So more buckets are better, until
  // the latency of a round outweighs its bytes.
  constexpr int64_t kShares = 4;
  constexpr int64_t kMinBytes = int64_t{256} << 10;
  constexpr int64_t kMaxBytes = int64_t{16} << 20;
  int64_t total = 0;
  for (const Tensor& x : tensors) total += std::min(x.node->bytes(), kShares * kMaxBytes);
  const int64_t enough = std::clamp(total / kShares, kMinBytes, kMaxBytes);

  struct Open {
    Bucket bucket;
    int64_t bytes = 0;
  };
  std::map<ir::DType, Open> open;
  std::vector<Bucket> buckets;
  for (size_t position = tensors.size(); position-- > 0;) {
    Open& filling = open[tensors[position].dtype()];
    filling.bucket.push_back(position);
    filling.bytes += tensors[position].node->bytes();
    if (filling.bytes >= enough) buckets.push_back(std::exchange(filling, {}).bucket);
  }
  for (auto& [dtype, rest] : open) {
    if (!rest.bucket.empty()) buckets.push_back(std::move(rest.bucket));
  }
  return buckets;
}

// Splits a received bucket into its tensors. A GPU uploads the bucket whole, and only when a sync
// needs it.
void Unpack(const devices::BufferRef& buffer, const Bucket& bucket, absl::Span<const Tensor> inputs,
            absl::Span<const ir::Shape> shapes, std::vector<Tensor>& results) {
  const Tensor& first = inputs[bucket[0]];
  const auto arrived = [&](ir::Integers shape) {
    return ToDevice(RecordInput(HostOf(first.place()), first.dtype(), shape, buffer),
                    first.place());
  };
  if (bucket.size() == 1) {
    results[bucket[0]] = arrived(shapes[bucket[0]]);
    return;
  }
  int64_t end = 0;
  for (const size_t i : bucket) end += ir::ElementCount(shapes[i]);
  const Tensor flat = arrived({end});
  end = 0;
  for (const size_t i : bucket) {
    const int64_t start = std::exchange(end, end + ir::ElementCount(shapes[i]));
    results[i] = ToDevice(Reshape(Slice(flat, {{0, start, end, 1}}), shapes[i]), inputs[i].place());
  }
}

std::vector<Tensor> ExchangeAlone(const collective::Collective& call,
                                  absl::Span<const Tensor> inputs,
                                  absl::Span<const ir::Shape> shapes) {
  std::vector<Tensor> results;
  for (size_t i = 0; i < inputs.size(); ++i) {
    results.push_back(call.weight == 0 ? FullLike(inputs[i], 0)
                                       : Reshape(inputs[i].Detached(), shapes[i]));
  }
  return results;
}

}  // namespace

Group::Group(Context& context, std::shared_ptr<collective::Member> member)
    : context_(Ref<Context>::Share(&context)), member_(std::move(member)) {
  if (member_) context.AddStream(member_->stream());
}

Ref<Group> Group::Join(Context& context) {
  return Ref<Group>::Adopt(
      new Group(context, collective::JoinMpi(context.settings().mpi, context.shared_telemetry())));
}

std::vector<Ref<Group>> Group::CreateLocal(Context& context, int64_t size) {
  if (size < 1 || size > kMaxLocalRanks)
    Fail(ErrorCode::kValue, "the size is ", size, ", but must be from 1 to ", kMaxLocalRanks);
  if (size == 1) return {Ref<Group>::Adopt(new Group(context, nullptr))};
  std::vector<Ref<Group>> groups;
  for (auto& member : collective::CreateLocal(static_cast<int>(size), context.shared_telemetry()))
    groups.push_back(Ref<Group>::Adopt(new Group(context, std::move(member))));
  return groups;
}

// The multiplier is odd and irregular, so that ranks with nearby seeds do not collide.
uint64_t Group::Seed(uint64_t common) const {
  return common + rank_info().rank * 0x9E3779B97F4A7C15;
}

void Group::Leave() {
  has_left_ = true;
  if (member_) member_->Leave();
}

Group::Invocation::Invocation(Group& group, const char* name) : group_(group), name_(name) {
  if (group.member_) group.member_->RequireOwnProcess();
  if (group.has_left_)
    Fail(ErrorCode::kGroup, "rank ", group.rank_info().rank, " has left the group");
  if (group.is_busy_.exchange(true)) {
    Fail(ErrorCode::kValue, "rank ", group.rank_info().rank,
         " is in another collective; one thread at a time may call them");
  }
  ++group.invocations_;
}

std::vector<Tensor> Group::Invocation::Exchange(collective::Collective call,
                                                absl::Span<const Tensor> inputs,
                                                absl::Span<const ir::Shape> shapes) {
  if (!group_.member_) return ExchangeAlone(call, inputs, shapes);
  const Kind kind = call.kind;
  std::vector<Bucket> buckets;
  if (kind == Kind::kAllGather || kind == Kind::kReduceScatter) {
    for (size_t i = 0; i < inputs.size(); ++i) buckets.push_back({i});
  } else {
    buckets = IntoBuckets(inputs);
  }
  if (buckets.empty()) buckets.emplace_back();
  call_ = std::make_shared<collective::Collective>(std::move(call));

  std::vector<devices::BufferRef> buffers;
  for (const Bucket& bucket : buckets) {
    collective::Round round = Prepare(kind, inputs, bucket);
    buffers.push_back(round.result);
    Post(std::move(round), &bucket == &buckets.back());
  }
  AwaitNeighbours();

  if (inputs.empty()) {
    group_.context().Await(*buffers[0]->producer, buffers[0]->ready);
    if (buffers[0]->failure) throw EarlierError(*buffers[0]->failure);
    return {};
  }
  std::vector<Tensor> results(inputs.size());
  for (size_t i = 0; i < buckets.size(); ++i)
    Unpack(buffers[i], buckets[i], inputs, shapes, results);
  return results;
}

// Starts only this bucket's inputs, so that the bucket travels while the device computes the next.
collective::Round Group::Invocation::Prepare(Kind kind, absl::Span<const Tensor> inputs,
                                             const Bucket& bucket) const {
  Context& context = group_.context();
  context.AwaitQueueSpace(*group_.member_->stream());

  NodeRefs dense;
  for (const size_t i : bucket)
    dense.push_back(inputs[i].node->is_view() ? DenseCopy(inputs[i].Detached()).node
                                              : inputs[i].node);
  EvaluateAlone(dense);

  collective::Round round{name_, call_};
  for (const NodeRef& node : dense) {
    round.dtype = node->dtype;
    round.inputs.emplace_back(*node->place->device, node->buffer, node->bytes());
    round.bytes += node->bytes();
  }
  const int ranks = group_.rank_info().size;
  devices::Device& host =
      *(dense.empty() ? context.places().host() : HostOf(*dense[0]->place)).device;
  round.work = host.Allocate(WorkBytes(kind, round.dtype, round.bytes, ranks));
  round.result = kind == Kind::kReduceScatter ? host.Allocate(round.bytes / ranks) : round.work;
  return round;
}

void Group::Invocation::Post(collective::Round round, bool is_last) {
  round.is_last = is_last;
  group_.member_->Post(std::move(round));
  is_posted_ = is_last;
}

void Group::Invocation::AwaitNeighbours() const {
  group_.context().Await([&](std::chrono::milliseconds patience) {
    return group_.member_->WaitForNeighbours(patience);
  });
}

// A rank that cannot even report its failure would fall out of step, so it leaves the group.
void Group::Invocation::ReportFailure(const Failure& failure) noexcept try {
  if (!group_.member_ || is_posted_) return;
  Post({.name = name_, .call = std::make_shared<collective::Collective>(), .refusal = failure},
       true);
} catch (...) {
  group_.Leave();
}

}  // namespace stitchjit::capture
