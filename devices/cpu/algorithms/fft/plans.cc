#include "devices/cpu/algorithms/fft/plans.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace stitchjit::devices::cpu::fft {
namespace {

// The powers of w(n), to about one ULP, from some sqrt(n) sines. Quarter turns are exact.
class Roots {
 public:
  explicit Roots(int64_t n) : n_(n) {
    while (int64_t{2} << 2 * shift_ < n) ++shift_;
    const double unit = -std::numbers::pi / 2 / static_cast<double>(n);
    for (int64_t i = 0; i < int64_t{1} << shift_; ++i) {
      const double angle = unit * static_cast<double>(i);
      fine_.push_back({-2 * std::sin(angle / 2) * std::sin(angle / 2), std::sin(angle)});
    }
    for (int64_t i = 0; i <= n / 2; i += int64_t{1} << shift_) {
      const double angle = unit * static_cast<double>(i);
      coarse_.push_back({std::cos(angle), std::sin(angle)});
    }
  }

  template <typename T>
  Complex<T> Power(int64_t k) const {
    // The angle is some quarter turns, and a rest of at most an eighth of a turn either way.
    const int64_t quarters = (4 * k + n_ / 2) / n_;
    const int64_t rest = 4 * k - quarters * n_;
    const Complex<double> near = coarse_[std::abs(rest) >> shift_];
    Complex<double> z = near + near * fine_[std::abs(rest) & (fine_.size() - 1)];
    if (rest < 0) z = z.Conjugate();
    for (int64_t i = 0; i < quarters % 4; ++i) z = z.TimesMinusI();
    return {static_cast<T>(z.re), static_cast<T>(z.im)};
  }

