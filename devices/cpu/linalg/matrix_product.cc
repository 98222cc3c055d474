// The product of two matrices, as in BLIS: a tile of the result stays in registers, while a packed
// block of the left operand stays in the L2 cache. The JIT's products cannot serve here, since
// exports factorise matrices on a runtime that has no compiler.
//
// A complex product runs as a real one of twice the height and depth, by Van Zee's "1m" method:
// packing turns an element x + iy into the block [x -y; y x] on the left, and [x; y] on the right.
#include <algorithm>

#include "devices/cpu/linalg/blas.h"
#include "devices/cpu/linalg/doubles.h"

namespace stitchjit::devices::cpu::linalg {
namespace {

// In doubles. A packed block of this size takes 288 KiB.
constexpr int64_t kBlockHeight = 144, kBlockDepth = 256;
// Multiples of every tile's height and width.
constexpr int64_t kTallestTile = 24, kWidestTile = 8;
constexpr int64_t kLeastParallelWork = 1 << 17;

constexpr int64_t CeilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }

template <typename T>
struct Product {
  T alpha;
  Matrix<T> a, b;
  T beta;
  Matrix<T> c;
  Region region;
};

template <typename T, int kBytes>
class Tiles {
  using Lanes = Doubles<kBytes>;
  static constexpr int kHeight = 3 * Lanes::kLanes;
  static constexpr int kRows = kHeight / kParts<T>, kColumns = kBytes == 64 ? 8 : 4;

 public:
  // Computes rows [top, bottom) and columns [left, right) of the result.
  static void Compute(Product<T> p, int64_t top, int64_t bottom, int64_t left, int64_t right,
                      double* packed) {
    for (int64_t k = 0; k < p.a.columns; k += kBlockDepth / kParts<T>, p.beta = 1) {
      const int64_t end = std::min(p.a.columns, k + kBlockDepth / kParts<T>);
      const int64_t depth = (end - k) * kParts<T>;
      for (int64_t i = top; i < bottom; i += kRows) {
        PackLeft(p.a.Rows(i, std::min(bottom, i + kRows)).Columns(k, end),
                 packed + (i - top) * kParts<T> * depth);
      }
      for (int64_t j = left; j < right; j += kColumns) {
        double panel[kBlockDepth * kColumns];
        const int64_t width = std::min<int64_t>(kColumns, right - j);
        if (!Touches(p.region, top, bottom - top, j, width)) continue;
        const Matrix<double> b = RightPanel(p.b.Block(k, j, end - k, width), panel);
        for (int64_t i = top; i < bottom; i += kRows) {
          const int64_t height = std::min<int64_t>(kRows, bottom - i);
          if (Touches(p.region, i, height, j, width))
            Tile(p, packed + (i - top) * kParts<T> * depth, b, i, j, height, width);
        }
      }
    }
  }

 private:
  static bool Touches(Region region, int64_t i, int64_t height, int64_t j, int64_t width) {
    return Covers(region, i + height - 1, j) || Covers(region, i, j + width - 1);
  }

  static void PackLeft(Matrix<T> a, double* packed) {
    T* const to = reinterpret_cast<T*>(packed);
    const auto copy = [&](auto rows, auto down) {
      for (int64_t k = 0; k < a.columns; ++k) {
        if (rows < kRows) Clear<kHeight * kParts<T>>(packed + k * kHeight * kParts<T>);
        for (int64_t i = 0; i < rows; ++i) {
          const T stored = a.data[i * down + k * a.across];
          const T x = to[k * kHeight + i] = a.is_conjugated ? Conj(stored) : stored;
          if constexpr (kIsComplex<T>) to[k * kHeight + kRows + i] = {-x.imag(), x.real()};
        }
      }
    };
    a.rows == kRows&& a.down == 1 ? copy(Width<kRows>(), Width<1>()) : copy(a.rows, a.down);
  }

