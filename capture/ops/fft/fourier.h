// The two ways to compute a Fourier transform. They round differently, so the device alone decides
// between them: a CPU uses the routine even in an export, a loop or the checking mode.
//
// The operand has f32 or f64 parts, and the shape of the transform's signal, or of its spectrum for
// an inverse. Only a forward transform takes a real operand.
#pragma once

#include "capture/record/tensor.h"
#include "devices/cpu/algorithms/fft/fft.h"
#include "ir/primitives/routines.h"

namespace stitchjit::capture {

using FourierTransform = devices::cpu::fft::Transform;

// Records devices/cpu/algorithms/fft/ as a routine.
Tensor FourierRoutine(const Tensor& x, const FourierTransform& transform);
// Composes the transform of primitives, which run on any device. x is not empty.
Tensor ComposedFourier(const Tensor& x, const FourierTransform& transform);

// The routine's reference, for part 0 or 1 of its result; see ir::RoutineReference.
bool EstimateFourier(const FourierTransform& transform,
                     absl::Span<const ir::ReferenceArray* const> parts, int64_t part,
                     ir::ReferenceArray& result);

// For each bin of a half spectrum, how many bins of the whole one it stands for: 1 or 2. It
// broadcasts against `spectrum`.
Tensor BinMultiplicities(const Tensor& spectrum, const FourierTransform& transform);

}  // namespace stitchjit::capture
