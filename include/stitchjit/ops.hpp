// Ops and operators for C++. Include <stitchjit/stitchjit.hpp>.
#pragma once

#include <optional>
#include <stitchjit/core.hpp>
#include <vector>

namespace sj {

#define STITCHJIT_UNARY(name) \
  inline Tensor name(const Tensor& x) { return x.context().call(sj_##name, x); }

// Either operand may be a number.
#define STITCHJIT_BINARY(name)                                                                \
  template <typename A, typename B>                                                           \
    requires detail::Operands<A, B>                                                           \
  Tensor name(const A& a, const B& b) {                                                       \
    const Context& context = detail::context_of(a, b);                                        \
    return context.call(sj_##name, detail::operand(context, a), detail::operand(context, b)); \
  }

#define STITCHJIT_OPERATOR(symbol, name)           \
  template <typename A, typename B>                \
    requires detail::Operands<A, B>                \
  Tensor operator symbol(const A& a, const B& b) { \
    return name(a, b);                             \
  }

// `x += y` assigns to x.
#define STITCHJIT_ASSIGNING(symbol, name)                                   \
  STITCHJIT_OPERATOR(symbol, name)                                          \
  Tensor& operator symbol## = (Tensor & a, const detail::Operand auto& b) { \
    a.assign(name(a, b));                                                   \
    return a;                                                               \
  }

// Over the axes listed, or over all.
#define STITCHJIT_REDUCTION(name, ...)                                                             \
  inline Tensor name(const Tensor& x, Integers axes, bool keepdims = false) {                      \
    return x.context().call(sj_##name, x, axes.data(), axes.count(),                               \
                            __VA_ARGS__ __VA_OPT__(, ) keepdims);                                  \
  }                                                                                                \
  inline Tensor name(const Tensor& x) {                                                            \
    return x.context().call(sj_##name, x, nullptr, SJ_ALL_AXES, __VA_ARGS__ __VA_OPT__(, ) false); \
  }

#define STITCHJIT_WITH_LIST(name)                                     \
  inline Tensor name(const Tensor& x, Integers list) {                \
    return x.context().call(sj_##name, x, list.data(), list.count()); \
  }

STITCHJIT_UNARY(abs)
STITCHJIT_UNARY(acos)
STITCHJIT_UNARY(acosh)
STITCHJIT_UNARY(asin)
STITCHJIT_UNARY(asinh)
STITCHJIT_UNARY(atan)
STITCHJIT_UNARY(atanh)
STITCHJIT_UNARY(bitwise_invert)
STITCHJIT_UNARY(ceil)
STITCHJIT_UNARY(cos)
STITCHJIT_UNARY(cosh)
STITCHJIT_UNARY(erf)
STITCHJIT_UNARY(exp)
STITCHJIT_UNARY(expm1)
STITCHJIT_UNARY(floor)
STITCHJIT_UNARY(isfinite)
STITCHJIT_UNARY(isinf)
STITCHJIT_UNARY(isnan)
STITCHJIT_UNARY(log)
STITCHJIT_UNARY(log10)
STITCHJIT_UNARY(log1p)
STITCHJIT_UNARY(log2)
STITCHJIT_UNARY(logical_not)
STITCHJIT_UNARY(negative)
STITCHJIT_UNARY(positive)
STITCHJIT_UNARY(reciprocal)
STITCHJIT_UNARY(round)
STITCHJIT_UNARY(rsqrt)
STITCHJIT_UNARY(sign)
STITCHJIT_UNARY(signbit)
STITCHJIT_UNARY(sin)
STITCHJIT_UNARY(sinh)
STITCHJIT_UNARY(sqrt)
STITCHJIT_UNARY(square)
STITCHJIT_UNARY(tan)
STITCHJIT_UNARY(tanh)
STITCHJIT_UNARY(trunc)
STITCHJIT_UNARY(relu)
STITCHJIT_UNARY(sigmoid)
STITCHJIT_UNARY(silu)
STITCHJIT_UNARY(gelu)
STITCHJIT_UNARY(zeros_like)
STITCHJIT_UNARY(ones_like)
STITCHJIT_UNARY(matrix_transpose)
STITCHJIT_UNARY(require_grad)
STITCHJIT_UNARY(detach)

STITCHJIT_BINARY(add)
STITCHJIT_BINARY(atan2)
STITCHJIT_BINARY(bitwise_and)
STITCHJIT_BINARY(bitwise_left_shift)
STITCHJIT_BINARY(bitwise_or)
STITCHJIT_BINARY(bitwise_right_shift)
STITCHJIT_BINARY(bitwise_xor)
STITCHJIT_BINARY(copysign)
STITCHJIT_BINARY(divide)
STITCHJIT_BINARY(equal)
STITCHJIT_BINARY(floor_divide)
STITCHJIT_BINARY(greater)
STITCHJIT_BINARY(greater_equal)
STITCHJIT_BINARY(hypot)
STITCHJIT_BINARY(less)
STITCHJIT_BINARY(less_equal)
STITCHJIT_BINARY(logaddexp)
STITCHJIT_BINARY(logical_and)
STITCHJIT_BINARY(logical_or)
STITCHJIT_BINARY(logical_xor)
STITCHJIT_BINARY(maximum)
STITCHJIT_BINARY(minimum)
STITCHJIT_BINARY(multiply)
STITCHJIT_BINARY(nextafter)
STITCHJIT_BINARY(not_equal)
STITCHJIT_BINARY(pow)
STITCHJIT_BINARY(remainder)
STITCHJIT_BINARY(subtract)
STITCHJIT_BINARY(matmul)

STITCHJIT_ASSIGNING(+, add)
STITCHJIT_ASSIGNING(-, subtract)
STITCHJIT_ASSIGNING(*, multiply)
STITCHJIT_ASSIGNING(/, divide)
STITCHJIT_ASSIGNING(%, remainder)
STITCHJIT_ASSIGNING(&, bitwise_and)
STITCHJIT_ASSIGNING(|, bitwise_or)
STITCHJIT_ASSIGNING(^, bitwise_xor)
STITCHJIT_OPERATOR(<<, bitwise_left_shift)
STITCHJIT_OPERATOR(>>, bitwise_right_shift)
STITCHJIT_OPERATOR(==, equal)
STITCHJIT_OPERATOR(!=, not_equal)
STITCHJIT_OPERATOR(<, less)
STITCHJIT_OPERATOR(<=, less_equal)
STITCHJIT_OPERATOR(>, greater)
STITCHJIT_OPERATOR(>=, greater_equal)
inline Tensor operator-(const Tensor& x) { return negative(x); }
inline Tensor operator~(const Tensor& x) { return bitwise_invert(x); }

STITCHJIT_REDUCTION(sum, SJ_NO_DTYPE)
STITCHJIT_REDUCTION(prod, SJ_NO_DTYPE)
STITCHJIT_REDUCTION(max)
STITCHJIT_REDUCTION(min)
STITCHJIT_REDUCTION(all)
STITCHJIT_REDUCTION(any)
STITCHJIT_REDUCTION(mean)
STITCHJIT_REDUCTION(var, 0.0)

STITCHJIT_WITH_LIST(broadcast_to)
STITCHJIT_WITH_LIST(reshape)
STITCHJIT_WITH_LIST(permute_dims)
STITCHJIT_WITH_LIST(squeeze)
STITCHJIT_WITH_LIST(flip)

#undef STITCHJIT_UNARY
#undef STITCHJIT_BINARY
#undef STITCHJIT_OPERATOR
#undef STITCHJIT_ASSIGNING
#undef STITCHJIT_REDUCTION
#undef STITCHJIT_WITH_LIST

inline Tensor astype(const Tensor& x, sj_dtype dtype) {
  return x.context().call(sj_astype, x, dtype);
}
Tensor where(const Tensor& condition, const detail::Operand auto& a,
             const detail::Operand auto& b) {
  const Context& context = condition.context();
  return context.call(sj_where, condition, detail::operand(context, a),
                      detail::operand(context, b));
}
Tensor clip(const Tensor& x, const detail::Operand auto& min, const detail::Operand auto& max) {
  const Context& context = x.context();
  return context.call(sj_clip, x, detail::operand(context, min), detail::operand(context, max));
}
inline Tensor expand_dims(const Tensor& x, int64_t axis) {
  return x.context().call(sj_expand_dims, x, axis);
}

// On one axis.
inline Tensor slice(const Tensor& x, int64_t axis, int64_t start, int64_t stop, int64_t step = 1) {
  return x.context().call(sj_slice, x, &axis, &start, &stop, &step, 1);
}
inline Tensor slice_update(const Tensor& x, const Tensor& values, int64_t axis, int64_t start,
                           int64_t stop, int64_t step = 1) {
  return x.context().call(sj_slice_update, x, &axis, &start, &stop, &step, 1, values);
}
inline Tensor concat(const std::vector<Tensor>& tensors, int64_t axis = 0) {
  return detail::context_of(tensors).call(sj_concat, detail::handles(tensors).data(),
                                          std::ssize(tensors), axis);
}
inline Tensor stack(const std::vector<Tensor>& tensors, int64_t axis = 0) {
  return detail::context_of(tensors).call(sj_stack, detail::handles(tensors).data(),
                                          std::ssize(tensors), axis);
}
inline Tensor take(const Tensor& x, const Tensor& indices, int64_t axis) {
  return x.context().call(sj_take, x, indices, axis);
}
inline Tensor take_along_axis(const Tensor& x, const Tensor& indices, int64_t axis) {
  return x.context().call(sj_take_along_axis, x, indices, axis);
}
inline Tensor put(const Tensor& x, const Tensor& indices, const Tensor& values, int64_t axis) {
  return x.context().call(sj_put, x, indices, values, axis);
}
inline Tensor put_along_axis(const Tensor& x, const Tensor& indices, const Tensor& values,
                             int64_t axis) {
  return x.context().call(sj_put_along_axis, x, indices, values, axis);
}
inline Tensor add_at(const Tensor& x, const Tensor& indices, const Tensor& values, int64_t axis) {
  return x.context().call(sj_add_at, x, indices, values, axis);
}
inline Tensor add_along_axis(const Tensor& x, const Tensor& indices, const Tensor& values,
                             int64_t axis) {
  return x.context().call(sj_add_along_axis, x, indices, values, axis);
}

inline Tensor argmax(const Tensor& x, int64_t axis = SJ_FLATTENED, bool keepdims = false) {
  return x.context().call(sj_argmax, x, axis, keepdims);
}
inline Tensor argmin(const Tensor& x, int64_t axis = SJ_FLATTENED, bool keepdims = false) {
  return x.context().call(sj_argmin, x, axis, keepdims);
}
inline Tensor cumulative_sum(const Tensor& x, int64_t axis) {
  return x.context().call(sj_cumulative_sum, x, axis, SJ_NO_DTYPE, false);
}
inline Tensor cumulative_prod(const Tensor& x, int64_t axis) {
  return x.context().call(sj_cumulative_prod, x, axis, SJ_NO_DTYPE, false);
}

// ---- Training ----

inline Tensor softmax(const Tensor& x, int64_t axis = -1) {
  return x.context().call(sj_softmax, x, axis);
}
inline Tensor log_softmax(const Tensor& x, int64_t axis = -1) {
  return x.context().call(sj_log_softmax, x, axis);
}
inline Tensor layer_norm(const Tensor& x, const std::optional<Tensor>& weight = {},
                         const std::optional<Tensor>& bias = {}, double epsilon = 1e-5) {
  return x.context().call(sj_layer_norm, x, weight, bias, epsilon);
}
inline Tensor rms_norm(const Tensor& x, const std::optional<Tensor>& weight = {},
                       double epsilon = 1e-5) {
  return x.context().call(sj_rms_norm, x, weight, epsilon);
}
inline Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, bool causal) {
  return query.context().call(sj_attention, query, key, value, causal);
}
inline Tensor cross_entropy(const Tensor& logits, const Tensor& labels) {
  return logits.context().call(sj_cross_entropy, logits, labels);
}
inline Tensor dropout(const Tensor& x, double rate, const Generator& generator) {
  return x.context().call(sj_dropout, x, rate, generator);
}
inline Tensor random_uniform(const Context& context, const Generator& generator, Integers shape,
                             sj_dtype dtype = SJ_FLOAT32) {
  return context.call(sj_random_uniform, context.device(), dtype, shape.data(), shape.count(),
                      generator);
}
inline Tensor random_normal(const Context& context, const Generator& generator, Integers shape,
                            sj_dtype dtype = SJ_FLOAT32) {
  return context.call(sj_random_normal, context.device(), dtype, shape.data(), shape.count(),
                      generator);
}

inline std::vector<Tensor> grad(const Tensor& loss, const std::vector<Tensor>& parameters,
                                int32_t flags = 0) {
  std::vector<sj_tensor*> made(parameters.size());
  std::vector<Tensor> gradients;
  gradients.reserve(made.size());
  check(sj_grad(loss.context().scope().get(), loss.get(), detail::handles(parameters).data(),
                std::ssize(made), flags, made.data()));
  for (sj_tensor* handle : made) gradients.emplace_back(loss.context(), handle);
  return gradients;
}

// Keeps the moments and the step count of a list of parameters.
class AdamW {
 public:
  explicit AdamW(std::vector<Tensor> parameters) : parameters_(std::move(parameters)) {
    for (const Tensor& parameter : parameters_) {
      const sj_dtype dtype = sj_dtype_promote(parameter.dtype(), SJ_FLOAT32);
      first_moments_.push_back(parameter.context().zeros(dtype, parameter.shape()));
      second_moments_.push_back(parameter.context().zeros(dtype, parameter.shape()));
    }
  }

  void step(const std::vector<Tensor>& gradients) {
    if (gradients.size() != parameters_.size()) {
      throw Error(SJ_ERROR_VALUE, "adamw_step: there must be one gradient for each parameter");
    }
    check(sj_adamw_step(&options, detail::handles(parameters_).data(),
                        detail::handles(gradients).data(), detail::handles(first_moments_).data(),
                        detail::handles(second_moments_).data(), std::ssize(gradients)));
    ++options.step;
  }

  sj_adamw_options options = {.struct_size = sizeof(sj_adamw_options),
                              .step = 1,
                              .learning_rate = 1e-3,
                              .beta1 = 0.9,
                              .beta2 = 0.999,
                              .epsilon = 1e-8,
                              .weight_decay = 0.01};

 private:
  std::vector<Tensor> parameters_, first_moments_, second_moments_;
};

}  // namespace sj
