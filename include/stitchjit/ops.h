/* Ops. Names and meanings are the array API standard's, and NumPy's where it is silent.
 *
 * Each op records its work and returns a new tensor at once, whose dtype and shape are known. A
 * negative axis counts from the end.
 *
 * An op with several results puts each where its pointer says, and a pointer to a single result
 * may be null. The results belong to the scope. On failure they are null.
 *
 * Generated from schema/. Do not edit. */
#ifndef STITCHJIT_OPS_H_
#define STITCHJIT_OPS_H_

#include <stitchjit/elementwise.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What `pad` puts before the elements 1 2 3. */
enum {
  SJ_PAD_CONSTANT = 0,  /* A given value. */
  SJ_PAD_EDGE = 1,      /* 1 1. */
  SJ_PAD_REFLECT = 2,   /* 3 2. */
  SJ_PAD_SYMMETRIC = 3, /* 2 1. */
  SJ_PAD_WRAP = 4       /* 2 3. */
};

/* How the elements of a segment are combined, and what an empty segment gives. */
enum {
  SJ_SEGMENT_SUM = 0,  /* 0. */
  SJ_SEGMENT_PROD = 1, /* 1. */
  SJ_SEGMENT_MAX = 2,  /* The least value of the dtype. */
  SJ_SEGMENT_MIN = 3,  /* The greatest value of the dtype. */
  SJ_SEGMENT_MEAN = 4  /* NaN. */
};

/* A norm of a matrix. The numbers are NumPy's names for them. */
enum {
  SJ_NORM_FROBENIUS = 0,    /* The root of the sum of squares. */
  SJ_NORM_NUCLEAR = 1,      /* The sum of the singular values. */
  SJ_NORM_MAX_COLUMN = 2,   /* 1: the largest sum of a column's magnitudes. */
  SJ_NORM_MIN_COLUMN = 3,   /* -1: the smallest such sum. */
  SJ_NORM_MAX_ROW = 4,      /* Infinity: the largest sum of a row's magnitudes. */
  SJ_NORM_MIN_ROW = 5,      /* Minus infinity: the smallest such sum. */
  SJ_NORM_MAX_SINGULAR = 6, /* 2: the largest singular value. */
  SJ_NORM_MIN_SINGULAR = 7  /* -2: the smallest singular value. */
};

/* How `resize` weights pixels. Each is within one level of OpenCV's on an 8-bit image. */
enum {
  SJ_RESIZE_BILINEAR = 0, /* As OpenCV's `INTER_LINEAR`. */
  SJ_RESIZE_AREA = 1      /* As OpenCV's `INTER_AREA`. */
};

/* How a Fourier transform of n points and its inverse are scaled. */
enum {
  SJ_FFT_NORM_BACKWARD = 0, /* The inverse is divided by n. */
  SJ_FFT_NORM_ORTHO = 1,    /* Both are divided by the square root of n. */
  SJ_FFT_NORM_FORWARD = 2   /* The transform is divided by n. */
};

/* Which of n keys each of m queries sees in attention. */
enum {
  SJ_CAUSAL_NONE = 0,        /* All. */
  SJ_CAUSAL_TOP_LEFT = 1,    /* Query i sees keys 0 to i, as in PyTorch. */
  SJ_CAUSAL_BOTTOM_RIGHT = 2 /* Query i sees keys 0 to i + n - m, as in `attention`. */
};

/* ---- Creation ----
 *
 * A tensor that is made from numbers alone takes no memory until a sync stores it. */

/* A tensor of zeros. To leave out `device`, pass null, which is the default one. */
SJ_API sj_tensor* sj_zeros(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                           int64_t rank);

/* A tensor of ones. To leave out `device`, pass null, which is the default one. */
SJ_API sj_tensor* sj_ones(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                          int64_t rank);

/* A tensor with one value throughout: a number, or a tensor with no axes. To leave out `device`,
 * pass null, which is the default one. */
SJ_API sj_tensor* sj_full(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                          int64_t rank, const sj_tensor* value);

/* Zeros, with the shape, dtype and device of `x`. */
SJ_API sj_tensor* sj_zeros_like(sj_scope* s, const sj_tensor* x);

/* Ones, with the shape, dtype and device of `x`. */
SJ_API sj_tensor* sj_ones_like(sj_scope* s, const sj_tensor* x);

/* The integers from `start` up to, but without, `stop`. To leave out `device`, pass null, which
 * is the default one. */
