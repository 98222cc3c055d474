#include "devices/cpu/algorithms/fft/passes.h"

#include <numbers>

#include "devices/cpu/algorithms/simd.h"

namespace stitchjit::devices::cpu::fft {
namespace {

// Stands for a radix that is known only at run time. Such a radix is odd.
constexpr int kAnyRadix = 0;

// A butterfly is a small transform: it gives y(k, value) for each bin k of x(0), x(1) and so on.
// It reads all its operands before it gives a result.
template <int kRadix, typename T>
void EvenButterfly(auto x, auto y) {
  if constexpr (kRadix == 2) {
    const auto a = x(0), b = x(1);
    y(0, a + b);
    y(1, a - b);
  } else {
    constexpr int kHalf = kRadix / 2;
    decltype(x(0)) even[kHalf], odd[kHalf];
    EvenButterfly<kHalf, T>([&](int j) { return x(2 * j); },
                            [&](int k, const auto& z) { even[k] = z; });
    EvenButterfly<kHalf, T>([&](int j) { return x(2 * j + 1); },
                            [&](int k, const auto& z) { odd[k] = z; });
#pragma GCC unroll 4
    for (int k = 0; k < kHalf; ++k) {
      const int eighths = k * 8 / kRadix;  // Of a turn, in the twiddle.
      auto z = eighths >= 2 ? odd[k].TimesMinusI() : odd[k];
      if (eighths % 2 == 1) z = (z + z.TimesMinusI()).Scaled(std::numbers::sqrt2_v<T> / 2);
      y(k, even[k] + z);
      y(k + kHalf, even[k] - z);
    }
  }
}

// Operands j and radix - j meet conjugate roots, so each pair needs only real factors.
template <int kRadix, typename T>
void OddButterfly(int radix, const Complex<T>* roots, auto x, auto y) {
  constexpr int kRoom = (kRadix == kAnyRadix ? kLargestRadix : kRadix) / 2 + 1;
  decltype(x(0)) sums[kRoom], differences[kRoom];
  const auto first = x(0);
  auto total = first;
  for (int j = 1; j <= radix / 2; ++j) {
    const auto a = x(j), b = x(radix - j);
    sums[j] = a + b;
    differences[j] = a - b;
    total = total + sums[j];
  }
  y(0, total);
  for (int k = 1; k <= radix / 2; ++k) {
    auto cosines = first + sums[1].Scaled(roots[k].re);
    auto sines = differences[1].Scaled(roots[k].im);
    for (int j = 2, power = k; j <= radix / 2; ++j) {
      power += power + k < radix ? k : k - radix;
      cosines = cosines + sums[j].Scaled(roots[power].re);
      sines = sines + differences[j].Scaled(roots[power].im);
    }
    y(k, cosines - sines.TimesMinusI());
    y(radix - k, cosines + sines.TimesMinusI());
  }
}

// One pass over some rows of a block, with vectors of kBytes.
template <typename T, int kRadix, int kBytes>
class Butterflies {
 public:
  explicit Butterflies(const typename Passes<T>::Pass& pass)
      : radix_(kRadix == kAnyRadix ? pass.radix : kRadix),
        span_(pass.span),
        twiddles_(pass.twiddles.data()) {
    if (kRadix % 2 == 1 || kRadix == kAnyRadix) std::copy_n(pass.roots.data(), radix_, roots_);
  }

  // The first pass reads rows that are `step` apart, which puts them in digit-reversed order.
  void Start(Planes<T> in, const int64_t* sources, int64_t step, Planes<T> out, int64_t rows,
             T scale) const {
    for (int64_t row = 0; row < rows; row += radix_) {
      const Planes<T> from = in + *sources++ * kLines;
      for (int lane = 0; lane < kLines; lane += kWidth) {
        Run([&](int j) { return Load(from + lane, j * step); },
            [&](int k, const Numbers& z) { Store(out + lane, row + k, z.Scaled(scale)); });
      }
    }
  }

