// Fourier transforms on any device, against their definition. The Python tests cover their options.
#include <complex>
#include <numbers>

#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using Numbers = std::vector<std::complex<double>>;

class Fourier : public Checked {
 protected:
  Tensor RandomComplex(const Shape& shape, sj_dtype part = SJ_FLOAT64) {
    return sj::complex(Random(shape, part), Random(shape, part));
  }

  static Numbers Read(const Tensor& z) {
    const std::vector<double> re = Values(real(z)), im = Values(imag(z));
    Numbers numbers;
    for (size_t i = 0; i < re.size(); ++i) numbers.emplace_back(re[i], im[i]);
    return numbers;
  }

  // Of each row of n numbers.
  static Numbers Sums(const Numbers& x, size_t n) {
    Numbers bins(x.size());
    for (size_t i = 0; i < x.size(); ++i) {
      for (size_t j = 0; j < n; ++j) {
        const double turns = static_cast<double>(i * j % n) / static_cast<double>(n);
        bins[i] += x[i / n * n + j] * std::polar(1.0, -2 * std::numbers::pi * turns);
      }
    }
    return bins;
  }

  static double Distance(const Numbers& a, const Numbers& b) {
    EXPECT_EQ(a.size(), b.size());
    double total = 0;
    for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) total += std::norm(a[i] - b[i]);
    return std::sqrt(total / static_cast<double>(a.size()));
  }
};

// On a GPU, these take no pass, one, two, and a convolution.
TEST_F(Fourier, GivesTheSumsOfItsDefinition) {
  for (const int64_t n : {1, 12, 70, 37}) {
    const Tensor z = RandomComplex({2, n});
    EXPECT_LT(Distance(Read(fftn(z, {}, {-1})), Sums(Read(z), n)), 1e-13) << n;
  }
  const Tensor single = RandomComplex({2, 70}, SJ_FLOAT32);
  const Tensor bins = fftn(single, {}, {1});
  EXPECT_EQ(bins.dtype(), SJ_COMPLEX64);
  EXPECT_LT(Distance(Read(bins), Sums(Read(single), 70)), 1e-5);
}

TEST_F(Fourier, IsUndoneByItsInverse) {
  const Tensor z = RandomComplex({3, 4});
  EXPECT_LT(Distance(Read(ifftn(fftn(z))), Read(z)), 1e-15);
  for (const int64_t n : {5, 6}) {
    const Tensor x = Random({n, 3}, SJ_FLOAT64);
    const Tensor half = rfftn(x, {}, {1, 0}, SJ_FFT_NORM_ORTHO);
    EXPECT_THAT(half.shape(), ElementsAre(n / 2 + 1, 3));
    EXPECT_LT(Distance(Read(irfftn(half, {-1, n}, {1, 0}, SJ_FFT_NORM_ORTHO)), Read(x)), 1e-15);
  }
}

// An orthonormal transform keeps the sum of squares, whose gradient is 2 x.
TEST_F(Fourier, HasAGradient) {
  const Tensor x = require_grad(Random({6}, SJ_FLOAT64));
  const Tensor bins = fftn(irfftn(rfftn(x)), {8}, {}, SJ_FFT_NORM_ORTHO);
  EXPECT_LT(Distance(Read(grad(sum(real(bins * conj(bins))), {x})[0]), Read(x * 2)), 1e-14);
}

TEST_F(Fourier, RefusesWhatItCannotTransform) {
  const Tensor x = Random({2, 1});
  EXPECT_FAILS(fftn(x, {}, {0, -2}), SJ_ERROR_VALUE, "twice");
  EXPECT_FAILS(fftn(x, {2, 2}, {0}), SJ_ERROR_VALUE, "equally many");
  EXPECT_FAILS(fftn(x, {2, 2, 2}), SJ_ERROR_AXIS, "out of range");
  EXPECT_FAILS(fftn(sum(x)), SJ_ERROR_AXIS, "no axis");
  EXPECT_FAILS(irfftn(x), SJ_ERROR_VALUE, "cannot transform 0 points along axis 1");
  EXPECT_FAILS(rfftn(fftn(x)), SJ_ERROR_TYPE, "needs a real signal");
}

}  // namespace
}  // namespace stitchjit::test
