#include "devices/cpu/linalg/factorizations.h"

#include <limits>

#include "devices/cpu/linalg/determinant.h"
#include "devices/cpu/linalg/lapack.h"
#include "devices/cpu/linalg/problem.h"
#include "devices/cpu/linalg/small_stacks.h"

namespace stitchjit::devices::cpu::linalg {
namespace {

using namespace lapack;  // NOLINT(google-build-using-namespace)

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// A matrix with its sizes as LAPACK takes them.
template <typename T>
struct Dense : Matrix<T> {
  Dense(Matrix<T> x)  // NOLINT(google-explicit-constructor)
      : Matrix<T>(x),
        m(static_cast<int>(x.rows)),
        n(static_cast<int>(x.columns)),
        ld(static_cast<int>(x.across)) {}

  int m, n, ld;
};

template <typename T>
bool AnyOf(const Matrix<T>& a, Region region, auto test) {
  bool found = false;
  for (int64_t j = 0; j < a.columns; ++j) {
    for (int64_t i = 0; i < a.rows; ++i)
      found |= Covers(region, i, j) && (test(std::real(a(i, j))) || test(std::imag(a(i, j))));
  }
  return found;
}

// LAPACK's iterations may not end on anything else.
template <typename T>
bool IsFinite(const Matrix<T>& a, Region region = Region::kAll) {
  return !AnyOf(a, region, [](double x) { return !std::isfinite(x); });
}

void FillWithNans(const Problem& p) {
  for (size_t i = 0; i < p.results.size(); ++i)
    p.Fill(i, [](int64_t, int64_t) { return Complex(kNan, kNan); });
}

// Calls call(work, size, info) twice: to ask how much working memory it needs, and then with that.
template <typename T>
void WithWork(Problem& p, const char* failure, auto call) {
  T wanted = 0;
  int info = 0;
  call(&wanted, -1, info);
  const int size = std::max(1, static_cast<int>(std::real(wanted)));
  call(p.NewArray<T>(size), size, info);
  if (info != 0) Fail(ErrorCode::kLinalg, failure);
}

Region RegionOf(const Variant& variant) { return variant.upper ? Region::kUpper : Region::kLower; }
char UploOf(const Variant& variant) { return variant.upper ? 'U' : 'L'; }

// The LU factorisation of the first operand, with partial pivoting.
template <typename T>
struct Lu {
  explicit Lu(Problem& p) : a(p.Load<T>(0)), pivots(p.NewArray<int>(a.n)) {
    For<T>(dgetrf2_, zgetrf2_)(a.n, a.n, a.data, a.ld, pivots, zero_pivot);
  }

  // Gives the numbers whose product is the determinant.
  auto Factors() const {
    return [this](int i) { return pivots[i] == i + 1 ? a(i, i) : -a(i, i); };
  }

  void Solve(const Dense<T>& b) const {
    int info = 0;
    For<T>(dgetrs_, zgetrs_)('N', a.n, b.n, a.data, a.ld, pivots, b.data, b.ld, info, 1);
  }

