// Where C meets C++: handles become objects, arguments are checked, and exceptions become values.
#pragma once

#include <stitchjit/stitchjit.h>

#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "capture/handles/aliasing.h"
#include "capture/handles/handle.h"
#include "capture/handles/scope.h"
#include "capture/ops/axes.h"
#include "capture/ops/subscripts.h"
#include "capture/record/record.h"
#include "ir/error.h"

struct sj_error {
  stitchjit::Failure failure;
};

struct sj_string {
  std::string text;
};

namespace stitchjit::capture {
struct Generator;
class Group;
}  // namespace stitchjit::capture

namespace stitchjit::bindings_c {

using capture::Tensor;

// Each opaque C type is a C++ class of the library under another name.
#define STITCHJIT_OPAQUE(c_type, type)                                            \
  inline type* Unwrap(c_type* handle) { return reinterpret_cast<type*>(handle); } \
  inline const type* Unwrap(const c_type* handle) {                               \
    return reinterpret_cast<const type*>(handle);                                 \
  }                                                                               \
  inline c_type* Wrap(type* object) { return reinterpret_cast<c_type*>(object); }
// NOLINTBEGIN(bugprone-macro-parentheses)
STITCHJIT_OPAQUE(sj_context, capture::Context)
STITCHJIT_OPAQUE(sj_device, capture::Place)
STITCHJIT_OPAQUE(sj_scope, capture::Scope)
STITCHJIT_OPAQUE(sj_tensor, capture::Handle)
STITCHJIT_OPAQUE(sj_generator, capture::Generator)
STITCHJIT_OPAQUE(sj_group, capture::Group)
STITCHJIT_OPAQUE(sj_wait, capture::PendingWait)
// NOLINTEND(bugprone-macro-parentheses)
#undef STITCHJIT_OPAQUE

template <typename T>
T* Required(T* pointer, const char* what) {
  if (pointer == nullptr) Fail(ErrorCode::kValue, what, " is null");
  return pointer;
}

void CheckList(const void* items, int64_t count, const char* what, int64_t most = INT32_MAX);
// A list with no more entries than a tensor has axes.
ir::Integers PerAxis(const int64_t* items, int64_t count, const char* what);
// The same, but null is an empty list, whatever the count.
inline ir::Integers OptionalPerAxis(const int64_t* items, int64_t count, const char* what) {
  return items ? PerAxis(items, count, what) : ir::Integers();
}
inline ir::Shape ToShape(ir::Integers list) { return {list.begin(), list.end()}; }
capture::Axes ToAxes(const int64_t* axes, int64_t count);
inline std::optional<int64_t> ToOptionalAxis(int64_t axis) {
  return axis == SJ_FLATTENED ? std::nullopt : std::optional(axis);
}

// For an enumeration whose C constants run from 0 to `last`.
template <typename Enumeration>
Enumeration ToEnumeration(int32_t code, int32_t last, const char* what) {
  if (code < 0 || code > last) Fail(ErrorCode::kValue, code, " is not ", what);
  return static_cast<Enumeration>(code);
}

bool IsDType(sj_dtype dtype);
ir::DType ToDType(sj_dtype dtype);
std::optional<ir::DType> ToOptionalDType(sj_dtype dtype);

// Reads a struct that the caller may know in an older, shorter form; missing fields are zero.
void ReadVersioned(const void* given, void* known, int64_t known_size, int64_t first_size);

// The name of a C function without "sj_", as errors show it.
inline const char* PublicName(const char* function) { return function + std::strlen("sj_"); }

// Null for success.
sj_error* ToError(const Failure& failure) noexcept;
// The exception being handled, as the failure of the C function `function`.
Failure FailureOf(const char* function) noexcept;
sj_tensor* FailedTensor(sj_scope* scope, const Failure& failure) noexcept;

// Runs the body of a C function that returns an error.
template <typename Body>
sj_error* CatchErrors(const char* function, Body body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return ToError(FailureOf(function));
  }
}

// The same for a function that stores the body's result in `place`, or null if it fails.
template <typename T, typename Body>
sj_error* MakeInto(const char* function, T** place, const char* what, Body body) noexcept {
  return CatchErrors(function, [&] {
    if (place == nullptr) Fail(ErrorCode::kValue, "the place for ", what, " is null");
    *place = nullptr;
    *place = body();
  });
}

// Translates the arguments of an op.
class Arguments {
 public:
  // Without `borrowed`, a tensor whose memory is shared with the host is copied when it is read.
  explicit Arguments(sj_scope* scope, capture::BorrowedOperands* borrowed = nullptr)
      : scope_(*Required(Unwrap(scope), "the scope")),
        borrowed_(borrowed),
        with_tape_(scope_.records_gradients) {}

