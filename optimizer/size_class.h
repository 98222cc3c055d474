// The bucket that a plan is built for.
//
// The optimizer sees the sizes of the first trace to miss, but its kernels depend on them only
// through these questions. Each answer that it relies on becomes a guard, and the plan serves every
// trace that passes them all.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include <algorithm>
#include "ir/hash_tables.h"
#include "ir/polynomial.h"
#include "ir/shape.h"

namespace stitchjit::optimizer {

// Holds if the least of the values is from `low` to `high`.
struct Guard {
  std::vector<ir::Polynomial> values;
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
      Require({.values = {size}, .high = bound});
      return true;
    }
    Require({.values = {size}, .low = bound + 1});
    return false;
  }

  // Whether each first size is at most its second. A false answer is one class, whichever fails.
  bool AllAtMost(absl::Span<const std::pair<ir::Polynomial, ir::Polynomial>> pairs) {
    Guard guard;
    for (const auto& [size, bound] : pairs) guard.values.push_back(bound - size);
    const bool holds =
        std::ranges::all_of(guard.values, [&](const auto& margin) { return Example(margin) >= 0; });
    holds ? guard.low = 0 : guard.high = -1;
    Require(std::move(guard));
    return holds;
  }

  // For a size that is known to have few values.
  int64_t Exactly(const ir::Polynomial& size) {
    const int64_t value = Example(size);
    Require({.values = {size}, .low = value, .high = value});
    return value;
  }

  // Only a true answer is guarded: the caller may not rely on the two being different.
  bool AssumeEqual(const ir::Polynomial& a, const ir::Polynomial& b) {
    if (Example(a) != Example(b)) return false;
    Require({.values = {a - b}, .low = 0, .high = 0});
    return true;
  }

  const std::vector<Guard>& guards() const { return guards_; }

 private:
  int64_t Example(const ir::Polynomial& size) const {
    return size.Evaluate([&](ir::Variable slot) { return slots_[slot]; });
  }

  void Require(Guard guard) {
    const auto varies = [](const ir::Polynomial& value) { return !value.AsConstant(); };
    if (std::ranges::any_of(guard.values, varies) && known_.insert(guard).second)
      guards_.push_back(std::move(guard));
  }

  ir::Integers slots_;
  std::vector<Guard> guards_;
  HashSet<Guard> known_;
};

}  // namespace stitchjit::optimizer
