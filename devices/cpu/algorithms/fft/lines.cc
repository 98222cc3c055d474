#include "devices/cpu/algorithms/fft/lines.h"

#include "devices/cpu/algorithms/fft/blocks.h"
#include "devices/cpu/algorithms/fft/passes.h"
#include "devices/cpu/algorithms/simd.h"

namespace stitchjit::devices::cpu::fft {
namespace {

// Promises that no iteration reads or writes what another writes.
template <typename Index>
void ForIndependent(Index begin, Index end, auto body) {
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#pragma GCC unroll 1
#endif
  for (Index i = begin; i < end; ++i) body(i);
}

// Calls body(row, lane) for independent elements, in a loop that the compiler vectorises.
template <int kLines>
void ForEachElement(int64_t begin, int64_t end, auto body) {
  WithWidestVectors([=](auto) {
    if constexpr (kLines == 1) return ForIndependent(begin, end, [&](int64_t k) { body(k, 0); });
    for (int64_t k = begin; k < end; ++k)
      ForIndependent(0, kLines, [&](int lane) { body(k, lane); });
  });
}

// Reads a table that has its real parts first.
template <typename T>
auto Reader(const std::vector<T>& table) {
  return [re = table.data(), im = table.data() + table.size() / 2](int64_t i) {
    return Complex<T>{re[i], im[i]};
  };
}

// The four-step method takes one line as a matrix. It transforms the columns, multiplies by
// twiddles, transposes, and transforms the columns again. So one line fills whole blocks.
template <typename T>
void InFourSteps(const Resources& resources, const Plan<T>& plan, Planes<T> in, Planes<T> out,
                 T scale) {
  constexpr int kLines = kBlockLines<T>;
  const int64_t rows = plan.first.length, columns = plan.second.length;
  const auto of_lane = Reader(plan.lane_twiddles);
  ForEachBlock<T>(
      resources, columns, {in, rows, columns}, {out, rows, 1}, 0, [&](const Block<T>& block) {
        RunPasses(plan.first, block.in, block.out, scale);
        const Complex<T>* const of_block = &plan.block_twiddles[block.first_line / kLines * rows];
        ForEachElement<kLines>(1, rows, [=, z = block.out](int64_t k, int lane) {
          const int64_t i = k * kLines + lane;
          z.Set(i, z[i] * (of_lane(i) * of_block[k]));
        });
      });
  const StridedLines<T> transposed{out, columns, rows};
  ForEachBlock<T>(resources, rows, transposed, transposed, 0, [&](const Block<T>& block) {
    RunPasses(plan.second, block.in, block.out, T{1});
  });
}

}  // namespace

template <typename T, int kLines>
int64_t LineTransform<T, kLines>::WorkSize(const Plan<T>& plan, Kind kind) {
  const bool is_packed = plan.complex_length != plan.length;
  const int for_real = kind == Kind::kComplex ? 0 : is_packed && kind != Kind::kHalfToReal ? 1 : 2;
  const int for_chirp = plan.chirp.empty() ? 0 : 2;
  return 2 * (for_real * Pitch<T>(plan.complex_length * kLines) +
              for_chirp * Pitch<T>(plan.smooth_length * kLines));
}

template <typename T, int kLines>
Planes<T> LineTransform<T, kLines>::TakeWork(int64_t rows) {
  const int64_t pitch = Pitch<T>(rows * kLines);
  work_ += 2 * pitch;
  return {work_ - 2 * pitch, work_ - pitch};
}

template <typename T, int kLines>
void LineTransform<T, kLines>::ForEach(int64_t begin, int64_t end, auto body) const {
  if constexpr (kLines > 1) return ForEachElement<kLines>(begin, end, body);
  resources_.ForEachPart(end - begin, [&](int64_t, int64_t first, int64_t last) {
    ForEachElement<kLines>(begin + first, begin + last, body);
  });
}

template <typename T, int kLines>
void LineTransform<T, kLines>::Run(Kind kind, Planes<T> in, Planes<T> out, T scale) && {
  if (kind == Kind::kComplex) return OfAnyLength(in, out, scale);
  if (kind == Kind::kHalfToReal) return ToReal(in, out.re, scale);
  FromReal(in.re, out, scale);
  if (kind == Kind::kRealToWhole) Mirror(out);
}

template <typename T, int kLines>
void LineTransform<T, kLines>::FromReal(const T* in, Planes<T> out, T scale) {
  const int64_t n = plan_.complex_length;
  const Planes<T> z = TakeWork(n);
  if (n == plan_.length) {
    const Planes<T> bins = TakeWork(n);
    ForEach(0, n, [=](int64_t k, int i) { z.Set(At(k, i), {in[At(k, i)], 0}); });
    OfAnyLength(z, bins, scale);
    ForEach(0, n / 2 + 1, [=](int64_t k, int i) { out.Set(At(k, i), bins[At(k, i)]); });
    std::fill_n(out.im, kLines, 0);
    return;
  }
  ForEach(0, n,
          [=](int64_t k, int i) { z.Set(At(k, i), {in[At(2 * k, i)], in[At(2 * k + 1, i)]}); });
  OfAnyLength(z, out, scale / 2);
  Untangle(out, out, 1);
  for (int i = 0; i < kLines; ++i) {
    const auto [even, odd] = out[i].Scaled(T{2});
    out.Set(i, {even + odd, 0});
    out.Set(At(n, i), {even - odd, 0});
  }
}

// The first bin, and the middle one of an even length, are taken to be real.
template <typename T, int kLines>
void LineTransform<T, kLines>::ToReal(Planes<T> in, T* out, T scale) {
  const int64_t n = plan_.complex_length;
  const Planes<T> bins = TakeWork(n), z = TakeWork(n);
  if (n == plan_.length) {
    ForEach(0, n / 2 + 1, [=](int64_t k, int i) { bins.Set(At(k, i), in[At(k, i)]); });
    std::fill_n(bins.im, kLines, 0);
    Mirror(bins);
    return OfAnyLength(bins.Swapped(), {z.im, out}, scale);
  }
  Untangle(in, bins, -1);
  for (int i = 0; i < kLines; ++i)
    bins.Set(i, {in.re[i] + in.re[At(n, i)], in.re[i] - in.re[At(n, i)]});
  OfAnyLength(bins.Swapped(), z.Swapped(), scale);
  ForEach(0, n, [=](int64_t k, int i) {
    out[At(2 * k, i)] = z.re[At(k, i)];
    out[At(2 * k + 1, i)] = z.im[At(k, i)];
  });
}

// A real line of length 2 n is packed with its odd elements as imaginary parts. This turns bins 1
// to n - 1 of that into twice the line's own. A direction of -1 does the reverse, and also doubles.
template <typename T, int kLines>
void LineTransform<T, kLines>::Untangle(Planes<T> in, Planes<T> out, T direction) const {
  const int64_t n = plan_.complex_length;
  ForEach(1, n / 2 + 1, [=, twiddles = plan_.half_twiddles.data()](int64_t k, int i) {
    const Complex<T> a = in[At(k, i)], b = in[At(n - k, i)].Conjugate();
    const Complex<T> odd = (a - b) * Complex<T>{twiddles[k].re, twiddles[k].im * direction};
    out.Set(At(k, i), a + b + odd);
    out.Set(At(n - k, i), (a + b - odd).Conjugate());
  });
}

template <typename T, int kLines>
void LineTransform<T, kLines>::Mirror(Planes<T> bins) const {
  const int64_t n = plan_.length;
  ForEach(1, (n + 1) / 2,
          [=](int64_t k, int i) { bins.Set(At(n - k, i), bins[At(k, i)].Conjugate()); });
}

template <typename T, int kLines>
void LineTransform<T, kLines>::OfAnyLength(Planes<T> in, Planes<T> out, T scale) {
  if (plan_.chirp.empty()) return OfSmoothLength(in, out, scale);
  const int64_t n = plan_.complex_length, m = plan_.smooth_length;
  const Planes<T> a = TakeWork(m), b = TakeWork(m);
  const auto multiply = [&](int64_t rows, Planes<T> x, const std::vector<T>& table, Planes<T> y) {
    ForEach(0, rows, [=, factor = Reader(table)](int64_t k, int i) {
      y.Set(At(k, i), x[At(k, i)] * factor(k));
    });
  };
  multiply(n, in, plan_.chirp, a);
  ForEach(n, m, [=](int64_t k, int i) { a.Set(At(k, i), {0, 0}); });
  OfSmoothLength(a, b, scale);
  multiply(m, b, plan_.filter, b);
  OfSmoothLength(b.Swapped(), a.Swapped(), 1);
  multiply(n, a, plan_.chirp, out);
}

template <typename T, int kLines>
void LineTransform<T, kLines>::OfSmoothLength(Planes<T> in, Planes<T> out, T scale) const {
  if constexpr (kLines == 1) {
    InFourSteps(resources_, plan_, in, out, scale);
  } else {
    RunPasses(plan_.first, in, out, scale);
  }
}

template class LineTransform<float, 1>;
template class LineTransform<double, 1>;
template class LineTransform<float, kBlockLines<float>>;
template class LineTransform<double, kBlockLines<double>>;

}  // namespace stitchjit::devices::cpu::fft