  Dense<T> a;
  int* pivots;
  int zero_pivot = 0;  // Counts from 1.
};

template <typename T>
Matrix<T> Identity(Problem& p, int n) {
  const Matrix<T> x = p.NewMatrix<T>(n, n);
  std::fill_n(x.data, x.across * n, T());
  for (int i = 0; i < n; ++i) x(i, i) = 1;
  return x;
}

template <typename T>
void Solve(Problem& p) {
  const Lu<T> lu(p);
  if (lu.zero_pivot != 0) Fail(ErrorCode::kLinalg, kSingular);
  const Matrix<T> b = p.operands.size() > 1 ? p.Load<T>(1) : Identity<T>(p, lu.a.n);
  lu.Solve(b);
  p.Store(0, b);
}

template <typename T>
void SolveTriangular(Problem& p) {
  const Matrix<T> a = p.Load<T>(0), b = p.Load<T>(1);
  ApplyTriangle<T>(p.resources, Action::kSolve, {a, RegionOf(p.variant), p.variant.unit_diagonal},
                   b);
  p.Store(0, b);
}

template <typename T>
void Determinant(Problem& p) {
  const Lu<T> lu(p);
  if (p.results.size() == 1) {
    const T determinant = ProductOf<T>(lu.a.n, lu.Factors());
    return p.Store(0, &determinant);
  }
  const auto [sign, logarithm] = SignedLogarithmOf<T>(lu.a.n, lu.Factors());
  p.Store(0, &sign);
  p.Store(1, &logarithm);
}

// The adjugate is continuous, so a zero pivot may become one that is lost in rounding.
template <typename T>
void Adjugate(Problem& p) {
  const Lu<T> lu(p);
  const int n = lu.a.n;
  double least = 1;
  for (int i = 0; i < n; ++i) {
    if (lu.a(i, i) != T()) least = std::min(least, std::abs(lu.a(i, i)));
  }
  for (int i = 0; i < n; ++i) {
    if (lu.a(i, i) == T()) lu.a(i, i) = std::max(least * 0x1p-100, 0x1p-1000);
  }
  const Matrix<T> x = Identity<T>(p, n);
  lu.Solve(x);
  const WideProduct<T> determinant(n, lu.Factors());
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) x(i, j) = determinant.Times(x(i, j));
  }
  p.Store(0, x);
}

template <typename T>
void Cholesky(Problem& p) {
  const Dense<T> a = p.Load<T>(0);
  int info = 0;
  For<T>(dpotrf2_, zpotrf2_)('L', a.n, a.data, a.ld, info, 1);
  if (p.results.size() > 1) {
    p.Store(1, &info);
  } else if (info != 0) {
    if (std::isnan(std::real(a(info - 1, info - 1)))) return FillWithNans(p);
    Fail(ErrorCode::kLinalg, kNotPositiveDefinite);
  }
  p.Store(0, a, Region::kLower);
}

template <typename T>
void LuFactors(Problem& p) {
  const Lu<T> lu(p);
  p.Store(0, lu.a);
  p.Fill(1, [&](int64_t i, int64_t) { return lu.pivots[i] - 1; });
}

template <typename T>
void Qr(Problem& p) {
  const int m = p.operands[0].rows, n = p.operands[0].columns, k = std::min(m, n);
  const int kept = p.results[0].rows;
  const Dense<T> a = p.NewMatrix<T>(m, std::max(n, kept));
  T* const tau = p.NewArray<T>(k);
  p.LoadInto(0, a);
  WithWork<T>(p, "QR failed", [&](T* work, int size, int& info) {
    For<T>(dgeqrf_, zgeqrf_)(m, n, a.data, a.ld, tau, work, size, info);
  });
  p.Store(0, a, Region::kUpper);
  if (p.results.size() == 1) return;
  WithWork<T>(p, "QR failed", [&](T* work, int size, int& info) {
    For<T>(dorgqr_, zungqr_)(m, kept, k, a.data, a.ld, tau, work, size, info);
  });
  p.Store(1, a);
}

