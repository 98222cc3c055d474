// Python values as arguments of the C interface. Each class converts one value, or throws, and
// its `c()` gives the matching C arguments. `kLetter` tells a tracer the kind of the argument.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include "bindings_python/native/base/array.h"
#include "bindings_python/native/base/layouts.h"
#include "bindings_python/native/base/tracing.h"

namespace stitchjit::python {

// An array, a Python scalar, or anything that asarray takes.
class Operand {
 public:
  static constexpr char kLetter = 'x';

  explicit Operand(nb::handle value) {
    if (IsArray(value)) {
      handle_ = HandleOf(value);
    } else {
      Convert(value);
    }
  }
  Operand(Operand&& other) noexcept
      : handle_(other.handle_),
        is_scalar_(std::exchange(other.is_scalar_, false)),
        array_(std::move(other.array_)) {}
  ~Operand() {
    if (is_scalar_) sj_tensor_release(handle_);
  }

  // Whether it is exactly a bool, int, float or complex, which adopts the dtype that it meets.
  static bool IsScalar(nb::handle value);

  sj_tensor* get() const { return handle_; }
  auto c() const { return std::tuple(handle_); }

 protected:
  // Replaces the array with a copy.
  void Detach();

 private:
  void Convert(nb::handle value);

  sj_tensor* handle_ = nullptr;
  bool is_scalar_ = false;
  nb::object array_;
};

// The operand of an op that gives a view. A scalar is immutable, so the op views a copy of it.
struct Viewed : Operand {
  explicit Viewed(nb::handle value) : Operand(value) {
    if (IsArray(value) && IsScalarValue(value)) Detach();
  }
};

inline bool IsNative(nb::handle value) { return IsArray(value) || Operand::IsScalar(value); }

struct OptionalOperand {
  static constexpr char kLetter = 'o';

  explicit OptionalOperand(nb::handle value) {
    if (!value.is_none()) operand.emplace(value);
  }
  auto c() const { return std::tuple(operand ? operand->get() : nullptr); }

  std::optional<Operand> operand;
};

// Any iterable of operands.
class Operands {
 public:
  static constexpr char kLetter = 'X';

  explicit Operands(nb::handle values);

  sj_tensor* const* data() const { return handles_.data(); }
  int64_t count() const { return std::ssize(handles_); }
  auto c() const { return std::tuple(data(), count()); }

 private:
  nb::tuple values_;  // Another thread may change a list while this one waits.
  std::vector<Operand> operands_;
  std::vector<sj_tensor*> handles_;
};

template <typename T, T (*kConvert)(nb::handle), char kKind>
struct Plain {
  static constexpr char kLetter = kKind;

  explicit Plain(nb::handle given) : value(kConvert(given)) {}
  auto c() const { return std::tuple(value); }

  T value;
};

int64_t ToInteger(nb::handle value);
double ToReal(nb::handle value);
bool ToFlag(nb::handle value);
int64_t ToAxisOrNone(nb::handle value);
sj_generator* ToGenerator(nb::handle value);

using Integer = Plain<int64_t, ToInteger, 'i'>;
using Real = Plain<double, ToReal, 'r'>;
using Flag = Plain<bool, ToFlag, 'f'>;
using AxisOrNone = Plain<int64_t, ToAxisOrNone, 'n'>;
using Text = Plain<const char*, ToText, 't'>;
using Device = Plain<sj_device*, ToDevice, 'd'>;
using Generator = Plain<sj_generator*, ToGenerator, 'g'>;

// A constant of one of the C enumerations, such as a dtype.
struct Code : Integer {
  using Integer::Integer;
  auto c() const { return std::tuple(static_cast<int32_t>(value)); }
};

// One integer, or a sequence of them.
struct Integers {
  static constexpr char kLetter = 'I';

  explicit Integers(nb::handle given);
  auto c() const { return std::tuple(+values, count); }

  int64_t values[SJ_MAX_RANK];
  int64_t count = 0;
};

// The same, or None for a null list, which as axes means all of them.
struct Axes {
  static constexpr char kLetter = 'A';

  explicit Axes(nb::handle given) {
    if (!given.is_none()) listed.emplace(given);
  }
  std::tuple<const int64_t*, int64_t> c() const {
    return listed ? listed->c() : std::tuple<const int64_t*, int64_t>(nullptr, SJ_ALL_AXES);
  }

