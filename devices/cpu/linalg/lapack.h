// The routines of LAPACK that we call. Fortran passes everything by reference, and passes the
// length of each string after the last argument.
#pragma once

#include <cstddef>

#include "devices/cpu/linalg/matrix.h"

namespace stitchjit::devices::cpu::linalg::lapack {

using Int = const int&;
using Flag = const char&;

template <typename T>
using Getrf = void(Int m, Int n, T* a, Int lda, int* pivots, int& info);
template <typename T>
using Getrs = void(Flag trans, Int n, Int nrhs, T* a, Int lda, int* pivots, T* b, Int ldb,
                   int& info, size_t);
template <typename T>
using Potrf = void(Flag uplo, Int n, T* a, Int lda, int& info, size_t);
template <typename T>
using Geqrf = void(Int m, Int n, T* a, Int lda, T* tau, T* work, Int lwork, int& info);
template <typename T>
using Orgqr = void(Int m, Int n, Int k, T* a, Int lda, T* tau, T* work, Int lwork, int& info);

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// The recursive forms of LU and Cholesky, whose products are larger than the blocked forms'.
Getrf<double> dgetrf2_;
Getrf<Complex> zgetrf2_;
Potrf<double> dpotrf2_;
Potrf<Complex> zpotrf2_;
Getrs<double> dgetrs_;
Getrs<Complex> zgetrs_;
Geqrf<double> dgeqrf_;
Geqrf<Complex> zgeqrf_;
Orgqr<double> dorgqr_;
Orgqr<Complex> zungqr_;

void dsyevd_(Flag jobz, Flag uplo, Int n, double* a, Int lda, double* w, double* work, Int lwork,
             int* iwork, Int liwork, int& info, size_t, size_t);
void zheevd_(Flag jobz, Flag uplo, Int n, Complex* a, Int lda, double* w, Complex* work, Int lwork,
             double* rwork, Int lrwork, int* iwork, Int liwork, int& info, size_t, size_t);
void dgeev_(Flag jobvl, Flag jobvr, Int n, double* a, Int lda, double* wr, double* wi, double* vl,
            Int ldvl, double* vr, Int ldvr, double* work, Int lwork, int& info, size_t, size_t);
void zgeev_(Flag jobvl, Flag jobvr, Int n, Complex* a, Int lda, Complex* w, Complex* vl, Int ldvl,
            Complex* vr, Int ldvr, Complex* work, Int lwork, double* rwork, int& info, size_t,
            size_t);
void dgesdd_(Flag jobz, Int m, Int n, double* a, Int lda, double* s, double* u, Int ldu, double* vt,
             Int ldvt, double* work, Int lwork, int* iwork, int& info, size_t);
void zgesdd_(Flag jobz, Int m, Int n, Complex* a, Int lda, double* s, Complex* u, Int ldu,
             Complex* vt, Int ldvt, Complex* work, Int lwork, double* rwork, int* iwork, int& info,
             size_t);
void dgelsd_(Int m, Int n, Int nrhs, double* a, Int lda, double* b, Int ldb, double* s,
             const double& rcond, int& rank, double* work, Int lwork, int* iwork, int& info);
void zgelsd_(Int m, Int n, Int nrhs, Complex* a, Int lda, Complex* b, Int ldb, double* s,
             const double& rcond, int& rank, Complex* work, Int lwork, double* rwork, int* iwork,
             int& info);

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

// The routine for T, of a real and a complex one.
template <typename T>
auto* For(auto* real, auto* complex) {
  if constexpr (kIsComplex<T>) {
    return complex;
  } else {
    return real;
  }
}

}  // namespace stitchjit::devices::cpu::linalg::lapack
