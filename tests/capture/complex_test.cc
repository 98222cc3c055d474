// Complex tensors as pairs. The Python tests cover their math functions.
#include <complex>

#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using namespace std::complex_literals;
using Numbers = std::vector<std::complex<double>>;

class Complex : public Checked {
 protected:
  Tensor C128(const Numbers& values) const {
    return context.tensor(SJ_COMPLEX128, {std::ssize(values)}, values.data());
  }

  static Numbers Read(const Tensor& z) {
    Numbers values(z.element_count());
    sj::check(sj_tensor_read(z.get(), values.data(), std::ssize(values) * 16));
    return values;
  }
};

TEST_F(Complex, FusesIntoOneKernel) {
  const Tensor z = C128({1. + 2i, 3. - 1i});
  const Tensor w = z * z / conj(z) + 1;
  EXPECT_EQ(Launches({w}), 1);
  EXPECT_TRUE(w.is_ready());
  EXPECT_LT(std::abs(Read(w)[0] - (-1.2 - 0.4i)), 1e-15);
}

TEST_F(Complex, FoldsAndRearranges) {
  const Tensor z = C128({1i, 2, 1. + 1i});
  EXPECT_THAT(Read(sum(z)), ElementsAre(3. + 2i));
  EXPECT_THAT(Read(prod(z)), ElementsAre(-2. + 2i));
  EXPECT_THAT(Read(cumulative_prod(z, 0)), ElementsAre(1i, 2i, -2. + 2i));
  EXPECT_THAT(Read(flip(sort(z), {0})), ElementsAre(2, 1. + 1i, 1i));
  EXPECT_THAT(Read(matmul(z, z)), ElementsAre(3. + 2i));
}

TEST_F(Complex, BorrowsStridedMemory) {
  const Numbers values = {1i, 2, 3i, 4, 5i};
  const Tensor z = context.call(sj_tensor_borrow, context.device(), SJ_COMPLEX128, Shape{3}.data(),
                                Shape{-2}.data(), 1, &values[4], nullptr, nullptr);
  EXPECT_THAT(Read(z), ElementsAre(5i, 3i, 1i));
  EXPECT_THAT(Read(z + 1), ElementsAre(1. + 5i, 1. + 3i, 1. + 1i));
}

TEST_F(Complex, ScalarsKeepAFloatsPrecision) {
  const Tensor unit = context.call(sj_scalar_c128, 0, 1);
  EXPECT_EQ((F32({1}) * unit).dtype(), SJ_COMPLEX64);
  EXPECT_EQ((I64({1}) * unit).dtype(), SJ_COMPLEX128);
}

TEST_F(Complex, IsRefusedWhereItMeansNothing) {
  const Tensor z = C128({1i});
  EXPECT_FAILS(less(z, z), SJ_ERROR_TYPE, "less: needs real numbers", "c128[1]");
  EXPECT_FAILS(floor(z), SJ_ERROR_TYPE, "floor: needs real numbers");
  EXPECT_FAILS(max(z), SJ_ERROR_TYPE, "max: needs real numbers");
  EXPECT_FAILS(astype(z, SJ_FLOAT64), SJ_ERROR_TYPE, "imaginary part");
  EXPECT_FAILS(require_grad(z), SJ_ERROR_TYPE, "real floats");
}

}  // namespace
}  // namespace stitchjit::test