SJ_API sj_tensor* sj_arange(sj_scope* s, sj_device* device, sj_dtype dtype, int64_t start,
                            int64_t stop, int64_t step);

/* The real numbers from `start` up to, but without, `stop`. To leave out `device`, pass null,
 * which is the default one. */
SJ_API sj_tensor* sj_arange_real(sj_scope* s, sj_device* device, sj_dtype dtype, double start,
                                 double stop, double step);

/* Evenly spaced numbers. With `endpoint`, the last is `stop`. To leave out `device`, pass null,
 * which is the default one. */
SJ_API sj_tensor* sj_linspace(sj_scope* s, sj_device* device, sj_dtype dtype, double start,
                              double stop, int64_t count, bool endpoint);

/* Ones on diagonal `k`, and zeros elsewhere. Diagonal 0 is the main one, and 1 is above it. To
 * leave out `device`, pass null, which is the default one. */
SJ_API sj_tensor* sj_eye(sj_scope* s, sj_device* device, sj_dtype dtype, int64_t rows,
                         int64_t columns, int64_t k);

/* Each matrix, with zeros above diagonal `k`. */
SJ_API sj_tensor* sj_tril(sj_scope* s, const sj_tensor* x, int64_t k);

/* Each matrix, with zeros below diagonal `k`. */
SJ_API sj_tensor* sj_triu(sj_scope* s, const sj_tensor* x, int64_t k);

/* ---- Other elementwise ops ---- */

/* Converts to a dtype.
 *
 * From a float to an integer it truncates and saturates, and NaN gives 0. The only real dtype
 * that a complex number converts to is bool. */
SJ_API sj_tensor* sj_astype(sj_scope* s, const sj_tensor* x, sj_dtype dtype);

/* The elements of `a` where the condition holds, and of `b` elsewhere. */
SJ_API sj_tensor* sj_where(sj_scope* s, const sj_tensor* condition, const sj_tensor* a,
                           const sj_tensor* b);

/* Limits each element to a range, either end of which may be left out.
 *
 * The result has the dtype of `x`, unless only a bound is a float. To leave out `min` or `max`,
 * pass null. */
SJ_API sj_tensor* sj_clip(sj_scope* s, const sj_tensor* x, const sj_tensor* min,
                          const sj_tensor* max);

/* Rounds to the nearest integer, and halves to the even one. */
SJ_API sj_tensor* sj_round(sj_scope* s, const sj_tensor* x);

/* Complex numbers from their parts, which broadcast, and promote to float32 or float64. */
SJ_API sj_tensor* sj_complex(sj_scope* s, const sj_tensor* real, const sj_tensor* imag);

/* ---- Views ----
 *
 * These rearrange elements, and copy nothing. */

/* Repeats the elements to fill a shape. */
SJ_API sj_tensor* sj_broadcast_to(sj_scope* s, const sj_tensor* x, const int64_t* shape,
                                  int64_t rank);

/* The same elements in another shape. One size may be -1, and is then inferred.
 *
 * The result is a view, unless the shape merges unevenly spaced axes. */
SJ_API sj_tensor* sj_reshape(sj_scope* s, const sj_tensor* x, const int64_t* shape, int64_t rank);

/* Puts the axes in another order: axis i of the result is axis `axes[i]` of `x`. */
SJ_API sj_tensor* sj_permute_dims(sj_scope* s, const sj_tensor* x, const int64_t* axes,
                                  int64_t count);

/* Moves each axis of `source` to its place in `destination`. The others keep their order. */
SJ_API sj_tensor* sj_moveaxis(sj_scope* s, const sj_tensor* x, const int64_t* source,
                              const int64_t* destination, int64_t count);

/* Swaps the last two axes. */
SJ_API sj_tensor* sj_matrix_transpose(sj_scope* s, const sj_tensor* x);

/* Inserts an axis of size 1. */
SJ_API sj_tensor* sj_expand_dims(sj_scope* s, const sj_tensor* x, int64_t axis);

/* Removes some axes, each of which has size 1. */
SJ_API sj_tensor* sj_squeeze(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count);

/* Reverses the elements along some axes, or along all. To leave out `axes`, pass SJ_ALL_AXES as
 * the count. */
SJ_API sj_tensor* sj_flip(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count);

/* Each run of `size` neighbours along an axis, on a new last axis. The view is read-only. */
SJ_API sj_tensor* sj_sliding_windows(sj_scope* s, const sj_tensor* x, int64_t size, int64_t axis);

/* ---- Joining, padding and repeating ---- */

