// Each math function against the C library's in a wider type, over its whole range.
#include <bit>
#include <numbers>

#include "ir/reference/elementwise.h"
#include "ir/special_functions.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using Wide = long double;

struct Function {
  const char* name;
  Tensor (*ours)(const Tensor&, const Tensor&);
  double (*for_f32)(double, double);
  Wide (*for_f64)(Wide, Wide);
  ir::Op op = ir::Op::kExp;  // Matters only to ir::ErrorScale.
};

void PrintTo(const Function& function, std::ostream* out) { *out << function.name; }

#define FUNCTION(name, ours, exact)                                                \
  Function {                                                                       \
    #name, [](const Tensor& x, [[maybe_unused]] const Tensor& y) { return ours; }, \
        [](double x, [[maybe_unused]] double y) { return exact; },                 \
        [](Wide x, [[maybe_unused]] Wide y) { return exact; }                      \
  }
#define UNARY(name) FUNCTION(name, sj::name(x), std::name(x))
#define SPECIAL(name, Name)                                                \
  Function {                                                               \
    #name, [](const Tensor& x, const Tensor&) { return sj::name(x); },     \
        [](double x, double) { return static_cast<double>(ir::Name(x)); }, \
        [](Wide x, Wide) { return ir::Name(x); }, ir::Op::k##Name          \
  }
#define BINARY(name) FUNCTION(name, sj::name(x, y), std::name(x, y))

const Function kFunctions[] = {UNARY(exp),
                               UNARY(expm1),
                               UNARY(log),
                               UNARY(log1p),
                               UNARY(log2),
                               UNARY(log10),
                               UNARY(sin),
                               UNARY(cos),
                               UNARY(tan),
                               UNARY(asin),
                               UNARY(acos),
                               UNARY(atan),
                               UNARY(sinh),
                               UNARY(cosh),
                               UNARY(tanh),
                               UNARY(asinh),
                               UNARY(acosh),
                               UNARY(atanh),
                               UNARY(erf),
                               UNARY(sqrt),
                               UNARY(erfc),
                               SPECIAL(erfinv, Erfinv),
                               SPECIAL(lgamma, Lgamma),
                               SPECIAL(digamma, Digamma),
                               BINARY(pow),
                               BINARY(atan2),
                               BINARY(hypot),
                               FUNCTION(rsqrt, sj::rsqrt(x), 1 / std::sqrt(x))};

// The C library treats a signalling NaN differently in pow and hypot.
double Quiet(double x) { return std::isnan(x) ? kNan : x; }

class Math : public Unchecked, public testing::WithParamInterface<Function> {
 protected:
  // Infinite for a wrong NaN, infinity or sign.
  template <typename T>
  static double UlpsBetween(T x, T ours, Wide exact) {
    const auto rounded = static_cast<T>(exact);
    if (std::isnan(rounded) || std::isnan(ours))
      return std::isnan(rounded) == std::isnan(ours) ? 0 : kInf;
    if (std::signbit(ours) != std::signbit(rounded)) return kInf;
    if (ours == rounded && std::isinf(ours)) return 0;
    const auto dtype = static_cast<ir::DType>(sj::dtype_of<T>);
    const Wide value =
        std::isinf(ours) ? std::copysign(std::ldexp(1.0L, MaxExponent(dtype) + 1), ours) : ours;
    const double scale = ir::ErrorScale(GetParam().op, dtype, x, static_cast<double>(exact));
    return static_cast<double>(std::abs(value - exact) / ir::Ulp(dtype, scale));
  }

  template <typename T>
  void Measure(const std::vector<T>& x, const std::vector<T>& y) {
    const Function& f = GetParam();
    const std::vector<T> ours = f.ours(context.tensor(x), context.tensor(y)).template read<T>();
    for (size_t i = 0; i < x.size(); ++i) {
      const double ulps = UlpsBetween(
          x[i], ours[i], sizeof(T) == 4 ? f.for_f32(x[i], y[i]) : f.for_f64(x[i], y[i]));
      if (ulps <= worst_) continue;
      worst_ = ulps;
      where_ = (testing::Message() << x[i] << ", " << y[i] << " gives " << ours[i]).GetString();
    }
  }

  // All pairs of edge cases; the neighbours of the points where formulas change; moderate numbers.
  template <typename T>
  void MeasureInterestingValues() {
    using Limits = std::numeric_limits<T>;
    std::vector<T> edges = {0,    Limits::denorm_min(), Limits::min(), 0.5, 1, 1.5, 2, 3,
                            1e10, Limits::max(),        kInf,          kNan};
    for (size_t i = edges.size(); i-- > 0;) edges.push_back(-edges[i]);
    std::vector<T> x;
    std::vector<T> y;
    const auto add = [&](Wide a, Wide b) {
      x.push_back(static_cast<T>(a));
      y.push_back(static_cast<T>(b));
    };
    for (const T a : edges) {
      for (const T b : edges) add(a, b);
    }
    const auto uniform = [&](double bound) {
      return std::uniform_real_distribution(-bound, bound)(rng);
    };
    for (int i = 0; i < 20'000 * Effort(); ++i) {
      for (const double bound : {1.0, 6.0, 110.0, 760.0}) add(uniform(bound), uniform(40));
      add(1 + std::ldexp(uniform(1), -i % 50), std::ldexp(uniform(700), i % 50));
      add(i * std::numbers::pi_v<Wide> / 2, i % 9 - 4);
    }
    add(std::ldexp(6381956970095103.0L, 797), 1);  // The double nearest to a multiple of pi/2.
    Measure(x, y);
  }

  void Report() {
    std::printf("%s: %.2f ULP at %s\n", GetParam().name, worst_, where_.c_str());
    EXPECT_LE(worst_, ir::kMathUlps) << where_;
  }

  double worst_ = 0;
  std::string where_;
};

// Steps through all bit patterns; with an effort of 4096, through every one.
TEST_P(Math, Float32) {
  MeasureInterestingValues<float>();
  const uint64_t stride = (4096 / Effort()) | 1;
  for (uint64_t bits = 0; bits >> 32 == 0;) {
    std::vector<float> x(1 << 18);
    std::vector<float> y(x.size());
    for (size_t i = 0; i < x.size(); ++i, bits += stride) {
      x[i] = std::bit_cast<float>(static_cast<uint32_t>(bits));
      y[i] = std::bit_cast<float>(static_cast<uint32_t>(rng()));
    }
    Measure(x, y);
  }
  Report();
}

TEST_P(Math, Float64) {
  MeasureInterestingValues<double>();
  std::vector<double> x(size_t{100'000} * Effort());
  std::vector<double> y(x.size());
  for (double& value : x) value = Quiet(std::bit_cast<double>(rng()));
  for (double& value : y) value = Quiet(std::bit_cast<double>(rng()));
  Measure(x, y);
  Report();
}

INSTANTIATE_TEST_SUITE_P(Ulps, Math, testing::ValuesIn(kFunctions),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace stitchjit::test
