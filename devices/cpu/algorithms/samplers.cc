#include "devices/cpu/algorithms/samplers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/numeric/int128.h"
#include "ir/error.h"
#include "ir/special_functions.h"

namespace stitchjit::devices::cpu {
namespace {

constexpr double kPi = std::numbers::pi;

// One element's random numbers: SplitMix64 (Steele, Lea and Flood, 2014).
class Sequence {
 public:
  explicit Sequence(uint64_t seed) : state_(seed) {}

  uint64_t Bits() {
    uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
  }
  // Neither 0 nor 1.
  double Uniform() { return static_cast<double>(static_cast<int64_t>(Bits() >> 11 | 1)) * 0x1p-53; }
  // Lemire, "Fast random integer generation in an interval", 2019.
  int64_t Below(uint64_t count) {
    while (true) {
      const absl::uint128 product = absl::uint128(Bits()) * count;
      const uint64_t low = absl::Uint128Low64(product);
      if (low >= count || low >= -count % count)
        return static_cast<int64_t>(absl::Uint128High64(product));
    }
  }

 private:
  uint64_t state_;
};

// Normal variates, from layers of equal area under the bell (Marsaglia and Tsang, 2000).
class Ziggurat {
 public:
  Ziggurat() {
    const double area =
        kTail * Bell(kTail) + std::sqrt(kPi / 2) * std::erfc(kTail / std::numbers::sqrt2);
    width_[0] = area / Bell(kTail);
    width_[1] = kTail;
    for (int i = 2; i < kLayers; ++i)
      width_[i] = std::sqrt(-2 * std::log(area / width_[i - 1] + Bell(width_[i - 1])));
    std::ranges::transform(width_, floor_.begin(), Bell);
  }

  double operator()(Sequence& random) const {
    while (true) {
      const uint64_t bits = random.Bits();
      const uint64_t i = bits % kLayers;
      const double x = static_cast<double>(static_cast<int64_t>(bits) >> 11) * 0x1p-52 * width_[i];
      if (std::abs(x) < width_[i + 1]) return x;
      if (i == 0) return std::copysign(BeyondTail(random), x);
      if (std::lerp(floor_[i], floor_[i + 1], random.Uniform()) < Bell(x)) return x;
    }
  }

 private:
  static constexpr int kLayers = 256;
  static constexpr double kTail = 3.6541528853610088;  // With this, the top layer ends at 1.

  static double Bell(double x) { return std::exp(-x * x / 2); }
  static double BeyondTail(Sequence& random) {
    while (true) {
      const double x = -std::log(random.Uniform()) / kTail;
      if (-2 * std::log(random.Uniform()) > x * x) return kTail + x;
    }
  }

  std::array<double, kLayers + 1> width_ = {}, floor_ = {};
};

// Marsaglia and Tsang, "A simple method for generating gamma variables", 2000.
class Gamma {
 public:
  explicit Gamma(double alpha)
      : alpha_(std::abs(alpha)),
        d_(alpha + (alpha < 1 ? 2.0 : -1.0) / 3),
        c_(1 / std::sqrt(9 * d_)) {
    if (alpha < 0) Fail(ErrorCode::kValue, "gamma: alpha is ", alpha, ", but must be at least 0");
  }

  double operator()(Sequence& random) const {
    const double x = AtLeastOne(random);
    return alpha_ < 1 ? x * std::exp(std::log(random.Uniform()) / alpha_) : x;
  }

 private:
  double AtLeastOne(Sequence& random) const {
    static const Ziggurat normal;
    while (true) {
      const double z = normal(random), w = c_ * z;
      if (w <= -1) continue;
      const double u = random.Uniform();
      if (u < 1 - 0.0331 * (z * z) * (z * z) ||
          std::log(u) < z * z / 2 + d_ * (3 * std::log1p(w) - w * (3 + w * (3 + w)))) {
        return d_ * ((1 + w) * (1 + w) * (1 + w));
      }
    }
  }

  double alpha_, d_, c_;
};

// log(k!) - k log(k) + k
double LogFactorialRest(int64_t k) {
  static const auto table = [] {
    std::array<double, 64> rests = {};
    for (int i = 1; i < std::ssize(rests); ++i)
      rests[i] = static_cast<double>(ir::Lgamma(i + 1) - i * std::log(1.0L * i) + i);
    return rests;
  }();
  if (k < std::ssize(table)) return table[k];
  const double x = 1 / static_cast<double>(k);
  return std::log(2 * kPi / x) / 2 + x * (1.0 / 12 - x * x * (1.0 / 360 - x * x / 1260));
}

// The logarithm of the Poisson probability of k, where `excess` is k - mean. The textbook formula
// would subtract huge terms from each other for a huge mean.
double LogPoisson(int64_t k, double mean, double excess) {
  if (k == 0) return -mean;
  return excess - static_cast<double>(k) * std::log1p(excess / mean) - LogFactorialRest(k);
}

// A count with a smaller mean is found by inversion, and any other by transformed rejection.
constexpr double kLeastMeanForRejection = 10;

// Finds a uniform variate among the cumulative probabilities. The first of those are in a table,
// which is searched with no branch to mispredict.
class Inversion {
 public:
  Inversion() = default;
  // The probability of k is that of k - 1, times rise / k - fall.
  Inversion(double of_zero, double rise, double fall) : rise_(rise), fall_(fall), last_(of_zero) {
    totals_[0] = of_zero;
    for (int k = 1; k < kTabled; ++k) totals_[k] = totals_[k - 1] + (last_ *= Ratio(k));
  }