/* Joins tensors along an axis that they have. */
SJ_API sj_tensor* sj_concat(sj_scope* s, sj_tensor* const* tensors, int64_t count, int64_t axis);

/* Joins tensors along a new axis. */
SJ_API sj_tensor* sj_stack(sj_scope* s, sj_tensor* const* tensors, int64_t count, int64_t axis);

/* Adds `before[i]` and `after[i]` elements around each axis i.
 *
 * The constant mode fills with the scalar `value`, or with 0 if that is left out. To leave out
 * `value`, pass null. `mode` is an SJ_PAD_ constant. */
SJ_API sj_tensor* sj_pad(sj_scope* s, const sj_tensor* x, const int64_t* before,
                         const int64_t* after, int64_t count, int32_t mode, const sj_tensor* value);

/* Repeats the whole tensor along each axis. */
SJ_API sj_tensor* sj_tile(sj_scope* s, const sj_tensor* x, const int64_t* repetitions,
                          int64_t count);

/* Rotates the elements along an axis. Without `axis`, it rotates them in row-major order. To
 * leave out `axis`, pass SJ_FLATTENED. */
SJ_API sj_tensor* sj_roll(sj_scope* s, const sj_tensor* x, int64_t shift, int64_t axis);

/* Repeats each element along an axis, or of the flattened tensor.
 *
 * Unless `repeats` is a scalar, the op waits for its values. To leave out `axis`, pass
 * SJ_FLATTENED. */
SJ_API sj_tensor* sj_repeat(sj_scope* s, const sj_tensor* x, const sj_tensor* repeats,
                            int64_t axis);

/* The differences between neighbours, taken `order` times. */
SJ_API sj_tensor* sj_diff(sj_scope* s, const sj_tensor* x, int64_t order, int64_t axis);

/* ---- Picking and replacing ----
 *
 * An op that replaces elements returns a new tensor: to change `x`, assign the result to it. The
 * new values broadcast, and are cast to the dtype of `x`. A negative index counts from the end.
 * An index that is out of range makes the result fail when it is computed. */

/* A view of start:stop:step, as in Python, on each of some axes.
 *
 * Bounds are clamped, so the greatest and least integers stand for the two ends. By default the
 * axes are the first ones, and the steps are 1. To leave out `axes` or `steps`, pass null. */
SJ_API sj_tensor* sj_slice(sj_scope* s, const sj_tensor* x, const int64_t* axes,
                           const int64_t* starts, const int64_t* stops, const int64_t* steps,
                           int64_t count);

/* Replaces the part that `slice` would take. To leave out `axes` or `steps`, pass null. */
SJ_API sj_tensor* sj_slice_update(sj_scope* s, const sj_tensor* x, const int64_t* axes,
                                  const int64_t* starts, const int64_t* stops, const int64_t* steps,
                                  int64_t count, const sj_tensor* values);

/* Picks along an axis. The indices may have any shape, which takes the place of that axis. */
SJ_API sj_tensor* sj_take(sj_scope* s, const sj_tensor* x, const sj_tensor* indices, int64_t axis);

/* Picks along an axis. The indices have the rank of `x`, and broadcast on its other axes. */
SJ_API sj_tensor* sj_take_along_axis(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                                     int64_t axis);

/* Replaces the elements that `take` would pick. The last of equal indices wins. */
SJ_API sj_tensor* sj_put(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                         const sj_tensor* values, int64_t axis);

/* Replaces the elements that `take_along_axis` would pick. The last of equal indices wins. */
SJ_API sj_tensor* sj_put_along_axis(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                                    const sj_tensor* values, int64_t axis);

/* Adds the values, in order, to the elements that `take` would pick. */
SJ_API sj_tensor* sj_add_at(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                            const sj_tensor* values, int64_t axis);

/* Adds the values, in order, to the elements that `take_along_axis` would pick. */
SJ_API sj_tensor* sj_add_along_axis(sj_scope* s, const sj_tensor* x, const sj_tensor* indices,
                                    const sj_tensor* values, int64_t axis);

/* NumPy's `x[a, b, ...]`. It waits for any tensor of bools among the subscripts. */
SJ_API sj_tensor* sj_index(sj_scope* s, const sj_tensor* x, const sj_subscript* subscripts,
                           int64_t count);

/* Replaces the elements that `index` would pick.
 *
 * It waits for all tensors among the subscripts, so that a bad index is refused at once, unless
 * one value is assigned through one mask. */