 private:
  int64_t n_;
  int shift_ = 0;
  // In units of a quarter turn / n. The fine roots are stored less 1, which keeps their low digits.
  std::vector<Complex<double>> coarse_, fine_;
};

// The radices of n, in the order of the passes. Empty if n has too large a prime factor.
std::vector<int> Radices(int64_t n) {
  std::vector<int> radices;
  if (n == 1) return {1};
  for (; n % 8 == 0 && n % 32 != 16; n /= 8) radices.push_back(8);  // 4 * 4 is better than 8 * 2.
  for (; n % 4 == 0; n /= 4) radices.push_back(4);
  for (int radix = 2; radix <= kLargestRadix && n > 1; ++radix) {
    for (; n % radix == 0; n /= radix) radices.push_back(radix);
  }
  std::ranges::sort(radices, std::greater());  // The first pass has no twiddles to multiply by.
  return n == 1 ? radices : std::vector<int>();
}

// The least length from n on that is a multiple of 16 and has no prime factor above 5.
int64_t SmoothLengthFrom(int64_t n) {
  int64_t best = INT64_MAX;
  for (int64_t fives = 16; fives < 5 * n; fives *= 5) {
    for (int64_t threes = fives; threes < 3 * n; threes *= 3) {
      int64_t length = threes;
      while (length < n) length *= 2;
      best = std::min(best, length);
    }
  }
  return best;
}

// The number of rows of a matrix of n elements. A nearly square one has the smallest blocks, and
// sides that fill whole blocks waste no lanes.
int64_t RowsOfMatrix(int64_t n, int64_t block_lines) {
  const auto padding = [&](int64_t side) {
    return static_cast<double>((block_lines - side % block_lines) % block_lines) /
           static_cast<double>(side);
  };
  const auto cost = [&](int64_t rows) {
    return padding(rows) + padding(n / rows) + 0.05 * std::log2(n / rows / rows);
  };
  int64_t best = 1;
  for (int64_t rows = 2; rows <= n / rows; ++rows) {
    if (n % rows == 0 && cost(rows) <= cost(best)) best = rows;
  }
  return best;
}

template <typename T>
Passes<T> PassesOf(int64_t length) {
  const Roots roots(length);
  Passes<T> made{length, {}, {0}};
  int64_t span = 1;
  for (const int radix : Radices(length)) {
    auto& pass = made.passes.emplace_back(typename Passes<T>::Pass{radix, span, {}, {}});
    for (int j = 0; j < radix; ++j) pass.roots.push_back(roots.Power<T>(length / radix * j));
    const int64_t step = length / (radix * span);
    for (int64_t k = 0; k < span; ++k) {
      for (int j = 1; j < radix; ++j) pass.twiddles.push_back(roots.Power<T>(step * j * k));
    }
    // The pass joins the transforms of `radix` interleaved sequences.
    const int64_t count = std::ssize(made.sources);
    for (int64_t i = 0; span > 1 && i < count * (radix - 1); ++i)
      made.sources.push_back(made.sources[i] + step);
    span *= radix;
  }
  return made;
}

// As 2 j k = j^2 + k^2 - (k - j)^2, the transform is a product with the chirp w(2 n)^(k^2), a
// convolution with the chirp's conjugate, and another product with the chirp.
template <typename T>
void AddChirp(Plan<T>& plan, FilterTransform transform) {
  const int64_t n = plan.complex_length, m = plan.smooth_length;
  const Roots roots(2 * n);
  std::vector<double> taps(2 * m), spectrum(2 * m);
  plan.chirp.resize(2 * n);
  for (int64_t k = 0, square = 0; k < n; square = (square + 2 * k++ + 1) % (2 * n)) {
    const auto [re, im] = roots.Power<double>(square);
    plan.chirp[k] = static_cast<T>(taps[k] = taps[k == 0 ? 0 : m - k] = re);
    plan.chirp[n + k] = static_cast<T>(im);
    taps[m + k] = taps[k == 0 ? m : 2 * m - k] = -im;
  }
  transform({taps.data(), &taps[m]}, {spectrum.data(), &spectrum[m]}, m);
  plan.filter.assign(spectrum.begin(), spectrum.end());
}

template <typename T>
void AddMatrix(Plan<T>& plan) {
  constexpr int kLines = kBlockLines<T>;
  const int64_t rows = RowsOfMatrix(plan.smooth_length, kLines);
  const int64_t columns = plan.smooth_length / rows;
  plan.first = PassesOf<T>(rows);
  plan.second = PassesOf<T>(columns);
  const Roots roots(plan.smooth_length);
  for (int64_t j = 0; j < columns; j += kLines) {
    for (int64_t k = 0; k < rows; ++k) plan.block_twiddles.push_back(roots.Power<T>(j * k));
  }
  plan.lane_twiddles.resize(2 * rows * kLines);
  const Planes<T> lanes{plan.lane_twiddles.data(), &plan.lane_twiddles[rows * kLines]};
  for (int64_t i = 0; i < rows * kLines; ++i)
    lanes.Set(i, roots.Power<T>(i / kLines * (i % kLines)));
}

template <typename T>
Plan<T> NewPlan(PlanKey key, FilterTransform transform) {
  Plan<T> plan{};
  plan.length = key.length;
  const int64_t n = key.is_real && key.length % 2 == 0 ? key.length / 2 : key.length;
  plan.complex_length = n;
  if (n != key.length) {
    const Roots roots(key.length);
    for (int64_t k = 0; k <= n / 2; ++k)
      plan.half_twiddles.push_back(roots.Power<T>(k).TimesMinusI());
  }
  plan.smooth_length = Radices(n).empty() ? SmoothLengthFrom(2 * n - 1) : n;
  if (plan.smooth_length != n) AddChirp(plan, transform);
  if (key.is_alone) {
    AddMatrix(plan);
  } else {
    plan.first = PassesOf<T>(plan.smooth_length);
  }
  return plan;
}

// About the size of its tables.
template <typename T>
size_t BytesOf(const Plan<T>& plan) {
  const size_t numbers = plan.half_twiddles.size() + plan.block_twiddles.size() +
                         2 * (plan.first.length + plan.second.length);
  return sizeof(T) *
         (2 * numbers + plan.chirp.size() + plan.filter.size() + plan.lane_twiddles.size());
}

}  // namespace

template <typename T>
std::shared_ptr<const Plan<T>> PlanFor(PlanKey key, FilterTransform transform) {
  constexpr size_t kMostPlans = 32, kMostBytes = size_t{128} << 20;
  using Entry = std::pair<PlanKey, std::shared_ptr<const Plan<T>>>;
  thread_local std::vector<Entry> recent;  // The latest is first.
  if (const auto found = std::ranges::find(recent, key, &Entry::first); found != recent.end()) {
    std::rotate(recent.begin(), found, found + 1);
    return recent.front().second;
  }
  auto plan = std::make_shared<const Plan<T>>(NewPlan<T>(key, transform));
  if (BytesOf(*plan) > kMostBytes) return plan;
  recent.emplace(recent.begin(), key, plan);
  size_t kept = 0;
  for (size_t bytes = 0; kept < std::min(recent.size(), kMostPlans); ++kept) {
    bytes += BytesOf(*recent[kept].second);
    if (bytes > kMostBytes) break;
  }
  recent.resize(kept);
  return plan;
}

template std::shared_ptr<const Plan<float>> PlanFor(PlanKey, FilterTransform);
template std::shared_ptr<const Plan<double>> PlanFor(PlanKey, FilterTransform);

}  // namespace stitchjit::devices::cpu::fft