  std::optional<Integers> listed;
};

[[noreturn]] void RefuseLengths(nb::handle first, nb::handle second);

// A sequence with a list for each kind, which is Integers, or Axes where it may be None. The lists
// have one length, and share their count.
template <typename... Kinds>
struct IntegerLists {
  static constexpr char kLetter = 'L';

  explicit IntegerLists(nb::handle given) {
    size_t i = 0;
    (Read<Kinds>(given, i++), ...);
  }
  auto c() const {
    return std::apply(
        [&](const auto&... list) { return std::tuple(list ? +list->values : nullptr..., count); },
        lists);
  }

  std::array<std::optional<Integers>, sizeof...(Kinds)> lists;
  int64_t count = 0;

 private:
  template <typename Kind>
  void Read(nb::handle given, size_t i) {
    const nb::object item = given[i];
    if (std::same_as<Kind, Axes> && item.is_none()) return;
    count = lists[i].emplace(item).count;
    size_t first = 0;
    while (!lists[first]) ++first;
    if (count != lists[first]->count) RefuseLengths(given[first], item);
  }
};

template <typename Function>
PyCFunction Erased(Function* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

// Converts one value to each kind in turn, and then calls the op with all of their C arguments.
template <auto kOp, typename... Kinds>
struct Applier {
  static auto Apply(PyObject* const*, auto... in_c) { return kOp(LabelledScope(), in_c...); }
};

template <auto kOp, typename Kind, typename... Rest>
struct Applier<kOp, Kind, Rest...> {
  static auto Apply(PyObject* const* values, auto... in_c) {
    const Kind argument(*values);
    return std::apply(
        [&](auto... more) { return Applier<kOp, Rest...>::Apply(values + 1, in_c..., more...); },
        argument.c());
  }
};

// How an op's result is laid out; see layouts.h.
enum class Result : uint8_t { kRowMajor, kLikeOperands, kView, kPermutedView };

// The operands are the values, or the items of the first if that is a list or a tuple.
nb::object LayOut(nb::object result, Result layout, std::span<PyObject* const> values);

// Room for the results of an op that has several.
class Results {
 public:
  explicit Results(int64_t count = 0) : handles_(count) {}
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;
  ~Results();

  sj_tensor** at(int64_t number) { return handles_.data() + number; }
  // For an op that works out how many results it has; see schema/adapters.h.
  sj_tensor** Places(int64_t count) {
    handles_.resize(count);
    return at(0);
  }
  // Throws the op's error, if it has one.
  nb::list Take(sj_error* error);

 private:
  std::vector<sj_tensor*> handles_;
};

template <typename Returned, typename... Parameters>
constexpr bool HasSeveralResults(Returned (*)(Parameters...)) {
  return std::same_as<Returned, sj_error*>;
}

// Defines a Python function that takes one value of each kind. It returns an array, or a list of
// them.
template <auto kOp, Result kLayout, typename... Kinds>
void DefineOp(nb::module_& module, const char* name) {
  static constexpr char kLetters[] = {Kinds::kLetter..., 0};
  static const char* const op = name;
  const auto call = [](PyObject*, PyObject* const* values, Py_ssize_t count) {
    return CatchingObject([&]() -> nb::object {
      if (count != sizeof...(Kinds)) Raise(PyExc_TypeError, "wrong number of arguments");
      if (Tracer()) return TraceOp(op, kLetters, values);
      if constexpr (HasSeveralResults(kOp)) {
        Results results;
        return results.Take(Applier<kOp, Kinds...>::Apply(values, std::ref(results)));
      } else {
        nb::object result = NewArray(Applier<kOp, Kinds...>::Apply(values));
        if constexpr (kLayout != Result::kRowMajor)
          result = LayOut(std::move(result), kLayout, {values, sizeof...(Kinds)});
        return result;
      }
    });
  };
  static PyMethodDef definition[] = {{name, Erased(+call), METH_FASTCALL, nullptr}, {}};
  if (PyModule_AddFunctions(module.ptr(), definition) != 0) throw nb::python_error();
}

}  // namespace stitchjit::python
