// Fast Fourier transforms of any length, on arrays whose real and imaginary parts lie apart.
//
//   fft.cc     Takes the axes in turn, and shares their lines among the threads.
//   lines.cc   Reduces a real transform, a long one, or one with a large prime factor to passes.
//   blocks.cc  Copies lines into blocks, where each line has one lane of every vector, and back.
//   passes.cc  Transforms a block, in mixed-radix passes.
//   plans.cc   Chooses the factors, and keeps the tables of roots of unity.
//
// The arithmetic depends only on the shape, and not on the threads or the width of the vectors.
#pragma once

#include <cstddef>

#include "devices/cpu/algorithms/resources.h"
#include "ir/shape.h"

namespace stitchjit::devices::cpu::fft {

struct Transform {
  ir::Shape shape;  // Of the signal. No size is 0.
  ir::Shape axes;   // At least one. They are distinct, and count from 0.
  bool is_inverse;
  // The spectrum has only the first n / 2 + 1 bins of the last of `axes`, and the signal is real.
  bool is_half;
  double scale;  // Of the result.

  ir::Shape spectrum() const {
    ir::Shape bins = shape;
    if (is_half) bins[axes.back()] = bins[axes.back()] / 2 + 1;
    return bins;
  }
};

// A dense array. A real one has no `imag`.
struct Array {
  std::byte* real;
  std::byte* imag;
};

// The dtype is that of the parts: f32 or f64. The operand of an inverse is complex.
void Compute(const Resources& resources, const Transform& transform, ir::DType dtype, Array operand,
             Array result);

}  // namespace stitchjit::devices::cpu::fft
