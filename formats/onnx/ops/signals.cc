// Window functions and Fourier transforms. A complex number is a last axis of size 2.
#include <numbers>

#include "capture/ops/complex/complex.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/nn/windows.h"
#include "capture/ops/public/contractions.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/integers.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

Tensor Angles(const Tensor& steps, int64_t period) {
  return Cast(steps, DType::kF64) * (2 * std::numbers::pi / static_cast<double>(period));
}

// a - b cos(x) + c cos(2x)
Value CosineWindow(const Operation& op, double a, double b, double c) {
  const Tensor steps = RecordIota(op.place(), op.Integer("size"));
  const Tensor x = Angles(steps, steps.element_count() - (op.Flag("periodic") ? 0 : 1));
  const Tensor window = a - b * Unary(Op::kCos, x) + c * Unary(Op::kCos, x * 2);
  const DType dtype = op.Type("output_datatype", DType::kF32);
  // The peak must round to 1 before it is truncated.
  return Truncated(op.place(), IsFloat(dtype) ? window : Cast(window, DType::kF32), dtype);
}

Value RunHammingWindow(const Operation& op) {
  return op.opset() < 29 ? CosineWindow(op, 25.0 / 46, 21.0 / 46, 0)
                         : CosineWindow(op, op.Real("alpha"), op.Real("beta"), 0);
}

// In f64, which the sums of a transform need.
Tensor AsNumbers(const Tensor& x) {
  const Tensor wide = Cast(x, DType::kF64);
  if (x.shape().back() == 1) return At(wide, -1, 0);
  RequireLength(x.shape().back(), 2, "the last axis");
  return Complex(At(wide, -1, 0), At(wide, -1, 1));
}

// The first `count` bins of a transform of this length along the last axis, as a matrix product.
Tensor Transform(const Tensor& signal, int64_t length, int64_t count, bool is_inverse) {
  Place& place = signal.place();
  const Tensor x = Between(signal, -1, 0, length);
  const Tensor steps =
      ExpandDims(RecordIota(place, x.shape().back()), 1) * RecordIota(place, count);
  const Tensor angles = Angles(Apply(Op::kRemainder, steps, length), is_inverse ? length : -length);
  const Tensor cosines = Unary(Op::kCos, angles);
  const Tensor sines = Unary(Op::kSin, angles);
  const Tensor bins = IsComplex(x.dtype()) ? Matmul(x, Complex(cosines, sines))
                                           : Complex(Matmul(x, cosines), Matmul(x, sines));
  return is_inverse ? bins * (1 / static_cast<double>(length)) : bins;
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
  const Tensor x = MoveAxes(AsNumbers(op[0]), {axis}, {-1});
  const bool is_inverse = op.Flag("inverse");
  const bool is_half = op.Flag("onesided");
  const int64_t given = x.shape().back();
  const int64_t length = AtLeastOne(op.Has("dft_length")    ? op.Integer("dft_length")
                                    : is_inverse && is_half ? 2 * (given - 1)
                                                            : given,
                                    "the length");
  if (!is_inverse || !is_half) {
    const Tensor bins = Transform(x, length, is_half ? length / 2 + 1 : length, is_inverse);
    return AsPairs(op, MoveAxes(bins, {-1}, {axis}));
  }
  // Each bin but the two outermost also stands for its conjugate.
  const Tensor half = Between(x, -1, 0, length / 2 + 1);
  const Tensor bin = RecordIota(op.place(), half.shape().back());
  const Tensor both = Where(Equal(bin, 0) | Equal(bin * 2, length), half, half * 2);
  const Tensor samples = Real(Transform(both, length, length, true));
  return Cast(ExpandDims(MoveAxes(samples, {-1}, {axis}), -1), op.value(0).dtype());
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
  if (op.Has("window")) frames = frames * Cast(op[2], DType::kF64);
  return AsPairs(op,
                 Transform(frames, length, op.Flag("onesided") ? length / 2 + 1 : length, false));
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
