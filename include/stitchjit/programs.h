/* Programs: lists of op calls that run, by one call, at any size.
 *
 * A program is built here, imported from ONNX, or loaded from an export. Running it records its
 * calls as if you had made them, so they fuse with what comes before and after, and gradients flow
 * through them. A program is immutable, keeps its context alive, and may run on several threads. */
#ifndef STITCHJIT_PROGRAMS_H_
#define STITCHJIT_PROGRAMS_H_

#include <stitchjit/core.h>
#include <stitchjit/training.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sj_program sj_program;

/* In a shape: a size that each run chooses. */
#define SJ_DYNAMIC (-1)

/* ---- Running ---- */

SJ_API sj_program* sj_program_retain(sj_program* program);
SJ_API void sj_program_release(sj_program* program);

/* Where its constants are, and its inputs must be. */
SJ_API sj_device* sj_program_device(const sj_program* program);
/* What its random ops draw from, borrowed. The seed is 0. ONNX nodes have streams of their own. */
SJ_API sj_generator* sj_program_generator(const sj_program* program);

/* Inputs and outputs go by number, from 0. Past the last, these give null, SJ_NO_DTYPE or -1. Text
 * lives as long as the program. */
SJ_API int64_t sj_program_input_count(const sj_program* program);
SJ_API int64_t sj_program_output_count(const sj_program* program);
SJ_API const char* sj_program_input_name(const sj_program* program, int64_t input);
SJ_API const char* sj_program_output_name(const sj_program* program, int64_t output);
SJ_API sj_dtype sj_program_input_dtype(const sj_program* program, int64_t input);
/* As sj_tensor_shape, with SJ_DYNAMIC among the sizes. -1 for an input of any rank. */
SJ_API int64_t sj_program_input_shape(const sj_program* program, int64_t input, int64_t* shape,
                                      int64_t capacity);
/* The name of a dynamic size, or null if it has none. */
SJ_API const char* sj_program_input_size_name(const sj_program* program, int64_t input,
                                              int64_t axis);

/* Records the program on the inputs, which are in its own order if `names` is null. The outputs
 * belong to the scope, as any op's results do; on failure they are null. It starts nothing, and
 * waits only where a size depends on data. Evaluate the outputs together, to share their work.
 * An ONNX input that has an initializer is not counted among the inputs, but may be named here. */
SJ_API sj_error* sj_program_run(sj_scope* s, const sj_program* program, const char* const* names,
                                sj_tensor* const* inputs, int64_t input_count, sj_tensor** outputs,
                                int64_t output_count);

/* ---- Building ----
 *
 * A builder serves one thread at a time. Once a call on it has failed, the rest do nothing and give
 * SJ_NONE, and sj_builder_finish returns that first error. */

typedef struct sj_builder sj_builder;

/* Names a tensor, a size, a real number, a text or a list, within one builder. */
typedef int64_t sj_value;
/* A null pointer, as an argument. */
#define SJ_NONE 0

SJ_API sj_error* sj_builder_create(sj_device* device, sj_builder** builder);
SJ_API void sj_builder_destroy(sj_builder* builder);
/* The first error so far. */
SJ_API sj_error* sj_builder_error(const sj_builder* builder);

/* `size_names` is null, or has a name or null for each axis. A named size is dynamic, and a run
 * refuses inputs on which it differs. */
SJ_API sj_value sj_builder_input(sj_builder* builder, const char* name, sj_dtype dtype,
                                 const int64_t* shape, const char* const* size_names, int64_t rank);
SJ_API sj_value sj_builder_named_size(sj_builder* builder, const char* name);
/* The value that the tensor has now, off the tape. */
SJ_API sj_value sj_builder_constant(sj_builder* builder, const sj_tensor* tensor);
/* A fixed size. It also serves as an axis, a flag, a dtype or any other integer. */
SJ_API sj_value sj_builder_integer(sj_builder* builder, int64_t integer);
SJ_API sj_value sj_builder_real(sj_builder* builder, double real);
SJ_API sj_value sj_builder_text(sj_builder* builder, const char* text);
/* Of tensors, or of sizes. */
SJ_API sj_value sj_builder_list(sj_builder* builder, const sj_value* items, int64_t count);

/* Appends a call, and returns its first result. Unless `results` is null, it gets them all.
 *
 * `op` is the name, without "sj_", of a function that takes a scope and gives tensors, other than
 * those that take a host's memory or code, a file or another device. The arguments are the
 * function's own, in order, but for its scope, device, generator, the counts of its lists and the
 * places for its results. Any integer may be a size. A list of axes that is SJ_NONE means all of
 * them. A list of subscripts has five items for each: the fields of sj_subscript.
 *
 * Programs also have these ops, whose results are sizes:
 *
 *   size(x, axis)
 *   item(x)         The one element of an integer or bool tensor. A run waits for it, if it must.
 *   size_add(a, b), size_subtract, size_multiply, size_floor_divide, size_remainder, size_minimum,
 *   size_maximum    As in Python. A run refuses an overflow.
 *   size_equal(a, b), size_less
 *                   1 or 0.
 *
 * these, which write through a view:
 *
 *   index_map(x)    The row-major position of each element of x. Take a view of it with the ops
 *                   that views.h lists, to say where a write goes.
 *   write(x, map, values)
 *                   A new tensor: x, with the values at the positions of that view.
 *
 * and these, with no result:
 *
 *   require(size, text)
 *                   Fails a run with that text if the size is 0.
 *   seed(size)      The rest of the run draws from a new generator with that seed. */
SJ_API sj_value sj_builder_append(sj_builder* builder, const char* op, const sj_value* arguments,
                                  int64_t count, sj_value* results, int64_t result_count);
/* Text for the errors of the next calls to quote. Null for none. */
SJ_API void sj_builder_set_label(sj_builder* builder, const char* label);

/* Calls appended after the first of these run if the size is nonzero, and those after the second if
 * not. Each branch ends with equally many values, and only `results` may be used after them. */
SJ_API void sj_builder_if(sj_builder* builder, sj_value condition);
SJ_API void sj_builder_else(sj_builder* builder, const sj_value* values, int64_t count);
SJ_API void sj_builder_end_if(sj_builder* builder, const sj_value* values, int64_t count,
                              sj_value* results);

SJ_API void sj_builder_output(sj_builder* builder, const char* name, sj_value tensor);
/* Makes a program of the calls so far, and starts computing those that need no input. */
SJ_API sj_error* sj_builder_finish(const sj_builder* builder, sj_program** program);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_PROGRAMS_H_ */