  // Dense columns are read in place.
  static Matrix<double> RightPanel(Matrix<T> b, double* panel) {
    const int64_t depth = b.rows * kParts<T>;
    if (b.down == 1 && b.columns == kColumns && !(kIsComplex<T> && b.is_conjugated))
      return {reinterpret_cast<double*>(b.data), depth, kColumns, 1, b.across * kParts<T>};
    const auto copy = [&](auto columns, auto across) {
      for (int64_t k = 0; k < b.rows; ++k) {
        if (columns < kColumns) Clear<kColumns * kParts<T>>(panel + k * kColumns * kParts<T>);
        for (int64_t j = 0; j < columns; ++j) {
          const T x = b.data[k * b.down + j * across];
          panel[k * kParts<T> * kColumns + j] = std::real(x);
          if constexpr (kIsComplex<T>)
            panel[(2 * k + 1) * kColumns + j] = b.is_conjugated ? -x.imag() : x.imag();
        }
      }
    };
    b.columns == kColumns&& b.across == 1 ? copy(Width<kColumns>(), Width<1>())
                                          : copy(b.columns, b.across);
    return {panel, depth, kColumns, kColumns, 1};
  }

  static void Tile(const Product<T>& p, const double* a, Matrix<double> b, int64_t i, int64_t j,
                   int64_t height, int64_t width) {
    const int64_t vectors = CeilDivide(height * kParts<T>, Lanes::kLanes);
    const bool is_covered =
        Covers(p.region, i, j + width - 1) && Covers(p.region, i + height - 1, j);
    const bool is_whole = is_covered && p.c.down == 1 && width == kColumns &&
                          height * kParts<T> == vectors * Lanes::kLanes;
    // An edge goes through a whole tile, so that it gets the same bits.
    alignas(kBytes) double memory[kHeight * kColumns];
    const Matrix<T> c = p.c.Block(i, j, height, width);
    const Matrix<T> tile = is_whole ? c : Matrix<T>{reinterpret_cast<T*>(memory), kRows, kColumns};
    const auto for_each = [&](auto visit) {
      for (int64_t y = 0; y < width; ++y) {
        const int64_t first = p.region == Region::kLower ? std::max<int64_t>(0, j + y - i) : 0;
        const int64_t end = p.region == Region::kUpper ? std::min(height, j + y - i + 1) : height;
        for (int64_t x = first; x < end; ++x) visit(c(x, y), tile.data[y * kRows + x]);
      }
    };
    if (!is_whole && p.beta != T()) {
      Clear<kHeight * kColumns>(memory);
      for_each([](T& stored, T& copy) { copy = stored; });
    }
    vectors == 3   ? Update<3>(p, a, b, tile)
    : vectors == 2 ? Update<2>(p, a, b, tile)
                   : Update<1>(p, a, b, tile);
    if (!is_whole) for_each([](T& stored, T& copy) { stored = copy; });
  }

  // As memset, which GCC would make a slow string instruction.
  template <int kCount>
  static void Clear(double* first) {
#pragma GCC unroll 24
    for (int at = 0; at < kCount; at += Lanes::kLanes)
      Lanes::At(first + at).vector = typename Lanes::Vector{};
  }

  template <int kVectors>
  static void Update(const Product<T>& p, const double* a, Matrix<double> b, Matrix<T> c) {
    typename Lanes::Vector sums[kColumns][kVectors] = {};
#pragma GCC unroll 8
    for (int j = 0; j < kColumns; ++j) {
      for (int line = 0; line <= kHeight; line += 8)
        __builtin_prefetch(reinterpret_cast<double*>(c.data + j * c.across) + line, 1);
    }
    for (int64_t k = 0; k < b.rows; ++k, a += kHeight, b.data += b.down) {
#pragma GCC unroll 8
      for (int j = 0; j < kColumns; ++j) {
#pragma GCC unroll 3
        for (int v = 0; v < kVectors; ++v)
          sums[j][v] += Lanes::At(a + v * Lanes::kLanes).vector * b.data[j * b.across];
      }
    }
    const double alpha = std::real(p.alpha), beta = std::real(p.beta);
#pragma GCC unroll 8
    for (int j = 0; j < kColumns; ++j) {
#pragma GCC unroll 3
      for (int v = 0; v < kVectors; ++v) {
        auto& to = Lanes::At(reinterpret_cast<double*>(c.data + j * c.across) + v * Lanes::kLanes);
        typename Lanes::Vector kept = {};
        if (beta != 0) kept = beta * to.vector;
        to.vector = kept + alpha * sums[j][v];
      }
    }
  }
};

template <typename T>
void Scale(Matrix<T> c, Region region, T factor) {
  for (int64_t j = 0; j < c.columns; ++j) {
    for (int64_t i = 0; i < c.rows; ++i) {
      if (Covers(region, i, j)) c(i, j) = factor == T() ? T() : factor * c(i, j);
    }
  }
}

}  // namespace

