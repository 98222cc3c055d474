// The set of sizes that a plan is valid for.
//
// The optimizer is given an example: the slots of the trace that missed the plan cache. It may look
// at them only by asking the questions below, such as "is this row at most 65,536 long?". Each
// answer that it relies on becomes a guard, and the plan serves every trace that passes all its
// guards.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "ir/interner.h"
#include "ir/polynomial.h"
#include "ir/shape.h"

namespace stitchjit::optimizer {

// Holds if low <= max(min(values[0]), min(values[1]), ...) <= high. With low = 0, that is an "or"
// of "and"s of conditions that a polynomial is not negative.
struct Guard {
  std::vector<std::vector<ir::Polynomial>> values;
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();

  bool operator==(const Guard&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Guard& guard) {
    return H::combine(std::move(hash), guard.values, guard.low, guard.high);
  }
};

class SizeClass {
 public:
  explicit SizeClass(ir::Integers slots) : slots_(slots) {}

  bool AtMost(const ir::Polynomial& size, int64_t bound) {
    if (Example(size) <= bound) {
      Require({.values = {{size}}, .high = bound});
      return true;
    }
    Require({.values = {{size}}, .low = bound + 1});
    return false;
  }

  // Whether first <= second in every pair. A false answer is one class, whichever pairs fail.
  bool AllAtMost(absl::Span<const std::pair<ir::Polynomial, ir::Polynomial>> pairs) {
    Guard guard{.values = {{}}};
    for (const auto& [size, bound] : pairs) guard.values[0].push_back(bound - size);
    const bool holds = Example(guard) >= 0;
    holds ? guard.low = 0 : guard.high = -1;
    Require(std::move(guard));
    return holds;
  }

  // For a size that is known to have few values.
  int64_t Exactly(const ir::Polynomial& size) {
    const int64_t value = Example(size);
    Require({.values = {{size}}, .low = value, .high = value});
    return value;
  }

  // Only a true answer is guarded: the caller may not rely on the two being different.
  bool AssumeEqual(const ir::Polynomial& a, const ir::Polynomial& b) {
    if (Example(a) != Example(b)) return false;
    Require({.values = {{a - b}}, .low = 0, .high = 0});
    return true;
  }

  // The value in the example. This adds no guard, so use it only to choose which guard to require.
  int64_t Example(const ir::Polynomial& size) const {
    return size.Evaluate([&](ir::Variable slot) { return slots_[slot]; });
  }
  int64_t Example(const Guard& guard) const {
    int64_t greatest = std::numeric_limits<int64_t>::min();
    for (const std::vector<ir::Polynomial>& values : guard.values) {
      int64_t least = std::numeric_limits<int64_t>::max();
      for (const ir::Polynomial& value : values) least = std::min(least, Example(value));
      greatest = std::max(greatest, least);
    }
    return greatest;
  }

  // The guard must hold for the example. A guard that its constants alone satisfy is dropped.
  void Require(Guard guard) {
    const auto is_constant = [](const std::vector<ir::Polynomial>& values) {
      return std::ranges::all_of(values, [](const auto& x) { return x.AsConstant().has_value(); });
    };
    const auto decides = [&](const std::vector<ir::Polynomial>& values) {
      return is_constant(values) && Example(Guard{.values = {values}}) >= guard.low;
    };
    if (std::ranges::none_of(guard.values, decides)) guards_.Insert(std::move(guard));
  }

  const std::vector<Guard>& guards() const { return guards_.items(); }

 private:
  ir::Integers slots_;
  Interner<Guard> guards_;
};

}  // namespace stitchjit::optimizer
