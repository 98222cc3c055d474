// A Fourier transform as a composition: passes that are small matrix products, with twiddles
// between them. The tables are formulas, which fuse into the ops that read them.
#include <bit>
#include <numbers>

#include "capture/ops/complex/complex.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/fft/fourier.h"
#include "capture/ops/indexing.h"
#include "capture/ops/public/contractions.h"
#include "capture/ops/views.h"

namespace stitchjit::capture {
namespace {

// The side of the largest matrix that a pass multiplies by.
constexpr int64_t kLargestRadix = 32;

// exp(-2 pi i powers / n). Reducing the integers first keeps the angles accurate.
Tensor Roots(const Tensor& powers, int64_t n, DType dtype) {
  const Tensor angles = Cast(Apply(Op::kRemainder, powers, n), DType::kF64) *
                        (-2 * std::numbers::pi / static_cast<double>(n));
  return Cast(Complex(Unary(Op::kCos, angles), Unary(Op::kSin, angles)), dtype);
}

Tensor MultiplicationTable(Place& place, int64_t rows, int64_t columns) {
  return ExpandDims(RecordIota(place, rows), 1) * RecordIota(place, columns);
}

// The largest radix that divides n. It is 1 if there is none.
int64_t RadixOf(int64_t n) {
  int64_t radix = std::min(n, kLargestRadix);
  while (n % radix != 0) --radix;
  return radix;
}

Tensor OfRows(const Tensor& x);

// Bluestein's method; see devices/cpu/algorithms/fft/plans.cc.
Tensor ByConvolution(const Tensor& x) {
  const int64_t n = x.shape()[1];
  const auto m = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * n - 1)));
  const Tensor steps = RecordIota(x.place(), m);
  const Tensor distances = ExpandDims(Minimum(steps, m - steps), 0);
  const Tensor chirp = Roots(distances * distances, 2 * n, x.dtype());
  const Tensor start = Between(chirp, 1, 0, n);
  const Tensor padded = Pad(x * start, {0, 0}, {0, m - n}, PadMode::kConstant, {});
  const Tensor spectrum = OfRows(padded) * OfRows(Conjugate(chirp));
  const Tensor convolved = Conjugate(OfRows(Conjugate(spectrum)));
  return Between(convolved, 1, 0, n) * start * (1 / static_cast<double>(m));
}

// The transform of each row of a complex matrix, by decimation in time.
Tensor OfRows(const Tensor& x) {
  Place& place = x.place();
  const int64_t rows = x.shape()[0], n = x.shape()[1], radix = RadixOf(n), rest = n / radix;
  if (radix == 1) return n == 1 ? x : ByConvolution(x);
  Tensor parts = x;
  if (rest > 1) {
    const Tensor strands = MatrixTranspose(Reshape(x, {rows, rest, radix}));
    parts = Reshape(OfRows(Reshape(strands, {rows * radix, rest})), {rows, radix, rest}) *
            Roots(MultiplicationTable(place, radix, rest), n, x.dtype());
    parts = Reshape(MatrixTranspose(parts), {rows * rest, radix});
  }
  const Tensor joined =
      Matmul(parts, Roots(MultiplicationTable(place, radix, radix), radix, x.dtype()));
  return Reshape(MatrixTranspose(Reshape(joined, {rows, rest, radix})), {rows, n});
}

// Swapping the parts of its operand and of its result turns a transform into its inverse.
Tensor Along(const Tensor& x, int64_t axis, bool is_inverse) {
  const auto oriented = [&](const Tensor& z) { return is_inverse ? Pair(Imag(z), Real(z)) : z; };
  const Tensor lines = MoveAxes(oriented(x), {axis}, {-1});
  const Tensor rows = OfRows(Reshape(lines, {-1, x.shape()[axis]}));
  return oriented(MoveAxes(Reshape(rows, lines.shape()), {-1}, {axis}));
}

}  // namespace

Tensor BinMultiplicities(const Tensor& spectrum, const FourierTransform& transform) {
  const int64_t axis = transform.axes.back();
  const Tensor bins = PositionsAlong(spectrum.place(), spectrum.shape(), axis);
  const Tensor is_own_mirror = Equal(bins, 0) | Equal(bins * 2, transform.shape[axis]);
  return 2 - Cast(is_own_mirror, PartType(spectrum.dtype()));
}

Tensor ComposedFourier(const Tensor& x, const FourierTransform& transform) {
  const int64_t last = transform.axes.back();
  const bool gives_real = transform.is_half && transform.is_inverse;
  Tensor z = Cast(x, Promote(x.dtype(), DType::kC64));
  if (!gives_real) {
    z = Along(z, last, transform.is_inverse);
    if (transform.is_half) z = Between(z, last, 0, transform.spectrum()[last]);
  }
  for (size_t i = 0; i + 1 < transform.axes.size(); ++i)
    z = Along(z, transform.axes[i], transform.is_inverse);
  if (!gives_real) return Pair(Real(z) * transform.scale, Imag(z) * transform.scale);

  // A bin and its missing conjugate add up to twice the bin's real contribution.
  const Tensor counts = BinMultiplicities(z, transform);
  z = Pair(Real(z) * counts, Where(Equal(counts, 1), 0, Imag(z) * counts));
  const ir::Shape none(z.rank(), 0);
  z = Pad(z, none, WithSize(none, last, transform.shape[last] - z.shape()[last]),
          PadMode::kConstant, {});
  return Real(Along(z, last, true)) * transform.scale;
}

}  // namespace stitchjit::capture
