// The arguments and results of ops, for C++. Include <stitchjit/stitchjit.hpp>.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <stitchjit/core.hpp>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

namespace sj {

// A list of axes, or `Axes::all()`. The empty list `{}` names no axis.
class Axes : public Integers {
 public:
  using Integers::Integers;
  Axes() = default;
  Axes(Integers list) : Integers(list) {}
  static Axes all() {
    Axes axes;
    axes.is_all_ = true;
    return axes;
  }
  int64_t count() const { return is_all_ ? SJ_ALL_AXES : Integers::count(); }

 private:
  bool is_all_ = false;
};

// A tensor or a number. Where the op allows it, `{}` leaves the operand out.
class Operand {
 public:
  Operand() = default;
  Operand(Tensor x) : tensor_(std::move(x)) {}
  template <Number T>
  Operand(T number) : number_(Widest<T>(number)) {}

  // Moves the tensor out, or makes the number into one.
  std::optional<Tensor> take(const Context& context) {
    if (!number_) return std::move(tensor_);
    return std::visit([&](auto number) { return context.scalar(number); }, *number_);
  }

 private:
  template <typename T>
  using WidestInteger = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
  template <typename T>
  using Widest =
      std::conditional_t<std::same_as<T, bool>, bool,
                         std::conditional_t<std::floating_point<T>, double, WidestInteger<T>>>;

  std::optional<Tensor> tensor_;
  std::optional<std::variant<bool, int64_t, uint64_t, double>> number_;
};

// How a window moves. Each list has an entry for each spatial axis, or is empty for its default.
struct Sliding {
  Shape strides = {}, dilations = {}, before = {}, after = {};
};

namespace detail {

template <typename T>
concept TensorOrNumber = std::same_as<T, Tensor> || Number<T>;
template <typename A, typename B>
concept Operands = TensorOrNumber<A> && TensorOrNumber<B> && !(Number<A> && Number<B>);

// Applies an op, and releases its operands. C++ would keep them until the end of the statement,
// and a sync within that statement would treat each as held, and store it.
template <typename Op, typename... Rest>
Tensor apply(Op op, Tensor first, Rest... rest) {
  const std::tuple<Tensor, Rest...> operands(std::move(first), std::move(rest)...);
  return std::apply(
      [&](const Tensor& x, const Rest&... others) { return x.context().call(op, x, others...); },
      operands);
}

// The same for two operands, one of which may be a number.
template <typename Op, typename A, typename B>
Tensor apply_binary(Op op, A a, B b) {
  if constexpr (Number<A>) {
    Tensor scalar = b.context().scalar(a);
    return detail::apply(op, std::move(scalar), std::move(b));
  } else if constexpr (Number<B>) {
    Tensor scalar = a.context().scalar(b);
    return detail::apply(op, std::move(a), std::move(scalar));
  } else {
    return detail::apply(op, std::move(a), std::move(b));
  }
}

inline const Context& context_of(const std::vector<Tensor>& tensors) {
  if (tensors.empty()) throw Error(SJ_ERROR_VALUE, "at least one tensor is needed");
  return tensors[0].context();
}

// An optional list that is empty has been left out.
inline const int64_t* data_or_null(Integers list) { return list.empty() ? nullptr : list.data(); }

struct NamedList {
  const char* name;
  Integers list;
  bool is_optional = false;
};

// The one length of lists that share their count in C.
inline int64_t common_count(const char* op, std::initializer_list<NamedList> lists) {
  const NamedList* first = nullptr;
  for (const NamedList& next : lists) {
    if (next.is_optional && next.list.empty()) continue;
    if (first == nullptr) first = &next;
    if (next.list.count() == first->list.count()) continue;
    throw Error(SJ_ERROR_VALUE, std::string(op) + ": " + next.name + " has " +
                                    std::to_string(next.list.count()) + " entries, but " +
                                    first->name + " has " + std::to_string(first->list.count()));
  }
  return first == nullptr ? 0 : first->list.count();
}

// Calls an op whose `arguments` end with pointers into `places`, and returns all of its results.
template <typename Op, typename... Arguments>
std::vector<Tensor> collect(const Context& context, const std::vector<sj_tensor*>& places, Op op,
                            Arguments... arguments) {
  check(op(context.scope().get(), unwrap(arguments)...));
  return adopt(context, places);
}

}  // namespace detail
}  // namespace sj
