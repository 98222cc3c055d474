// The basic operations in which LAPACK spends its time, vectorised and on the device's threads.
//
// The sizes alone fix the order of every sum, so no result depends on the number of threads.
#pragma once

#include "devices/cpu/algorithms/resources.h"
#include "devices/cpu/linalg/matrix.h"

namespace stitchjit::devices::cpu::linalg {

// While one exists, LAPACK's calls of the operations below use these resources. LAPACK stands
// between them and this thread's factorisation, and cannot pass an argument on.
class BlasScope {
 public:
  explicit BlasScope(const Resources& resources);
  BlasScope(const BlasScope&) = delete;
  BlasScope& operator=(const BlasScope&) = delete;
  ~BlasScope();

 private:
  const Resources* outer_;
};

// One thread, unless the work has enough multiplications to repay more.
inline Resources ForWork(const Resources& resources, int64_t work, int64_t least) {
  return work < least ? resources.OneThread() : resources;
}

// c = alpha a b + beta c, on a region of c. If beta is 0, c is not read.
template <typename T>
void Multiply(const Resources& resources, T alpha, Matrix<T> a, Matrix<T> b, T beta, Matrix<T> c,
              Region region = Region::kAll);

template <typename T>
struct Triangle {
  Matrix<T> matrix;
  Region region;
  bool has_unit_diagonal;
};

enum class Action : uint8_t { kMultiply, kSolve };

// b = a b, or b = inverse(a) b.
template <typename T>
void ApplyTriangle(const Resources& resources, Action action, Triangle<T> a, Matrix<T> b);

// The rest take matrices whose columns are dense, and dense vectors.

// y += a x.
template <typename T>
void AddColumns(const Resources& resources, Matrix<T> a, const T* x, T* y);
// y += adjoint(a) x.
template <typename T>
void AddColumnDots(const Resources& resources, Matrix<T> a, const T* x, T* y);
// y += a x, for the Hermitian matrix of which `a` has one triangle.
template <typename T>
void AddHermitianProduct(const Resources& resources, Matrix<T> a, Region region, const T* x, T* y);
// a += x adjoint(y).
template <typename T>
void AddOuterProduct(const Resources& resources, const T* x, const T* y, Matrix<T> a);

}  // namespace stitchjit::devices::cpu::linalg
