/* Errors, contexts, scopes and tensors. constants.h has the error codes, dtypes and options.
 *
 * Handles are counted, may be used from any thread, and may be released in any order. Every
 * release accepts null and never waits. Only a scope serves one thread at a time.
 *
 * A call that returns sj_error* returns null on success, and otherwise an error for the caller to
 * release. A call that returns sj_tensor* never returns null: if it fails, the tensor carries the
 * error, and so does every tensor computed from it.
 *
 * A list is a pointer and a count. A struct that begins with its own size may grow at its end;
 * any other never changes. */
#ifndef STITCHJIT_CORE_H_
#define STITCHJIT_CORE_H_

#include <stdbool.h>
#include <stdint.h>
#include <stitchjit/constants.h>

#define SJ_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sj_error sj_error;
typedef struct sj_string sj_string;
typedef struct sj_context sj_context;
typedef struct sj_device sj_device;
typedef struct sj_scope sj_scope;
typedef struct sj_tensor sj_tensor;
typedef struct sj_generator sj_generator;

/* ---- Version ---- */

#define SJ_VERSION_MAJOR 0
#define SJ_VERSION_MINOR 1
#define SJ_VERSION_PATCH 0
#define SJ_VERSION (SJ_VERSION_MAJOR * 1000000 + SJ_VERSION_MINOR * 1000 + SJ_VERSION_PATCH)

/* The SJ_VERSION of the library that is loaded. */
SJ_API int32_t sj_version(void);

/* ---- Errors and text ---- */

/* SJ_OK and "" for null. The message is UTF-8, and lives as long as the error. */
SJ_API int32_t sj_error_code(const sj_error* error);
SJ_API const char* sj_error_message(const sj_error* error);
/* The errno behind an SJ_ERROR_IO, or 0. */
SJ_API int32_t sj_error_os_code(const sj_error* error);
SJ_API void sj_error_release(sj_error* error);

/* UTF-8, ending in a zero byte. */
SJ_API const char* sj_string_data(const sj_string* string);
SJ_API void sj_string_release(sj_string* string);

/* ---- Dtypes ---- */

/* In bytes. 0 if there is no such dtype. */
SJ_API int64_t sj_dtype_size(sj_dtype dtype);
/* The dtype of an op between tensors of these two. SJ_NO_DTYPE if either is none. */
SJ_API sj_dtype sj_dtype_promote(sj_dtype a, sj_dtype b);

/* The same, for a tensor and a scalar of the kind of `scalar`. */
SJ_API sj_dtype sj_dtype_promote_scalar(sj_dtype tensor, sj_dtype scalar);

/* ---- Contexts and devices ---- */

enum { SJ_DEFAULT = 0, SJ_ON = 1, SJ_OFF = 2 };

/* `options` may be null. A field left null or 0 takes its value from the environment variable of
 * its name, such as STITCHJIT_CACHE_DIR for `cache_dir`. `check` is SJ_DEFAULT, SJ_ON or SJ_OFF.
 * The context lives on while any of its scopes or tensors does. */
SJ_API sj_error* sj_context_create(const sj_context_options* options, sj_context** context);
SJ_API sj_context* sj_context_retain(sj_context* context);
SJ_API void sj_context_release(sj_context* context);

/* Devices are borrowed from their context, and named as in "cpu", "cpu:1", "cuda:0", "hip:0" and
 * "opencl:0". */
SJ_API sj_device* sj_context_default_device(sj_context* context);
SJ_API const char* sj_device_name(const sj_device* device);
/* Loads the one driver that the name needs. The error says why there is no such device. */
SJ_API sj_error* sj_context_find_device(sj_context* context, const char* name, sj_device** device);
/* These three load every driver. The CPUs come first, and past the last device is null. */
SJ_API int64_t sj_context_device_count(sj_context* context);
SJ_API sj_device* sj_context_device(sj_context* context, int64_t number);
/* A line for each device, and one with the reason for each driver or device that cannot be used. */
SJ_API sj_error* sj_context_describe_devices(sj_context* context, sj_string** text);

/* Starts computing every pending tensor that this thread holds. */
SJ_API sj_error* sj_context_evaluate(sj_context* context);
/* Waits for all work that has been started. */
SJ_API sj_error* sj_context_wait(sj_context* context);

/* Bounds the bytes that each device allocates. 0 removes the bound. */
SJ_API sj_error* sj_context_set_memory_limit(sj_context* context, int64_t bytes);

/* Ends the timeline of STITCHJIT_PROFILE, and unless `path` is null begins another. As there, rank
 * 1 of a job adds ".1" before the extension, and so on. */
SJ_API sj_error* sj_context_set_profile(sj_context* context, const char* path);

