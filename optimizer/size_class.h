// The bucket that a plan is built for.
//
// The optimizer sees the sizes of the first trace to miss, but only through these questions. Each
// answer that it relies on becomes a guard, and the plan serves every trace that passes them all.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "ir/polynomial.h"
#include "ir/shape.h"

namespace stitchjit::optimizer {

// Holds if low <= value <= high.
struct Guard {
  ir::Polynomial value;
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();

  bool operator==(const Guard&) const = default;
};

class SizeClass {
 public:
  explicit SizeClass(ir::Integers slots) : slots_(slots) {}

  bool AtMost(const ir::Polynomial& size, int64_t bound) {
    if (Example(size) <= bound) {
      Require({.value = size, .high = bound});
      return true;
    }
    Require({.value = size, .low = bound + 1});
    return false;
  }

  // For a size that is known to have few values.
  int64_t Exactly(const ir::Polynomial& size) {
    const int64_t value = Example(size);
    Require({.value = size, .low = value, .high = value});
    return value;
  }

  // Only a true answer is guarded: the caller may not rely on the two being different.
  bool AssumeEqual(const ir::Polynomial& a, const ir::Polynomial& b) {
    if (Example(a) != Example(b)) return false;
    Require({.value = a - b, .low = 0, .high = 0});
    return true;
  }

  const std::vector<Guard>& guards() const { return guards_; }

 private:
  int64_t Example(const ir::Polynomial& size) const {
    return size.Evaluate([&](ir::Variable slot) { return slots_[slot]; });
  }

  void Require(Guard guard) {
    if (guard.value.AsConstant()) return;
    for (const Guard& known : guards_) {
      if (known == guard) return;
    }
    guards_.push_back(std::move(guard));
  }

  ir::Integers slots_;
  std::vector<Guard> guards_;
};

}  // namespace stitchjit::optimizer
