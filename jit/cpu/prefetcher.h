// Software prefetching, a few cache lines at a time, between arithmetic that hides its latency.
#pragma once

#include <vector>

#include "jit/emit/emitter.h"

namespace stitchjit::jit::cpu {

// Whether the value needs no load or bounds check, and so can be computed for a row past the end.
bool IsSafeToSpeculate(const optimizer::Kernel& kernel, ValueId value);

// An array whose rows are contiguous, and whose row addresses are safe to speculate.
struct DenseArray {
  optimizer::Address address;
  ir::DType dtype;
};

// The dense arrays that `roots` read, and those that the kernel's effects read or write.
std::vector<DenseArray> DenseArraysOf(const optimizer::Kernel& kernel,
                                      absl::Span<const ValueId> roots);
std::vector<DenseArray> DenseArraysOfEffects(const optimizer::Kernel& kernel);

class Prefetcher {
 public:
  // `count` spans of `length` bytes each, which begin `stride` bytes apart from pointer + start.
  struct StridedRegion {
    Val pointer, start, stride, count, length;
  };

  // Spreads the region over `steps` executions of Step. A step prefetches only as many lines as the
  // processor can have in flight, so the end of a large region may be left out.
  Prefetcher(const StridedRegion& region, Val steps);
  // Prefetches a rectangle of an array, assuming that all rows are as far apart as the first two.
  Prefetcher(const Emitter& outer, const DenseArray& array, LoopRange rows, LoopRange columns,
             Val steps);

  void Step() const;

 private:
  StridedRegion region_;
  loop::Variable lines_left_, start_, along_;
  Val lines_per_step_;
};

}  // namespace stitchjit::jit::cpu
