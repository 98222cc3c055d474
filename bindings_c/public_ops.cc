// The public ops as operators of programs. An operator converts its arguments to the types in the
// op's C signature, and calls that C function, exactly as a host would.
#include <algorithm>
#include <string_view>
#include <tuple>

#include "absl/strings/strip.h"
#include "bindings_c/programs.h"
#include "capture/program/builtins.h"
#include "schema/adapters.h"

namespace stitchjit::bindings_c {
namespace {

using capture::Argument;
using capture::Call;
using capture::Frame;

// Hands out the C arguments of one call, in order, and owns what they point to.
class Invocation {
 public:
  Invocation(Frame& frame, const Call& call)
      : frame_(frame), call_(call), scope_(*frame.place().context, capture::Scope::Kind::kOwning) {
    scope_.label = call.interned_label;
  }

  template <typename T>
  T Next();

  // Where an op with several results puts them; see the generated schema/adapters.h.
  sj_tensor** Places(int64_t count) {
    if (count != std::ssize(call_.results))
      Fail(ErrorCode::kValue, "has ", count, " results, but got room for ", call_.results.size());
    results_.resize(count);
    return results_.data();
  }

  void Finish(sj_tensor* result) {
    if (const Failure& failure = Unwrap(result)->failure()) Refuse(*failure);
    frame_.Set(call_.results[0], Unwrap(result)->value());
  }
  void Finish(sj_error* error) {
    if (error != nullptr) {
      const Failure failure = error->failure;
      sj_error_release(error);
      Refuse(*failure);
    }
    for (size_t i = 0; i < results_.size(); ++i)
      frame_.Set(call_.results[i], Unwrap(results_[i])->value());
  }

 private:
  // Drops the op's name from the message, because the interpreter adds it again.
  [[noreturn]] void Refuse(const Error& error) const {
    Fail(error.code(), absl::StripPrefix(error.what(), call_.op + ": "));
  }

  // Null if the call leaves the argument out.
  const Argument* Take() {
    const Argument& argument = call_.arguments[taken_++];
    return std::holds_alternative<std::monostate>(argument.content) ? nullptr : &argument;
  }

  sj_tensor* Adopt(const capture::Value& value) {
    return value ? Wrap(scope_.Adopt(value.On(frame_.place()))) : nullptr;
  }

  const Argument::Values& TakeValues() {
    const auto* ids = std::get_if<Argument::Values>(&call_.arguments[taken_++].content);
    if (ids == nullptr) Fail(ErrorCode::kType, "argument ", taken_, " must be a list");
    return *ids;
  }

  // Adjacent lists share one count, which is the C parameter after them.
  void NoteCount(size_t count) {
    if (count_ > SJ_ALL_AXES && *count_ != static_cast<int64_t>(count))
      Fail(ErrorCode::kValue, "its lists have ", *count_, " and ", count, " items");
    count_ = count;
  }

  Frame& frame_;
  const Call& call_;
  capture::Scope scope_;
  size_t taken_ = 0;
  std::optional<int64_t> count_;
  absl::InlinedVector<std::unique_ptr<ir::Shape>, 4> integer_lists_;
  absl::InlinedVector<std::vector<sj_tensor*>, 2> tensor_lists_;
  std::vector<sj_subscript> subscripts_;
  std::vector<sj_tensor*> results_;
};

template <>
Invocation& Invocation::Next() {
  return *this;
}

template <>
sj_scope* Invocation::Next() {
  return Wrap(&scope_);
}

template <>
sj_device* Invocation::Next() {
  return Wrap(&frame_.place());
}

template <>
sj_generator* Invocation::Next() {
  return Wrap(&frame_.generator());
}

template <>
int64_t Invocation::Next() {
  if (count_) return *std::exchange(count_, std::nullopt);
  return IntegerOf(frame_, call_.arguments[taken_++]);
}

template <>
uint64_t Invocation::Next() {
  return Next<int64_t>();
}

template <>
int32_t Invocation::Next() {
  return static_cast<int32_t>(std::clamp<int64_t>(Next<int64_t>(), INT32_MIN, INT32_MAX));
}

template <>
bool Invocation::Next() {
  return Next<int64_t>() != 0;
}

template <>
double Invocation::Next() {
  return RealOf(frame_, call_.arguments[taken_++]);
}

template <>
const char* Invocation::Next() {
  return TextOf(call_.arguments[taken_++]).c_str();
}

template <>
const sj_tensor* Invocation::Next() {
  const Argument* const argument = Take();
  return argument ? Adopt(ValueOf(frame_, *argument)) : nullptr;
}

template <>
const int64_t* Invocation::Next() {
  const Argument* const argument = Take();
  if (argument == nullptr) {
    count_ = count_.value_or(SJ_ALL_AXES);
    return nullptr;
  }
  const ir::Shape& list =
      *integer_lists_.emplace_back(std::make_unique<ir::Shape>(IntegersOf(frame_, *argument)));
  NoteCount(list.size());
  return list.data();
}

template <>
sj_tensor* const* Invocation::Next() {
  std::vector<sj_tensor*>& list = tensor_lists_.emplace_back();
  for (const capture::ValueId id : TakeValues()) list.push_back(Adopt(frame_[id]));
  NoteCount(list.size());
  return list.data();
}

template <>
const sj_subscript* Invocation::Next() {
  constexpr size_t kFields = 5;
  const Argument::Values& ids = TakeValues();
  if (ids.size() % kFields != 0) Fail(ErrorCode::kValue, "each subscript needs 5 items");
  for (size_t first = 0; first < ids.size(); first += kFields) {
    const auto field = [&](size_t i) {
      return ids[first + i] == capture::kAbsent ? 0 : frame_[ids[first + i]].Integer();
    };
    subscripts_.push_back({static_cast<int32_t>(std::clamp<int64_t>(field(0), 0, INT32_MAX)),
                           field(1), field(2), field(3), Adopt(frame_[ids[first + 4]])});
  }
  NoteCount(subscripts_.size());
  return subscripts_.data();
}

template <typename Result, typename... Parameters>
capture::Operator Bind(const Call& call, Result (*function)(Parameters...), size_t arguments,
                       size_t results) {
  RequireCounts(call, arguments, results);
  return [function](Frame& frame, const Call& call) {
    Invocation in(frame, call);
    // In braces, the arguments are read from left to right.
    in.Finish(std::apply(function, std::tuple<Parameters...>{in.Next<Parameters>()...}));
  };
}

struct PublicOp {
  std::string_view name;
  capture::Operator (*bind)(const Call&);
};

// Exports refer to ops by name, so a released op may never be removed or change its meaning.
constexpr PublicOp kPublicOps[] = {
#include "schema/programs.inc"
};

}  // namespace

capture::Operator BindPublicOp(const Call& call) {
  const auto* const op = std::ranges::find(kPublicOps, call.op, &PublicOp::name);
  return op != std::end(kPublicOps) ? op->bind(call) : nullptr;
}

}  // namespace stitchjit::bindings_c
