// The public Fourier transforms: their defaults, checks, padding and scaling.
#include "capture/ops/public/fft.h"

#include <cmath>

#include "capture/ops/complex/complex.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/fft/fourier.h"
#include "capture/ops/indexing.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

ir::Shape TransformedAxes(const Tensor& x, ir::Integers lengths, ir::Integers axes) {
  const int64_t count = !axes.empty()      ? std::ssize(axes)
                        : !lengths.empty() ? std::ssize(lengths)
                                           : x.rank();
  if (!lengths.empty() && std::ssize(lengths) != count) {
    Fail(ErrorCode::kValue, "lengths ", ir::Describe(lengths), " and axes ", ir::Describe(axes),
         " must be equally many");
  }
  if (count == 0) Fail(ErrorCode::kAxis, x.Describe(), " has no axis to transform");
  ir::Shape resolved;
  for (int64_t i = 0; i < count; ++i)
    resolved.push_back(ResolveAxis(x, axes.empty() ? i - count : axes[i]));
  Axes::Listed(axes).Of(x);  // Refuses an axis that is named twice.
  return resolved;
}

// Crops x, and pads it with zeros.
Tensor Fitted(Tensor x, const ir::Shape& shape) {
  if (x.shape() == shape) return x;
  ir::Shape missing;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (shape[axis] < x.shape()[axis]) x = Between(x, axis, 0, shape[axis]);
    missing.push_back(shape[axis] - x.shape()[axis]);
  }
  return x.shape() == shape ? x : Pad(x, ir::Shape(x.rank(), 0), missing, PadMode::kConstant, {});
}

Tensor Fourier(const Tensor& given, ir::Integers lengths, ir::Integers axes, FftNorm norm,
               bool is_inverse, bool is_half) {
  FourierTransform transform{given.shape(), TransformedAxes(given, lengths, axes), is_inverse,
                             is_half, 1};
  const int64_t last = transform.axes.back();
  if (is_inverse && is_half && lengths.empty())
    transform.shape[last] = 2 * (transform.shape[last] - 1);
  double points = 1;
  for (size_t i = 0; i < transform.axes.size(); ++i) {
    int64_t& length = transform.shape[transform.axes[i]];
    if (!lengths.empty() && lengths[i] != -1) length = lengths[i];
    if (length < 1) {
      Fail(ErrorCode::kValue, "cannot transform ", length, " points along axis ", transform.axes[i],
           " of ", given.Describe(), "; it needs at least one");
    }
    points *= static_cast<double>(length);
  }
  CheckShape(transform.shape);
  if (norm == FftNorm::kOrtho) {
    transform.scale = 1 / std::sqrt(points);
  } else if (is_inverse == (norm == FftNorm::kBackward)) {
    transform.scale = 1 / points;
  }

  const DType part = PartType(given.dtype());
  DType dtype = IsFloat(part) ? ComputeType(part) : DType::kF64;
  if (IsComplex(given.dtype()) || (is_inverse && is_half)) dtype = Promote(dtype, DType::kC64);
  const Tensor x = Fitted(Cast(given, dtype), is_inverse ? transform.spectrum() : transform.shape);
  // The inverse of a real operand is the conjugate of its transform, which takes half the work.
  const bool conjugates = is_inverse && !IsComplex(dtype);
  if (conjugates) transform.is_inverse = false;
  const bool is_composed = x.place().device->driver() && x.element_count() != 0;
  const Tensor y = is_composed ? ComposedFourier(x, transform) : FourierRoutine(x, transform);
  return conjugates ? Conjugate(y) : y;
}

}  // namespace

Tensor Fftn(const Tensor& x, ir::Integers lengths, ir::Integers axes, FftNorm norm) {
  return Fourier(x, lengths, axes, norm, /*is_inverse=*/false, /*is_half=*/false);
}

Tensor Ifftn(const Tensor& x, ir::Integers lengths, ir::Integers axes, FftNorm norm) {
  return Fourier(x, lengths, axes, norm, /*is_inverse=*/true, /*is_half=*/false);
}

Tensor Rfftn(const Tensor& x, ir::Integers lengths, ir::Integers axes, FftNorm norm) {
  if (IsComplex(x.dtype())) Fail(ErrorCode::kType, "needs a real signal, but got ", x.Describe());
  return Fourier(x, lengths, axes, norm, /*is_inverse=*/false, /*is_half=*/true);
}

Tensor Irfftn(const Tensor& x, ir::Integers lengths, ir::Integers axes, FftNorm norm) {
  return Fourier(x, lengths, axes, norm, /*is_inverse=*/true, /*is_half=*/true);
}

}  // namespace stitchjit::capture
