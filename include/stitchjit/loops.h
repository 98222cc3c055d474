/* Loops, whose body is recorded and planned once for any number of turns.
 *
 * A loop has carries, which each turn replaces, and scanned tensors, of which each turn gets one
 * row. Its body takes the carries and then those rows. It gives the next carries and then its
 * outputs. The loop's results are the last carries, and then each output, with the rows of all
 * turns stacked along a new first axis. The body may also use any other tensor, and gradients reach
 * that too. */
#ifndef STITCHJIT_LOOPS_H_
#define STITCHJIT_LOOPS_H_

#include <stitchjit/core.h>
#include <stitchjit/programs.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The first turn has the last row, of the scanned tensors and of the stacks. */
#define SJ_LOOP_REVERSE 1
/* The first carry is one bool, and the loop ends early, before a turn, if that is false. The stacks
 * have a row for each turn that ran. If there are stacks or gradients, recording the loop waits to
 * learn that number. */
#define SJ_LOOP_WHILE 2

/* Records one turn in `s`, and stores its results. It may leave an output null, whose stack is then
 * null. It keeps no tensor that depends on its arguments. It returns false, or stores a tensor that
 * holds an error, to fail. */
typedef bool sj_loop_body(sj_scope* s, sj_tensor* const* arguments, sj_tensor** results,
                          void* user);

/* `length` is the number of turns, or with SJ_LOOP_WHILE the most. It may be SJ_DYNAMIC if there is
 * a scanned tensor or a condition. The body has as many results as the loop.
 *
 * The body is called once, on tensors that have no elements yet. If that call fails, reads such a
 * tensor, draws random numbers, writes to a tensor that it did not make, or changes a carry's
 * dtype, shape or device, the body is called again for each turn, and the results are those of a
 * plain loop. */
SJ_API sj_error* sj_scan(sj_scope* s, sj_loop_body* body, void* user, sj_tensor* const* carries,
                         int64_t carry_count, sj_tensor* const* scanned, int64_t scanned_count,
                         int64_t length, int32_t flags, sj_tensor** results, int64_t result_count);

/* The same in a program. Calls appended between these two are the body, and `arguments` gets a
 * value for each carry and scanned tensor. `length` is a size or SJ_NONE. Of the values made in the
 * body, none may be used after it. */
SJ_API void sj_builder_loop(sj_builder* builder, const sj_value* carries, int64_t carry_count,
                            const sj_value* scanned, int64_t scanned_count, sj_value length,
                            int32_t flags, sj_value* arguments);
SJ_API void sj_builder_end_loop(sj_builder* builder, const sj_value* values, int64_t count,
                                sj_value* results);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_LOOPS_H_ */