template <typename T>
void Multiply(const Resources& resources, T alpha, Matrix<T> a, Matrix<T> b, T beta, Matrix<T> c,
              Region region) {
  if (c.rows == 0 || c.columns == 0) return;
  if (a.columns == 0) return Scale(c, region, beta);
  // Tiles take real factors. LAPACK gives a complex one only with a small b.
  if (std::imag(beta) != 0) Scale(c, region, std::exchange(beta, 1));
  Scratch<T> scaled(resources);
  if (std::imag(alpha) != 0) {
    const Matrix<T> given = std::exchange(b, {scaled.Take(b.rows * b.columns), b.rows, b.columns});
    for (int64_t j = 0; j < b.columns; ++j) {
      for (int64_t i = 0; i < b.rows; ++i) b(i, j) = alpha * given.Value(i, j);
    }
    alpha = 1;
  }

  // The transposed product is quicker if the result's rows are dense, or if it saves packing a long
  // operand across its stride. A complex sum would then take its terms in another order.
  Product<T> p{alpha, a, b, beta, c, region};
  const bool saves_packing =
      !kIsComplex<T> && a.down != 1 && c.columns < std::min(c.rows, a.columns);
  if (c.down != 1 || saves_packing)
    p = {alpha, b.Transposed(), a.Transposed(), beta, c.Transposed(), Mirrored(region)};

  // Tasks of different rows pack nothing twice, so columns are divided only if rows are few.
  const Resources team = ForWork(resources, c.rows * c.columns * a.columns, kLeastParallelWork);
  const int64_t threads = team.threads(), tile = kTallestTile / kParts<T>;
  const int64_t tiles = CeilDivide(p.c.rows, tile), panels = CeilDivide(p.c.columns, kWidestTile);
  int64_t bands = CeilDivide(tiles, kBlockHeight / kTallestTile);
  if (bands >= threads) bands = std::min(tiles, CeilDivide(bands, threads) * threads);
  if (bands < threads && tiles >= panels) bands = std::min(tiles, threads);
  const int64_t strips = bands % threads == 0 ? 1 : std::min(panels, CeilDivide(threads, bands));
  team.ForEach(bands * strips, [&](int64_t task) {
    const int64_t band = task / strips, strip = task % strips;
    const int64_t top = tiles * band / bands * tile, end = tiles * (band + 1) / bands * tile;
    const int64_t left = panels * strip / strips * kWidestTile;
    const int64_t right = std::min(p.c.columns, panels * (strip + 1) / strips * kWidestTile);
    Scratch<double> scratch(team);
    double* const packed =
        scratch.Take((end - top) * kParts<T> * std::min(kBlockDepth, a.columns * kParts<T>));
    WithWidestVectors([=](auto bytes) {
      Tiles<T, bytes>::Compute(p, top, std::min(end, p.c.rows), left, right, packed);
    });
  });
}

template void Multiply(const Resources&, double, Matrix<double>, Matrix<double>, double,
                       Matrix<double>, Region);
template void Multiply(const Resources&, Complex, Matrix<Complex>, Matrix<Complex>, Complex,
                       Matrix<Complex>, Region);

}  // namespace stitchjit::devices::cpu::linalg
