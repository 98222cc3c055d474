// Window functions and Fourier transforms. A complex number is a last axis of size 2.
#include <numbers>

#include "capture/ops/complex/complex.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/nn/windows.h"
#include "capture/ops/public/fft.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/integers.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

// a - b cos(x) + c cos(2x)
Value CosineWindow(const Operation& op, double a, double b, double c) {
  const Tensor steps = RecordIota(op.place(), op.Integer("size"));
  const int64_t period = steps.element_count() - (op.Flag("periodic") ? 0 : 1);
  const Tensor x = Cast(steps, DType::kF64) * (2 * std::numbers::pi / static_cast<double>(period));
  const Tensor window = a - b * Unary(Op::kCos, x) + c * Unary(Op::kCos, x * 2);
  const DType dtype = op.Type("output_datatype", DType::kF32);
  // The peak must round to 1 before it is truncated.
  return Truncated(op.place(), IsFloat(dtype) ? window : Cast(window, DType::kF32), dtype);
}

Value RunHammingWindow(const Operation& op) {
  return op.opset() < 29 ? CosineWindow(op, 25.0 / 46, 21.0 / 46, 0)
                         : CosineWindow(op, op.Real("alpha"), op.Real("beta"), 0);
}

Tensor AsNumbers(const Tensor& x) {
  if (x.shape().back() == 1) return Widened(At(x, -1, 0));
  RequireLength(x.shape().back(), 2, "the last axis");
  return Complex(At(x, -1, 0), At(x, -1, 1));
}

// With `is_half`, the bins above the middle are left out, even if the signal is complex.
Tensor Spectrum(const Tensor& x, int64_t length, int64_t axis, bool is_half) {
  if (is_half && !IsComplex(x.dtype())) return Rfftn(x, {length}, {axis}, FftNorm::kBackward);
  const Tensor bins = Fftn(x, {length}, {axis}, FftNorm::kBackward);
  return is_half ? Between(bins, ResolveAxis(bins, axis), 0, length / 2 + 1) : bins;
}

Tensor AsPairs(const Operation& op, const Tensor& z) {
  return Cast(Stack({Real(z), Imag(z)}, -1), op.value(0).dtype());
}

int64_t AtLeastOne(int64_t length, const char* what) {
  if (length < 1) Fail(ErrorCode::kValue, what, " is ", length, ", but must be positive");
  return length;
}

Value RunDft(const Operation& op) {
  const int64_t rank = op.OfRank(0, 2, ir::kMaxRank).rank();
  const int64_t axis = op.Has("axis") ? op.Axis() : op.opset() < 20 ? 1 : rank - 2;
  const Tensor x = AsNumbers(op[0]);
  const bool is_inverse = op.Flag("inverse");
  const bool is_half = op.Flag("onesided");
  const int64_t given = x.shape()[ResolveAxis(x, axis)];
  const int64_t length = AtLeastOne(op.Has("dft_length")    ? op.Integer("dft_length")
                                    : is_inverse && is_half ? 2 * (given - 1)
                                                            : given,
                                    "the length");
  if (!is_inverse) return AsPairs(op, Spectrum(x, length, axis, is_half));
  if (!is_half) return AsPairs(op, Ifftn(x, {length}, {axis}, FftNorm::kBackward));
  return Cast(ExpandDims(Irfftn(x, {length}, {axis}, FftNorm::kBackward), -1), op.value(0).dtype());
}

Value RunStft(const Operation& op) {
  const Tensor given = op.OfRank(0, 2, 3);
  const Tensor x = AsNumbers(given.rank() == 2 ? ExpandDims(given, 2) : given);
  const int64_t length = AtLeastOne(op.Has("frame_length") ? op.Integer("frame_length")
                                    : op.Has("window")     ? op[2].element_count()
                                                           : x.shape()[1],
                                    "the length of a frame");
  const int64_t step = AtLeastOne(op.Integer("frame_step"), "the step");
  if (length > x.shape()[1])
    Fail(ErrorCode::kValue, "a frame of ", length, " is longer than ", given.Describe());
  Tensor frames = Unfold(x, 1, length, step, 1);
  if (op.Has("window")) frames = frames * Cast(op[2], PartType(x.dtype()));
  return AsPairs(op, Spectrum(frames, length, -1, op.Flag("onesided")));
}

#define STITCHJIT_WINDOW "size -> output; output_datatype:dtype periodic=1"

constexpr Definition kOps[] = {
    {"BlackmanWindow", 17, STITCHJIT_WINDOW, STITCHJIT_FORMULA(CosineWindow(op, 0.42, 0.5, 0.08))},
    {"HammingWindow", 17, STITCHJIT_WINDOW " alpha=0.54 beta=0.46", RunHammingWindow},
    {"HannWindow", 17, STITCHJIT_WINDOW, STITCHJIT_FORMULA(CosineWindow(op, 0.5, 0.5, 0))},
    {"DFT", 17, "input dft_length? axis? -> output; axis inverse=0 onesided=0", RunDft},
    {"STFT", 17, "signal frame_step window? frame_length? -> output; onesided=1", RunStft},
};

}  // namespace

Definitions SignalOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