/* For hosts that must release a lock or hear signals while they wait. Whichever call is about to
 * block first calls `waiter`, on its own thread, which may use the library. The waiter polls with
 * sj_wait_for. It returns true to finish the wait, or false to make the call fail with
 * SJ_ERROR_INTERRUPTED while the work goes on. Set it before other threads use the context. */
typedef struct sj_wait sj_wait;
SJ_API void sj_context_set_waiter(sj_context* context, bool (*waiter)(void* user, sj_wait* wait),
                                  void* user);
/* Returns whether the wait is over. */
SJ_API bool sj_wait_for(sj_wait* wait, int64_t milliseconds);

/* Counters run from the creation of the context. Work still queued has not counted yet. If the
 * caller's struct is newer than the library's, `struct_size` is lowered to what was filled in. */
SJ_API sj_error* sj_context_stats(sj_context* context, sj_stats* stats);

/* ---- Scopes ----
 *
 * Every op takes a scope, which decides who releases its result, and whether the result is held
 * or a temporary. A sync stores the held tensors that it computes. It does not store a temporary,
 * which is what lets ops fuse; one that is used after all is computed again. */

/* Results are temporaries, and the scope releases them. Null for a null context or no memory. */
SJ_API sj_scope* sj_scope_create(sj_context* context);
/* Results are held, and the caller releases each: for hosts that count references. */
SJ_API sj_scope* sj_scope_create_manual(sj_context* context);
/* Results are temporaries, and the caller releases each: for hosts with a garbage collector. */
SJ_API sj_scope* sj_scope_create_collected(sj_context* context);
/* Releases the results that the scope owns. It can then be used again. */
SJ_API void sj_scope_clear(sj_scope* scope);
SJ_API void sj_scope_destroy(sj_scope* scope);

/* Whether ops in this scope go on the gradient tape. They do in a new scope. */
SJ_API void sj_scope_set_grad_enabled(sj_scope* scope, bool enabled);
SJ_API bool sj_scope_grad_enabled(const sj_scope* scope);

/* The device that null stands for, in any function that takes this scope and a device. In a new
 * scope, or after null, it is the context's default. */
SJ_API sj_error* sj_scope_set_default_device(sj_scope* scope, sj_device* device);
SJ_API sj_device* sj_scope_default_device(const sj_scope* scope);

/* Text for the late errors of this scope's next ops to quote, such as a line of the host's source.
 * Null for none. A context remembers 65,536 different labels, and ignores any more. */
SJ_API sj_error* sj_scope_set_label(sj_scope* scope, const char* label);

/* ---- Tensors ---- */

/* Copies a dense, row-major array. With a null device, here and in the next call, the tensor is on
 * the scope's default one, but moves as a scalar does to the device of a tensor that it meets. */
SJ_API sj_tensor* sj_tensor_from_host(sj_scope* scope, sj_device* device, sj_dtype dtype,
                                      const int64_t* shape, int64_t rank, const void* data);

/* Copies an array with a stride, in elements, for each of its axes. It need not be aligned. */
SJ_API sj_tensor* sj_tensor_from_host_strided(sj_scope* scope, sj_device* device, sj_dtype dtype,
                                              const int64_t* shape, const int64_t* strides,
                                              int64_t rank, const void* data);
/* Reads `data` in place, at any time until `deleter` is called, and never writes it. `strides`
 * count elements, and may be null for a dense array. The deleter may be null. It runs on a thread
 * of the library's, and not at all if this call fails. `data` is host memory, so a GPU takes a
 * copy. */
SJ_API sj_tensor* sj_tensor_borrow(sj_scope* scope, sj_device* device, sj_dtype dtype,
                                   const int64_t* shape, const int64_t* strides, int64_t rank,
                                   const void* data, void (*deleter)(void* user), void* user);

/* Another handle to the same value and tape. Only borrowed memory is copied, and at once. */
SJ_API sj_tensor* sj_copy(sj_scope* scope, const sj_tensor* x);
/* The same value, to be computed in row-major order into memory that no other tensor shares. If x
 * is a pending temporary, that costs no copy. */
SJ_API sj_tensor* sj_dense_copy(sj_scope* scope, const sj_tensor* x);

/* The same value on a device. An op refuses tensors on different ones. The transfer is an op too:
 * it runs at a sync, and passes gradients back. */
SJ_API sj_tensor* sj_to_device(sj_scope* scope, const sj_tensor* x, sj_device* device);

/* A scalar adopts the device and the dtype of the tensor that it meets in an op, unless it is of a
 * higher kind (bool, integer, float, complex). The result of any op, even between scalars, is a
 * tensor. A new value never causes a compile. */
