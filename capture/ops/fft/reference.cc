// A Fourier transform as the sums that define it, for the checking mode.
#include <cmath>
#include <limits>
#include <numbers>

#include "capture/ops/fft/fourier.h"
#include "ir/reference/evaluate.h"

namespace stitchjit::capture {
namespace {

// The sums take quadratic time, so a transform with more terms goes unchecked.
constexpr int64_t kMostTerms = int64_t{1} << 22;
// The error of a result, as a multiple of epsilon times the sum of its terms' magnitudes.
constexpr double kRoundings = 32;

template <typename T>
ir::Estimate Within(ir::DType dtype, double value, double magnitude, double tolerance) {
  using Limits = std::numeric_limits<T>;
  const ir::Scalar scalar = ir::Scalar::FromDouble(dtype, value);
  if (!(magnitude < std::sqrt(Limits::max()))) return ir::Estimate::Unknown(scalar);
  return {scalar, tolerance + kRoundings * (Limits::epsilon() * magnitude + Limits::min())};
}

}  // namespace

bool EstimateFourier(const FourierTransform& transform,
                     absl::Span<const ir::ReferenceArray* const> parts, int64_t part,
                     ir::ReferenceArray& result) {
  const ir::Shape& shape = parts[0]->shape;
  const ir::Shape strides = ir::DenseStrides(shape),
                  result_strides = ir::DenseStrides(result.shape);
  int64_t terms = 1;
  for (const int64_t axis : transform.axes) terms *= shape[axis];
  if (terms > kMostTerms / std::ssize(result.elements)) return false;

  for (int64_t i = 0; i < std::ssize(result.elements); ++i) {
    const auto position = [&](size_t axis) {
      return i / result_strides[axis] % result.shape[axis];
    };
    int64_t start = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) start += position(axis) * strides[axis];
    for (const int64_t axis : transform.axes) start -= position(axis) * strides[axis];

    long double total = 0;
    double magnitude = 0, tolerance = 0;
    for (int64_t term = 0; term < terms; ++term) {
      int64_t offset = start, rest = term;
      double turns = 0, weight = transform.scale;
      for (const int64_t axis : transform.axes) {
        const int64_t j = rest % shape[axis], n = transform.shape[axis];
        rest /= shape[axis];
        offset += j * strides[axis];
        turns += static_cast<double>(j * position(axis) % n) / static_cast<double>(n);
        if (shape[axis] < n && j * 2 % n != 0) weight *= 2;  // It stands for its conjugate too.
      }
      for (int64_t from = 0; from < std::ssize(parts); ++from) {
        const ir::Estimate& x = parts[from]->elements[offset];
        // An imaginary part is a quarter turn ahead.
        const double phase =
            (transform.is_inverse ? turns : -turns) + static_cast<double>(from - part) / 4;
        total +=
            weight * x.value.AsDouble() * std::cos(2 * std::numbers::pi * std::remainder(phase, 1));
        magnitude += weight * std::abs(x.value.AsDouble());
        tolerance += weight * x.tolerance;
      }
    }
    result.elements[i] =
        (result.dtype == ir::DType::kF32
             ? Within<float>
             : Within<double>)(result.dtype, static_cast<double>(total), magnitude, tolerance);
  }
  return true;
}

}  // namespace stitchjit::capture
