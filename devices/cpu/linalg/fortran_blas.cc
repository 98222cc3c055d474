// The BLAS's Fortran interface to blas.h. LAPACK is linked statically, so its calls bind to these
// definitions. The few others that it calls come from the reference BLAS.
#include <algorithm>
#include <cctype>
#include <cstring>
#include <string_view>
#include <utility>

#include "devices/cpu/linalg/blas.h"
#include "devices/cpu/linalg/doubles.h"

namespace stitchjit::devices::cpu::linalg {
namespace {

thread_local constinit const Resources* current = nullptr;

// Fortran passes everything by reference.
using Int = const int&;
using Flag = const char&;

bool Is(char flag, char capital) { return (flag & ~0x20) == capital; }
Region RegionOf(char uplo) { return Is(uplo, 'L') ? Region::kLower : Region::kUpper; }

// The matrix that `trans` makes of the stored one. The sizes are those of the result.
template <typename T>
Matrix<T> Operand(char trans, T* data, int rows, int columns, int stride) {
  if (Is(trans, 'N')) return {data, rows, columns, 1, stride};
  return {data, rows, columns, stride, 1, Is(trans, 'C')};
}

// The elements of a strided vector times a factor, and dense. LAPACK's strides are positive.
template <typename T>
T* Dense(Scratch<T>& scratch, T* x, int count, int stride, T factor = 1) {
  if (stride == 1 && factor == T(1)) return x;
  T* const dense = scratch.Take(count);
  for (int64_t i = 0; i < count; ++i) dense[i] = factor * x[i * stride];
  return dense;
}

// y = beta y + alpha p, where add(sum) adds p to a dense vector.
template <typename T>
void UpdateVector(T alpha, T beta, T* y, int count, int stride, auto add) {
  Scratch<T> scratch(*current);
  T* const sum = scratch.Take(count);
  std::fill_n(sum, count, T());
  add(sum);
  for (int64_t i = 0; i < count; ++i)
    y[i * stride] = beta == T() ? alpha * sum[i] : alpha * sum[i] + beta * y[i * stride];
}

template <typename T>
void Gemv(char trans, int m, int n, T alpha, T* a, int lda, T* x, int incx, T beta, T* y,
          int incy) {
  if (m == 0 || n == 0) return;
  if (kIsComplex<T> && Is(trans, 'T')) Unreachable("a product with a complex transpose");
  const bool is_plain = Is(trans, 'N');
  Scratch<T> scratch(*current);
  const T* const dense = Dense(scratch, x, is_plain ? n : m, incx);
  UpdateVector(alpha, beta, y, is_plain ? m : n, incy, [&](T* sum) {
    (is_plain ? AddColumns<T> : AddColumnDots<T>)(*current, {a, m, n, 1, lda}, dense, sum);
  });
}

template <typename T>
void Gemm(T alpha, Matrix<T> a, Matrix<T> b, T beta, Matrix<T> c) {
  // The recursive factorisations end in many products that are too small to repay packing.
  constexpr int64_t kTiny = 4;
  if (a.down != 1 || a.is_conjugated || beta != T(1) || std::max(a.columns, c.columns) > kTiny)
    return Multiply(*current, alpha, a, b, beta, c);
  for (int64_t j = 0; j < c.columns; ++j) {
    T x[kTiny];
    for (int64_t k = 0; k < a.columns; ++k) x[k] = alpha * b.Value(k, j);
    AddColumns(*current, a, x, &c(0, j));
  }
}

template <typename T>
void Hemv(char uplo, int n, T alpha, T* a, int lda, T* x, int incx, T beta, T* y, int incy) {
  Scratch<T> scratch(*current);
  const T* const dense = Dense(scratch, x, n, incx);
  UpdateVector(alpha, beta, y, n, incy, [&](T* sum) {
    AddHermitianProduct<T>(*current, {a, n, n, 1, lda}, RegionOf(uplo), dense, sum);
  });
}

template <typename T>
void Ger(int m, int n, T alpha, T* x, int incx, T* y, int incy, T* a, int lda) {
  Scratch<T> left(*current), right(*current);
  AddOuterProduct<T>(*current, Dense(left, x, m, incx), Dense(right, y, n, incy, Conj(alpha)),
                     {a, m, n, 1, lda});
}

// c = alpha a adjoint(b) + beta c, on a triangle. LAPACK ignores the diagonal's imaginary parts.
template <typename T>
void RankUpdate(char uplo, char trans, int n, int k, T alpha, T* a, int lda, T* b, int ldb, T beta,
                T* c, int ldc) {
  Multiply<T>(*current, alpha, Operand(trans, a, n, k, lda), Operand(trans, b, n, k, ldb).Adjoint(),
              beta, {c, n, n, 1, ldc}, RegionOf(uplo));
}

template <typename T>
void Triangular(Action action, char side, char uplo, char trans, char diag, int m, int n, T alpha,
                T* a, int lda, T* b, int ldb) {
  const int order = Is(side, 'L') ? m : n;
  Triangle<T> triangle{Operand(trans, a, order, order, lda),
                       Is(trans, 'N') ? RegionOf(uplo) : Mirrored(RegionOf(uplo)), Is(diag, 'U')};
  Matrix<T> target{b, m, n, 1, ldb};
  for (int64_t j = 0; j < n && alpha != T(1); ++j) {
    for (int64_t i = 0; i < m; ++i) target(i, j) *= alpha;
  }
  if (!Is(side, 'L')) {
    triangle = {triangle.matrix.Transposed(), Mirrored(triangle.region), Is(diag, 'U')};
    target = target.Transposed();
  }
  ApplyTriangle(*current, action, triangle, target);
}

// Swaps row i with row pivots[i], for i from `first` to `last`. All three count from 1.
template <typename T>
void SwapRows(int n, T* a, int64_t lda, int first, int last, const int* pivots, int step) {
  if (step != 1) Unreachable("rows are swapped in reverse");
  // Swaps in one column depend on each other, so several columns go at once.
  const auto swap = [=](int64_t, int64_t begin, int64_t end) {
    InBatches(end - begin, [=](int64_t start, auto size) {
      T* const columns = a + (begin + start) * lda;
      for (int64_t i = first - 1; i < last; ++i) {
        const int64_t other = pivots[i] - 1;
        T upper[size], lower[size];
        for (int j = 0; j < size; ++j)
          upper[j] = columns[j * lda + i], lower[j] = columns[j * lda + other];
        for (int j = 0; j < size; ++j)
          columns[j * lda + i] = lower[j], columns[j * lda + other] = upper[j];
      }
    });
  };
  ForWork(*current, int64_t{n} * (last - first), 1 << 12).ForEachPart(n, swap);
}

// Calls visit(x[i], y[i]) for each i.
template <typename T>
void ForEachPair(int n, T* x, int64_t incx, T* y, int64_t incy, auto visit) {
  if (incx != 1 || incy != 1 || n < 16) {
    for (int64_t i = 0; i < n; ++i) visit(x[i * incx], y[i * incy]);
    return;
  }
  WithWidestVectors([=](auto) {
    for (int64_t i = 0; i < n; ++i) visit(x[i], y[i]);
  });
}

}  // namespace

BlasScope::BlasScope(const Resources& resources) : outer_(std::exchange(current, &resources)) {}
BlasScope::~BlasScope() { current = outer_; }

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming)
#define STITCHJIT_BLAS(T, gemm, gemv, hemv, ger, herk, her2k, trmm, trsm, laswp, axpy, scal, rot)  \
  void gemm(Flag ta, Flag tb, Int m, Int n, Int k, const T& alpha, T* a, Int lda, T* b, Int ldb,   \
            const T& beta, T* c, Int ldc) {                                                        \
    Gemm<T>(alpha, Operand(ta, a, m, k, lda), Operand(tb, b, k, n, ldb), beta, {c, m, n, 1, ldc}); \
  }                                                                                                \
  void gemv(Flag trans, Int m, Int n, const T& alpha, T* a, Int lda, T* x, Int incx,               \
            const T& beta, T* y, Int incy) {                                                       \
    Gemv(trans, m, n, alpha, a, lda, x, incx, beta, y, incy);                                      \
  }                                                                                                \
  void hemv(Flag uplo, Int n, const T& alpha, T* a, Int lda, T* x, Int incx, const T& beta, T* y,  \
            Int incy) {                                                                            \
    Hemv(uplo, n, alpha, a, lda, x, incx, beta, y, incy);                                          \
  }                                                                                                \
  void ger(Int m, Int n, const T& alpha, T* x, Int incx, T* y, Int incy, T* a, Int lda) {          \
    Ger(m, n, alpha, x, incx, y, incy, a, lda);                                                    \
  }                                                                                                \
  void herk(Flag uplo, Flag trans, Int n, Int k, const double& alpha, T* a, Int lda,               \
            const double& beta, T* c, Int ldc) {                                                   \
    RankUpdate<T>(uplo, trans, n, k, alpha, a, lda, a, lda, beta, c, ldc);                         \
  }                                                                                                \
  void her2k(Flag uplo, Flag trans, Int n, Int k, const T& alpha, T* a, Int lda, T* b, Int ldb,    \
             const double& beta, T* c, Int ldc) {                                                  \
    RankUpdate<T>(uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                         \
    RankUpdate<T>(uplo, trans, n, k, Conj(alpha), b, ldb, a, lda, 1, c, ldc);                      \
  }                                                                                                \
  void trmm(Flag side, Flag uplo, Flag trans, Flag diag, Int m, Int n, const T& alpha, T* a,       \
            Int lda, T* b, Int ldb) {                                                              \
    Triangular(Action::kMultiply, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);           \
  }                                                                                                \
  void trsm(Flag side, Flag uplo, Flag trans, Flag diag, Int m, Int n, const T& alpha, T* a,       \
            Int lda, T* b, Int ldb) {                                                              \
    Triangular(Action::kSolve, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);              \
  }                                                                                                \
  void laswp(Int n, T* a, Int lda, Int first, Int last, const int* pivots, Int step) {             \
    SwapRows(n, a, lda, first, last, pivots, step);                                                \
  }                                                                                                \
  void axpy(Int n, const T& alpha, T* x, Int incx, T* y, Int incy) {                               \
    ForEachPair(n, x, incx, y, incy, [alpha](T& from, T& to) { to += alpha * from; });             \
  }                                                                                                \
  void scal(Int n, const T& alpha, T* x, Int incx) {                                               \
    ForEachPair(n, x, incx, x, incx, [alpha](T& element, T&) { element *= alpha; });               \
  }                                                                                                \
  void rot(Int n, T* x, Int incx, T* y, Int incy, const double& c, const double& s) {              \
    ForEachPair(n, x, incx, y, incy,                                                               \
                [c, s](T& p, T& q) { q = c * q - s * std::exchange(p, c * p + s * q); });          \
  }

extern "C" {

STITCHJIT_BLAS(double, dgemm_, dgemv_, dsymv_, dger_, dsyrk_, dsyr2k_, dtrmm_, dtrsm_, dlaswp_,
               daxpy_, dscal_, drot_)
STITCHJIT_BLAS(Complex, zgemm_, zgemv_, zhemv_, zgerc_, zherk_, zher2k_, ztrmm_, ztrsm_, zlaswp_,
               zaxpy_, zscal_, zdrot_)

// LAPACK's own handler of a bad argument would end the process.
void xerbla_(const char* routine, Int argument, size_t length) {
  Fail(ErrorCode::kInternal, "LAPACK's ", std::string(routine, length), " rejected argument ",
       argument);
}

// Fortran's `a // b`, which is all that LAPACK needs from the Fortran runtime library.
void _gfortran_concat_string(size_t length, char* to, size_t a_length, const char* a,
                             size_t b_length, const char* b) {
  for (size_t i = 0; i < length; ++i)
    to[i] = i < a_length ? a[i] : i - a_length < b_length ? b[i - a_length] : ' ';
}

}  // extern "C"
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier,
// readability-identifier-naming)

}  // namespace stitchjit::devices::cpu::linalg