SJ_API sj_tensor* sj_index_update(sj_scope* s, const sj_tensor* x, const sj_subscript* subscripts,
                                  int64_t count, const sj_tensor* values);

/* ---- Sorting, searching and sets ----
 *
 * Sorts are stable. NaN is the greatest value, the two zeros are equal, and complex numbers are
 * ordered by their real parts first. */

/* Sorts along an axis. The sort is stable, and NaN counts as the greatest value. */
SJ_API sj_tensor* sj_sort(sj_scope* s, const sj_tensor* x, int64_t axis, bool descending);

/* The positions that would sort an axis. */
SJ_API sj_tensor* sj_argsort(sj_scope* s, const sj_tensor* x, int64_t axis, bool descending);

/* Puts the element that sorts to position `kth` there, with none greater before it.
 *
 * None after it is less. The real numbers that are less keep their order, as do the greater. */
SJ_API sj_tensor* sj_partition(sj_scope* s, const sj_tensor* x, int64_t kth, int64_t axis);

/* The positions that would `partition` an axis. */
SJ_API sj_tensor* sj_argpartition(sj_scope* s, const sj_tensor* x, int64_t kth, int64_t axis);

/* The `k` largest or smallest elements along an axis, in order. */
SJ_API sj_error* sj_topk(sj_scope* s, const sj_tensor* x, int64_t k, int64_t axis, bool largest,
                         sj_tensor** values, sj_tensor** indices);

/* As `take` of the sorted axis at `ranks`, but quicker than a full sort. */
SJ_API sj_tensor* sj_order_statistics(sj_scope* s, const sj_tensor* x, const sj_tensor* ranks,
                                      int64_t axis);

/* Where each value would go in a sorted vector: before its equals, or after them if `right`. */
SJ_API sj_tensor* sj_searchsorted(sj_scope* s, const sj_tensor* sorted, const sj_tensor* values,
                                  bool right);

/* Whether each element is among the candidates. */
SJ_API sj_tensor* sj_isin(sj_scope* s, const sj_tensor* x, const sj_tensor* candidates);

/* For each axis, the positions of the elements that are not zero. It waits for `x`. `positions`
 * has exactly one place for each axis of `x`. */
SJ_API sj_error* sj_nonzero(sj_scope* s, const sj_tensor* x, sj_tensor** positions, int64_t rank);

/* The distinct values in order, where no NaN equals another. It waits for `x`. */
SJ_API sj_tensor* sj_unique_values(sj_scope* s, const sj_tensor* x);

/* The distinct values in order, where no NaN equals another. It waits for `x`.
 *
 * `indices` has the first position of each value in the flattened tensor, `inverse_indices` says
 * which value each element is, and `counts` says how often each value occurs. */
SJ_API sj_error* sj_unique(sj_scope* s, const sj_tensor* x, sj_tensor** values, sj_tensor** indices,
                           sj_tensor** inverse_indices, sj_tensor** counts);

/* How often each integer from 0 occurs in a vector, or the sum of its weights, in float64.
 *
 * It waits for `x`. To leave out `weights`, pass null. */
SJ_API sj_tensor* sj_bincount(sj_scope* s, const sj_tensor* x, const sj_tensor* weights,
                              int64_t min_length);

/* ---- Reductions and scans ----
 *
 * A reduction without `axes` reduces every axis. With `keepdims`, the reduced axes stay, with
 * size 1. The order of a sum depends on its sizes and the device, and on nothing else. */

/* The sum over some axes, or over all. Without `dtype`, integers are widened to 64 bits. To
 * leave out `axes`, pass SJ_ALL_AXES as the count. To leave out `dtype`, pass SJ_NO_DTYPE. */
SJ_API sj_tensor* sj_sum(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         sj_dtype dtype, bool keepdims);

/* The product over some axes, or over all. Without `dtype`, integers are widened to 64 bits. To
 * leave out `axes`, pass SJ_ALL_AXES as the count. To leave out `dtype`, pass SJ_NO_DTYPE. */
SJ_API sj_tensor* sj_prod(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                          sj_dtype dtype, bool keepdims);

/* The greatest element over some axes, or over all. NaN wins. To leave out `axes`, pass
 * SJ_ALL_AXES as the count. */
SJ_API sj_tensor* sj_max(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         bool keepdims);

/* The least element over some axes, or over all. NaN wins. To leave out `axes`, pass SJ_ALL_AXES
 * as the count. */
SJ_API sj_tensor* sj_min(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         bool keepdims);