template <typename T>
void Eigh(Problem& p) {
  const Dense<T> a = p.Load<T>(0);
  if (!IsFinite(a, RegionOf(p.variant))) return FillWithNans(p);
  const bool has_vectors = p.results.size() > 1;
  const char job = has_vectors ? 'V' : 'N', uplo = UploOf(p.variant);
  const int n = a.n, integers = 3 + 5 * n, reals = has_vectors ? 1 + 5 * n + 2 * n * n : n;
  double* const values = p.NewArray<double>(n);
  double* const rwork = p.NewArray<double>(kIsComplex<T> ? reals : 0);
  int* const iwork = p.NewArray<int>(integers);
  // The size that LAPACK asks for leaves too little to apply its reflectors in blocks.
  const int size = n * (has_vectors ? (kIsComplex<T> ? 1 : 2) * n + 70 : 70) + (n > 32 ? 4200 : 1);
  T* const work = p.NewArray<T>(size);
  int info = 0;
  if constexpr (kIsComplex<T>) {
    zheevd_(job, uplo, n, a.data, a.ld, values, work, size, rwork, reals, iwork, integers, info, 1,
            1);
  } else {
    dsyevd_(job, uplo, n, a.data, a.ld, values, work, size, iwork, integers, info, 1, 1);
  }
  if (info != 0) Fail(ErrorCode::kLinalg, "Eigenvalues did not converge");
  p.Store(0, values);
  if (has_vectors) p.Store(1, a);
}

template <typename T>
void Eig(Problem& p) {
  const Dense<T> a = p.Load<T>(0);
  if (!IsFinite(a)) Fail(ErrorCode::kLinalg, "Array must not contain infs or NaNs");
  const bool has_vectors = p.results.size() > 1;
  const char job = has_vectors ? 'V' : 'N';
  const int n = a.n;
  const Dense<T> v = p.NewMatrix<T>(n, has_vectors ? n : 1);
  T* const values = p.NewArray<T>(n);
  double* const extra = p.NewArray<double>(int64_t{2} * n);  // For a real matrix, imaginary parts.
  WithWork<T>(p, "Eigenvalues did not converge", [&](T* work, int size, int& info) {
    if constexpr (kIsComplex<T>) {
      zgeev_('N', job, n, a.data, a.ld, values, nullptr, 1, v.data, v.ld, work, size, extra, info,
             1, 1);
    } else {
      dgeev_('N', job, n, a.data, a.ld, values, extra, nullptr, 1, v.data, v.ld, work, size, info,
             1, 1);
    }
  });
  if constexpr (kIsComplex<T>) {
    p.Store(0, values);
    if (has_vectors) p.Store(1, v);
  } else {
    p.Fill(0, [=](int64_t i, int64_t) { return Complex(values[i], extra[i]); });
    if (!has_vectors) return;
    // Two columns hold the real and the imaginary parts of a conjugate pair of vectors.
    p.Fill(1, [=](int64_t i, int64_t j) {
      if (extra[j] == 0) return Complex(v(i, j));
      return extra[j] > 0 ? Complex(v(i, j), v(i, j + 1)) : Complex(v(i, j - 1), -v(i, j));
    });
  }
}

// As in NumPy, a NaN is an error, and an infinity gives NaNs.
template <typename T>
bool HasSingularValues(const Matrix<T>& a) {
  if (IsFinite(a)) return true;
  if (AnyOf(a, Region::kAll, [](double x) { return std::isnan(x); }))
    Fail(ErrorCode::kLinalg, "SVD did not converge, since the matrix has a NaN");
  return false;
}

template <typename T>
void Svd(Problem& p) {
  const Dense<T> a = p.Load<T>(0);
  if (!HasSingularValues(a)) return FillWithNans(p);
  const int m = a.m, n = a.n;
  const int64_t k = std::min(m, n);
  const bool has_vectors = p.results.size() > 1;
  const Dense<T> u = has_vectors ? p.NewMatrix<T>(m, p.results[1].columns) : p.NewMatrix<T>(1, 1);
  const Dense<T> vh = has_vectors ? p.NewMatrix<T>(p.results[2].rows, n) : p.NewMatrix<T>(1, 1);
  const char job = !has_vectors ? 'N' : u.n > k || vh.m > k ? 'A' : 'S';
  double* const s = p.NewArray<double>(k);
  int* const iwork = p.NewArray<int>(8 * k);
  const int64_t reals = has_vectors ? k * std::max(5 * k + 7, 2 * (m + n) + int64_t{1}) : 7 * k;
  double* const rwork = p.NewArray<double>(kIsComplex<T> ? reals : 0);
  WithWork<T>(p, "SVD did not converge", [&](T* work, int size, int& info) {
    if constexpr (kIsComplex<T>) {
      zgesdd_(job, m, n, a.data, a.ld, s, u.data, u.ld, vh.data, vh.ld, work, size, rwork, iwork,
              info, 1);
    } else {
      dgesdd_(job, m, n, a.data, a.ld, s, u.data, u.ld, vh.data, vh.ld, work, size, iwork, info, 1);
    }
  });
  p.Store(0, s);
  if (!has_vectors) return;
  p.Store(1, u);
  p.Store(2, vh);
}

