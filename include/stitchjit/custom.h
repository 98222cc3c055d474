/* Ops with kernels of your own, and gradients of your own for ops that need no kernel.
 *
 * A call of a custom op is recorded, and its kernel runs later, in order, within a plan. The ops
 * before it and after it fuse as usual. A kernel must be a pure function of its arguments: it does
 * not run if nothing needs its results, and may run again if they were not stored.
 *
 * No callback may throw. A plug-in needs only the types here, and links to nothing. */
#ifndef STITCHJIT_CUSTOM_H_
#define STITCHJIT_CUSTOM_H_

#include <stitchjit/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Defining an op ---- */

enum {
  SJ_PARAMETER_INPUT = 1,
  SJ_PARAMETER_OUTPUT = 2,
  SJ_PARAMETER_INTEGER = 3,
  SJ_PARAMETER_REAL = 4,
  SJ_PARAMETER_BOOL = 5,  /* An integer that is 0 or 1. */
  SJ_PARAMETER_OBJECT = 6 /* A pointer that the library never follows. */
};

#define SJ_ANY_RANK (-1)

enum { SJ_UNSAVED = 1 /* The gradient does not need its value. */ };

typedef struct sj_parameter {
  const char* name;
  int32_t kind;
  /* These three are for an input or an output. */
  sj_dtype dtype; /* Not complex. SJ_NO_DTYPE for any. */
  int32_t rank;
  int32_t flags;         /* 0 or SJ_UNSAVED. */
  const char* type_name; /* Of an object, for bindings to check. May be null. */
} sj_parameter;

/* Dense, in row-major order, and aligned to its elements. */
typedef struct sj_array {
  void* data;     /* On the device, and on OpenCL a cl_mem. Null if the array is empty. */
  int64_t offset; /* In bytes, within a cl_mem. Otherwise 0. */
  int64_t* shape;
  int32_t rank;
  sj_dtype dtype;
} sj_array;

/* A call has one for each parameter. */
typedef union sj_argument {
  const sj_tensor* tensor; /* An input, as a caller gives it. */
  const int64_t* shape;    /* An output of a declared rank, likewise; or null for the rule's. */
  sj_array* array;         /* Either, as the op's callbacks get it. */
  int64_t integer;
  double real;
  void* object;
} sj_argument;

/* What a kernel or a shape rule gets. It is valid until that returns. */
typedef struct sj_call {
  int64_t struct_size;
  void* user;
  const sj_argument* arguments;
  void* stream; /* A kernel's CUstream, hipStream_t or cl_command_queue. Otherwise null. */
  /* Makes the call fail, with an SJ_ERROR_ code and a message that is copied. */
  void (*fail)(const struct sj_call* call, int32_t code, const char* message);
} sj_call;

struct sj_op_definition;

/* What a gradient gets. It is valid until that returns. Its lists count only inputs, or only
 * outputs. */
typedef struct sj_backward {
  int64_t struct_size;
  void* user;
  sj_scope* scope; /* For the gradient's ops. It owns the tensors here. */
  int64_t input_count, output_count;
  sj_tensor* const* inputs; /* Null where unsaved, as are outputs. */
  sj_tensor* const* outputs;
  sj_tensor* const* output_gradients; /* Null for an output that is not a float. */
  const bool* wanted;
  sj_tensor** input_gradients; /* To be set, and not taken over. One that stays null is zero. */
  void (*fail)(const struct sj_backward* backward, int32_t code, const char* message);
  /* These two are null unless it is a custom op's. First its arguments, whose arrays have no data.
   */
  const sj_argument* arguments;
  /* Then sj_custom_call, for a plug-in. The op's objects stay alive for this call too. On failure
   * it makes the gradient fail, and returns false. The definition's deleter is not called. */
  bool (*call)(const struct sj_backward* backward, const struct sj_op_definition* op,
               const sj_argument* arguments, sj_tensor** results);
} sj_backward;

typedef struct sj_op_definition {
  int64_t struct_size;
  const char* name;
  const sj_parameter* parameters; /* Up to 256, of which at least one is an output. */
  int64_t parameter_count;

  /* Runs as a call is recorded, so no array has data. It writes each output's shape, which has room
   * for SJ_MAX_RANK sizes, and the rank and dtype where those are not declared. If it is null,
   * callers give the shapes. */
  void (*shape_rule)(const sj_call* call);

  /* Any kernel may be null. Outputs start zeroed, and inputs must not be written. A kernel runs on
   * any thread, and must not call the library. A fork or an exit waits for it, so it must not
   * need a lock that the thread which forks or exits may hold. On a GPU it only queues work on the
   * stream, whose device is current. If it fails, so do its outputs and all that depends on them.
   */
  void (*cpu)(const sj_call* call);
  void (*cuda)(const sj_call* call);
  void (*hip)(const sj_call* call);
  void (*opencl)(const sj_call* call);

  /* Runs within sj_grad, on its thread, and records ops. If it is null, sj_grad refuses to pass
   * through the op. */
  void (*gradient)(const sj_backward* backward);

  void* user;
  void (*deleter)(void* user); /* May be null. Deleters are as that of sj_tensor_borrow. */
} sj_op_definition;

/* It belongs to no context. The work recorded with it keeps it alive. */
typedef struct sj_custom_op sj_custom_op;

/* Copies the definition, with its parameters and names. */
SJ_API sj_error* sj_custom_op_create(const sj_op_definition* definition, sj_custom_op** op);
SJ_API sj_custom_op* sj_custom_op_retain(sj_custom_op* op);
SJ_API void sj_custom_op_release(sj_custom_op* op);
/* That copy, or null for null. */
SJ_API const sj_op_definition* sj_custom_op_definition(const sj_custom_op* op);

/* ---- Plug-ins ---- */

/* A plug-in is a shared library that exports a function of this type as "stitchjit_plugin_op". It
 * gives the ops by number, from 0, and then null. It may be opened many times, so their deleters
 * are never called. */
typedef const sj_op_definition* sj_plugin_entry(int64_t number);

typedef struct sj_plugin sj_plugin;

/* Runs the library's code, so open only what you would run as a program. It is never unloaded. */
SJ_API sj_error* sj_plugin_open(const char* path, sj_plugin** plugin);
/* Borrowed. Null past the last. */
SJ_API sj_custom_op* sj_plugin_op(const sj_plugin* plugin, int64_t number);
SJ_API void sj_plugin_close(sj_plugin* plugin);

/* ---- Calling ---- */

/* Records a call, on the inputs' device if `device` is null. The results are as those of sj_grad.
 * Objects must stay alive and unchanged until `deleter`, which may be null, is called. */
SJ_API sj_error* sj_custom_call(sj_scope* s, const sj_custom_op* op, sj_device* device,
                                const sj_argument* arguments, int64_t count,
                                void (*deleter)(void* user), void* user, sj_tensor** results,
                                int64_t result_count);

/* Each result is one of `outputs`, but on the tape it comes from `inputs` by way of `gradient`, and
 * from nothing else. That adds no op, so it all fuses as before. None may be complex. */
SJ_API sj_error* sj_custom_gradient(sj_scope* s, sj_tensor* const* inputs, int64_t input_count,
                                    sj_tensor* const* outputs, int64_t output_count,
                                    void (*gradient)(const sj_backward* backward),
                                    void (*deleter)(void* user), void* user, sj_tensor** results);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_CUSTOM_H_ */
