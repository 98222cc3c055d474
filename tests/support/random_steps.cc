#include "tests/support/random_steps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include "absl/cleanup/cleanup.h"

namespace stitchjit::test {
namespace {

constexpr std::array kUnary = {
    sj_abs,  sj_acos,  sj_acosh, sj_asin,   sj_asinh,    sj_atan,  sj_atanh, sj_bitwise_invert,
    sj_ceil, sj_cos,   sj_cosh,  sj_erf,    sj_exp,      sj_expm1, sj_floor, sj_isnan,
    sj_log,  sj_log10, sj_log1p, sj_log2,   sj_negative, sj_round, sj_rsqrt, sj_sign,
    sj_sin,  sj_sinh,  sj_sqrt,  sj_square, sj_tan,      sj_tanh,  sj_trunc, sj_gelu};
constexpr std::array kArithmetic = {sj_add,    sj_subtract, sj_multiply,
                                    sj_divide, sj_maximum,  sj_minimum};
constexpr std::array kBinary = {
    sj_atan2,       sj_bitwise_and, sj_bitwise_left_shift, sj_bitwise_or, sj_bitwise_right_shift,
    sj_bitwise_xor, sj_equal,       sj_floor_divide,       sj_greater,    sj_hypot,
    sj_less_equal,  sj_nextafter,   sj_not_equal,          sj_pow,        sj_remainder};

}  // namespace

RandomSteps::RandomSteps(sj::Context given, uint64_t seed, bool large)
    : context(std::move(given)), is_large(large), rng(seed), generator(seed) {
  main_dtype = Chance(50) ? SJ_FLOAT32 : Pick(kDTypes);
}

int64_t RandomSteps::Below(int64_t bound) {
  if (script.empty() || bound > 256) return static_cast<int64_t>(rng() % bound);
  return static_cast<uint8_t>(std::exchange(script, script.substr(1))[0]) % bound;
}

int64_t RandomSteps::Size() {
  return Chance(2) ? 0 : Pick(std::array{1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 12, 17, 33});
}

Shape RandomSteps::NewShape() {
  if (is_large) {
    return Pick(
        std::vector<Shape>{{131, 777}, {2, 70001}, {6, 67, 290}, {30011, 3}, {150000}, {530, 270}});
  }
  Shape shape(Below(5));
  for (int64_t& size : shape) size = Size();
  return shape;
}

ir::Scalar RandomSteps::Element(ir::DType dtype, bool wild) {
  if (wild && Chance(20)) {
    return Chance(50)
               ? ir::Scalar::FromDouble(dtype, Pick(std::array<double, 7>{
                                                   0.0, -0.0, INFINITY, -INFINITY, NAN, 1e-40, 1}))
               : ir::Scalar::Load(dtype, std::array{rng()}.data());
  }
  if (!IsFloat(dtype))
    return ir::Scalar::FromInteger(dtype, dtype == ir::DType::kBool ? Below(2) : Below(19) - 6);
  return ir::Scalar::FromDouble(dtype, static_cast<double>(Below(4001) - 1500) / 1000);
}

// Dense and copied, or borrowed with its axes in any order, direction and spacing.
Tensor RandomSteps::Input(const Shape& shape, sj_dtype dtype) {
  const bool strided = Chance(25);
  const bool wild = Chance(20);
  const Shape order = strided ? Permutation(shape.size()) : Shape();
  Shape strides(shape.size());
  int64_t count = 1;
  int64_t origin = 0;
  for (size_t i = shape.size(); i-- > 0;) {
    const size_t axis = strided ? order[i] : i;
    if (strided && Chance(30)) count *= 2;
    strides[axis] = strided && Chance(30) ? -count : count;
    if (strides[axis] < 0) origin += count * std::max<int64_t>(shape[axis] - 1, 0);
    count *= std::max<int64_t>(shape[axis], 1);
  }
  const absl::Cleanup resume = [&, rest = std::exchange(script, {})] { script = rest; };
  const int64_t width = sj_dtype_size(dtype);
  const std::shared_ptr<uint8_t> bytes = allocate(count * width);
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t bits = Element(static_cast<ir::DType>(dtype), wild).bits;
    std::memcpy(bytes.get() + i * width, &bits, width);
  }
  const uint8_t* const data = bytes.get() + origin * width;
  if (!strided) return context.tensor(dtype, shape, data);
  const auto free = [](void* owner) { delete static_cast<std::shared_ptr<uint8_t>*>(owner); };
  return context.call(sj_tensor_borrow, context.device(), dtype, shape.data(), strides.data(),
                      std::ssize(shape), data, +free, new auto(bytes));
}

Shape RandomSteps::Permutation(size_t rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = rank; i > 1; --i) std::swap(order[i - 1], order[Below(static_cast<int64_t>(i))]);
  return order;
}

