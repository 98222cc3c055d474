// Transforms of every length and kind, in terms of passes.
#pragma once

#include "devices/cpu/algorithms/fft/plans.h"
#include "devices/cpu/algorithms/resources.h"

namespace stitchjit::devices::cpu::fft {

enum class Kind : uint8_t {
  kComplex,
  kRealToHalf,   // The result has the first length / 2 + 1 bins.
  kRealToWhole,  // The other bins are the conjugates of those.
  kHalfToReal,   // The inverse of kRealToHalf.
};

// Transforms kLines lines that lie side by side: either a block, or one contiguous line.
template <typename T, int kLines>
class LineTransform {
 public:
  // The working memory that Run needs, in elements.
  static int64_t WorkSize(const Plan<T>& plan, Kind kind);

  LineTransform(const Resources& resources, const Plan<T>& plan, T* work)
      : resources_(resources), plan_(plan), work_(work) {}

  // `in` and `out` must not overlap. A real one has only its `re`.
  void Run(Kind kind, Planes<T> in, Planes<T> out, T scale) &&;

 private:
  void FromReal(const T* in, Planes<T> out, T scale);
  void ToReal(Planes<T> in, T* out, T scale);
  void Untangle(Planes<T> in, Planes<T> out, T direction) const;
  void Mirror(Planes<T> bins) const;
  void OfAnyLength(Planes<T> in, Planes<T> out, T scale);
  void OfSmoothLength(Planes<T> in, Planes<T> out, T scale) const;

  Planes<T> TakeWork(int64_t rows);
  static int64_t At(int64_t row, int lane) { return row * kLines + lane; }
  void ForEach(int64_t begin, int64_t end, auto body) const;

  const Resources& resources_;
  const Plan<T>& plan_;
  T* work_;
};

}  // namespace stitchjit::devices::cpu::fft
