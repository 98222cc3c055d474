#include "devices/collective/protocol.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "devices/float_mode.h"

namespace stitchjit::devices::collective {
namespace {

template <typename... Parts>
Failure MakeFailure(ErrorCode code, const Parts&... parts) {
  return std::make_shared<Error>(code, absl::StrCat(parts...));
}

// How many bytes of one rank's block a step carries. They are whole elements of any dtype.
int64_t StepBytes(int ranks) { return std::max<int64_t>(Transport::kMaxBytes / ranks / 8, 1) * 8; }

RankBlocks BlocksOf(const Round& round, int ranks) {
  const int64_t bytes = WorkBytes(round.call->kind, round.dtype, round.bytes, ranks) / ranks;
  return {round.work->data(), bytes, bytes};
}

bool Reduces(Kind kind) { return kind == Kind::kAllReduce || kind == Kind::kReduceScatter; }

}  // namespace

Protocol::Protocol(std::unique_ptr<Transport> transport, std::shared_ptr<Telemetry> telemetry)
    : transport_(std::move(transport)),
      self_(transport_->self),
      telemetry_(std::move(telemetry)),
      notices_(self_.size),
      weights_(self_.size) {}

void Protocol::Run(Round& round) noexcept {
  Failure failure = closed_ ? closed_ : abandoned_;
  try {
    if (!failure) failure = Attempt(round);
  } catch (...) {
    failure = closed_ = CurrentFailure();
    stranded_ = shared_from_this();
    stranded_work_ = round.work;
    transport_->Break();
  }
  if (round.result) round.result->failure = failure;
  if (round.is_last) abandoned_ = nullptr;
}

void Protocol::Leave() noexcept {
  try {
    if (!closed_) {
      closed_ = MakeFailure(ErrorCode::kGroup, "rank ", self_.rank, " has left the group");
      transport_->Depart(sizeof(Notice));
    }
  } catch (...) {
    closed_ = CurrentFailure();
    transport_->Break();
  }
  transport_.reset();
}

Failure Protocol::Attempt(Round& round) {
  const Failure own = round.refusal ? round.refusal : Prepare(round);
  round.inputs.clear();
  if (Failure failure = Agree(round, own)) return failure;
  const Telemetry::Span span(*telemetry_, round.name);
  Move(round);
  ++telemetry_->collectives_run;
  telemetry_->collective_bytes += round.bytes;
  return nullptr;
}

// Everything that can fail on one rank alone happens here, before the notices are exchanged.
Failure Protocol::Prepare(Round& round) noexcept try {
  const Kind kind = round.call->kind;
  const RankBlocks blocks = BlocksOf(round, self_.size);
  std::byte* next = blocks[kind == Kind::kAllGather ? self_.rank : 0];
  for (const Outgoing& input : round.inputs) next = input.Fetch(next);
  if (Reduces(kind)) {
    std::fill(next, blocks[self_.size], std::byte{0});
    const size_t needed = std::min(blocks.bytes, StepBytes(self_.size)) * self_.size;
    if (received_.size() < needed) received_.resize(needed);
  }
  return nullptr;
} catch (...) {
  return CurrentFailure();
}

Failure Protocol::Agree(const Round& round, const Failure& own) {
  using enum Notice::State;
  const Telemetry::Span span(*telemetry_, "wait for ranks");
  const std::string& description = round.call->description;
  notices_[self_.rank] = {.state = round.refusal ? kRefused : (own ? kFailed : kReady),
                          .code = own ? own->code() : ErrorCode(),
                          .digest = XXH3_64bits(description.data(), description.size()),
                          .weight = round.call->weight,
                          .description_bytes = std::ssize(description),
                          .message_bytes = own ? std::ssize(std::string_view(own->what())) : 0};
  transport_->AllGather(
      {reinterpret_cast<std::byte*>(notices_.data()), sizeof(Notice), sizeof(Notice)});

  int rank = 0;
  const auto some_rank = [&](auto is) {
    rank = static_cast<int>(std::ranges::find_if(notices_, is) - notices_.begin());
    return rank < self_.size;
  };
  if (some_rank([](const Notice& n) { return n.state == kLeft; })) {
    return closed_ = MakeFailure(ErrorCode::kGroup, round.name, ": rank ", rank,
                                 " has ended, or left the group");
  }
  if (some_rank([](const Notice& n) { return n.state == kRefused; }))
    return abandoned_ = FailureOn(round, rank, own);
  if (some_rank([&](const Notice& n) { return n.digest != notices_[0].digest; }))
    return abandoned_ = Disagreement(round, rank);
  if (some_rank([](const Notice& n) { return n.state == kFailed; }))
    return FailureOn(round, rank, own);
  std::ranges::transform(notices_, weights_.begin(), &Notice::weight);
  return nullptr;
}

// Quotes the first line in which a rank's description differs from that of rank 0.
Failure Protocol::Disagreement(const Round& round, int rank) {
  const auto lines_of = [&](int whose) -> std::vector<std::string> {
    return absl::StrSplit(
        BroadcastText(whose, notices_[whose].description_bytes, round.call->description), '\n');
  };
  const std::vector<std::string> first = lines_of(0);
  const std::vector<std::string> other = lines_of(rank);
  const auto [a, b] = std::ranges::mismatch(first, other);
  return MakeFailure(ErrorCode::kValue, round.name, ": the ranks disagree: rank 0 has ",
                     a == first.end() ? "no more" : *a, ", but rank ", rank, " has ",
                     b == other.end() ? "no more" : *b);
}

Failure Protocol::FailureOn(const Round& round, int rank, const Failure& own) {
  const Notice& notice = notices_[rank];
  // An interruption concerns only one thread, so the group reports it as its own error.
  return MakeFailure(notice.code == ErrorCode::kInterrupted ? ErrorCode::kGroup : notice.code,
                     round.name, ": on rank ", rank, ", ",
                     BroadcastText(rank, notice.message_bytes, own ? own->what() : ""));
}

std::string Protocol::BroadcastText(int rank, int64_t bytes, std::string_view own) {
  text_ = own;
  text_.resize(std::min(bytes, Transport::kMaxBytes));
  transport_->Broadcast(reinterpret_cast<std::byte*>(text_.data()), std::ssize(text_), rank);
  return text_;
}

// Each element is reduced on one rank and then sent to the rest, so all get the same bits.
void Protocol::Move(const Round& round) {
  const RankBlocks blocks = BlocksOf(round, self_.size);
  switch (round.call->kind) {
    case Kind::kBarrier:
      return;
    case Kind::kAllReduce:
      Reduce(round, blocks, blocks[self_.rank]);
      return Gather(blocks);
    case Kind::kReduceScatter:
      return Reduce(round, blocks, round.result->data());
    case Kind::kAllGather:
      return Gather(blocks);
    case Kind::kBroadcast:
      for (int64_t start = 0; start < round.bytes; start += Transport::kMaxBytes) {
        transport_->Broadcast(blocks.data + start,
                              std::min(round.bytes - start, Transport::kMaxBytes),
                              round.call->root);
      }
  }
}

void Protocol::Reduce(const Round& round, RankBlocks blocks, std::byte* results) {
  const StandardFloatMode float_mode;
  const int64_t step = StepBytes(self_.size);
  for (int64_t start = 0; start < blocks.bytes; start += step) {
    const int64_t bytes = std::min(step, blocks.bytes - start);
    transport_->AllToAll({blocks.data + start, bytes, blocks.stride}, received_.data());
    ReduceOverRanks(round.call->reduction, round.dtype, weights_, received_.data(),
                    bytes / ByteWidth(round.dtype), results + start);
  }
}

void Protocol::Gather(RankBlocks blocks) {
  const int64_t step = StepBytes(self_.size);
  for (int64_t start = 0; start < blocks.bytes; start += step) {
    transport_->AllGather(
        {blocks.data + start, std::min(step, blocks.bytes - start), blocks.stride});
  }
}

}  // namespace stitchjit::devices::collective
