#include "capture/loops/run.h"

#include <algorithm>
#include <utility>

#include "capture/host/to_host.h"
#include "capture/loops/body.h"
#include "capture/loops/gradient.h"
#include "capture/loops/parameters.h"
#include "capture/ops/complex/complex.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/placement.h"
#include "capture/ops/views.h"
#include "capture/sync/isolation.h"

namespace stitchjit::capture {
namespace {

using Values = std::vector<Value>;

int64_t MostTurns(const LoopRequest& request) {
  std::optional<int64_t> turns = request.turns;
  if (turns && *turns < 0) Fail(ErrorCode::kValue, "the length ", *turns, " is negative");
  for (const auto& [rows, reversed] : request.scanned) {
    if (rows.rank() == 0) Fail(ErrorCode::kValue, rows.Describe(), " has no axis to scan");
    if (turns.value_or(rows.shape()[0]) != rows.shape()[0])
      Fail(ErrorCode::kValue, "the length is ", *turns, ", but a scanned array is ",
           rows.Describe());
    turns = rows.shape()[0];
  }
  if (request.has_condition && request.carries.empty())
    Fail(ErrorCode::kValue, "needs a carry for its condition");
  if (!turns && !request.has_condition)
    Fail(ErrorCode::kValue, "needs a length, or an array to scan");
  return turns.value_or(INT64_MAX);
}

Values Call(const LoopRequest& request, LoopBody body, const Values& arguments) {
  Values results = body(arguments);
  const size_t wanted = request.carries.size() + request.stacks.size();
  if (results.size() != wanted)
    Fail(ErrorCode::kValue, "its body gives ", results.size(), " values, but must give ", wanted);
  return results;
}

Values RunTurnByTurn(Place& place, const LoopRequest& request, int64_t most, LoopBody body) {
  Values values;
  for (const LoopRequest::Carry& carry : request.carries) values.push_back(carry.initial);
  const size_t carries = values.size();
  std::vector<std::vector<Tensor>> stacks(request.stacks.size());
  int64_t turn = 0;
  for (; turn < most && (!request.has_condition || values[0].Integer() != 0); ++turn) {
    for (const auto& [rows, reversed] : request.scanned) {
      const int64_t row = reversed ? most - 1 - turn : turn;
      values.emplace_back(Squeeze(Between(rows, 0, row, row + 1), Axes::One(0)));
    }
    values = Call(request, body, values);
    for (size_t i = 0; i < stacks.size(); ++i) {
      if (const Value& row = values[carries + i]; row || !stacks[i].empty())
        stacks[i].push_back(row.On(place));
    }
    values.resize(carries);
  }
  for (size_t i = 0; i < stacks.size(); ++i) {
    if (turn == 0 && !request.stacks[i].if_empty)
      Fail(ErrorCode::kValue, "its body never ran, so the types of its outputs are unknown");
    if (request.stacks[i].reversed) std::ranges::reverse(stacks[i]);
    values.push_back(turn == 0           ? request.stacks[i].if_empty
                     : stacks[i].empty() ? Value()
                                         : Stack(stacks[i], 0));
  }
  return values;
}

bool IsKnownTrue(const Value& condition) { return condition.known() && condition.Integer() != 0; }

// Threads that divide a batch need not wait for each other after each kernel, but each must read
// all of the weights. So a turn that could be shared kernel by kernel needs more items for each
// lane, and enough lanes for most threads. An export's plans must suit any number of threads.
int64_t ChooseLanes(const Place& place, const LoopRequest& request, int64_t turns) {
  if (!request.work_per_item || request.carries.empty() || turns == 0 || Isolation::current())
    return 1;
  const devices::Device& device = *place.device;
  const int64_t batch = request.carries[0].initial.shape()[0];
  int64_t work = 0;
  const bool is_small =
      !__builtin_mul_overflow(batch, *request.work_per_item, &work) && device.IsTiny(work);
  int64_t lanes = std::clamp<int64_t>(batch / (is_small ? 2 : 4), 1, device.workers());
  while (batch % lanes != 0) --lanes;
  return is_small || 2 * lanes > device.workers() ? lanes : 1;
}

// A loop whose body is recorded once.
class RealLoop {
 public:
  // Throws if the body cannot be recorded once.
  RealLoop(Place& place, const LoopRequest& request, int64_t most, LoopBody body)
      : request_(request),
        place_(place),
        parameters_(place, !request.work_per_item),
        loop_{.place = &place, .turns = most, .lanes = ChooseLanes(place, request, most)} {
    const RecordingBody recording;
    TakeResults(Call(request, body, MakeArguments()));
    if (parameters_.WereSynced()) Fail(ErrorCode::kValue, "its body needs the elements of a value");
    if (place.context->has_transfers()) RequireOneDevice();
  }

