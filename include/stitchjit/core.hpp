// Errors, contexts and tensors for C++. Include <stitchjit/stitchjit.hpp>.
#pragma once

#include <stitchjit/stitchjit.h>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace sj {

class Error : public std::runtime_error {
 public:
  Error(int32_t code, const std::string& message) : std::runtime_error(message), code_(code) {}
  int32_t code() const { return code_; }

 private:
  int32_t code_;
};

// Throws and releases the error, if there is one.
inline void check(sj_error* error) {
  const std::unique_ptr<sj_error, decltype(&sj_error_release)> owned(error, sj_error_release);
  if (error != nullptr) throw Error(sj_error_code(error), sj_error_message(error));
}

template <typename T>
concept Number = std::is_arithmetic_v<T> && sizeof(T) <= 8;

template <Number T>
inline constexpr sj_dtype dtype_of =
    std::same_as<T, bool>    ? SJ_BOOL
    : std::floating_point<T> ? (sizeof(T) == 4 ? SJ_FLOAT32 : SJ_FLOAT64)
                             : (std::is_signed_v<T> ? SJ_INT8 : SJ_UINT8) + (sizeof(T) > 1) +
                                   (sizeof(T) > 2) + (sizeof(T) > 4);

using Shape = std::vector<int64_t>;

// A list of integers as an argument: `{2, 3}`, or a Shape.
class Integers : public std::span<const int64_t> {
 public:
  Integers() = default;
  Integers(std::initializer_list<int64_t> list) : span(list.begin(), list.size()) {}
  Integers(const Shape& list) : span(list) {}
  int64_t count() const { return static_cast<int64_t>(size()); }
};

// Ops on this thread stay off the gradient tape while one lives.
class NoGrad {
 public:
  NoGrad() { ++depth(); }
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;
  ~NoGrad() { --depth(); }
  static bool active() { return depth() > 0; }

 private:
  static int& depth() {
    static thread_local int count = 0;
    return count;
  }
};

class Tensor;

// Copies share one context. Like its tensors, it may be used from any thread.
class Context {
 public:
  explicit Context(sj_context_options options = {}) {
    options.struct_size = sizeof options;
    sj_context* context = nullptr;
    check(sj_context_create(&options, &context));
    handle_.reset(context, sj_context_release);
  }

  // Takes over one reference.
  explicit Context(sj_context* handle) : handle_(handle, sj_context_release) {}

  sj_context* get() const { return handle_.get(); }
  sj_device* device() const { return sj_context_default_device(get()); }
  sj_device* device(const std::string& name) const {
    sj_device* found = nullptr;
    check(sj_context_find_device(get(), name.c_str(), &found));
    return found;
  }

  // Calls any C function that takes a scope and returns a tensor: `context.call(sj_tril, x, 0)`.
  template <typename Op, typename... Arguments>
  Tensor call(Op op, const Arguments&... arguments) const;

  Tensor tensor(sj_dtype dtype, Integers shape, const void* data) const;
  template <Number T>
  Tensor tensor(const std::vector<T>& values, Integers shape) const;
  template <Number T>
  Tensor tensor(const std::vector<T>& values) const;
  template <Number T>
  Tensor scalar(T value) const;
  Tensor zeros(sj_dtype dtype, Integers shape) const;
  Tensor ones(sj_dtype dtype, Integers shape) const;
  Tensor arange(int64_t count, sj_dtype dtype = SJ_INT64) const;

  // Waits for all work that has been started, so that the statistics include it.
  const Context& wait() const {
    check(sj_context_wait(get()));
    return *this;
  }
  sj_stats stats() const {
    sj_stats stats = {};
    stats.struct_size = sizeof stats;
    check(sj_context_stats(get(), &stats));
    return stats;
  }

  // A manual scope for one call, so that threads share none.
  std::unique_ptr<sj_scope, decltype(&sj_scope_destroy)> scope() const {
    sj_scope* const scope = sj_scope_create_manual(get());
    if (!scope && get()) throw Error(SJ_ERROR_MEMORY, "the host is out of memory");
    sj_scope_set_grad_enabled(scope, !NoGrad::active());
    return {scope, sj_scope_destroy};
  }

 private:
  std::shared_ptr<sj_context> handle_;
};