  // Reads tensors with their tape even if the scope records no gradients.
  Arguments WithTape() const {
    Arguments copy = *this;
    copy.with_tape_ = true;
    return copy;
  }

  capture::Scope& scope() const { return scope_; }

  Tensor operator()(const sj_tensor* tensor) const;
  void RequireOwn(const Tensor& value) const {
    if (value.place().context != &scope_.context()) FailForeign(value);
  }
  // The same check without reading the tensor, since a read might copy shared memory.
  void RequireOwn(const sj_tensor* tensor) const;
  Tensor Optional(const sj_tensor* tensor) const { return tensor ? (*this)(tensor) : Tensor(); }
  std::vector<Tensor> List(sj_tensor* const* tensors, int64_t count) const;
  capture::Place& operator()(sj_device* device) const;

 private:
  [[noreturn]] static void FailForeign(const Tensor& tensor);

  capture::Scope& scope_;
  capture::BorrowedOperands* borrowed_;
  bool with_tape_;
};

constexpr int64_t kMaxSubscripts = int64_t{2} * SJ_MAX_RANK;
absl::InlinedVector<capture::Subscript, 4> ToSubscripts(const Arguments& in,
                                                        const sj_subscript* given, int64_t count);

// Runs an op that can raise no error at replay, so its name need not be saved for one.
using OpBody = absl::FunctionRef<Tensor(const Arguments&)>;
sj_tensor* RunElementwiseOp(const char* function, sj_scope* scope, OpBody body) noexcept;
// The same for an op that is one primitive.
sj_tensor* RunPrimitive(const char* function, sj_scope* scope, ir::Op op,
                        const sj_tensor* x) noexcept;
sj_tensor* RunPrimitive(const char* function, sj_scope* scope, ir::Op op, const sj_tensor* a,
                        const sj_tensor* b) noexcept;
// The same for any op. It also notes the op's name, for the error that a bad index gives later.
sj_tensor* RunOp(const char* function, sj_scope* scope, OpBody body) noexcept;

// Runs an op that can give a view of `x`. The body may apply only view ops to its Tensor. For a
// complex x, `part` can select the real or imaginary part before the body runs.
using ViewBody = absl::FunctionRef<Tensor(const Arguments&, Tensor)>;
sj_tensor* RunViewOp(const char* function, sj_scope* scope, const sj_tensor* x, ViewBody body,
                     capture::View::Part part = capture::View::Part::kWhole) noexcept;

// Runs an op with several results. The scope adopts all of the results, or on failure none. Each
// result is stored through its pointer in `places`, unless that pointer is null.
using OpWithResults = absl::FunctionRef<std::vector<Tensor>(const Arguments&)>;
sj_error* RunOpInto(const char* function, sj_scope* scope, absl::Span<sj_tensor** const> places,
                    OpWithResults body) noexcept;
// The same where the first `count` results go to a list, and the rest to `others`.
sj_error* RunOpInto(const char* function, sj_scope* scope, sj_tensor** results, int64_t count,
                    absl::Span<sj_tensor** const> others, OpWithResults body) noexcept;
inline sj_error* RunOpInto(const char* function, sj_scope* scope, sj_tensor** results,
                           int64_t count, OpWithResults body) noexcept {
  return RunOpInto(function, scope, results, count, {}, body);
}

// Flattens an op's results into one list. `first` is a tensor or a list of tensors.
std::vector<Tensor> Joined(const auto& first, const auto&... others) {
  std::vector<Tensor> all{first};
  (all.push_back(others), ...);
  return all;
}

// Returns x, and throws unless the caller has `room` for exactly one result per axis.
Tensor WithRoomForAxes(Tensor x, int64_t room);

// The whole body of an op whose scope is `s`. In the expression, `in` is its Arguments.
#define STITCHJIT_OP(...)   \
  return RunOp(__func__, s, \
               [&]([[maybe_unused]] const Arguments& in) -> Tensor { return __VA_ARGS__; })
// In the expression, `x` is the value of that tensor, or an index map that stands for it.
#define STITCHJIT_VIEW_OP(x, ...)  \
  return RunViewOp(__func__, s, x, \
                   [&]([[maybe_unused]] const Arguments& in, Tensor x) { return __VA_ARGS__; })
#define STITCHJIT_ELEMENTWISE_OP(...) \
  return RunElementwiseOp(__func__, s, [&](const Arguments& in) -> Tensor { return __VA_ARGS__; })

}  // namespace stitchjit::bindings_c
