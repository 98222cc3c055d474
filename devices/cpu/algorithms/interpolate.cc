// The points are taken in blocks, and those in runs. Only the knots that a run spans are searched,
// which are few if the points are in order. A run's searches advance together, so that their cache
// misses overlap if they are not.
#include "devices/cpu/algorithms/interpolate.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace stitchjit::devices::cpu {
namespace {

constexpr int64_t kBlock = 2048, kRun = 64;

using Doubles = absl::Span<const double>;

// The knots that are above the least of the points, and at most the greatest.
Doubles Spanned(Doubles knots, Doubles points) {
  double least = std::numeric_limits<double>::infinity(), most = -least;
  for (const double x : points) {
    least = std::min(least, x);
    most = std::max(most, x);
  }
  knots.remove_prefix(std::ranges::partition_point(knots, [=](double k) { return k <= least; }) -
                      knots.begin());
  return knots.first(std::ranges::partition_point(knots, [=](double k) { return k <= most; }) -
                     knots.begin());
}

// Counts the knots that are at most each point.
void Locate(Doubles points, Doubles knots, int64_t* __restrict counts) {
  std::fill_n(counts, points.size(), 0);
  for (int64_t left = std::ssize(knots); left > 0; left /= 2) {
    const int64_t step = (left + 1) / 2;
    for (size_t i = 0; i < points.size(); ++i)
      counts[i] += step & -static_cast<int64_t>(knots[counts[i] + step - 1] <= points[i]);
  }
}

// As OnSegment in capture/ops/signals.cc, for the first two of the knots.
double OnSegment(double x, const double* knots, const double* values) {
  const double x0 = knots[0], x1 = knots[1], y0 = values[0], y1 = values[1];
  const double slope = (y1 - y0) / (x0 == x1 ? 1 : x1 - x0);
  const double forward = slope * (x - x0) + y0;
  if (x == x1) return y1;
  if (!std::isnan(forward)) return forward;
  return x == x0 || (y0 == y1 && !std::isnan(x)) ? y0 : slope * (x - x1) + y1;
}

}  // namespace

void Interpolate(const Resources& resources, absl::Span<const double> points,
                 absl::Span<const double> knots, const double* values, double* result) {
  const size_t last = knots.size() - 1;
  const int64_t blocks = (std::ssize(points) + kBlock - 1) / kBlock;
  resources.ForEachPart(blocks, [&](int64_t, int64_t begin, int64_t end) {
    for (int64_t start = begin * kBlock; start < end * kBlock; start += kBlock) {
      const Doubles block = points.subspan(start, kBlock);
      const Doubles near = Spanned(knots.subspan(1, last - 1), block);
      for (size_t first = 0; first < block.size(); first += kRun) {
        const Doubles run = block.subspan(first, kRun), nearer = Spanned(near, run);
        int64_t counts[kRun];
        Locate(run, nearer, counts);
        for (size_t i = 0; i < run.size(); ++i) {
          const int64_t segment = nearer.data() - knots.data() - 1 + counts[i];
          const double x = run[i];
          result[start + first + i] = x > knots[last] ? values[last]
                                      : x < knots[0]
                                          ? values[0]
                                          : OnSegment(x, &knots[segment], &values[segment]);
        }
      }
    }
  });
}

}  // namespace stitchjit::devices::cpu
