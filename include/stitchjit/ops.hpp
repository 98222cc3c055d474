// Ops and operators for C++. Include <stitchjit/stitchjit.hpp>.
#pragma once

#include <optional>
#include <stitchjit/core.hpp>
#include <utility>
#include <vector>

namespace sj {

#define STITCHJIT_UNARY(name) \
  inline Tensor name(Tensor x) { return detail::apply(sj_##name, std::move(x)); }

// Either operand may be a number.
#define STITCHJIT_BINARY(name)                                              \
  template <typename A, typename B>                                         \
    requires detail::Operands<A, B>                                         \
  Tensor name(A a, B b) {                                                   \
    const Context context = detail::context_of(a, b);                       \
    return detail::apply(sj_##name, detail::operand(context, std::move(a)), \
                         detail::operand(context, std::move(b)));           \
  }

#define STITCHJIT_OPERATOR(symbol, name)     \
  template <typename A, typename B>          \
    requires detail::Operands<A, B>          \
  Tensor operator symbol(A a, B b) {         \
    return name(std::move(a), std::move(b)); \
  }

// `x += y` assigns to x.
#define STITCHJIT_ASSIGNING(symbol, name)                            \
  STITCHJIT_OPERATOR(symbol, name)                                   \
  Tensor& operator symbol## = (Tensor & a, detail::Operand auto b) { \
    a.assign(name(a, std::move(b)));                                 \
    return a;                                                        \
  }

// Over the axes listed, or over all.
#define STITCHJIT_REDUCTION(name, ...)                                       \
  inline Tensor name(Tensor x, Integers axes, bool keepdims = false) {       \
    return detail::apply(sj_##name, std::move(x), axes.data(), axes.count(), \
                         __VA_ARGS__ __VA_OPT__(, ) keepdims);               \
  }                                                                          \
  inline Tensor name(Tensor x) {                                             \
    return detail::apply(sj_##name, std::move(x), nullptr, SJ_ALL_AXES,      \
                         __VA_ARGS__ __VA_OPT__(, ) false);                  \
  }

#define STITCHJIT_WITH_LIST(name)                                             \
  inline Tensor name(Tensor x, Integers list) {                               \
    return detail::apply(sj_##name, std::move(x), list.data(), list.count()); \
  }

#define SJ_UNARY_OP(name, summary) STITCHJIT_UNARY(name)
#define SJ_BINARY_OP(name, summary) STITCHJIT_BINARY(name)
#include <stitchjit/elementwise.def>

STITCHJIT_UNARY(round)
STITCHJIT_UNARY(relu)
STITCHJIT_UNARY(sigmoid)
STITCHJIT_UNARY(silu)
STITCHJIT_UNARY(softplus)
STITCHJIT_UNARY(gelu)
STITCHJIT_UNARY(gelu_tanh)
STITCHJIT_UNARY(zeros_like)
STITCHJIT_UNARY(ones_like)
STITCHJIT_UNARY(matrix_transpose)
STITCHJIT_UNARY(require_grad)
STITCHJIT_UNARY(detach)

STITCHJIT_BINARY(complex)
STITCHJIT_BINARY(matmul)
STITCHJIT_BINARY(isin)
STITCHJIT_BINARY(binary_cross_entropy_with_logits)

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
inline Tensor operator-(Tensor x) { return negative(std::move(x)); }
inline Tensor operator~(Tensor x) { return bitwise_invert(std::move(x)); }

STITCHJIT_REDUCTION(sum, SJ_NO_DTYPE)
STITCHJIT_REDUCTION(prod, SJ_NO_DTYPE)
STITCHJIT_REDUCTION(max)
STITCHJIT_REDUCTION(min)
STITCHJIT_REDUCTION(all)
STITCHJIT_REDUCTION(any)
STITCHJIT_REDUCTION(count_nonzero)
STITCHJIT_REDUCTION(mean)
STITCHJIT_REDUCTION(var, 0.0)

STITCHJIT_WITH_LIST(broadcast_to)
STITCHJIT_WITH_LIST(reshape)
STITCHJIT_WITH_LIST(permute_dims)
STITCHJIT_WITH_LIST(squeeze)
STITCHJIT_WITH_LIST(flip)
STITCHJIT_WITH_LIST(tile)

#undef STITCHJIT_UNARY
#undef STITCHJIT_BINARY
#undef STITCHJIT_OPERATOR
#undef STITCHJIT_ASSIGNING
#undef STITCHJIT_REDUCTION
#undef STITCHJIT_WITH_LIST

inline Tensor astype(Tensor x, sj_dtype dtype) {
  return detail::apply(sj_astype, std::move(x), dtype);
}
Tensor where(Tensor condition, detail::Operand auto a, detail::Operand auto b) {
  const Context context = condition.context();
  return detail::apply(sj_where, std::move(condition), detail::operand(context, std::move(a)),
                       detail::operand(context, std::move(b)));
}
Tensor clip(Tensor x, detail::Operand auto min, detail::Operand auto max) {
  const Context context = x.context();
  return detail::apply(sj_clip, std::move(x), detail::operand(context, std::move(min)),
                       detail::operand(context, std::move(max)));
}
inline Tensor expand_dims(Tensor x, int64_t axis) {
  return detail::apply(sj_expand_dims, std::move(x), axis);
}

// On one axis.
inline Tensor slice(Tensor x, int64_t axis, int64_t start, int64_t stop, int64_t step = 1) {
  return detail::apply(sj_slice, std::move(x), &axis, &start, &stop, &step, 1);
}
inline Tensor slice_update(Tensor x, Tensor values, int64_t axis, int64_t start, int64_t stop,
                           int64_t step = 1) {
  return detail::apply(sj_slice_update, std::move(x), &axis, &start, &stop, &step, 1,
                       std::move(values));
}
inline Tensor concat(const std::vector<Tensor>& tensors, int64_t axis = 0) {
  return detail::context_of(tensors).call(sj_concat, detail::handles(tensors).data(),
                                          std::ssize(tensors), axis);
}
inline Tensor stack(const std::vector<Tensor>& tensors, int64_t axis = 0) {
  return detail::context_of(tensors).call(sj_stack, detail::handles(tensors).data(),
                                          std::ssize(tensors), axis);
}
inline Tensor take(Tensor x, Tensor indices, int64_t axis) {
  return detail::apply(sj_take, std::move(x), std::move(indices), axis);
}
inline Tensor take_along_axis(Tensor x, Tensor indices, int64_t axis) {
  return detail::apply(sj_take_along_axis, std::move(x), std::move(indices), axis);
}
inline Tensor put(Tensor x, Tensor indices, Tensor values, int64_t axis) {
  return detail::apply(sj_put, std::move(x), std::move(indices), std::move(values), axis);
}
inline Tensor put_along_axis(Tensor x, Tensor indices, Tensor values, int64_t axis) {
  return detail::apply(sj_put_along_axis, std::move(x), std::move(indices), std::move(values),
                       axis);
}
inline Tensor add_at(Tensor x, Tensor indices, Tensor values, int64_t axis) {
  return detail::apply(sj_add_at, std::move(x), std::move(indices), std::move(values), axis);
}
inline Tensor add_along_axis(Tensor x, Tensor indices, Tensor values, int64_t axis) {
  return detail::apply(sj_add_along_axis, std::move(x), std::move(indices), std::move(values),
                       axis);
}

inline Tensor argmax(Tensor x, int64_t axis = SJ_FLATTENED, bool keepdims = false) {
  return detail::apply(sj_argmax, std::move(x), axis, keepdims);
}
inline Tensor argmin(Tensor x, int64_t axis = SJ_FLATTENED, bool keepdims = false) {
  return detail::apply(sj_argmin, std::move(x), axis, keepdims);
}
inline Tensor cumulative_sum(Tensor x, int64_t axis) {
  return detail::apply(sj_cumulative_sum, std::move(x), axis, SJ_NO_DTYPE, false);
}
inline Tensor cumulative_prod(Tensor x, int64_t axis) {
  return detail::apply(sj_cumulative_prod, std::move(x), axis, SJ_NO_DTYPE, false);
}

inline Tensor sort(Tensor x, int64_t axis = -1, bool descending = false) {
  return detail::apply(sj_sort, std::move(x), axis, descending);
}

inline Tensor argsort(Tensor x, int64_t axis = -1, bool descending = false) {
  return detail::apply(sj_argsort, std::move(x), axis, descending);
}

inline Tensor searchsorted(Tensor sorted, Tensor values, bool right = false) {
  return detail::apply(sj_searchsorted, std::move(sorted), std::move(values), right);
}

inline Tensor einsum(const std::string& subscripts, const std::vector<Tensor>& operands) {
  return detail::context_of(operands).call(sj_einsum, subscripts.c_str(),
                                           detail::handles(operands).data(), std::ssize(operands));
}

// ---- Training ----

inline Tensor softmax(Tensor x, int64_t axis = -1) {
  return detail::apply(sj_softmax, std::move(x), axis);
}
inline Tensor log_softmax(Tensor x, int64_t axis = -1) {
  return detail::apply(sj_log_softmax, std::move(x), axis);
}
inline Tensor layer_norm(Tensor x, std::optional<Tensor> weight = {},
                         std::optional<Tensor> bias = {}, double epsilon = 1e-5) {
  return detail::apply(sj_layer_norm, std::move(x), std::move(weight), std::move(bias), epsilon);
}
inline Tensor rms_norm(Tensor x, std::optional<Tensor> weight = {}, double epsilon = 1e-6) {
  return detail::apply(sj_rms_norm, std::move(x), std::move(weight), epsilon);
}
inline Tensor attention(Tensor query, Tensor key, Tensor value, std::optional<Tensor> mask = {},
                        bool causal = false) {
  return detail::apply(sj_attention, std::move(query), std::move(key), std::move(value),
                       std::move(mask), causal);
}
inline Tensor cross_entropy(Tensor logits, Tensor labels) {
  return detail::apply(sj_cross_entropy, std::move(logits), std::move(labels));
}
inline Tensor dropout(Tensor x, double rate, const Generator& generator) {
  return detail::apply(sj_dropout, std::move(x), rate, generator);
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
  check(sj_grad(loss.context().scope().get(), loss.get(), detail::handles(parameters).data(),
                std::ssize(made), flags, made.data()));
  return detail::adopt(loss.context(), made);
}

// Keeps the moments and the step count of a list of parameters.
class AdamW {
 public:
  explicit AdamW(std::vector<Tensor> parameters) : parameters_(std::move(parameters)) {
    for (const Tensor& parameter : parameters_) {
      const sj_dtype dtype = sj_dtype_promote(parameter.dtype(), SJ_FLOAT32);
      const Shape shape = parameter.shape();
      for (std::vector<Tensor>* const moments : {&first_moments_, &second_moments_}) {
        moments->push_back(parameter.context().call(sj_zeros, parameter.device(), dtype,
                                                    shape.data(), std::ssize(shape)));
      }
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
                              .weight_decay = 0.01,
                              .masters = nullptr};

 private:
  std::vector<Tensor> parameters_, first_moments_, second_moments_;
};

}  // namespace sj
