// The sizes that an export is made for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capture/program/code.h"

namespace stitchjit::formats {

// As sj_size_range, except that the step is at least 1.
struct SizeRange {
  std::string name;
  int64_t low = 0, high = 0, step = 1;
  std::string formula;  // Empty if the size is free.

  int64_t last() const { return (high - low) / step; }
  int64_t At(int64_t position) const { return low + position * step; }
};

// "batch from 1 to 64"
std::string Describe(const SizeRange& range);

// The shapes of a program's inputs, as a function of its free sizes.
class SizeSpace {
 public:
  // Throws unless the ranges make sense, and settle the dtype and shape of every input.
  SizeSpace(std::vector<capture::Port> inputs, const std::vector<SizeRange>& ranges);

  const std::vector<SizeRange>& free() const { return free_; }
  ir::Shape ShapeOf(size_t input, ir::Integers sizes) const;
  // "batch=2, length=7"
  std::string Describe(ir::Integers sizes) const;

  // If the inputs lie outside the space, says why. The program must have admitted them.
  std::optional<std::string> Complaint(absl::Span<const capture::Tensor> inputs) const;

 private:
  struct Axis {
    std::string name;
    ir::Shape factors;  // The coefficient of each free size, and then a constant term.
  };

  Axis Parse(const SizeRange& range) const;

  std::vector<capture::Port> inputs_;
  std::vector<SizeRange> free_;
  std::vector<std::pair<size_t, size_t>> sources_;  // By free size: an input and axis that has it.
  std::vector<std::vector<Axis>> axes_;             // By input.
};

}  // namespace stitchjit::formats
