// Operators, and short forms of ops, for C++. Include <stitchjit/stitchjit.hpp>.
#pragma once

#include <concepts>
#include <stitchjit/ops.hpp>
#include <utility>

namespace sj {

#define STITCHJIT_OPERATOR(symbol, name)     \
  template <typename A, typename B>          \
    requires detail::Operands<A, B>          \
  Tensor operator symbol(A a, B b) {         \
    return name(std::move(a), std::move(b)); \
  }

// `x += y` assigns to x.
#define STITCHJIT_ASSIGNING(symbol, name)                                   \
  STITCHJIT_OPERATOR(symbol, name)                                          \
  Tensor& operator symbol## = (Tensor & a, detail::TensorOrNumber auto b) { \
    a.assign(name(a, std::move(b)));                                        \
    return a;                                                               \
  }

STITCHJIT_ASSIGNING(+, add)
STITCHJIT_ASSIGNING(-, subtract)
STITCHJIT_ASSIGNING(*, multiply)
STITCHJIT_ASSIGNING(/, divide)
STITCHJIT_ASSIGNING(%, remainder)
STITCHJIT_ASSIGNING(&, bitwise_and)
STITCHJIT_ASSIGNING(|, bitwise_or)
STITCHJIT_ASSIGNING(^, bitwise_xor)
STITCHJIT_OPERATOR(<<, bitwise_left_shift)
STITCHJIT_OPERATOR(>>, bitwise_right_shift)
STITCHJIT_OPERATOR(==, equal)
STITCHJIT_OPERATOR(!=, not_equal)
STITCHJIT_OPERATOR(<, less)
STITCHJIT_OPERATOR(<=, less_equal)
STITCHJIT_OPERATOR(>, greater)
STITCHJIT_OPERATOR(>=, greater_equal)

#undef STITCHJIT_OPERATOR
#undef STITCHJIT_ASSIGNING

inline Tensor operator-(Tensor x) { return negative(std::move(x)); }
inline Tensor operator~(Tensor x) { return bitwise_invert(std::move(x)); }

// Slices of one axis. The type of `axis` is deduced, so that a list such as `{0}` selects the
// overload that takes lists.
Tensor slice(Tensor x, std::convertible_to<int64_t> auto axis, int64_t start, int64_t stop,
             int64_t step = 1) {
  return slice(std::move(x), {start}, {stop}, {step}, {static_cast<int64_t>(axis)});
}
inline Tensor slice_update(Tensor x, Tensor values, int64_t axis, int64_t start, int64_t stop,
                           int64_t step = 1) {
  return slice_update(std::move(x), {start}, {stop}, std::move(values), {step}, {axis});
}

}  // namespace sj
