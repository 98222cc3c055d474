// Products of a matrix with a vector. Memory bounds them, so each reads the matrix once.
#include <algorithm>
#include <cmath>
#include <utility>

#include "devices/cpu/linalg/blas.h"
#include "devices/cpu/linalg/doubles.h"

namespace stitchjit::devices::cpu::linalg {
namespace {

constexpr int kGroup = 4;  // Columns that share the loads of x and y.
constexpr int64_t kLeastParallelWork = 1 << 15;

// Arithmetic on vectors of T. A complex element takes two adjacent lanes.
template <typename T, int kBytes>
struct Elements : Doubles<kBytes> {
  using Vector = typename Doubles<kBytes>::Vector;
  static constexpr int kCount = kBytes / sizeof(T);

  // The vector times the imaginary unit.
  static void Rotate(const Vector& z, Vector& to) {
    [&]<size_t... kLane>(std::index_sequence<kLane...>) {
      to = __builtin_shufflevector(z, z, (kLane ^ 1)...) * Vector{(kLane % 2 ? 1.0 : -1.0)...};
    }(std::make_index_sequence<Doubles<kBytes>::kLanes>());
  }

  static double Total(const Vector& x) {
    double total = 0;
    for (int lane = 0; lane < Doubles<kBytes>::kLanes; ++lane) total += x[lane];
    return total;
  }
};

// What a sweep over some columns `a` does: sum += a factors, and dots += adjoint(a) x. It leaves
// out a job whose pointers are nullptr_t.
template <typename T, int kBytes, int kColumns>
void Sweep(Matrix<T> a, auto factors, auto sum, auto x, auto dots) {
  using E = Elements<T, kBytes>;
  using Vector = typename E::Vector;
  constexpr bool kAdds = std::is_pointer_v<decltype(sum)>, kDots = std::is_pointer_v<decltype(x)>;
  T factor[kColumns], tail[kColumns] = {};
  if constexpr (kAdds) std::copy_n(factors, kColumns, factor);
  Vector real[kColumns] = {}, imag[kColumns] = {};
  int64_t i = 0;
  for (; i + E::kCount <= a.rows; i += E::kCount) {
    Vector total = {}, partner = {}, rotated = {};
    if constexpr (kAdds) total = E::At(sum + i).vector;
    if constexpr (kDots) partner = E::At(x + i).vector;
#pragma GCC unroll 4
    for (int j = 0; j < kColumns; ++j) {
      const Vector column = E::At(a.data + j * a.across + i).vector;
      if constexpr (kIsComplex<T>) E::Rotate(column, rotated);
      if constexpr (kAdds) total += column * std::real(factor[j]);
      if constexpr (kAdds && kIsComplex<T>) total += rotated * factor[j].imag();
      if constexpr (kDots) real[j] += column * partner;
      if constexpr (kDots && kIsComplex<T>) imag[j] += rotated * partner;
    }
    if constexpr (kAdds) E::At(sum + i).vector = total;
  }
  for (; i < a.rows; ++i) {
    for (int j = 0; j < kColumns; ++j) {
      if constexpr (kAdds) sum[i] += a.data[j * a.across + i] * factor[j];
      if constexpr (kDots) tail[j] += Conj(a.data[j * a.across + i]) * x[i];
    }
  }
  if constexpr (kDots) {
#pragma GCC unroll 4
    for (int j = 0; j < kColumns; ++j) {
      dots[j] += tail[j] + E::Total(real[j]);
      if constexpr (kIsComplex<T>) dots[j] += Complex(0, E::Total(imag[j]));
    }
  }
}

template <typename T>
void SweepAll(Matrix<T> a, auto factors, auto sum, auto x, auto dots) {
  const auto from = [](auto pointer, [[maybe_unused]] int64_t j) {
    if constexpr (std::is_pointer_v<decltype(pointer)>) pointer += j;
    return pointer;
  };
  WithWidestVectors([=](auto bytes) {
    int64_t j = 0;
    for (; j + kGroup <= a.columns; j += kGroup)
      Sweep<T, bytes, kGroup>(a.Columns(j, j + kGroup), from(factors, j), sum, x, from(dots, j));
    for (; j < a.columns; ++j)
      Sweep<T, bytes, 1>(a.Columns(j, j + 1), from(factors, j), sum, x, from(dots, j));
  });
}

// Divides `count` rows or columns of `a` among the threads, at multiples of `unit`.
template <typename T>
void InParts(const Resources& resources, Matrix<T> a, int64_t count, int64_t unit, auto body) {
  const Resources team = ForWork(resources, a.rows * a.columns * kParts<T>, kLeastParallelWork);
  if (team.threads() == 1) return body(0, count);
  team.ForEachPart((count + unit - 1) / unit, [&](int64_t, int64_t first, int64_t end) {
    body(first * unit, std::min(count, end * unit));
  });
}

// Calls body(part, parts, sum) for parts whose number depends only on `work`. Each part adds to a
// vector of its own, and those are then added to y in order.
template <typename T>
void AddPartialSums(const Resources& resources, int64_t work, int64_t length, T* y, auto body) {
  constexpr int64_t kMostParts = 16;
  const int64_t parts = std::min(kMostParts, work * kParts<T> / kLeastParallelWork * 2);
  if (parts == 0) return body(0, 1, y);
  Scratch<T> scratch(resources);
  const int64_t stride = (length + 7) / 8 * 8;
  T* const sums = scratch.Take(parts * stride);
  resources.ForEach(parts, [&](int64_t part) {
    std::fill_n(sums + part * stride, length, T());
    body(part, parts, sums + part * stride);
  });
  const T ones[kMostParts] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  SweepAll<T>({sums, length, parts, 1, stride}, +ones, y, nullptr, nullptr);
}

}  // namespace

// LAPACK alternates this with AddColumnDots on one matrix. So unless the matrix is thin, both give
// a thread the same columns, which it then finds in its cache.
template <typename T>
void AddColumns(const Resources& resources, Matrix<T> a, const T* x, T* y) {
  constexpr int64_t kThin = 128;
  if (a.columns < kThin) {
    return InParts(resources, a, a.rows, 64, [&](int64_t first, int64_t end) {
      SweepAll(a.Rows(first, end), x, y + first, nullptr, nullptr);
    });
  }
  AddPartialSums(resources, a.rows * a.columns, a.rows, y, [&](int64_t i, int64_t parts, T* sum) {
    const int64_t first = a.columns * i / parts, end = a.columns * (i + 1) / parts;
    SweepAll(a.Columns(first, end), x + first, sum, nullptr, nullptr);
  });
}

template <typename T>
void AddColumnDots(const Resources& resources, Matrix<T> a, const T* x, T* y) {
  InParts(resources, a, a.columns, kGroup, [&](int64_t first, int64_t end) {
    SweepAll(a.Columns(first, end), nullptr, nullptr, x, y + first);
  });
}

template <typename T>
void AddHermitianProduct(const Resources& resources, Matrix<T> a, Region region, const T* x, T* y) {
  const int64_t n = a.rows;
  const bool is_lower = region == Region::kLower;
  AddPartialSums(resources, n * n / 2, n, y, [&](int64_t part, int64_t parts, T* sum) {
    const auto start = [&](int64_t i) {  // Of parts with equal areas.
      const double share = std::sqrt(static_cast<double>(is_lower ? parts - i : i) / parts);
      const auto column = static_cast<int64_t>(static_cast<double>(n) * share);
      return is_lower ? n - column : column;
    };
    for (int64_t first = start(part), last = start(part + 1); first < last; first += kGroup) {
      const int64_t end = std::min(last, first + kGroup), top = is_lower ? end : 0;
      for (int64_t j = first; j < end; ++j) {
        for (int64_t i = first; i < end; ++i) {
          const T element = Covers(region, i, j) ? a(i, j) : Conj(a(j, i));
          sum[i] += (i == j ? T(std::real(element)) : element) * x[j];
        }
      }
      SweepAll(a.Rows(top, is_lower ? n : first).Columns(first, end), x + first, sum + top, x + top,
               sum + first);
    }
  });
}

template <typename T>
void AddOuterProduct(const Resources& resources, const T* x, const T* y, Matrix<T> a) {
  const Matrix<T> column{const_cast<T*>(x), a.rows, 1};
  InParts(resources, a, a.columns, kGroup, [&](int64_t first, int64_t end) {
    WithWidestVectors([=](auto bytes) {
      for (int64_t j = first; j < end; ++j) {
        const T factor = Conj(y[j]);
        Sweep<T, bytes, 1>(column, &factor, &a(0, j), nullptr, nullptr);
      }
    });
  });
}

#define STITCHJIT_INSTANTIATE(T)                                                        \
  template void AddColumns(const Resources&, Matrix<T>, const T*, T*);                  \
  template void AddColumnDots(const Resources&, Matrix<T>, const T*, T*);               \
  template void AddHermitianProduct(const Resources&, Matrix<T>, Region, const T*, T*); \
  template void AddOuterProduct(const Resources&, const T*, const T*, Matrix<T>);
STITCHJIT_INSTANTIATE(double)   // NOLINT(bugprone-macro-parentheses)
STITCHJIT_INSTANTIATE(Complex)  // NOLINT(bugprone-macro-parentheses)

}  // namespace stitchjit::devices::cpu::linalg