/* Whether every element is true, over some axes or over all. To leave out `axes`, pass
 * SJ_ALL_AXES as the count. */
SJ_API sj_tensor* sj_all(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         bool keepdims);

/* Whether an element is true, over some axes or over all. To leave out `axes`, pass SJ_ALL_AXES
 * as the count. */
SJ_API sj_tensor* sj_any(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         bool keepdims);

/* log(sum(exp(x))) over some axes, or over all, without overflow. To leave out `axes`, pass
 * SJ_ALL_AXES as the count. */
SJ_API sj_tensor* sj_logsumexp(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                               bool keepdims);

/* How many elements are not zero, over some axes or over all. To leave out `axes`, pass
 * SJ_ALL_AXES as the count. */
SJ_API sj_tensor* sj_count_nonzero(sj_scope* s, const sj_tensor* x, const int64_t* axes,
                                   int64_t count, bool keepdims);

/* The mean over some axes, or over all. That of integers is float64. To leave out `axes`, pass
 * SJ_ALL_AXES as the count. */
SJ_API sj_tensor* sj_mean(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                          bool keepdims);

/* The variance over some axes, or over all. It divides by the count less `correction`. To leave
 * out `axes`, pass SJ_ALL_AXES as the count. */
SJ_API sj_tensor* sj_var(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         double correction, bool keepdims);

/* The square root of `var`. To leave out `axes`, pass SJ_ALL_AXES as the count. */
SJ_API sj_tensor* sj_std(sj_scope* s, const sj_tensor* x, const int64_t* axes, int64_t count,
                         double correction, bool keepdims);

/* The first position of the maximum, or of a NaN, along an axis or in the flattened tensor. To
 * leave out `axis`, pass SJ_FLATTENED. */
SJ_API sj_tensor* sj_argmax(sj_scope* s, const sj_tensor* x, int64_t axis, bool keepdims);

/* The first position of the minimum, or of a NaN, along an axis or in the flattened tensor. To
 * leave out `axis`, pass SJ_FLATTENED. */
SJ_API sj_tensor* sj_argmin(sj_scope* s, const sj_tensor* x, int64_t axis, bool keepdims);

/* The running sum along an axis, in the dtype of `sum`. `include_initial` prepends 0. To leave
 * out `dtype`, pass SJ_NO_DTYPE. */
SJ_API sj_tensor* sj_cumulative_sum(sj_scope* s, const sj_tensor* x, int64_t axis, sj_dtype dtype,
                                    bool include_initial);

/* The running product along an axis, in the dtype of `prod`. `include_initial` prepends 1. To
 * leave out `dtype`, pass SJ_NO_DTYPE. */
SJ_API sj_tensor* sj_cumulative_prod(sj_scope* s, const sj_tensor* x, int64_t axis, sj_dtype dtype,
                                     bool include_initial);

/* The running maximum along an axis. From the first NaN on, it is NaN. */
SJ_API sj_tensor* sj_cumulative_max(sj_scope* s, const sj_tensor* x, int64_t axis);

/* The running minimum along an axis. From the first NaN on, it is NaN. */
SJ_API sj_tensor* sj_cumulative_min(sj_scope* s, const sj_tensor* x, int64_t axis);

/* ---- Segments and bins ----
 *
 * Segment `i` of an axis has the elements from `offsets[i]` up to `offsets[i + 1]`. The offsets
 * must start at 0, never decrease, and end at the size of the axis. Otherwise the result fails
 * when it is computed. */

/* Reduces each segment of an axis to one element.
 *
 * The dtype is the one that the same reduction of a whole axis would have. `op` is an
 * SJ_SEGMENT_ constant. */
SJ_API sj_tensor* sj_segment_reduce(sj_scope* s, const sj_tensor* values, const sj_tensor* offsets,
                                    int32_t op, int64_t axis);

/* For each segment of a vector of indices, reduces the rows of `table` that they name.
 *
 * Each row is first multiplied by the weight of its index, so a sum is the product of a sparse
 * matrix in CSR form and the table. An empty segment gives 0, unless `op` is a product. A
 * negative index makes the result fail. To leave out `weights`, pass null. `op` is an
 * SJ_SEGMENT_ constant. */
SJ_API sj_tensor* sj_embedding_bag(sj_scope* s, const sj_tensor* table, const sj_tensor* indices,
                                   const sj_tensor* offsets, const sj_tensor* weights, int32_t op);

