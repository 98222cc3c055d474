#include "devices/cpu/algorithms/lines.h"

#include <functional>
#include <type_traits>

#include "absl/container/fixed_array.h"
#include "absl/container/flat_hash_set.h"
#include "devices/cpu/algorithms/simd.h"

namespace stitchjit::devices::cpu {
namespace {

// Calls visit(first element), with the element's type.
void WithElements(const Lines& lines, auto visit) {
  switch (lines.dtype) {
      // clang-format off
    case ir::DType::kI32: return visit(reinterpret_cast<const int32_t*>(lines.data));
    case ir::DType::kI64: return visit(reinterpret_cast<const int64_t*>(lines.data));
    case ir::DType::kU32: return visit(reinterpret_cast<const uint32_t*>(lines.data));
    case ir::DType::kU64: return visit(reinterpret_cast<const uint64_t*>(lines.data));
    case ir::DType::kF32: return visit(reinterpret_cast<const float*>(lines.data));
    case ir::DType::kF64: return visit(reinterpret_cast<const double*>(lines.data));
    default: Unreachable("an algorithm was given narrow elements");
      // clang-format on
  }
}

template <typename T>
bool IsNan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

// Finds the greatest or the least element. A NaN beats all numbers.
template <typename T, bool kGreatest>
struct Extreme {
  static constexpr int kVectors = 4;
  static constexpr int64_t kStep = kVectors * kLanes<T>;
  static constexpr int64_t kBlock = 32 * kStep;

  static bool Beats(T a, T b) { return !IsNan(b) && !(kGreatest ? a <= b : a >= b); }
  template <typename Value>
  static void Keep(Value& best, const Value& next) {
    if constexpr (kGreatest) {
      best = next > best ? next : best;
    } else {
      best = next < best ? next : best;
    }
  }

  static T ValueOfFew(const T* x, int64_t count) {
    T best = x[0];
    for (int64_t i = 0; i < count; ++i) {
      if (IsNan(x[i])) return x[i];
      Keep(best, x[i]);
    }
    return best;
  }

  // The last step may overlap the one before. Unrolling keeps `best` in registers.
  static T ValueOf(const T* x, int64_t count) {
    if (count < kStep) return ValueOfFew(x, count);
    Vector<T> best[kVectors];
#pragma GCC unroll 4
    for (auto& one : best) one = Vector<T>{} + x[0];
    decltype(best[0] < best[1]) nans = {};
    for (int64_t first = 0; first < count; first += kStep) {
      const auto* const step =
          reinterpret_cast<const Unaligned<T>*>(x + std::min(first, count - kStep));
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) {
        const Vector<T> next = step[i].vector;
        Keep(best[i], next);
        nans |= next != next;  // NOLINT(misc-redundant-expression)
      }
    }
#pragma GCC unroll 4
    for (int i = 1; i < kVectors; ++i) Keep(best[0], best[i]);
    T value = x[0];
    bool has_nan = false;
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      Keep<T>(value, best[0][lane]);
      has_nan |= nans[lane] != 0;
    }
    return has_nan ? ValueOfFew(x, count) : value;
  }

  static bool StepHas(const T* x, T value) {
    const auto* const step = reinterpret_cast<const Unaligned<T>*>(x);
    auto equal = step[0].vector == value;
#pragma GCC unroll 4
    for (int i = 1; i < kVectors; ++i) equal |= step[i].vector == value;
    const auto words = reinterpret_cast<Vector<uint64_t>>(equal);
    return (words[0] | words[1] | words[2] | words[3]) != 0;
  }

  // Finds the best block from values alone, and then looks for the position in that block.
  static const T* Find(const T* begin, const T* end) {
    const T* block = begin;
    T best = *begin;
    for (; begin < end && !IsNan(best); begin += std::min(kBlock, end - begin)) {
      const T value = ValueOf(begin, std::min(kBlock, end - begin));
      if (Beats(value, best)) best = value, block = begin;
    }
    while (!IsNan(best) && end - block > kStep && !StepHas(block, best)) block += kStep;
    return std::find_if(block, end - 1, [=](T x) { return x == best || IsNan(x); });
  }

  static void FindInEach(const T* x, int64_t count, int64_t length, int64_t* positions) {
    Vectorized([=] {
      for (int64_t i = 0; i < count; ++i)
        positions[i] = Find(x + i * length, x + (i + 1) * length) - (x + i * length);
    });
  }
};

}  // namespace

void ArgExtreme(const Resources& resources, const Lines& lines, ir::Op op, int64_t* positions) {
  WithElements(lines, [&]<typename T>(const T* x) {
    using Most = Extreme<T, true>;
    using Least = Extreme<T, false>;
    const auto find = op == ir::Op::kMax ? Most::FindInEach : Least::FindInEach;
    const auto beats = op == ir::Op::kMax ? Most::Beats : Least::Beats;
    const int64_t length = lines.length;
    if (lines.count >= resources.threads()) {
      return resources.ForEachPart(lines.count, [=](int64_t, int64_t begin, int64_t end) {
        find(x + begin * length, end - begin, length, positions + begin);
      });
    }
    absl::FixedArray<int64_t> found(resources.PartsOf(length));
    for (int64_t i = 0; i < lines.count; ++i, x += length) {
      resources.ForEachPart(length, [&](int64_t part, int64_t begin, int64_t end) {
        find(x + begin, 1, end - begin, &found[part]);
        found[part] += begin;
      });
      positions[i] = *std::ranges::min_element(found, beats, [=](int64_t at) { return x[at]; });
    }
  });
}

void Scan(const Resources& resources, const Lines& lines, ir::Op op, std::byte* totals) {
  WithElements(lines, [&]<typename T>(const T* x) {
    using Total = std::conditional_t<std::is_floating_point_v<T>, double, uint64_t>;
    const auto scan = [&](auto combine, Total neutral) {
      resources.ForEachPart(lines.count, [&](int64_t, int64_t begin, int64_t end) {
        T* const to = reinterpret_cast<T*>(totals);
        for (int64_t line = begin, length = lines.length; line < end; ++line) {
          Total total = neutral;
#pragma GCC unroll 4
          for (int64_t i = line * length; i < (line + 1) * length; ++i)
            to[i] = static_cast<T>(total = combine(total, static_cast<Total>(x[i])));
        }
      });
    };
    op == ir::Op::kCumulativeSum ? scan(std::plus(), 0) : scan(std::multiplies(), 1);
  });
}

void IsIn(const Resources& resources, const Lines& values, const Lines& candidates, bool* found) {
  WithElements(values, [&]<typename T>(const T* x) {
    absl::flat_hash_set<T> set;
    set.reserve(candidates.length);
    for (const T one :
         absl::MakeSpan(reinterpret_cast<const T*>(candidates.data), candidates.length)) {
      if (!IsNan(one)) set.insert(one);
    }
    resources.ForEachPart(values.length, [&](int64_t, int64_t begin, int64_t end) {
      std::transform(x + begin, x + end, found + begin, [&](T one) { return set.contains(one); });
    });
  });
}

}  // namespace stitchjit::devices::cpu