  int64_t Sample(Sequence& random, int64_t most) const {
    while (true) {  // Rounding may leave a sliver of the unit interval that belongs to no count.
      const double u = random.Uniform();
      int64_t k = std::ranges::count_if(totals_, [u](double total) { return total < u; });
      for (double rest = u - totals_.back(), p = last_; rest > 0 && p > 0; k += rest > 0)
        rest -= p *= Ratio(k);
      if (k <= most && k < kNever) return k;
    }
  }

 private:
  static constexpr int kTabled = 12;
  static constexpr int kNever = 100;  // With these means, its probability is below 2^-200.

  double Ratio(int64_t k) const {
    return std::max(rise_ * (1 / static_cast<double>(k)) - fall_, 0.0);
  }

  double rise_, fall_, last_;
  std::array<double, kTabled> totals_;
};

// Hörmann's transformed rejection with a squeeze: "The transformed rejection method for generating
// Poisson random variables" and "The generation of binomial random variates", both 1993.
struct Hat {
  // `log_density(k, k - mean)` is in the units of `height`. A count is found as a step from the
  // mean, so it has all its digits even above 2^53.
  int64_t Sample(Sequence& random, int64_t most, auto log_density) const {
    const auto whole = static_cast<int64_t>(mean);
    const double fraction = mean - static_cast<double>(whole);
    while (true) {
      const double u = random.Uniform() - 0.5, v = random.Uniform();
      const double margin = 0.5 - std::abs(u);
      const double far = std::floor((2 * a / margin + b) * u + (fraction + shift));
      const auto step = static_cast<int64_t>(std::clamp(far, -0x1p62, 0x1p62));
      if (step < -whole || step > most - whole) continue;
      if ((margin >= 0.07 && v <= squeeze) || std::log(v * height / (a / (margin * margin) + b)) <=
                                                  log_density(whole + step, far - fraction)) {
        return whole + step;
      }
    }
  }

  double mean, shift, a, b, squeeze, height;
};

class Poisson {
 public:
  explicit Poisson(double rate) : rate_(rate) {
    constexpr double kMost = 9.223372006484771e18;  // Ten deviations below 2^63.
    if (!(rate >= 0 && rate <= kMost))
      Fail(ErrorCode::kValue, "poisson: the rate is ", rate, ", but must be from 0 to ", kMost);
    if (rate < kLeastMeanForRejection) {
      inversion_ = {std::exp(-rate), rate, 0};
      return;
    }
    const double b = 0.931 + 2.53 * std::sqrt(rate);
    hat_ = {
        rate, 0.43, 0.02483 * b - 0.059, b, 0.9277 - 3.6224 / (b - 2), 1.1239 + 1.1328 / (b - 3.4)};
  }

  int64_t operator()(Sequence& random) const {
    if (rate_ < kLeastMeanForRejection) return inversion_.Sample(random, INT64_MAX);
    return hat_.Sample(random, INT64_MAX,
                       [&](int64_t k, double excess) { return LogPoisson(k, rate_, excess); });
  }

 private:
  double rate_;
  Inversion inversion_ = {};
  Hat hat_ = {};
};

// Counts whichever of the two outcomes is rarer.
class Binomial {
 public:
  Binomial(int64_t trials, double probability)
      : trials_(trials), counts_failures_(probability > 0.5) {
    if (trials < 0 || !(probability >= 0 && probability <= 1)) {
      Fail(ErrorCode::kValue, "binomial: needs n >= 0 and 0 <= p <= 1, but got ", trials, " and ",
           probability);
    }
    p_ = std::min(probability, 1 - probability);
    const auto n = static_cast<double>(trials);
    mean_ = n * p_;
    if (mean_ < kLeastMeanForRejection) {
      const double odds = p_ / (1 - p_);
      inversion_ = {std::exp(n * std::log1p(-p_)), odds * (n + 1), odds};
      return;
    }
    const double deviation = std::sqrt(mean_ * (1 - p_));
    const double b = 1.15 + 2.53 * deviation;
    hat_ = {mean_,
            0.5,
            0.0248 * b + 0.01 * p_ - 0.0873,
            b,
            0.92 - 4.2 / b,
            (2.83 + 5.1 / b) * deviation};
    const double mode = std::floor(mean_ + p_);
    log_of_mode_ = LogWeight(static_cast<int64_t>(mode), mode - mean_);
  }

