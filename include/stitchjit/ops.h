/* Ops. Names and meanings are the array API standard's, and NumPy's where it is silent.
 *
 * Each records its work and returns a new tensor at once, whose dtype and shape are known. A
 * negative axis counts from the end. */
#ifndef STITCHJIT_OPS_H_
#define STITCHJIT_OPS_H_

#include <stitchjit/core.h>
#include <stitchjit/elementwise.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As the count of a list of axes: all of them. */
#define SJ_ALL_AXES (-1)
/* As an axis: the one axis of the flattened tensor. */
#define SJ_FLATTENED INT64_MIN

/* ---- Creation ---- */

SJ_API sj_tensor* sj_zeros(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                           int64_t rank);
SJ_API sj_tensor* sj_ones(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                          int64_t rank);
/* `value` is a scalar, or a tensor with no axes. */
SJ_API sj_tensor* sj_full(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                          int64_t rank, const sj_tensor* value);
SJ_API sj_tensor* sj_zeros_like(sj_scope* s, const sj_tensor* x);
SJ_API sj_tensor* sj_ones_like(sj_scope* s, const sj_tensor* x);
SJ_API sj_tensor* sj_arange(sj_scope* s, sj_device* device, sj_dtype dtype, int64_t start,
                            int64_t stop, int64_t step);
SJ_API sj_tensor* sj_arange_real(sj_scope* s, sj_device* device, sj_dtype dtype, double start,
                                 double stop, double step);
SJ_API sj_tensor* sj_linspace(sj_scope* s, sj_device* device, sj_dtype dtype, double start,
                              double stop, int64_t count, bool endpoint);
/* `k` numbers a diagonal: 0 is the main one, and 1 the one above it. */
SJ_API sj_tensor* sj_eye(sj_scope* s, sj_device* device, sj_dtype dtype, int64_t rows,
                         int64_t columns, int64_t k);
SJ_API sj_tensor* sj_tril(sj_scope* s, const sj_tensor* x, int64_t k);
SJ_API sj_tensor* sj_triu(sj_scope* s, const sj_tensor* x, int64_t k);

/* ---- Elementwise, beside those of elementwise.h ---- */

/* From a float to an integer it truncates and saturates, and NaN gives 0. A complex number
 * becomes no real one but a bool. */
SJ_API sj_tensor* sj_astype(sj_scope* s, const sj_tensor* x, sj_dtype dtype);
SJ_API sj_tensor* sj_where(sj_scope* s, const sj_tensor* condition, const sj_tensor* a,
                           const sj_tensor* b);
/* A null bound is none. */
SJ_API sj_tensor* sj_clip(sj_scope* s, const sj_tensor* x, const sj_tensor* min,
                          const sj_tensor* max);
/* To the nearest integer, and halves to the even one. */
SJ_API sj_tensor* sj_round(sj_scope* s, const sj_tensor* x);
SJ_API sj_tensor* sj_complex(sj_scope* s, const sj_tensor* real, const sj_tensor* imag);

/* ---- Views, which copy nothing ---- */

SJ_API sj_tensor* sj_broadcast_to(sj_scope* s, const sj_tensor* x, const int64_t* shape,
                                  int64_t rank);
/* One size may be -1, for what the others leave. */
SJ_API sj_tensor* sj_reshape(sj_scope* s, const sj_tensor* x, const int64_t* shape, int64_t rank);
SJ_API sj_tensor* sj_permute_dims(sj_scope* s, const sj_tensor* x, const int64_t* axes,
                                  int64_t count);
SJ_API sj_tensor* sj_moveaxis(sj_scope* s, const sj_tensor* x, const int64_t* source,
                              const int64_t* destination, int64_t count);
SJ_API sj_tensor* sj_matrix_transpose(sj_scope* s, const sj_tensor* x);
SJ_API sj_tensor* sj_expand_dims(sj_scope* s, const sj_tensor* x, int64_t axis);
SJ_API sj_tensor* sj_squeeze(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count);
SJ_API sj_tensor* sj_flip(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count);

/* Takes start:stop:step, as Python does, on each of `count` axes. Bounds are clamped, so INT64_MAX
 * and INT64_MIN stand for the two ends. Null `axes` are the first ones, and null `steps` are 1. */
SJ_API sj_tensor* sj_slice(sj_scope* s, const sj_tensor* x, const int64_t* axes,
                           const int64_t* starts, const int64_t* stops, const int64_t* steps,
                           int64_t count);

