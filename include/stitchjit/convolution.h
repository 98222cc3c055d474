/* Convolution and pooling.
 *
 * Generated from schema/. Do not edit. */
#ifndef STITCHJIT_CONVOLUTION_H_
#define STITCHJIT_CONVOLUTION_H_

#include <stitchjit/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Convolution and pooling ----
 *
 * Tensors are [batch, channel, spatial...], with any number of spatial axes. Each list has an
 * entry for each spatial axis. By default, strides and dilations are 1, and there is no padding
 * `before` or `after`. All of these ops have gradients. */

/* Convolves with a weight of [output channel, input channel / groups, spatial...].
 *
 * The weight is not flipped. The bias is a vector, and the padding is zeros. To leave out
 * `bias`, `strides`, `dilations`, `before` or `after`, pass null. */
SJ_API sj_tensor* sj_conv(sj_scope* s, const sj_tensor* x, const sj_tensor* weight,
                          const sj_tensor* bias, const int64_t* strides, const int64_t* dilations,
                          const int64_t* before, const int64_t* after, int64_t count,
                          int64_t groups);

/* The adjoint of `conv`, with a weight of [input channel, output channel / groups, spatial...].
 *
 * The padding is cut off the result, and extends the result where it is negative. To leave out
 * `bias`, `strides`, `dilations`, `before` or `after`, pass null. */
SJ_API sj_tensor* sj_conv_transpose(sj_scope* s, const sj_tensor* x, const sj_tensor* weight,
                                    const sj_tensor* bias, const int64_t* strides,
                                    const int64_t* dilations, const int64_t* before,
                                    const int64_t* after, int64_t count, int64_t groups);

/* The maximum of each window of `sizes`, which are also the default strides.
 *
 * With `round_up`, a last window may reach past the padding, if it starts before the input ends.
 * The padding never wins, and the gradient goes to the first of equal maxima. To leave out
 * `strides`, `dilations`, `before` or `after`, pass null. */
SJ_API sj_tensor* sj_max_pool(sj_scope* s, const sj_tensor* x, const int64_t* sizes,
                              const int64_t* strides, const int64_t* dilations,
                              const int64_t* before, const int64_t* after, int64_t count,
                              bool round_up);

/* The mean of each window, where the windows are those of `max_pool`.
 *
 * The padding counts, as zeros, only if `count_padding`. What `round_up` adds never counts. To
 * leave out `strides`, `dilations`, `before` or `after`, pass null. */
SJ_API sj_tensor* sj_average_pool(sj_scope* s, const sj_tensor* x, const int64_t* sizes,
                                  const int64_t* strides, const int64_t* dilations,
                                  const int64_t* before, const int64_t* after, int64_t count,
                                  bool round_up, bool count_padding);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_CONVOLUTION_H_ */
