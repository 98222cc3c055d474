// Arguments for an op on one tensor.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "tests/support/random_steps.h"

namespace stitchjit::test {

// A list whose count the function takes elsewhere.
struct Uncounted {
  Shape items;
};

class OpArguments {
 public:
  OpArguments(RandomSteps& steps, const Tensor& x, bool wild)
      : r(steps), shape(x.shape()), rank(std::ssize(shape)), x_(x), is_wild_(wild) {}

  // The tuple fixes the order in which the arguments are drawn.
  template <typename Op, typename... Arguments>
  Tensor Call(Op op, const std::tuple<Arguments...>& arguments) {
    const auto expand = [&](const auto&... each) { return std::tuple_cat(InC(each)...); };
    return std::apply([&](auto... in_c) { return Run(op, in_c...); },
                      std::apply(expand, arguments));
  }

  // For an op with several results; see schema/adapters.h.
  sj_tensor** Places(int64_t count) {
    results_.assign(count, nullptr);
    return results_.data();
  }

  int64_t Odd(int64_t usual) {
    constexpr std::array<int64_t, 14> kOdd = {0,
                                              -1,
                                              1,
                                              -2,
                                              64,
                                              65,
                                              -65,
                                              1 << 20,
                                              1 << 30,
                                              INT32_MIN,
                                              int64_t{1} << 56,
                                              INT64_MAX,
                                              INT64_MIN,
                                              INT64_MAX / 2 + 1};
    return is_wild_ && r.Chance(15) ? r.Pick(kOdd) : usual;
  }
  Shape Odd(Shape usual) {
    for (int64_t& item : usual) item = Odd(item);
    return usual;
  }
  int64_t Between(int64_t low, int64_t high) { return Odd(low + r.Below(high - low + 1)); }
  int32_t Code(int64_t low, int64_t high) { return static_cast<int32_t>(Between(low, high)); }
  bool Flag() { return r.Chance(50); }
  double Real() {
    if (is_wild_ && r.Chance(15))
      return r.Pick(std::array<double, 6>{NAN, INFINITY, -1, 1e300, 1e-300, 0});
    return static_cast<double>(1 + r.Below(15)) / 16;
  }
  sj_dtype DType() {
    return r.Chance(60) ? Code(SJ_FLOAT32, SJ_FLOAT32) : Code(SJ_BOOL, SJ_COMPLEX128);
  }
  sj_dtype DTypeOrNone() { return r.Chance(70) ? SJ_NO_DTYPE : DType(); }
  sj_device* Device() const { return r.context.device(); }

  // The same one each time, so that other arguments can suit it.
  int64_t Axis() { return Odd(axis_ - (Flag() ? rank : 0)); }
  int64_t AxisOrAll() { return r.Chance(25) ? SJ_FLATTENED : Axis(); }
  int64_t Length() const { return rank == 0 ? 1 : shape[axis_]; }
  Shape Axes() { return Odd(r.SomeAxes(x_)); }
  Shape Sizes() { return Odd(r.NewShape()); }
  Shape Each(int64_t count, int64_t low, int64_t high) {
    Shape items(std::max<int64_t>(count, 0));
    for (int64_t& item : items) item = Between(low, high);
    return items;
  }
  Uncounted PerAxis(int64_t low, int64_t high) { return {Each(rank, low, high)}; }
  Uncounted Spatial(int64_t low, int64_t high) { return {Each(rank - 2, low, high)}; }
  int64_t spatial_count() const { return std::max<int64_t>(rank - 2, 0); }

