/* Random numbers. Layers and losses. Gradients.
 *
 * Generated from schema/. Do not edit. */
#ifndef STITCHJIT_NN_H_
#define STITCHJIT_NN_H_

#include <stitchjit/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Random numbers ----
 *
 * A draw depends only on the seed and the counter of its generator. Recording the draw advances
 * the counter. */

/* Uniform random numbers from 0 up to, but without, 1. To leave out `device`, pass null, which
 * is the default one. */
SJ_API sj_tensor* sj_random_uniform(sj_scope* s, sj_device* device, sj_dtype dtype,
                                    const int64_t* shape, int64_t rank, sj_generator* generator);

/* Normal random numbers, with mean 0 and variance 1. To leave out `device`, pass null, which is
 * the default one. */
SJ_API sj_tensor* sj_random_normal(sj_scope* s, sj_device* device, sj_dtype dtype,
                                   const int64_t* shape, int64_t rank, sj_generator* generator);

/* Exponential random numbers, with mean 1. To leave out `device`, pass null, which is the
 * default one. */
SJ_API sj_tensor* sj_random_exponential(sj_scope* s, sj_device* device, sj_dtype dtype,
                                        const int64_t* shape, int64_t rank,
                                        sj_generator* generator);

/* Uniform random integers from `low` up to, but without, `high`. To leave out `device`, pass
 * null, which is the default one. */
SJ_API sj_tensor* sj_random_integers(sj_scope* s, sj_device* device, sj_dtype dtype,
                                     const int64_t* shape, int64_t rank, sj_generator* generator,
                                     int64_t low, int64_t high);

/* Random numbers of the gamma distribution with scale 1, and with a gradient by `alpha`.
 *
 * `alpha` is at least 0, and broadcasts to `shape`. */
SJ_API sj_tensor* sj_random_gamma(sj_scope* s, sj_generator* generator, const sj_tensor* alpha,
                                  const int64_t* shape, int64_t rank);

/* Random int64 counts of the Poisson distribution. `rate` is their mean, and broadcasts to
 * `shape`. */
SJ_API sj_tensor* sj_random_poisson(sj_scope* s, sj_generator* generator, const sj_tensor* rate,
                                    const int64_t* shape, int64_t rank);

/* Random int64 counts of successes in independent trials.
 *
 * The parameters broadcast to `shape`. */
SJ_API sj_tensor* sj_random_binomial(sj_scope* s, sj_generator* generator, const sj_tensor* trials,
                                     const sj_tensor* probability, const int64_t* shape,
                                     int64_t rank);

/* Random int64 counts of each outcome of independent trials, along an axis after `shape`.
 *
 * The outcomes lie along the last axis of `probabilities`, and the last takes what the others
 * leave. The other axes, and `trials`, broadcast to `shape`. */
SJ_API sj_tensor* sj_random_multinomial(sj_scope* s, sj_generator* generator,
                                        const sj_tensor* trials, const sj_tensor* probabilities,
                                        const int64_t* shape, int64_t rank);

/* The first `kept` of the int64 positions below `count`, in a random order. To leave out
 * `device`, pass null, which is the default one. */
SJ_API sj_tensor* sj_random_permutation(sj_scope* s, sj_device* device, sj_generator* generator,
                                        int64_t count, int64_t kept);

/* ---- Layers and losses ----
 *
 * These are compositions of the other ops, and fuse as yours would. Half types are computed in
 * float32, and rounded once. */

/* `max(x, 0)`. */
SJ_API sj_tensor* sj_relu(sj_scope* s, const sj_tensor* x);

/* `x` where it is positive, and `slope * x` elsewhere. */
SJ_API sj_tensor* sj_leaky_relu(sj_scope* s, const sj_tensor* x, double slope);

/* `log(1 + exp(x))`. */
SJ_API sj_tensor* sj_softplus(sj_scope* s, const sj_tensor* x);

/* The logistic function, `1 / (1 + exp(-x))`. */
SJ_API sj_tensor* sj_sigmoid(sj_scope* s, const sj_tensor* x);

/* `x * sigmoid(x)`. */
SJ_API sj_tensor* sj_silu(sj_scope* s, const sj_tensor* x);

/* The Gaussian error linear unit, in its exact form with erf. */
SJ_API sj_tensor* sj_gelu(sj_scope* s, const sj_tensor* x);

/* The Gaussian error linear unit, approximated with tanh. */
SJ_API sj_tensor* sj_gelu_tanh(sj_scope* s, const sj_tensor* x);

/* `exp(x)`, scaled to sum to 1 along an axis. */
SJ_API sj_tensor* sj_softmax(sj_scope* s, const sj_tensor* x, int64_t axis);

/* The logarithm of `softmax`, without its underflow. */
SJ_API sj_tensor* sj_log_softmax(sj_scope* s, const sj_tensor* x, int64_t axis);

/* Gives the last axis a mean of 0 and a variance of 1, and then scales and shifts it. To leave
 * out `weight` or `bias`, pass null. */
SJ_API sj_tensor* sj_layer_norm(sj_scope* s, const sj_tensor* x, const sj_tensor* weight,
                                const sj_tensor* bias, double epsilon);

/* Gives the last axis a mean square of 1, and then scales it. To leave out `weight`, pass null. */
SJ_API sj_tensor* sj_rms_norm(sj_scope* s, const sj_tensor* x, const sj_tensor* weight,
                              double epsilon);

