#include "bindings_c/boundary.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <new>
#include <numeric>

#include "capture/ops/elementwise.h"

namespace stitchjit::bindings_c {
namespace {

using capture::Subscript;

static_assert(SJ_ERROR_VALUE == static_cast<int>(ErrorCode::kValue) &&
              SJ_ERROR_INTERRUPTED == static_cast<int>(ErrorCode::kInterrupted));
static_assert(SJ_BOOL == static_cast<int>(ir::DType::kBool) &&
              SJ_COMPLEX128 == static_cast<int>(ir::DType::kC128));
static_assert(SJ_SUBSCRIPT_INTEGER == static_cast<int>(Subscript::Kind::kInteger) &&
              SJ_SUBSCRIPT_TENSOR == static_cast<int>(Subscript::Kind::kTensor));
static_assert(SJ_MAX_RANK == ir::kMaxRank);

// Far more than any of our structs will grow to.
constexpr int64_t kMaxStructSize = 4096;

// Preallocated failures, for when there is no memory or no scope to own a new one. Never freed.
struct Reserve {
  sj_error out_of_memory{OutOfHostMemory()};
  capture::Handle* no_memory = new capture::Handle(OutOfHostMemory());
  capture::Handle* no_scope = new capture::Handle(
      std::make_shared<Error>(ErrorCode::kValue, "an op was called with a null scope"));
};
Reserve& reserve = *new Reserve;

// Gives the scope the Tensor that the body makes from its Arguments, or else the failure.
template <typename Body>
[[gnu::flatten]] sj_tensor* Run(const char* function, sj_scope* scope, Body body) noexcept {
  try {
    capture::BorrowedOperands borrowed;
    const Arguments in(scope, &borrowed);
    Tensor result = body(in);
    if (!borrowed.empty()) [[unlikely]]
      borrowed.Release(result);
    return Wrap(in.scope().Adopt(std::move(result)));
  } catch (...) {
    return FailedTensor(scope, FailureOf(function));
  }
}

}  // namespace

void CheckList(const void* items, int64_t count, const char* what, int64_t most) {
  if (count < 0 || count > most) {
    Fail(ErrorCode::kValue, "the count of ", what, " is ", count, ", but must be from 0 to ", most);
  }
  if (items == nullptr && count > 0)
    Fail(ErrorCode::kValue, what, " is null, with a count of ", count);
}

ir::Integers PerAxis(const int64_t* items, int64_t count, const char* what) {
  CheckList(items, count, what, ir::kMaxRank);
  return {items, static_cast<size_t>(count)};
}

capture::Axes ToAxes(const int64_t* axes, int64_t count) {
  return count == SJ_ALL_AXES ? capture::Axes::All()
                              : capture::Axes::Listed(PerAxis(axes, count, "axes"));
}

absl::InlinedVector<Subscript, 4> ToSubscripts(const Arguments& in, const sj_subscript* given,
                                               int64_t count) {
  CheckList(given, count, "subscripts", kMaxSubscripts);
  absl::InlinedVector<Subscript, 4> subscripts;
  for (const auto& [kind, start, stop, step, tensor] : absl::Span(given, count)) {
    if (kind < SJ_SUBSCRIPT_INTEGER || kind > SJ_SUBSCRIPT_TENSOR)
      Fail(ErrorCode::kValue, kind, " is not a kind of subscript");
    subscripts.push_back({static_cast<Subscript::Kind>(kind), start, stop, step,
                          kind == SJ_SUBSCRIPT_TENSOR ? in(tensor) : Tensor()});
  }
  return subscripts;
}

Tensor WithRoomForAxes(Tensor x, int64_t room) {
  if (x.rank() != room)
    Fail(ErrorCode::kValue, x.Describe(), " needs room for ", x.rank(), " results, but got ", room);
  return x;
}

bool IsDType(sj_dtype dtype) { return dtype >= SJ_BOOL && dtype <= SJ_COMPLEX128; }

ir::DType ToDType(sj_dtype dtype) {
  if (!IsDType(dtype)) Fail(ErrorCode::kType, dtype, " is not a dtype");
  return static_cast<ir::DType>(dtype);
}

std::optional<ir::DType> ToOptionalDType(sj_dtype dtype) {
  if (dtype == SJ_NO_DTYPE) return std::nullopt;
  return ToDType(dtype);
}

void ReadVersioned(const void* given, void* known, int64_t known_size, int64_t first_size) {
  const int64_t size = *static_cast<const int64_t*>(Required(given, "options"));
  if (size < first_size || size > kMaxStructSize) {
    Fail(ErrorCode::kValue, "struct_size is ", size, ", but must be the size of the struct, ",
         known_size);
  }
  const auto* bytes = static_cast<const char*>(given);
  if (size > known_size && std::any_of(bytes + known_size, bytes + size, std::identity())) {
    Fail(ErrorCode::kValue, "the options set a field that this version of the library lacks");
  }
  std::memset(known, 0, known_size);
  std::memcpy(known, given, std::min(size, known_size));
}

sj_error* ToError(const Failure& failure) noexcept {
  if (!failure) return nullptr;
  sj_error* const error = new (std::nothrow) sj_error{failure};
  return error ? error : &reserve.out_of_memory;
}

Failure FailureOf(const char* function) noexcept {
  try {
    try {
      throw;
    } catch (const EarlierError&) {
      throw;
    } catch (const Error& error) {
      throw Error(error.code(), absl::StrCat(PublicName(function), ": ", error.what()),
                  error.os_code());
    }
  } catch (...) {
    return CurrentFailure();
  }
}

sj_tensor* FailedTensor(sj_scope* scope, const Failure& failure) noexcept {
  capture::Handle* shared = reserve.no_scope;
  try {
    if (scope != nullptr) return Wrap(Unwrap(scope)->Adopt(failure));
  } catch (const std::bad_alloc&) {
    shared = reserve.no_memory;
  }
  shared->Retain();  // In case the caller releases it.
  return Wrap(shared);
}

sj_tensor* RunElementwiseOp(const char* function, sj_scope* scope, OpBody body) noexcept {
  return Run(function, scope, body);
}

sj_tensor* RunPrimitive(const char* function, sj_scope* scope, ir::Op op,
                        const sj_tensor* x) noexcept {
  return Run(function, scope, [&](const Arguments& in) { return capture::Unary(op, in(x)); });
}

sj_tensor* RunPrimitive(const char* function, sj_scope* scope, ir::Op op, const sj_tensor* a,
                        const sj_tensor* b) noexcept {
  return Run(function, scope,
             [&](const Arguments& in) { return capture::Binary(op, in(a), in(b)); });
}

sj_tensor* RunOp(const char* function, sj_scope* scope, OpBody body) noexcept {
  return Run(function, scope, [&](const Arguments& in) {
    const capture::OpLabel op_label(PublicName(function), in.scope().label);
    return body(in);
  });
}

sj_tensor* RunViewOp(const char* function, sj_scope* scope, const sj_tensor* x, ViewBody body,
                     capture::View::Part part) noexcept {
  const auto is_viewable = [](const Tensor& value) { return !value.node->is_host_scalar; };
  if (scope && Unwrap(scope)->makes_views && x &&
      (Unwrap(x)->alias() || Unwrap(x)->Inspect(is_viewable, false))) {
    try {
      const Arguments in(scope);
      const auto op = [&](Tensor map) {
        in.RequireOwn(map);
        return body(in, std::move(map));
      };
      capture::Handle* const view = capture::Alias::Of(*Unwrap(const_cast<sj_tensor*>(x)))
                                        .NewView(op, part, in.scope().records_gradients);
      if (view != nullptr) return Wrap(in.scope().Own(view));
    } catch (...) {
      return FailedTensor(scope, FailureOf(function));
    }
  }
  return RunOp(function, scope,
               [&](const Arguments& in) { return body(in, capture::View::PartOf(in(x), part)); });
}

sj_error* RunOpInto(const char* function, sj_scope* scope, absl::Span<sj_tensor** const> places,
                    OpWithResults body) noexcept {
  const auto clear = [&](bool release) {
    for (sj_tensor** const place : places) {
      if (place != nullptr)
        sj_tensor_release(release ? std::exchange(*place, nullptr) : * place = nullptr);
    }
  };
  bool adopting = false;
  sj_error* const error = CatchErrors(function, [&] {
    const Arguments in(scope);
    const capture::OpLabel op_label(PublicName(function), in.scope().label);
    // Runs before clearing, as the caller may reuse its operands' array.
    std::vector<Tensor> values = body(in);
    clear(false);
    adopting = true;
    for (size_t i = 0; i < places.size(); ++i) {
      if (places[i] != nullptr && values[i])
        *places[i] = Wrap(in.scope().Adopt(std::move(values[i])));
    }
  });
  if (error != nullptr) clear(adopting && !Unwrap(scope)->owns_results());
  return error;
}

sj_error* RunOpInto(const char* function, sj_scope* scope, sj_tensor** results, int64_t count,
                    absl::Span<sj_tensor** const> others, OpWithResults body) noexcept {
  std::vector<sj_tensor**> places;
  sj_error* const error = CatchErrors(function, [&] {
    CheckList(results, count, "results");
    places.resize(count);
    std::iota(places.begin(), places.end(), results);
    places.insert(places.end(), others.begin(), others.end());
  });
  return error ? error : RunOpInto(function, scope, places, body);
}

Tensor Arguments::operator()(const sj_tensor* tensor) const {
  Tensor value = Required(Unwrap(tensor), "a tensor")->Read(with_tape_, borrowed_);
  RequireOwn(value);
  return value;
}

std::vector<Tensor> Arguments::List(sj_tensor* const* tensors, int64_t count) const {
  CheckList(tensors, count, "tensors");
  std::vector<Tensor> values;
  values.reserve(count);
  for (int64_t i = 0; i < count; ++i) values.push_back((*this)(tensors[i]));
  return values;
}

void Arguments::RequireOwn(const sj_tensor* tensor) const {
  if (Required(Unwrap(tensor), "a tensor")->context() != &scope_.context()) (*this)(tensor);
}

capture::Place& Arguments::operator()(sj_device* device) const {
  capture::Place& place = device ? *Unwrap(device) : *scope_.default_place;
  if (place.context != &scope_.context()) {
    Fail(ErrorCode::kValue, "the device and the scope belong to different contexts");
  }
  return place;
}

void Arguments::FailForeign(const Tensor& tensor) {
  Fail(ErrorCode::kValue, tensor.Describe(), " and the scope belong to different contexts");
}

}  // namespace stitchjit::bindings_c

using stitchjit::bindings_c::reserve;

int32_t sj_error_code(const sj_error* error) {
  return error ? static_cast<int32_t>(error->failure->code()) : SJ_OK;
}

const char* sj_error_message(const sj_error* error) { return error ? error->failure->what() : ""; }

int32_t sj_error_os_code(const sj_error* error) { return error ? error->failure->os_code() : 0; }

void sj_error_release(sj_error* error) {
  if (error != &reserve.out_of_memory) delete error;
}

const char* sj_string_data(const sj_string* string) { return string ? string->text.c_str() : ""; }

void sj_string_release(sj_string* string) { delete string; }