/* ---- Joining, picking and replacing ----
 *
 * To change a tensor in place, assign the result to it with sj_tensor_assign. Replacement values
 * broadcast, and are cast to the dtype of x. A negative index counts from the end; one that is
 * out of range is an error of the result, found when it is computed. */

SJ_API sj_tensor* sj_concat(sj_scope* s, sj_tensor* const* tensors, int64_t count, int64_t axis);
SJ_API sj_tensor* sj_stack(sj_scope* s, sj_tensor* const* tensors, int64_t count, int64_t axis);
/* What comes before 1 2 3 in each mode. */
enum {
  SJ_PAD_CONSTANT = 0,  /* The scalar `value`, or 0 if that is null. */
  SJ_PAD_EDGE = 1,      /* 1 1 */
  SJ_PAD_REFLECT = 2,   /* 3 2 */
  SJ_PAD_SYMMETRIC = 3, /* 2 1 */
  SJ_PAD_WRAP = 4       /* 2 3 */
};
/* Adds `before[i]` and `after[i]` elements around each axis. */
SJ_API sj_tensor* sj_pad(sj_scope* s, const sj_tensor* x, const int64_t* before,
                         const int64_t* after, int64_t rank, int32_t mode, const sj_tensor* value);
SJ_API sj_tensor* sj_tile(sj_scope* s, const sj_tensor* x, const int64_t* repetitions,
                          int64_t count);
/* For these two the axis may be SJ_FLATTENED. Unless `repeats` is a scalar, sj_repeat waits for it.
 */
SJ_API sj_tensor* sj_roll(sj_scope* s, const sj_tensor* x, int64_t shift, int64_t axis);
SJ_API sj_tensor* sj_repeat(sj_scope* s, const sj_tensor* x, const sj_tensor* repeats,
                            int64_t axis);

/* x, with the part that sj_slice would take replaced. */
SJ_API sj_tensor* sj_slice_update(sj_scope* s, const sj_tensor* x, const int64_t* axes,
                                  const int64_t* starts, const int64_t* stops, const int64_t* steps,
                                  int64_t count, const sj_tensor* values);

/* The indices may have any shape, which takes the place of the axis. */
SJ_API sj_tensor* sj_take(sj_scope* s, const sj_tensor* x, const sj_tensor* indices, int64_t axis);
SJ_API sj_tensor* sj_take_along_axis(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                                     int64_t axis);
/* x, with the elements that those two would pick replaced. The last of equal indices wins. */
SJ_API sj_tensor* sj_put(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                         const sj_tensor* values, int64_t axis);
SJ_API sj_tensor* sj_put_along_axis(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                                    const sj_tensor* values, int64_t axis);
/* The same, but the values are added, in order. */
SJ_API sj_tensor* sj_add_at(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                            const sj_tensor* values, int64_t axis);
SJ_API sj_tensor* sj_add_along_axis(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                                    const sj_tensor* values, int64_t axis);

/* ---- Subscripts, as in NumPy's x[a, b, ...] ---- */

enum {
  SJ_SUBSCRIPT_INTEGER = 1, /* `start` */
  SJ_SUBSCRIPT_SLICE = 2,   /* `start`, `stop` and `step`, as in sj_slice */
  SJ_SUBSCRIPT_NEW_AXIS = 3,
  SJ_SUBSCRIPT_ELLIPSIS = 4,
  SJ_SUBSCRIPT_TENSOR = 5 /* `tensor`, of integers or bools */
};

typedef struct sj_subscript {
  int32_t kind;
  int64_t start, stop, step;
  const sj_tensor* tensor;
} sj_subscript;

/* Waits for the tensors of bools among the subscripts. */
SJ_API sj_tensor* sj_index(sj_scope* s, const sj_tensor* x, const sj_subscript* subscripts,
                           int64_t count);
/* Waits for all of their tensors, so that a bad index is refused at once, unless one value is
 * assigned through one mask. */
SJ_API sj_tensor* sj_index_update(sj_scope* s, const sj_tensor* x, const sj_subscript* subscripts,
                                  int64_t count, const sj_tensor* values);

/* ---- Sorting, searching and sets ----
 *
 * Sorts are stable. NaN is the greatest value, and complex numbers go by their real parts first.
 *
 * An op with several results puts each where its pointer says, unless that is null. They belong to
 * the scope, as any op's do; on failure they are null. */

