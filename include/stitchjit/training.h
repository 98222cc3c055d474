/* Generators and optimisers. nn.h has the ops for training: layers, random numbers, gradients. */
#ifndef STITCHJIT_TRAINING_H_
#define STITCHJIT_TRAINING_H_

#include <stitchjit/core.h>
#include <stitchjit/nn.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The flags of sj_grad. */
enum {
  SJ_GRAD_RETAIN_GRAPH = 1, /* Keeps the tape, so that it can be walked again. */
  SJ_GRAD_CREATE_GRAPH = 2  /* Puts the gradients on the tape, and keeps the tape. */
};

/* ---- Generators of random numbers ----
 *
 * A draw depends only on the generator's seed and counter, which it advances when it is recorded.
 */

SJ_API sj_error* sj_generator_create(uint64_t seed, sj_generator** generator);
SJ_API sj_generator* sj_generator_retain(sj_generator* generator);
SJ_API void sj_generator_release(sj_generator* generator);
/* To save a generator's state, and to restore it. */
SJ_API uint64_t sj_generator_counter(const sj_generator* generator);
SJ_API void sj_generator_set_counter(sj_generator* generator, uint64_t counter);

/* A shortcut, as in views.h, for hosts that draw one number at a time. It gives what the op would
 * with no axes, in float64 or int64. `parameters` has room for two numbers. */
enum {
  SJ_DRAW_UNIFORM = 0,
  SJ_DRAW_NORMAL = 1,
  SJ_DRAW_EXPONENTIAL = 2,
  SJ_DRAW_INTEGER = 3, /* low, high */
  SJ_DRAW_GAMMA = 4,   /* alpha */
  SJ_DRAW_POISSON = 5, /* rate */
  SJ_DRAW_BINOMIAL = 6 /* trials, probability */
};
SJ_API bool sj_try_draw(sj_scope* scope, sj_generator* generator, int32_t distribution,
                        const double* parameters, double* result);

/* ---- Optimisers ---- */

typedef struct sj_adamw_options {
  int64_t struct_size;
  int64_t step; /* 1 for the first. */
  double learning_rate;
  double beta1;
  double beta2;
  double epsilon;
  double weight_decay;
  sj_tensor* const* masters; /* Null, or for each parameter null or its master copy. */
} sj_adamw_options;

/* Assigns new values to the parameters and to their two moments, which begin as zeros, and starts
 * computing them. First it starts the gradients and all else that this thread holds. If it fails,
 * it has changed none of them. A parameter whose gradient fails later, as on a bad label, keeps
 * its value and its moments too; that error shows when the gradient is read, or a loss that
 * it has spoilt too.
 *
 * A float16 or bfloat16 parameter is updated in a float32 master copy, and then rounded, so that
 * small updates add up. Its moments become float32 too. An element that you have changed since the
 * last step starts again from the value that you gave it. The library keeps the copy for as long as
 * you keep the moments. To save it in a checkpoint, keep it yourself: pass it in `masters`, at
 * first as float32 zeros.
 *
 * The update is in place if nothing else refers to the old values, so destroy the scope of the
 * forward pass first, keeping only the gradients and what you will read. */
SJ_API sj_error* sj_adamw_step(const sj_adamw_options* options, sj_tensor* const* parameters,
                               sj_tensor* const* gradients, sj_tensor* const* first_moments,
                               sj_tensor* const* second_moments, int64_t count);

typedef struct sj_sgd_options {
  int64_t struct_size;
  double learning_rate;
  double momentum;
  double weight_decay;
  int64_t nesterov;          /* 0 or 1. */
  sj_tensor* const* masters; /* As for AdamW. */
} sj_sgd_options;

/* The same for gradient descent. The velocities begin as zeros, and may be null without momentum.
 * A master copy that the library keeps then lasts as long as its parameter. */
SJ_API sj_error* sj_sgd_step(const sj_sgd_options* options, sj_tensor* const* parameters,
                             sj_tensor* const* gradients, sj_tensor* const* velocities,
                             int64_t count);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_TRAINING_H_ */