  Tensor Like(const Shape& usual) {
    return is_wild_ && r.Chance(15)
               ? r.Pick(r.live)
               : r.Input(usual, x_.dtype() < SJ_COMPLEX64 ? x_.dtype() : SJ_FLOAT32);
  }
  Tensor Partner() {
    return is_wild_ && r.Chance(15)
               ? r.Pick(r.live)
               : r.Partner(shape, x_.dtype() < SJ_COMPLEX64 ? x_.dtype() : SJ_FLOAT32);
  }
  Tensor Mask() { return r.Input(shape, SJ_BOOL); }
  Tensor Scalar() { return r.context.scalar(Between(0, 3)); }
  Tensor Last() { return Like({rank == 0 ? 1 : shape.back()}); }
  // From `-bound` if `from_the_end`, and otherwise from 0.
  Tensor Indices(const Shape& of, int64_t bound, bool from_the_end = true) {
    if (is_wild_ && r.Chance(15)) return r.Pick(r.live);
    if (bound == 0) throw sj::Error(SJ_ERROR_VALUE, "there is no index");
    const Tensor indices = r.Indices(of, bound);
    return from_the_end ? indices : indices % bound;
  }
  Tensor Kernel(int64_t outputs, int64_t inputs) {
    Shape sizes = {outputs, inputs};
    while (std::ssize(sizes) < rank) sizes.push_back(1 + r.Below(3));
    return Like(sizes);
  }
  int64_t channels() const { return rank < 2 ? 1 : shape[1]; }
  std::vector<sj_subscript> Subscripts();

  RandomSteps& r;
  const Shape shape;
  const int64_t rank;

 private:
  // Of several results, it returns one.
  template <typename Op, typename... Arguments>
  Tensor Run(Op op, Arguments... in_c) {
    if constexpr (std::invocable<Op, sj_scope*, OpArguments&, Arguments...>) {
      sj::check(op(r.context.scope().get(), *this, in_c...));
      return r.Pick(sj::detail::adopt(r.context, results_));
    } else {
      return r.context.call(op, in_c...);
    }
  }

  static auto InC(const auto& plain) { return std::tuple(sj::detail::unwrap(plain)); }
  static auto InC(const Shape& list) { return std::tuple(list.data(), std::ssize(list)); }
  static auto InC(const Uncounted& list) { return std::tuple(list.items.data()); }
  static auto InC(const std::vector<sj_subscript>& list) {
    return std::tuple(list.data(), std::ssize(list));
  }
  auto InC(const std::vector<Tensor>& list) {
    handles_ = sj::detail::handles(list);
    return std::tuple(handles_.data(), std::ssize(handles_));
  }

  const Tensor& x_;
  const bool is_wild_;
  const int64_t axis_ = r.Below(std::max<int64_t>(rank, 1));
  std::vector<Tensor> picks_;
  std::vector<sj_tensor*> handles_, results_;
};

inline std::vector<sj_subscript> OpArguments::Subscripts() {
  std::vector<sj_subscript> list;
  for (const int64_t size : shape) {
    if (r.Chance(15)) break;
    if (r.Chance(10))
      list.push_back({Code(SJ_SUBSCRIPT_NEW_AXIS, SJ_SUBSCRIPT_NEW_AXIS), 0, 0, 0, nullptr});
    const int64_t kind = size == 0 ? 0 : r.Below(8);
    if (kind < 4) {
      list.push_back({SJ_SUBSCRIPT_SLICE, Between(-2, 2), Odd(size), Between(1, 2), nullptr});
    } else if (kind < 5) {
      list.push_back({SJ_SUBSCRIPT_INTEGER, Between(-size, size - 1), 0, 0, nullptr});
    } else {
      const bool is_mask = kind == 7 && picks_.empty();
      picks_.push_back(is_mask ? r.Input({size}, SJ_BOOL) : Indices({Flag() ? 3 : 1}, size));
      list.push_back({SJ_SUBSCRIPT_TENSOR, 0, 0, 0, picks_.back().get()});
      if (is_mask) break;
    }
  }
  if (r.Chance(20)) list.push_back({SJ_SUBSCRIPT_ELLIPSIS, 0, 0, 0, nullptr});
  return list;
}

}  // namespace stitchjit::test