  int64_t operator()(Sequence& random) const {
    const int64_t count = Rarer(random);
    return counts_failures_ ? trials_ - count : count;
  }

 private:
  int64_t Rarer(Sequence& random) const {
    if (mean_ < kLeastMeanForRejection) return inversion_.Sample(random, trials_);
    return hat_.Sample(random, trials_, [&](int64_t k, double excess) {
      return LogWeight(k, excess) - log_of_mode_;
    });
  }

  // The two counts are independent Poisson variates, given their sum.
  double LogWeight(int64_t k, double excess) const {
    return LogPoisson(k, mean_, excess) +
           LogPoisson(trials_ - k, static_cast<double>(trials_) - mean_, -excess);
  }

  int64_t trials_;
  bool counts_failures_;
  double p_, mean_, log_of_mode_ = 0;
  Inversion inversion_ = {};
  Hat hat_ = {};
};

void CheckProbabilities(absl::Span<const double> probabilities) {
  long double total = -probabilities.back();
  for (const double p : probabilities) {
    if (!(p >= 0 && p <= 1)) Fail(ErrorCode::kValue, "multinomial: needs 0 <= p <= 1, but got ", p);
    total += p;
  }
  if (total > 1 + 1e-12) {
    Fail(ErrorCode::kValue, "multinomial: the probabilities before the last exceed 1 by ",
         static_cast<double>(total - 1));
  }
}

// Neighbours with equal parameters share the work of setting the sampler up.
template <typename Sampler, typename Result>
void Fill(RandomBits bits, absl::Span<Result> result, auto... parameters) {
  constexpr int64_t kBlock = 64;
  uint64_t seeds[kBlock];
  if (result.empty()) return;
  Sampler sampler(parameters[0]...);
  for (int64_t first = 0; first < std::ssize(result); first += kBlock) {
    const int64_t count = std::min(kBlock, std::ssize(result) - first);
    FillBits(bits.From(first), absl::MakeSpan(seeds, count));
    for (int64_t i = first; i < first + count; ++i) {
      if (i > 0 && ((parameters[i] != parameters[i - 1]) || ...))
        sampler = Sampler(parameters[i]...);
      Sequence random(seeds[i - first]);
      result[i] = sampler(random);
    }
  }
}

}  // namespace

void SampleGamma(RandomBits bits, absl::Span<double> result, SamplerParameter<double> alpha) {
  Fill<Gamma>(bits, result, alpha);
}

void SamplePoisson(RandomBits bits, absl::Span<int64_t> result, SamplerParameter<double> rate) {
  Fill<Poisson>(bits, result, rate);
}

void SampleBinomial(RandomBits bits, absl::Span<int64_t> result, SamplerParameter<int64_t> trials,
                    SamplerParameter<double> probability) {
  Fill<Binomial>(bits, result, trials, probability);
}

// Each count is binomial, given those before it.
void SampleMultinomial(RandomBits bits, absl::Span<int64_t> result, int64_t width,
                       SamplerParameter<int64_t> trials, SamplerParameter<double> probabilities) {
  for (int64_t row = 0; row * width < std::ssize(result); ++row) {
    const absl::Span<const double> p(probabilities.From(row).values, width);
    if (row == 0 || probabilities.stride != 0) CheckProbabilities(p);
    int64_t left = trials[row];
    if (left < 0) Fail(ErrorCode::kValue, "multinomial: needs n >= 0, but got ", left);
    Sequence random(bits[row]);
    const absl::Span<int64_t> counts = result.subspan(row * width, width);
    double rest = 1;
    for (int64_t i = 0; i + 1 < width; rest -= p[i++]) {
      counts[i] =
          left == 0 || p[i] == 0 ? 0 : Binomial(left, p[i] < rest ? p[i] / rest : 1)(random);
      left -= counts[i];
    }
    counts.back() = left;
  }
}

// The first steps of the shuffle of Fisher and Yates. If they are few, only the positions that
// they have changed are stored.
void SampleDistinct(const Resources& resources, RandomBits bits, absl::Span<int64_t> result,
                    int64_t count) {
  const int64_t kept = std::ssize(result);
  const auto shuffle = [&](auto at) {
    Sequence random(bits[0]);
    for (int64_t i = 0; i < kept; ++i) {
      const int64_t displaced = at(i);
      result[i] = std::exchange(at(i + random.Below(count - i)), displaced);
    }
  };
  if (kept < count / 32) {
    absl::flat_hash_map<int64_t, int64_t> changed;
    changed.reserve(2 * kept);
    return shuffle([&](int64_t i) -> int64_t& { return changed.try_emplace(i, i).first->second; });
  }
  Scratch<int64_t> scratch(resources);
  int64_t* const all = kept == count ? result.data() : scratch.Take(count);
  std::iota(all, all + count, int64_t{0});
  shuffle([all](int64_t i) -> int64_t& { return all[i]; });
}

}  // namespace stitchjit::devices::cpu
