/* Tensors that see each other's writes, memory that is shared with other libraries, and elements.
 *
 * A view is a handle that shows part of another, its base. Reading it gives the elements that the
 * base has at that moment, and writing it changes the base. Ops that are already recorded keep the
 * values that they were given. A view keeps its base alive. */
#ifndef STITCHJIT_VIEWS_H_
#define STITCHJIT_VIEWS_H_

#include <stitchjit/core.h>
#include <stitchjit/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether this scope's ops give views wherever NumPy does. In a new scope they give values.
 *
 * The ops are sj_slice, sj_index without tensors, sj_permute_dims, sj_moveaxis,
 * sj_matrix_transpose, sj_expand_dims, sj_squeeze, sj_flip, sj_real, sj_imag, sj_broadcast_to,
 * sj_einsum of one operand that sums nothing, and sj_reshape unless it would merge axes that are
 * not evenly spaced. A broadcast is read-only. */
SJ_API void sj_scope_set_views_enabled(sj_scope* scope, bool enabled);

/* target[subscripts] = values, atomically, for any tensor. It costs what it touches, and waits as
 * sj_index_update does. Gradients pass through it as through sj_tensor_assign, but in a scope
 * without gradients the base keeps its place on the tape. sj_tensor_assign to a view, or to a
 * tensor that has views, is such a write, and needs a value of the same dtype and shape. */
SJ_API sj_error* sj_tensor_write(sj_tensor* target, sj_scope* scope, const sj_subscript* subscripts,
                                 int64_t count, const sj_tensor* values);

/* Whether one is a view of the other, or both of a third. They need not have elements in common. */
SJ_API bool sj_tensor_same_base(const sj_tensor* a, const sj_tensor* b);
SJ_API bool sj_tensor_is_writable(const sj_tensor* tensor);
/* Whether it shows memory of sj_tensor_borrow. Writing or sharing it gives it memory of its own. */
SJ_API bool sj_tensor_is_borrowed(const sj_tensor* tensor);
/* Refuses writes through this handle, and through the views that are taken of it from now on. Call
 * it before other threads have the handle. */
SJ_API sj_error* sj_tensor_make_read_only(sj_tensor* tensor);

/* Returns the rank, and writes as many strides as `capacity` allows, in elements. They are those of
 * sj_tensor_share, whatever layout the kernels use. */
SJ_API int64_t sj_tensor_strides(const sj_tensor* tensor, int64_t* strides, int64_t capacity);
/* A copy of x whose strides fall in the order of `axes`, as those of NumPy's column-major arrays do
 * for the axes in reverse. It moves nothing until it is written or shared. */
SJ_API sj_error* sj_tensor_copy_in_order(const sj_tensor* x, sj_scope* scope, const int64_t* axes,
                                         int64_t count, sj_tensor** copy);

/* Computes the tensor's base, waits for it, and gives the address of the tensor's first element in
 * host memory. Until `share` is released, the caller may read that memory and, if the tensor is
 * writable, write it. Each op on the base or its views then reads or writes it when it is called,
 * so such ops fuse less, and on a GPU each copies its operand. */
typedef struct sj_share sj_share;
SJ_API sj_error* sj_tensor_share(sj_tensor* tensor, void** data, sj_share** share);
SJ_API void sj_share_release(sj_share* share);

/* Shortcuts, for hosts that loop over single elements or small arrays. An element is the value of a
 * tensor with no axes on the device `cpu`, and needs no handle. Each `try` function gives the
 * same result as the general call that it names. If it returns false it has changed nothing, and
 * the caller makes that call. This happens when a tensor has yet to be computed, is on the tape or
 * on another device, or when the general call would fail. */
enum {
  SJ_ELEMENT_COMMITTED = 0,   /* It stays on its device. */
  SJ_ELEMENT_UNCOMMITTED = 1, /* It moves to the device of the other operand. */
  SJ_ELEMENT_HOST_SCALAR = 2  /* It also adopts that operand's dtype, as sj_scalar_f64 does. */
};
typedef struct sj_element {
  uint64_t bits; /* The element's bytes in memory, extended with zeros. */
  sj_dtype dtype;
  int32_t kind;
  uint64_t imaginary; /* For a complex dtype, `bits` is the real part and this is the other. */
} sj_element;

/* A tensor, or if that is null, an element. */
typedef struct sj_operand {
  sj_tensor* tensor;
  sj_element element;
} sj_operand;

/* As sj_index and sj_tensor_write. `index` has a position for each axis. A negative one counts from
 * the end. */
SJ_API bool sj_tensor_try_load(const sj_tensor* tensor, sj_scope* scope, const int64_t* index,
                               int64_t rank, sj_element* element);
SJ_API bool sj_tensor_try_store(sj_tensor* tensor, sj_scope* scope, const int64_t* index,
                                int64_t rank, const sj_element* element);

/* The number of an op's shortcut, or -1 if it has none. It is valid only in this process. Most
 * elementwise ops have one, such as "add", and so do "copy", "matmul", and "sum", "prod", "max" and
 * "min" of all axes. */
SJ_API int32_t sj_shortcut(const char* name);
/* As that op. A result with no axes is an element, and any other belongs to the scope as usual. */
SJ_API bool sj_try_apply(sj_scope* scope, int32_t shortcut, const sj_operand* operands,
                         int64_t count, sj_operand* result);
/* As an elementwise op on the tensor and the operand, whose result is written to the tensor. */
SJ_API bool sj_tensor_try_update(sj_tensor* tensor, sj_scope* scope, int32_t shortcut,
                                 const sj_operand* operand);

SJ_API sj_tensor* sj_tensor_from_element(sj_scope* s, const sj_element* element);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_VIEWS_H_ */
