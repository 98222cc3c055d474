// Convolution and pooling for C++. Include <stitchjit/stitchjit.hpp>.
//
// Generated from schema/. Do not edit.
#pragma once

#include <optional>
#include <stitchjit/arguments.hpp>
#include <string>
#include <utility>
#include <vector>

namespace sj {

// ---- Convolution and pooling ----
//
// Tensors are [batch, channel, spatial...], with any number of spatial axes. Each list has an entry
// for each spatial axis. By default, strides and dilations are 1, and there is no padding `before`
// or `after`. All of these ops have gradients.

// Convolves with a weight of [output channel, input channel / groups, spatial...].
//
// The weight is not flipped. The bias is a vector, and the padding is zeros.
inline Tensor conv(Tensor x, Tensor weight, std::optional<Tensor> bias = {},
                   const Sliding& sliding = {}, int64_t groups = 1) {
  return detail::apply(
      sj_conv, std::move(x), std::move(weight), std::move(bias),
      detail::data_or_null(sliding.strides), detail::data_or_null(sliding.dilations),
      detail::data_or_null(sliding.before), detail::data_or_null(sliding.after),
      detail::common_count({}, {sliding.strides, sliding.dilations, sliding.before, sliding.after}),
      groups);
}

// The adjoint of `conv`, with a weight of [input channel, output channel / groups, spatial...].
//
// The padding is cut off the result, and extends the result where it is negative.
inline Tensor conv_transpose(Tensor x, Tensor weight, std::optional<Tensor> bias = {},
                             const Sliding& sliding = {}, int64_t groups = 1) {
  return detail::apply(
      sj_conv_transpose, std::move(x), std::move(weight), std::move(bias),
      detail::data_or_null(sliding.strides), detail::data_or_null(sliding.dilations),
      detail::data_or_null(sliding.before), detail::data_or_null(sliding.after),
      detail::common_count({}, {sliding.strides, sliding.dilations, sliding.before, sliding.after}),
      groups);
}

// The maximum of each window of `sizes`, which are also the default strides.
//
// With `round_up`, a last window may reach past the padding, if it starts before the input ends.
// The padding never wins, and the gradient goes to the first of equal maxima.
inline Tensor max_pool(Tensor x, Integers sizes, const Sliding& sliding = {},
                       bool round_up = false) {
  return detail::apply(
      sj_max_pool, std::move(x), sizes.data(), detail::data_or_null(sliding.strides),
      detail::data_or_null(sliding.dilations), detail::data_or_null(sliding.before),
      detail::data_or_null(sliding.after),
      detail::common_count({sizes}, {sliding.strides, sliding.dilations, sliding.before, sliding.after}),
      round_up);
}

// The mean of each window, where the windows are those of `max_pool`.
//
// The padding counts, as zeros, only if `count_padding`. What `round_up` adds never counts.
inline Tensor average_pool(Tensor x, Integers sizes, const Sliding& sliding = {},
                           bool round_up = false, bool count_padding = true) {
  return detail::apply(
      sj_average_pool, std::move(x), sizes.data(), detail::data_or_null(sliding.strides),
      detail::data_or_null(sliding.dilations), detail::data_or_null(sliding.before),
      detail::data_or_null(sliding.after),
      detail::common_count({sizes}, {sliding.strides, sliding.dilations, sliding.before, sliding.after}),
      round_up, count_padding);
}

}  // namespace sj