SJ_API sj_tensor* sj_scalar_bool(sj_scope* scope, bool value);
SJ_API sj_tensor* sj_scalar_i64(sj_scope* scope, int64_t value);
SJ_API sj_tensor* sj_scalar_u64(sj_scope* scope, uint64_t value);
SJ_API sj_tensor* sj_scalar_f64(sj_scope* scope, double value);
SJ_API sj_tensor* sj_scalar_c128(sj_scope* scope, double real, double imag);

/* Both add a reference, and return their argument. sj_tensor_keep also marks the tensor held. */
SJ_API sj_tensor* sj_tensor_retain(sj_tensor* tensor);
SJ_API sj_tensor* sj_tensor_keep(sj_tensor* tensor);
SJ_API void sj_tensor_release(sj_tensor* tensor);
/* Releases each. It is faster for tensors that have long been unused, as a collector's have. */
SJ_API void sj_tensor_release_all(sj_tensor* const* tensors, int64_t count);

/* Gives `target` a new value, of any dtype and shape, atomically, and marks it held. Ops already
 * recorded keep the old value, whose buffer is reused if nothing else needs it. If `value` is known
 * to have failed, returns its error and changes nothing.
 *
 * A target that is a leaf of the tape becomes a fresh leaf. Any other takes over the value's tape,
 * so detach what goes into a running statistic. */
SJ_API sj_error* sj_tensor_assign(sj_tensor* target, const sj_tensor* value);

/* The tensor's error, if it is known by now. It neither starts nor waits for anything. */
SJ_API sj_error* sj_tensor_error(const sj_tensor* tensor);

/* For null, or a tensor whose op was refused, these give SJ_NO_DTYPE, -1, null or false. */
SJ_API sj_dtype sj_tensor_dtype(const sj_tensor* tensor);
SJ_API sj_device* sj_tensor_device(const sj_tensor* tensor);
SJ_API int64_t sj_tensor_element_count(const sj_tensor* tensor);
/* A negative axis counts from the end. */
SJ_API int64_t sj_tensor_size(const sj_tensor* tensor, int64_t axis);
/* Returns the rank, and writes as many sizes as `capacity` allows. */
SJ_API int64_t sj_tensor_shape(const sj_tensor* tensor, int64_t* shape, int64_t capacity);
SJ_API bool sj_tensor_requires_grad(const sj_tensor* tensor);
/* Whether sj_require_grad made this handle. */
SJ_API bool sj_tensor_is_leaf(const sj_tensor* tensor);

#define SJ_MAX_RANK 64

/* ---- Arguments of ops ---- */

/* As the count of a list of axes: all of them. */
#define SJ_ALL_AXES (-1)
/* As an axis: the one axis of the flattened tensor. */
#define SJ_FLATTENED INT64_MIN

/* One of the subscripts in NumPy's x[a, b, ...]. Its kind says which fields it uses. */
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

/* ---- Sync points ---- */

/* Starts computing the tensors, together, and returns. It waits only if much work is queued. */
SJ_API sj_error* sj_evaluate(sj_tensor* const* tensors, int64_t count);

/* Whether a read would return without waiting. It starts nothing. */
SJ_API bool sj_tensor_is_ready(const sj_tensor* tensor);

/* These three compute the tensor, wait for it, and return its error. */
SJ_API sj_error* sj_tensor_wait(const sj_tensor* tensor);
/* Writes it densely, in row-major order, to a buffer of `capacity` bytes. The buffer, here and
 * below, must not be memory that a tensor has borrowed. */
SJ_API sj_error* sj_tensor_read(const sj_tensor* tensor, void* data, int64_t capacity);
/* Writes it with a stride, in elements, for each of its axes. */
SJ_API sj_error* sj_tensor_read_strided(const sj_tensor* tensor, void* data, const int64_t* strides,
                                        int64_t rank);

/* Starts computing the tensor. Unless this call fails, `callback` then runs once, on a thread of
 * the library's, with null or an error to release. It may call the library. */
SJ_API sj_error* sj_tensor_when_ready(const sj_tensor* tensor,
                                      void (*callback)(void* user, sj_error* error), void* user);

/* Describes, without running it, what evaluating the tensors would do: the kernels, their loop
 * nests, why each fusion stopped, and why the last plan had to be built. */
SJ_API sj_error* sj_explain(sj_tensor* const* tensors, int64_t count, sj_string** text);
/* The same as a picture, in Graphviz's DOT language, with each kernel's ops in a box. */
SJ_API sj_error* sj_explain_dot(sj_tensor* const* tensors, int64_t count, sj_string** text);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_CORE_H_ */
