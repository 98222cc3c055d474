#include "devices/collective/reduce.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>

#include "ir/error.h"

namespace stitchjit::devices::collective {
namespace {

constexpr int64_t kTile = 1024;

// A format says how an element is stored, and in what type it is combined.
template <typename T>
struct Plain {
  using Stored = T;
  using Wide = T;
  static T Widen(T x) { return x; }
  static T Narrow(T x) { return x; }
};

// The two half formats convert as ir::Scalar does, but in a form that vectorises.
struct BFloat16 {
  using Stored = uint16_t;
  using Wide = float;
  static float Widen(uint16_t x) { return std::bit_cast<float>(uint32_t{x} << 16); }
  static uint16_t Narrow(float x) {
    const auto bits = std::bit_cast<uint32_t>(x);
    return std::isnan(x) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
};

struct Float16 {
  using Stored = uint16_t;
  using Wide = float;
  static constexpr uint32_t kSign = 0x8000, kInfinity = 0x7C00, kNan = 0x7E00;
  static constexpr uint32_t kExtraBits = 13, kExtraBias = uint32_t{127 - 15} << 23;

  static float Widen(uint16_t x) {
    const uint32_t field = x & ~kSign;
    const uint32_t normal = (field << kExtraBits) + (field >= kInfinity ? 2 : 1) * kExtraBias;
    const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(field) * 0x1p-24F);
    return std::bit_cast<float>((field < 0x400 ? subnormal : normal) | (x & kSign) << 16);
  }

  static uint16_t Narrow(float x) {
    const float size = std::abs(x);
    const auto bits = std::bit_cast<uint32_t>(size);
    const uint32_t normal = (bits - kExtraBias + 0xFFF + (bits >> kExtraBits & 1)) >> kExtraBits;
    // One ULP of 0.5 in f32 is the smallest subnormal f16, so this addition does the rounding.
    const uint32_t subnormal = std::bit_cast<uint32_t>(size + 0.5F) - std::bit_cast<uint32_t>(0.5F);
    const uint32_t field = size < 0x1p-14F ? subnormal : std::min(normal, kInfinity);
    return std::isnan(x) ? kNan : field | (std::bit_cast<uint32_t>(x) >> 16 & kSign);
  }
};

template <typename T>
T Add(T a, T b) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
  } else {
    return a + b;
  }
}

template <typename Format>
class Reducer {
 public:
  using Stored = typename Format::Stored;
  using Wide = typename Format::Wide;

  Reducer(absl::Span<const double> weights, const std::byte* terms, int64_t count,
          std::byte* results)
      : weights_(weights),
        terms_(reinterpret_cast<const Stored*>(terms)),
        count_(count),
        results_(reinterpret_cast<Stored*>(results)) {}

  void Run(Reduction reduction) const {
    switch (reduction) {
      case Reduction::kSum:
        return Combine([](Wide a, Wide b) { return Add(a, b); });
      case Reduction::kMax:
        return Combine([](Wide a, Wide b) { return b > a || std::isnan(b) ? b : a; });
      case Reduction::kMin:
        return Combine([](Wide a, Wide b) { return b < a || std::isnan(b) ? b : a; });
      case Reduction::kMean:
        if constexpr (std::floating_point<Wide>) return Average();
    }
    Unreachable("a mean over ranks needs floats");
  }

 private:
  template <typename Op>
  void Combine(Op op) const {
    for (int64_t start = 0; start < count_; start += kTile) {
      const int64_t length = std::min(kTile, count_ - start);
      const Stored* term = terms_ + start;
      Wide tile[kTile];
      for (int64_t i = 0; i < length; ++i) tile[i] = Format::Widen(term[i]);
      for (size_t rank = 1; rank < weights_.size(); ++rank) {
        term += count_;
        for (int64_t i = 0; i < length; ++i) tile[i] = op(tile[i], Format::Widen(term[i]));
      }
      for (int64_t i = 0; i < length; ++i) results_[start + i] = Format::Narrow(tile[i]);
    }
  }

  // The weights are scaled so that the greatest is 1. Equal weights then give the plain mean.
  void Average() const {
    const double greatest = std::ranges::max(weights_);
    if (greatest == 0) return void(std::fill_n(results_, count_, Stored{0}));
    for (int64_t start = 0; start < count_; start += kTile) {
      const int64_t length = std::min(kTile, count_ - start);
      Wide tile[kTile];
      std::fill_n(tile, length, -Wide{0});  // Adding -0, unlike +0, changes no term.
      Wide total = 0;
      for (int64_t rank = 0; rank < std::ssize(weights_); ++rank) {
        if (weights_[rank] == 0) continue;
        const auto weight = static_cast<Wide>(weights_[rank] / greatest);
        const Stored* const term = terms_ + rank * count_ + start;
        for (int64_t i = 0; i < length; ++i) tile[i] += weight * Format::Widen(term[i]);
        total += weight;
      }
      for (int64_t i = 0; i < length; ++i) results_[start + i] = Format::Narrow(tile[i] / total);
    }
  }

  absl::Span<const double> weights_;
  const Stored* terms_;
  int64_t count_;
  Stored* results_;
};

}  // namespace

void ReduceOverRanks(Reduction reduction, ir::DType dtype, absl::Span<const double> weights,
                     const std::byte* terms, int64_t count, std::byte* results) {
  const auto as = [&]<typename Format>(Format) {
    Reducer<Format>(weights, terms, count, results).Run(reduction);
  };
  using enum ir::DType;
  switch (dtype) {
      // clang-format off
    case kI8: return as(Plain<int8_t>());
    case kI16: return as(Plain<int16_t>());
    case kI32: return as(Plain<int32_t>());
    case kI64: return as(Plain<int64_t>());
    case kBool:
    case kU8: return as(Plain<uint8_t>());
    case kU16: return as(Plain<uint16_t>());
    case kU32: return as(Plain<uint32_t>());
    case kU64: return as(Plain<uint64_t>());
    case kF16: return as(Float16());
    case kBF16: return as(BFloat16());
    case kF32: return as(Plain<float>());
    case kF64: return as(Plain<double>());
    default: Unreachable("a complex collective reduces each part separately");
      // clang-format on
  }
}

}  // namespace stitchjit::devices::collective