Shape RandomSteps::SomeAxes(const Tensor& x) {
  Shape axes = Permutation(x.shape().size());
  if (!axes.empty()) axes.resize(Chance(60) ? 1 : 1 + Below(std::ssize(axes)));
  return axes;
}

// Something that broadcasts to `shape`: an earlier value where one does.
Tensor RandomSteps::Partner(Shape shape, sj_dtype dtype) {
  if (Chance(15))
    return Chance(50) ? context.scalar(Below(4))
                      : context.scalar(static_cast<double>(Below(50)) / 7 - 2);
  for (int tries = 0; tries < 3; ++tries) {
    Tensor known = Pick(live);
    const Shape has = known.shape();
    const auto fits = [](int64_t a, int64_t b) { return a == b || a == 1; };
    if (has.size() <= shape.size() && std::equal(has.rbegin(), has.rend(), shape.rbegin(), fits) &&
        Chance(70))
      return known;
  }
  if (Chance(30)) shape.erase(shape.begin(), shape.begin() + Below(std::ssize(shape) + 1));
  for (int64_t& size : shape) size = Chance(20) ? 1 : size;
  return Input(shape, Chance(85) ? dtype : Pick(kDTypes));
}

Tensor RandomSteps::Indices(const Shape& shape, int64_t bound) {
  const absl::Cleanup resume = [&, rest = std::exchange(script, {})] { script = rest; };
  std::vector<int32_t> values(
      std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
  for (int32_t& value : values) value = static_cast<int32_t>(Below(2 * bound) - bound);
  return context.tensor(SJ_INT32, shape, values.data());
}

// Splits, merges and regroups axes, by dealing out the prime factors of their sizes again.
Tensor RandomSteps::Reshaped(const Tensor& x) {
  Shape shape = {1};
  for (int64_t size : x.shape()) {
    if (Chance(55)) shape.push_back(1);
    for (int64_t factor = 2; factor < size; ++factor) {
      if (size % factor != 0 || Chance(50)) continue;
      shape.back() *= factor;
      shape.push_back(1);
      size /= factor;
    }
    shape.back() *= size;
  }
  if (Chance(70)) std::erase(shape, 1);
  if (Chance(10)) std::ranges::reverse(shape);
  return reshape(x, shape);
}

Tensor RandomSteps::Reduced(const Tensor& x) {
  const Shape axes = SomeAxes(x);
  const bool keep = Chance(70);
  if (Chance(10)) return prod(x, axes, keep);
  if (Chance(50)) return sum(x, axes, keep);
  return context.call(Pick(std::array{sj_max, sj_min, sj_mean, sj_any, sj_all}), x, axes.data(),
                      std::ssize(axes), keep);
}

Tensor RandomSteps::Multiplied(const Tensor& x) {
  const int64_t columns = is_large ? Pick(std::array{2, 19, 40}) : Size();
  Shape shape = x.shape();
  if (shape.size() < 2 || Chance(50)) shape = {1, x.size(-1)};
  shape.end()[-2] = columns;
  if (is_large && x.element_count() * columns > 4'000'000) shape.end()[-2] = 3;
  const Tensor transposed = matrix_transpose(Input(shape, x.dtype()));
  if (Chance(30)) return matmul(x, transposed);
  if (Chance(30) && x.shape().size() > 1)
    return matmul(matrix_transpose(transposed), matrix_transpose(x));
  return matmul(x, Input(transposed.shape(), x.dtype()));
}

Tensor RandomSteps::Windowed(const Tensor& x) {
  sj::Sliding sliding;
  Shape sizes;
  for (size_t axis = 2; axis < x.shape().size(); ++axis) {
    sizes.push_back(1 + Below(3));
    sliding.strides.push_back(1 + Below(2));
    sliding.dilations.push_back(Chance(25) ? 2 : 1);
    sliding.before.push_back(Below(2));
    sliding.after.push_back(Below(2));
  }
  if (Chance(20)) return max_pool(x, sizes, sliding, Chance(50));
  if (Chance(20)) return average_pool(x, sizes, sliding);
  const int64_t channels = x.size(1);
  const int64_t groups = channels > 0 && Chance(30) ? channels : 1;
  const int64_t outputs = 1 + Below(groups > 1 ? 2 : 9);  // Of a group.
  const bool transposed = Chance(25);
  sizes.insert(sizes.begin(), {transposed ? channels : groups * outputs,
                               transposed ? outputs : channels / groups});
  return (transposed ? sj::conv_transpose : sj::conv)(x, Input(sizes, x.dtype()), {}, sliding,
                                                      groups);
}

Tensor RandomSteps::Step(Tensor x) {
  const int64_t kind = Below(x.shape().empty() ? 55 : 100);
  if (kind < 8) return context.call(Pick(kUnary), x);
  if (kind < 28) {
    const auto op = Chance(70) ? Pick(kArithmetic) : Pick(kBinary);
    const Tensor y = Partner(x.shape(), x.dtype());
    return Chance(50) ? context.call(op, x, y) : context.call(op, y, x);
  }
  if (kind < 31) {
    const Tensor condition = Partner(x.shape(), SJ_BOOL);
    return where(condition, x, Partner(x.shape(), x.dtype()));
  }
  if (kind < 35) return astype(x, Pick(kDTypes));
  if (kind < 36) return dropout(x, 0.3, generator);
  if (kind < 42) return Reshaped(x);
  if (kind < 46) return permute_dims(x, Permutation(x.shape().size()));
  if (kind < 48) {
    Shape shape = x.shape();
    shape.insert(shape.begin(), 1);
    for (int64_t& size : shape) size = size == 1 ? Size() : size;
    return broadcast_to(x, shape);
  }
  if (kind < 52) {  // In place.
    Tensor target = Temporary(x);
    target.assign(astype(x * Partner(x.shape(), x.dtype()), x.dtype()));
    return target;
  }
  if (kind < 55) return Input(NewShape(), main_dtype);
  return StepOnAxis(x, kind);
}

// A write whose values read its base at the same place, nearby or far away, and then a boundary.
Tensor RandomSteps::Stencilled(const Tensor& x, int64_t axis) {
  const int64_t size = x.size(axis);
  const int64_t length = Chance(60) ? size - 2 : 1 + Below(size / 2);
  const auto somewhere = [&] { return Below(size - length + 1); };
  const auto part = [&](int64_t start) { return slice(x, axis, start, start + length); };
  const int64_t start = somewhere();
  const Tensor first = part(Chance(50) ? start : somewhere());
  const Tensor values = maximum(first, part(somewhere()));
  const Tensor inner = Temporary(slice_update(x, values, axis, start, start + length));
  const int64_t across = Below(std::ssize(x.shape()));
  if (Chance(30) || x.size(across) == 0) return inner;
  return slice_update(inner, slice(Chance(50) ? x : inner, across, -1, INT64_MAX), across, 0, 1);
}

Tensor RandomSteps::StepOnAxis(const Tensor& x, int64_t kind) {
  if (kind < 63) return Reduced(x);
  if (kind < 70) {
    const Tensor statistic = Reduced(x);
    return statistic.shape().size() == x.shape().size() ? x - statistic : statistic;
  }
  if (kind < 77) return x.shape().size() > 2 && Chance(50) ? Windowed(x) : Multiplied(x);
  if (kind < 78) return flip(x, SomeAxes(x));
  if (kind < 79) {
    if (Chance(30)) return searchsorted(sort(Input({1 + Size()}, x.dtype())), x, Chance(50));
    const int64_t along = Below(std::ssize(x.shape()));
    const bool descending = Chance(50);
    return context.call(Pick(std::array{sj_sort, sj_argsort}), x, along, descending);
  }
  const int64_t axis = Below(std::ssize(x.shape()));
  const int64_t size = x.size(axis);
  Shape other = x.shape();
  other[axis] = is_large ? std::min<int64_t>(size, 50) : Size();
  if (kind < 81) return Chance(50) ? softmax(x, axis) : argmax(x, axis, true);
  if (kind < 83 && Chance(20))
    return Chance(50) ? cumulative_max(x, axis) : cumulative_min(x, axis);
  if (kind < 83) return Chance(70) ? cumulative_sum(x, axis) : cumulative_prod(x, axis);
  if (kind < 86) {
    const Tensor part = Input(other, x.dtype());
    return Chance(50) ? concat({x, part}, axis) : concat({part, x, x}, axis);
  }
  if (kind < 94 || size == 0) {
    const int64_t step = Pick(std::array{1, 1, 1, 2, 3, -1, -2});
    int64_t start = Below(size / 2 + 1);
    int64_t stop = size - Below(size / 3 + 1);
    if (step < 0) std::swap(start, stop);
    const Tensor part = slice(x, axis, start, stop, step);
    if (kind < 90) return part;
    if (size > 2 && Chance(40)) return Stencilled(x, axis);
    const Tensor values = Chance(30) ? flip(part, {axis}) : Partner(part.shape(), x.dtype());
    return slice_update(x, values, axis, start, stop, step);
  }
  Shape picks = other;
  for (int64_t i = 0; i < std::ssize(picks); ++i) picks[i] = i != axis && Chance(50) ? 1 : picks[i];
  const Tensor indices = Indices(picks, size);
  if (kind < 97) return take_along_axis(x, indices, axis);
  const Tensor values = Partner(other, x.dtype());
  return Chance(50) ? put_along_axis(x, indices, values, axis)
                    : add_along_axis(x, indices, values, axis);
}

}  // namespace stitchjit::test