/* The rows of `weight` that the indices name. A negative index makes the result fail. */
SJ_API sj_tensor* sj_embedding(sj_scope* s, const sj_tensor* indices, const sj_tensor* weight);

/* Zeroes each element with probability `rate`, and scales the others to keep the mean. */
SJ_API sj_tensor* sj_dropout(sj_scope* s, const sj_tensor* x, double rate, sj_generator* generator);

/* Scaled dot-product attention on [..., position, depth].
 *
 * `mask` broadcasts to [..., query, key]: bools say which keys are seen, and floats are added to
 * the scores. If `causal`, the queries are the last positions of the keys, and see none after
 * their own. A query that sees no key gives zeros. To leave out `mask`, pass null. */
SJ_API sj_tensor* sj_attention(sj_scope* s, const sj_tensor* query, const sj_tensor* key,
                               const sj_tensor* value, const sj_tensor* mask, bool causal);

/* The general form of `attention`, on [..., m, d], [..., n, d] and [..., n, e].
 *
 * The scores, [..., m, n], are multiplied by `scale`, or else by `1 / sqrt(d)`. Then `bias` is
 * added, and where the bools of `mask` are false they become `mask_value`, or else -inf. Both
 * broadcast to the scores, and `scale` and `mask_value` have no axes. With `grouped_heads`, axis
 * -3 holds heads, and adjacent query heads share a head of keys and values. A query whose scores
 * are all -inf gives NaN, or zeros if `zero_empty_rows`. The log-sum-exp has at least 32 bits.
 * To leave out `scale`, `bias`, `mask` or `mask_value`, pass null. `causal` is an SJ_CAUSAL_
 * constant. */
SJ_API sj_error* sj_scaled_dot_product_attention(sj_scope* s, const sj_tensor* query,
                                                 const sj_tensor* key, const sj_tensor* value,
                                                 const sj_tensor* scale, const sj_tensor* bias,
                                                 const sj_tensor* mask, const sj_tensor* mask_value,
                                                 int32_t causal, bool grouped_heads,
                                                 bool zero_empty_rows, sj_tensor** output,
                                                 sj_tensor** log_sum_exp);

/* The backward pass of `scaled_dot_product_attention`, from the gradient of its output.
 *
 * It computes the weights again from the forward pass's results, so no tape need keep them. If
 * the forward pass had a `mask`, pass it as a `bias` of 0 and -inf. To leave out `scale` or
 * `bias`, pass null. `causal` is an SJ_CAUSAL_ constant. */
SJ_API sj_error* sj_scaled_dot_product_attention_backward(sj_scope* s, const sj_tensor* gradient,
                                                          const sj_tensor* query,
                                                          const sj_tensor* key,
                                                          const sj_tensor* value,
                                                          const sj_tensor* output,
                                                          const sj_tensor* log_sum_exp,
                                                          const sj_tensor* scale,
                                                          const sj_tensor* bias, int32_t causal,
                                                          bool grouped_heads,
                                                          sj_tensor** query_gradient,
                                                          sj_tensor** key_gradient,
                                                          sj_tensor** value_gradient);

/* The loss of each integer label, in nats.
 *
 * The classes are the last axis of `logits`, and count from 0. Any other label makes the result
 * fail when it is computed. */
SJ_API sj_tensor* sj_cross_entropy(sj_scope* s, const sj_tensor* logits, const sj_tensor* labels);

/* The loss of each logit, in nats, for targets of the same shape between 0 and 1. */
SJ_API sj_tensor* sj_binary_cross_entropy_with_logits(sj_scope* s, const sj_tensor* logits,
                                                      const sj_tensor* targets);

/* ---- Gradients ---- */

/* The same value, as a fresh leaf of the gradient tape. Nothing is copied. */
SJ_API sj_tensor* sj_require_grad(sj_scope* s, const sj_tensor* x);

/* The same value, off the gradient tape. Nothing is copied. */
SJ_API sj_tensor* sj_detach(sj_scope* s, const sj_tensor* x);

/* The gradient of a loss with one element, for each parameter.
 *
 * A parameter that the loss does not depend on gets zeros. The tape is freed, unless `flags` has
 * an `SJ_GRAD_` constant that keeps it. `gradients` has exactly one place for each item of
 * `parameters`. */
SJ_API sj_error* sj_grad(sj_scope* s, const sj_tensor* loss, sj_tensor* const* parameters,
                         int64_t count, int32_t flags, sj_tensor** gradients);

/* Scales the gradients so that their joint 2-norm is at most `max_norm`.
 *
 * `norm` is the norm that they had before. `clipped` has exactly one place for each item of
 * `gradients`. */
SJ_API sj_error* sj_clip_grad_norm(sj_scope* s, sj_tensor* const* gradients, int64_t count,
                                   double max_norm, sj_tensor** clipped, sj_tensor** norm);

/* Starts computing `value`, and gives it off the tape, or gives `fallback` if it fails.
 *
 * The result has the dtype and shape of `fallback`. Assign it to a running statistic that a bad
 * batch must not spoil. */
SJ_API sj_tensor* sj_unless_failed(sj_scope* s, const sj_tensor* value, const sj_tensor* fallback);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_NN_H_ */