template <typename T>
void LeastSquares(Problem& p) {
  const Dense<T> a = p.Load<T>(0);
  const Dense<T> b = p.NewMatrix<T>(std::max(a.m, a.n), p.operands[1].columns);
  p.LoadInto(1, b);
  if (!IsFinite(a))
    Fail(ErrorCode::kLinalg, "SVD did not converge, since the matrix is not finite");
  // LAPACK scales all the columns of b by their largest element, so one that is not finite is left
  // out.
  bool* const is_finite = p.NewArray<bool>(b.n);
  for (int j = 0; j < b.n; ++j) {
    is_finite[j] = IsFinite(b.Block(0, j, a.m, 1));
    if (!is_finite[j]) std::fill_n(&b(0, j), a.m, T());
  }
  double* const s = p.NewArray<double>(std::min(a.m, a.n));
  double reals = 0;
  int integers = 0, rank = 0;
  WithWork<T>(p, "SVD did not converge", [&](T* work, int size, int& info) {
    int* const iwork = size < 0 ? &integers : p.NewArray<int>(integers);
    if constexpr (kIsComplex<T>) {
      double* const rwork = size < 0 ? &reals : p.NewArray<double>(static_cast<int64_t>(reals));
      zgelsd_(a.m, a.n, b.n, a.data, a.ld, b.data, b.ld, s, p.variant.cutoff, rank, work, size,
              rwork, iwork, info);
    } else {
      dgelsd_(a.m, a.n, b.n, a.data, a.ld, b.data, b.ld, s, p.variant.cutoff, rank, work, size,
              iwork, info);
    }
  });
  p.Fill(0, [=](int64_t i, int64_t j) { return is_finite[j] ? b(i, j) : T(kNan); });
  p.Store(1, &rank);
  p.Store(2, s);
}

// In the order of the enumeration.
template <typename T>
constexpr void (*kMethods[])(Problem&) = {Solve<T>,       SolveTriangular<T>,
                                          Determinant<T>, Adjugate<T>,
                                          Cholesky<T>,    LuFactors<T>,
                                          Qr<T>,          Eigh<T>,
                                          Eig<T>,         Svd<T>,
                                          LeastSquares<T>};

}  // namespace

void Factorize(const Resources& resources, Factorization kind, const Variant& variant,
               int64_t count, absl::Span<const Stack> operands, absl::Span<const Stack> results) {
  if (TryInLanes(resources, kind, variant, count, operands, results)) return;
  const auto method =
      (operands[0].imag ? kMethods<Complex> : kMethods<double>)[static_cast<int>(kind)];
  const auto run = [&](const Resources& team, int64_t first, int64_t end) {
    const BlasScope scope(team);
    Problem problem(team, variant, operands, results);
    for (int64_t i = first; i < end; ++i) {
      problem.Begin(i);
      method(problem);
    }
  };
  // Threads that each take whole matrices never wait for each other.
  const bool is_large = int64_t{operands[0].rows} * operands[0].columns > 1 << 16;
  if (count == 1 || (is_large && count < resources.threads())) return run(resources, 0, count);
  resources.ForEachPart(
      count, [&](int64_t, int64_t first, int64_t end) { run(resources.OneThread(), first, end); });
}

}  // namespace stitchjit::devices::cpu::linalg