  Values Run() {
    if (loop_.condition && loop_.turns > 0 && (!loop_.stacked.empty() || IsOnTape(loop_)))
      CountTurns();
    const bool is_off_tape = loop_.condition || request_.work_per_item;
    const std::vector<Tensor> parts = loop_.turns == 0 ? WithoutTurns()
                                      : is_off_tape    ? RecordLoopRoutine(loop_)
                                                       : RecordLoop(loop_);
    Values results = Assemble(parts);
    for (size_t i = 0; loop_.turns == 0 && i < request_.stacks.size(); ++i) {
      if (const Value& given = request_.stacks[i].if_empty)
        results[request_.carries.size() + i] = given;
    }
    return results;
  }

  std::array<Values, 2> RunBeside(const RealLoop& other) const {
    const std::vector<Tensor> parts = RecordLoopRoutine(loop_, &other.loop_);
    return {Assemble(parts), other.Assemble(absl::MakeSpan(parts).subspan(parts.size() / 2))};
  }

 private:
  Values Assemble(absl::Span<const Tensor> parts) const {
    Values results;
    for (const size_t count : part_counts_)
      results.emplace_back(FromParts(std::exchange(parts, parts.subspan(count)).first(count)));
    return results;
  }

  // A host scalar takes its default dtype, and an uncommitted tensor moves to the loop's device.
  Tensor Placed(const Value& value) const {
    Tensor x = value.On(place_);
    if (x.node->is_host_scalar) x = Coerce(x, x.dtype());
    if (&x.place() == &place_) return x;
    if (!x.node->is_uncommitted) Fail(ErrorCode::kValue, "its values are on several devices");
    return ToDevice(x, place_);
  }

  // One lane's part of x, without its `outer` axes.
  Tensor ParameterFor(const Tensor& x, size_t outer) {
    ir::Shape shape(x.shape().begin() + outer, x.shape().end());
    if (loop_.lanes > 1) shape[0] /= loop_.lanes;
    return parameters_.Add(x.dtype(), shape);
  }

  Values MakeArguments() {
    Values arguments;
    for (const auto& [initial, is_wanted] : request_.carries) {
      TensorList parts = RealParts({Placed(initial)});
      for (Tensor& x : parts)
        x = loop_.carries.emplace_back(Loop::Carry{ParameterFor(x, 0), x, {}, is_wanted}).parameter;
      arguments.emplace_back(FromParts(parts));
    }
    for (const auto& [rows, reversed] : request_.scanned) {
      TensorList parts = RealParts({Placed(rows)});
      for (Tensor& x : parts)
        x = loop_.scanned.emplace_back(Loop::Scanned{ParameterFor(x, 1), x, reversed}).parameter;
      arguments.emplace_back(FromParts(parts));
    }
    if (request_.has_condition) {
      const Tensor& condition = loop_.carries[0].initial;
      if (condition.dtype() != DType::kBool || condition.element_count() != 1)
        Fail(ErrorCode::kType, "its condition is not one bool");
      arguments[0] = Value(Known{DType::kBool, condition.shape(), {1}});  // As it is in every turn.
    }
    return arguments;
  }

