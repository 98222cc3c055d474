// Sliding windows: the geometry that convolution and pooling share.
#pragma once

#include "capture/record/tensor.h"

namespace stitchjit::capture {

// How a window moves over each spatial axis. An empty list means the default for all of them.
struct Sliding {
  ir::Shape strides;    // 1
  ir::Shape dilations;  // 1
  ir::Shape before;     // Padding: 0
  ir::Shape after;
  // Whether a last window may reach past the padding, if it starts before the input ends.
  bool round_up = false;

  // Fills the empty lists with their defaults. Throws if a list has a bad length or value.
  Sliding Completed(ir::Integers sizes) const;
  // How many elements a window spans, with its dilation. This and Count need Completed lists.
  int64_t Reach(size_t axis, int64_t size) const;
  // How many windows an axis has. Throws if it has none.
  int64_t Count(size_t axis, int64_t length, int64_t size) const;
};

// Between [batch, channel, spatial...], which callers see, and [batch, spatial..., channel], in
// which windows are taken and results are computed.
Tensor ChannelsLast(const Tensor& x);
Tensor ChannelsFirst(const Tensor& x);

// From [batch, spatial..., channel] to [batch, window..., position in it..., channel]: a view of x,
// once that is padded with `fill`, a scalar or null for 0.
Tensor Windows(const Tensor& x, ir::Integers sizes, const Sliding& sliding, const Tensor& fill);
// The adjoint of Windows: sums the window elements that cover each position. The result has the
// `spatial` sizes.
Tensor SumOfWindows(const Tensor& windows, ir::Integers spatial, const Sliding& sliding);

// Windows and its adjoint for one axis, without padding. That axis becomes [window, position].
Tensor Unfold(const Tensor& x, int64_t axis, int64_t size, int64_t stride, int64_t dilation);
Tensor OverlapAdd(const Tensor& windows, int64_t axis, int64_t length, int64_t stride,
                  int64_t dilation);

}  // namespace stitchjit::capture