/* As `bincount`, but the result has a given length, so it does not wait for `bins`.
 *
 * The sums have the dtype of the weights. A bin outside the result makes the result fail. To
 * leave out `weights`, pass null. */
SJ_API sj_tensor* sj_sum_bins(sj_scope* s, const sj_tensor* bins, int64_t length,
                              const sj_tensor* weights);

/* ---- Contractions ---- */

/* The matrix product. Axes before the last two broadcast. */
SJ_API sj_tensor* sj_matmul(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The sum of conj(a) * b along an axis. The other axes broadcast. */
SJ_API sj_tensor* sj_vecdot(sj_scope* s, const sj_tensor* a, const sj_tensor* b, int64_t axis);

/* The sum of products over pairs of axes, one of `a` and one of `b`. */
SJ_API sj_tensor* sj_tensordot(sj_scope* s, const sj_tensor* a, const sj_tensor* b,
                               const int64_t* a_axes, const int64_t* b_axes, int64_t count);

/* A sum of products in NumPy's Einstein notation, such as "bij,bjk->bik" or "...ii".
 *
 * Of several operands, the pair with the smallest product is contracted first. */
SJ_API sj_tensor* sj_einsum(sj_scope* s, const char* subscripts, sj_tensor* const* operands,
                            int64_t count);

/* ---- Sampled signals ---- */

/* The dot product of `taps` with each window of the vector `x`. Nothing is conjugated.
 *
 * The windows start `before` elements ahead of `x`, and end `after` elements past it. Taps that
 * fall outside `x` are left out of the sum. There is at least one tap, and `x` is no shorter. */
SJ_API sj_tensor* sj_correlate(sj_scope* s, const sj_tensor* x, const sj_tensor* taps,
                               int64_t before, int64_t after);

/* Interpolates linearly, in double precision, between `values` at the ascending `knots`.
 *
 * Outside the knots the result is `left` or `right`, or without those the nearest value. To
 * leave out `left` or `right`, pass null. */
SJ_API sj_tensor* sj_interp(sj_scope* s, const sj_tensor* x, const sj_tensor* knots,
                            const sj_tensor* values, const sj_tensor* left, const sj_tensor* right);

/* ---- Images ---- */

/* Resizes [height, width] or [..., height, width, channel]. The result has the same dtype.
 * `method` is an SJ_RESIZE_ constant. */
SJ_API sj_tensor* sj_resize(sj_scope* s, const sj_tensor* image, int64_t height, int64_t width,
                            int32_t method);

/* ---- Fourier transforms ----
 *
 * Each transforms `axes`, which are distinct. By default they are all the axes, or the last ones
 * if there are fewer `lengths`. The signal is cropped, or padded with zeros, to a length on
 * each. A length of -1 leaves the axis as it is. Floats of up to 32 bits are transformed in
 * float32, and integers in float64. */

/* The discrete Fourier transform of a real or complex signal. To leave out `lengths` or `axes`,
 * pass null. `norm` is an SJ_FFT_NORM_ constant. */
SJ_API sj_tensor* sj_fftn(sj_scope* s, const sj_tensor* x, const int64_t* lengths,
                          int64_t lengths_count, const int64_t* axes, int64_t axes_count,
                          int32_t norm);

/* The inverse of `fftn`. To leave out `lengths` or `axes`, pass null. `norm` is an SJ_FFT_NORM_
 * constant. */
SJ_API sj_tensor* sj_ifftn(sj_scope* s, const sj_tensor* x, const int64_t* lengths,
                           int64_t lengths_count, const int64_t* axes, int64_t axes_count,
                           int32_t norm);

/* As `fftn` of a real signal, with only the first n / 2 + 1 of n bins on the last of `axes`. To
 * leave out `lengths` or `axes`, pass null. `norm` is an SJ_FFT_NORM_ constant. */
SJ_API sj_tensor* sj_rfftn(sj_scope* s, const sj_tensor* x, const int64_t* lengths,
                           int64_t lengths_count, const int64_t* axes, int64_t axes_count,
                           int32_t norm);

/* The inverse of `rfftn`. The `lengths` are those of the real result.
 *
 * Without them, m bins on the last of `axes` give 2 * (m - 1) samples. To leave out `lengths` or
 * `axes`, pass null. `norm` is an SJ_FFT_NORM_ constant. */
SJ_API sj_tensor* sj_irfftn(sj_scope* s, const sj_tensor* x, const int64_t* lengths,
                            int64_t lengths_count, const int64_t* axes, int64_t axes_count,
                            int32_t norm);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_OPS_H_ */