  void TakeResults(Values results) {
    if (request_.has_condition) {
      if (!IsKnownTrue(request_.carries[0].initial) || !IsKnownTrue(results[0]))
        loop_.condition = 0;
      results[0] = Reshape(Placed(results[0]), loop_.carries[0].initial.shape());
    }
    auto carry = loop_.carries.begin();
    for (size_t i = 0; i < request_.carries.size(); ++i) {
      const TensorList parts = RealParts({Placed(results[i])});
      if (results[i].dtype() != request_.carries[i].initial.dtype() ||
          results[i].shape() != carry->parameter.shape())
        Fail(ErrorCode::kValue, "its body changes the dtype or shape of a carry");
      for (const Tensor& part : parts) (carry++)->next = part;
      part_counts_.push_back(parts.size());
    }
    for (size_t i = 0; i < request_.stacks.size(); ++i) {
      const Value& row = results[request_.carries.size() + i];
      const TensorList parts = row ? RealParts({Placed(row)}) : TensorList();
      for (const Tensor& part : parts) loop_.stacked.push_back({part, request_.stacks[i].reversed});
      part_counts_.push_back(parts.size());
    }
  }

  void RequireOneDevice() const {
    Body body(loop_);
    for (const Loop::Carry& carry : loop_.carries) body.Include(carry.next.node);
    for (const Loop::Stacked& stacked : loop_.stacked) body.Include(stacked.row.node);
    if (body.SpansDevices()) Fail(ErrorCode::kValue, "its body uses several devices");
  }

  // Replaces the condition by a number of turns. To find that number, it runs only as much of the
  // loop as the condition depends on.
  void CountTurns() {
    Loop counting = loop_;
    counting.stacked.clear();
    for (Loop::Carry& carry : counting.carries) carry.is_wanted = false;
    const Tensor count = parameters_.Add(DType::kI64, {});
    counting.carries.push_back({count, Full(place_, 0, DType::kI64, {}), count + 1});
    const int64_t turns = ReadInteger(RecordLoopRoutine(counting).back());
    for (Loop::Scanned& x : loop_.scanned) {
      const int64_t first = x.reversed ? loop_.turns - turns : 0;
      x.rows = Between(x.rows, 0, first, first + turns);
    }
    loop_.turns = turns;
    loop_.condition.reset();
  }

  std::vector<Tensor> WithoutTurns() const {
    std::vector<Tensor> results;
    for (const Loop::Carry& carry : loop_.carries) results.push_back(carry.initial);
    for (const Loop::Stacked& stacked : loop_.stacked) {
      ir::Shape shape = stacked.row.shape();
      shape.insert(shape.begin(), 0);
      results.push_back(Full(place_, 0, stacked.row.dtype(), shape));
    }
    return results;
  }

  const LoopRequest& request_;
  Place& place_;
  Parameters parameters_;
  Loop loop_;
  std::vector<size_t> part_counts_;  // For each result, how many of the loop's make it up.
};

}  // namespace

Values RunLoop(Place& place, const LoopRequest& request, LoopBody body) {
  const int64_t most = MostTurns(request);
  std::optional<RealLoop> loop;
  try {
    loop.emplace(place, request, most, body);
  } catch (const Error& error) {
    // An enclosing loop gives up first. Otherwise each level of nesting would double the attempts.
    if (error.code() == ErrorCode::kInterrupted || RecordingBody::active()) throw;
    if (place.context->telemetry().Logs(devices::Topic::kMisses))
      devices::Telemetry::Log(devices::Topic::kMisses,
                              absl::StrCat("a loop runs turn by turn: ", error.what()));
  }
  // If the error was the body's own, its first turn raises that again.
  return loop ? loop->Run() : RunTurnByTurn(place, request, most, body);
}

std::array<Values, 2> RunLoopPair(Place& place, const LoopRequest& first, LoopBody first_body,
                                  const LoopRequest& second, LoopBody second_body) {
  const int64_t turns = MostTurns(first);
  if (!first.work_per_item || turns == 0)
    return {RunLoop(place, first, first_body), RunLoop(place, second, second_body)};
  const RealLoop loop(place, first, turns, first_body);
  return loop.RunBeside(RealLoop(place, second, turns, second_body));
}

}  // namespace stitchjit::capture