// Copies share one handle, so they all see an `assign`. Nothing else changes a tensor.
class Tensor {
 public:
  // Takes over one reference, and throws if the op that made the tensor was refused.
  Tensor(Context context, sj_tensor* handle) : context_(std::move(context)), handle_(handle) {
    if (sj_tensor_dtype(handle) == SJ_NO_DTYPE) check(sj_tensor_error(handle));
  }
  Tensor(const Tensor& other) : context_(other.context_), handle_(sj_tensor_retain(other.get())) {}
  Tensor(Tensor&&) noexcept = default;
  Tensor& operator=(Tensor other) noexcept {
    std::swap(context_, other.context_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Tensor() = default;

  sj_tensor* get() const { return handle_.get(); }
  const Context& context() const { return context_; }
  sj_device* device() const { return sj_tensor_device(get()); }
  Tensor dense_copy() const { return context_.call(sj_dense_copy, *this); }
  Tensor to_device(sj_device* device) const { return context_.call(sj_to_device, *this, device); }
  sj_dtype dtype() const { return sj_tensor_dtype(get()); }
  int64_t size(int64_t axis) const { return sj_tensor_size(get(), axis); }
  int64_t element_count() const { return sj_tensor_element_count(get()); }
  bool requires_grad() const { return sj_tensor_requires_grad(get()); }
  Shape shape() const {
    int64_t sizes[SJ_MAX_RANK];
    const int64_t rank = sj_tensor_shape(get(), sizes, SJ_MAX_RANK);
    return rank < 0 ? Shape() : Shape(sizes, sizes + rank);
  }

  void assign(const Tensor& value) { check(sj_tensor_assign(get(), value.get())); }
  bool is_ready() const { return sj_tensor_is_ready(get()); }
  void wait() const { check(sj_tensor_wait(get())); }

  // The elements in row-major order, converted to T.
  template <Number T>
  std::vector<T> read() const {
    if (dtype() != dtype_of<T>)
      return context_.call(sj_astype, *this, dtype_of<T>).template read<T>();
    std::vector<std::conditional_t<std::same_as<T, bool>, uint8_t, T>> values(element_count());
    check(sj_tensor_read(get(), values.data(), element_count() * int64_t{sizeof(T)}));
    if constexpr (std::same_as<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }
  template <Number T>
  T item() const {
    if (element_count() != 1)
      throw Error(SJ_ERROR_VALUE, "item: the tensor has not exactly one element");
    return read<T>()[0];
  }

 private:
  struct Release {
    void operator()(sj_tensor* handle) const { sj_tensor_release(handle); }
  };

  Context context_;
  std::unique_ptr<sj_tensor, Release> handle_;
};

class Generator {
 public:
  explicit Generator(uint64_t seed) {
    sj_generator* generator = nullptr;
    check(sj_generator_create(seed, &generator));
    handle_.reset(generator, sj_generator_release);
  }
  sj_generator* get() const { return handle_.get(); }

 private:
  std::shared_ptr<sj_generator> handle_;
};

namespace detail {

template <typename T>
auto unwrap(const T& argument) {
  if constexpr (std::same_as<T, Tensor> || std::same_as<T, Generator>) {
    return argument.get();
  } else if constexpr (std::same_as<T, std::optional<Tensor>>) {
    return argument ? argument->get() : nullptr;
  } else {
    return argument;
  }
}

inline std::vector<sj_tensor*> handles(const std::vector<Tensor>& tensors) {
  std::vector<sj_tensor*> list;
  list.reserve(tensors.size());
  for (const Tensor& tensor : tensors) list.push_back(tensor.get());
  return list;
}

// Takes over one reference to each, even if it throws.
inline std::vector<Tensor> adopt(const Context& context, const std::vector<sj_tensor*>& made) {
  std::vector<Tensor> tensors;
  size_t taken = 0;
  try {
    tensors.reserve(made.size());
    while (taken < made.size()) tensors.emplace_back(context, made[taken++]);
  } catch (...) {
    while (taken < made.size()) sj_tensor_release(made[taken++]);
    throw;
  }
  return tensors;
}

}  // namespace detail

template <typename Op, typename... Arguments>
Tensor Context::call(Op op, const Arguments&... arguments) const {
  return Tensor(*this, op(scope().get(), detail::unwrap(arguments)...));
}

inline Tensor Context::tensor(sj_dtype dtype, Integers shape, const void* data) const {
  return call(sj_tensor_from_host, device(), dtype, shape.data(), shape.count(), data);
}

template <Number T>
Tensor Context::tensor(const std::vector<T>& values) const {
  if constexpr (std::same_as<T, bool>) {
    return tensor(SJ_BOOL, {std::ssize(values)},
                  std::vector<uint8_t>(values.begin(), values.end()).data());
  } else {
    return tensor(dtype_of<T>, {std::ssize(values)}, values.data());
  }
}

template <Number T>
Tensor Context::tensor(const std::vector<T>& values, Integers shape) const {
  return call(sj_reshape, tensor(values), shape.data(), shape.count());
}

template <Number T>
Tensor Context::scalar(T value) const {
  if constexpr (std::same_as<T, bool>) {
    return call(sj_scalar_bool, value);
  } else if constexpr (std::floating_point<T>) {
    return call(sj_scalar_f64, value);
  } else if constexpr (std::is_signed_v<T>) {
    return call(sj_scalar_i64, value);
  } else {
    return call(sj_scalar_u64, value);
  }
}

inline Tensor Context::zeros(sj_dtype dtype, Integers shape) const {
  return call(sj_zeros, device(), dtype, shape.data(), shape.count());
}
inline Tensor Context::ones(sj_dtype dtype, Integers shape) const {
  return call(sj_ones, device(), dtype, shape.data(), shape.count());
}
inline Tensor Context::arange(int64_t count, sj_dtype dtype) const {
  return call(sj_arange, device(), dtype, 0, count, 1);
}

// ---- Sync points ----

inline void evaluate(const std::vector<Tensor>& tensors) {
  check(sj_evaluate(detail::handles(tensors).data(), std::ssize(tensors)));
}

inline std::string explain(const std::vector<Tensor>& tensors) {
  sj_string* text = nullptr;
  check(sj_explain(detail::handles(tensors).data(), std::ssize(tensors), &text));
  const std::unique_ptr<sj_string, decltype(&sj_string_release)> owned(text, sj_string_release);
  return sj_string_data(text);
}

}  // namespace sj