  void Join(Planes<T> block, int64_t rows) const {
    for (int64_t row = 0; row < rows; row += radix_ * span_) {
      for (int64_t k = 0; k < span_; ++k) {
        const Complex<T>* const twiddles = twiddles_ + k * (radix_ - 1);
        for (int lane = 0; lane < kLines; lane += kWidth) {
          const Planes<T> at = block + ((row + k) * kLines + lane);
          Run([&](int j) { return j == 0 ? Load(at, 0) : Load(at, j * span_) * twiddles[j - 1]; },
              [&](int j, const Numbers& z) { Store(at, j * span_, z); });
        }
      }
    }
  }

 private:
  static constexpr int kLines = kBlockLines<T>, kWidth = kBytes / sizeof(T);
  using Numbers = Complex<Vector<T, kBytes>>;

  static Unaligned<T, kBytes>& At(T* plane, int64_t row) {
    return *reinterpret_cast<Unaligned<T, kBytes>*>(plane + row * kLines);
  }
  static Numbers Load(Planes<T> x, int64_t row) {
    return {At(x.re, row).vector, At(x.im, row).vector};
  }
  static void Store(Planes<T> x, int64_t row, const Numbers& z) {
    At(x.re, row).vector = z.re;
    At(x.im, row).vector = z.im;
  }

  void Run(auto x, auto y) const {
    if constexpr (kRadix % 2 == 0 && kRadix != kAnyRadix) {
      EvenButterfly<kRadix, T>(x, y);
    } else {
      OddButterfly<kRadix>(kRadix == kAnyRadix ? radix_ : kRadix, roots_, x, y);
    }
  }

  int radix_;
  int64_t span_;
  const Complex<T>* twiddles_;
  Complex<T> roots_[kRadix == kAnyRadix ? kLargestRadix : kRadix];  // A copy stays in registers.
};

// Calls visit(Butterflies) with the best code for the pass on this processor.
template <typename T>
void WithButterflies(const typename Passes<T>::Pass& pass, auto visit) {
  const auto with = [&]<int kRadix>(std::integral_constant<int, kRadix>) {
    WithWidestVectors([&pass, visit](auto bytes) { visit(Butterflies<T, kRadix, bytes>(pass)); });
  };
  switch (pass.radix) {
    case 2:
      return with(std::integral_constant<int, 2>());
    case 3:
      return with(std::integral_constant<int, 3>());
    case 4:
      return with(std::integral_constant<int, 4>());
    case 5:
      return with(std::integral_constant<int, 5>());
    case 7:
      return with(std::integral_constant<int, 7>());
    case 8:
      return with(std::integral_constant<int, 8>());
    default:
      return with(std::integral_constant<int, kAnyRadix>());
  }
}

// Does the passes up to `last` for `rows` rows from `first` on. It works depth first, so that most
// passes find their rows in the first-level cache.
template <typename T>
void RunUpTo(const Passes<T>& plan, size_t last, int64_t first, int64_t rows, Planes<T> in,
             Planes<T> out, T scale) {
  constexpr int64_t kCachedRows = 256;
  const auto& pass = plan.passes[last];
  const Planes<T> part = out + first * kBlockLines<T>;
  if (last == 0) {
    const int64_t* const sources = &plan.sources[first / pass.radix];
    const int64_t step = std::ssize(plan.sources);
    return WithButterflies<T>(pass, [=](const auto& butterflies) {
      butterflies.Start(in, sources, step, part, rows, scale);
    });
  }
  const int64_t step = rows <= kCachedRows || last == 1 ? rows : pass.span;
  for (int64_t done = 0; done < rows; done += step)
    RunUpTo(plan, last - 1, first + done, step, in, out, scale);
  WithButterflies<T>(pass, [=](const auto& butterflies) { butterflies.Join(part, rows); });
}

}  // namespace

template <typename T>
void RunPasses(const Passes<T>& passes, Planes<T> in, Planes<T> out, T scale) {
  RunUpTo(passes, passes.passes.size() - 1, 0, passes.length, in, out, scale);
}

template void RunPasses(const Passes<float>&, Planes<float>, Planes<float>, float);
template void RunPasses(const Passes<double>&, Planes<double>, Planes<double>, double);

}  // namespace stitchjit::devices::cpu::fft
