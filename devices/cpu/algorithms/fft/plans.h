// The factors and the tables of a transform of one length. Below, w(n) is exp(-2 pi i / n).
#pragma once

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "devices/cpu/algorithms/fft/numbers.h"

namespace stitchjit::devices::cpu::fft {

// A pass costs time in proportion to its radix. Beyond this one, Bluestein's method is quicker.
inline constexpr int kLargestRadix = 97;

// Decimation in time, for a length with no prime factor above kLargestRadix.
template <typename T>
struct Passes {
  // Joins each run of `radix` transforms of length `span` into one.
  struct Pass {
    int radix;
    int64_t span;
    std::vector<Complex<T>> roots;     // The powers of w(radix).
    std::vector<Complex<T>> twiddles;  // w(radix * span)^(j k), by k < span and then 0 < j < radix.
  };

  int64_t length = 0;
  std::vector<Pass> passes;
  std::vector<int64_t> sources;  // The first row that each butterfly of the first pass reads.
};

template <typename T>
struct Plan {
  int64_t length;  // Of a line.
  // Of the complex transform. A real line of even length is taken as half as many complex numbers.
  int64_t complex_length;
  std::vector<Complex<T>> half_twiddles;  // For such a line: -i w(length)^k, up to length / 4.

  // Bluestein's method writes the transform as a convolution of a longer length that has only small
  // factors. Without it the two lengths are equal, and the tables are empty.
  int64_t smooth_length;
  std::vector<T> chirp, filter;  // The real parts, and then the imaginary parts.

  // A block needs only `first`. A line on its own is taken as a matrix, whose columns have the
  // length of `first`, and its rows that of `second`. Element (k, j) then needs the twiddle
  // w(smooth_length)^(k j), which is stored as a factor for j's block and one for j's lane.
  Passes<T> first, second;
  std::vector<Complex<T>> block_twiddles;  // By block, and then by k.
  std::vector<T> lane_twiddles;            // A block's real parts, and then its imaginary parts.
};

struct PlanKey {
  int64_t length;
  bool is_real;
  bool is_alone;  // The line is not in a block.

  bool operator==(const PlanKey&) const = default;
};

// Transforms one line of a smooth length, and divides by that length. It makes Bluestein's filter.
using FilterTransform =
    absl::FunctionRef<void(Planes<double> in, Planes<double> out, int64_t length)>;

// Each thread keeps the plans that it has used last, within a bound on their memory.
template <typename T>
std::shared_ptr<const Plan<T>> PlanFor(PlanKey key, FilterTransform transform);

}  // namespace stitchjit::devices::cpu::fft