SJ_API sj_tensor* sj_sort(sj_scope* s, const sj_tensor* x, int64_t axis, bool descending);
SJ_API sj_tensor* sj_argsort(sj_scope* s, const sj_tensor* x, int64_t axis, bool descending);
/* The k largest or smallest along an axis, in order. */
SJ_API sj_error* sj_topk(sj_scope* s, const sj_tensor* x, int64_t k, int64_t axis, bool largest,
                         sj_tensor** values, sj_tensor** indices);
/* Where each value would go in a sorted vector: before its equals, or after them if `right`. */
SJ_API sj_tensor* sj_searchsorted(sj_scope* s, const sj_tensor* sorted, const sj_tensor* values,
                                  bool right);
SJ_API sj_tensor* sj_isin(sj_scope* s, const sj_tensor* x, const sj_tensor* candidates);
/* The shapes of these two depend on x, so they wait for it. `positions` has room for each axis. */
SJ_API sj_error* sj_nonzero(sj_scope* s, const sj_tensor* x, sj_tensor** positions, int64_t rank);
SJ_API sj_error* sj_unique(sj_scope* s, const sj_tensor* x, sj_tensor** values, sj_tensor** indices,
                           sj_tensor** inverse_indices, sj_tensor** counts);

/* ---- Reductions ----
 *
 * The order of a sum depends on its sizes and the device, and on nothing else. NaN wins a maximum
 * or minimum. Where a dtype is taken, SJ_NO_DTYPE means that of x, with integers widened to 64
 * bits. */

SJ_API sj_tensor* sj_sum(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         sj_dtype dtype, bool keepdims);
SJ_API sj_tensor* sj_prod(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                          sj_dtype dtype, bool keepdims);
SJ_API sj_tensor* sj_max(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         bool keepdims);
SJ_API sj_tensor* sj_min(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         bool keepdims);
SJ_API sj_tensor* sj_all(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         bool keepdims);
SJ_API sj_tensor* sj_any(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         bool keepdims);
SJ_API sj_tensor* sj_count_nonzero(sj_scope* s, const sj_tensor* x, const int64_t* axes,
                                   int64_t count, bool keepdims);
SJ_API sj_tensor* sj_mean(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                          bool keepdims);
SJ_API sj_tensor* sj_var(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         double correction, bool keepdims);
SJ_API sj_tensor* sj_std(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         double correction, bool keepdims);
/* The first position of the extreme, or of a NaN. The axis may be SJ_FLATTENED. */
SJ_API sj_tensor* sj_argmax(sj_scope* s, const sj_tensor* x, int64_t axis, bool keepdims);
SJ_API sj_tensor* sj_argmin(sj_scope* s, const sj_tensor* x, int64_t axis, bool keepdims);
SJ_API sj_tensor* sj_cumulative_sum(sj_scope* s, const sj_tensor* x, int64_t axis, sj_dtype dtype,
                                    bool include_initial);
SJ_API sj_tensor* sj_cumulative_prod(sj_scope* s, const sj_tensor* x, int64_t axis, sj_dtype dtype,
                                     bool include_initial);

SJ_API sj_tensor* sj_diff(sj_scope* s, const sj_tensor* x, int64_t order, int64_t axis);

/* ---- Contractions ---- */

SJ_API sj_tensor* sj_matmul(sj_scope* s, const sj_tensor* a, const sj_tensor* b);
SJ_API sj_tensor* sj_vecdot(sj_scope* s, const sj_tensor* a, const sj_tensor* b, int64_t axis);
SJ_API sj_tensor* sj_tensordot(sj_scope* s, const sj_tensor* a, const sj_tensor* b,
                               const int64_t* a_axes, const int64_t* b_axes, int64_t count);
/* Subscripts such as "bij,bjk->bik" or "...ii". */
SJ_API sj_tensor* sj_einsum(sj_scope* s, const char* subscripts, sj_tensor* const* operands,
                            int64_t count);

/* ---- Images ---- */

/* OpenCV's INTER_LINEAR and INTER_AREA, to within one level of an 8-bit image. */
enum { SJ_RESIZE_BILINEAR = 0, SJ_RESIZE_AREA = 1 };

/* The image is [height, width] or [..., height, width, channel]. The result has its dtype. */
SJ_API sj_tensor* sj_resize(sj_scope* s, const sj_tensor* image, int64_t height, int64_t width,
                            int32_t method);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_OPS_H_ */
