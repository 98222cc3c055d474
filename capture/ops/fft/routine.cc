// A Fourier transform on a CPU, and its derivative.
#include "capture/ops/routine.h"

#include "capture/ops/complex/complex.h"
#include "capture/ops/cpu/algorithm.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/fft/fourier.h"

namespace stitchjit::capture {
namespace {

// Its operands and results are the parts of the tensors.
class Fourier final : public RecordedRoutine {
 public:
  Fourier(const FourierTransform& transform, DType part)
      : transform_(transform),
        types_(transform.is_inverse && transform.is_half ? 1 : 2,
               {part, transform.is_inverse ? transform.shape : transform.spectrum()}) {}

  ir::RoutineKind kind() const override { return ir::RoutineKind::kAlgorithm; }
  absl::Span<const ArrayType> result_types() const override { return types_; }

  // A point takes 2 to 10 ns.
  bool IsBrief() const override { return ir::ElementCount(transform_.shape) <= 8192; }

  void Run(devices::Device& device, absl::Span<const devices::RoutineArray> operands,
           absl::Span<const devices::RoutineArray> results) const override {
    const auto joined = [](absl::Span<const devices::RoutineArray> parts) {
      return devices::cpu::fft::Array{parts[0].data, parts.size() == 2 ? parts[1].data : nullptr};
    };
    Compute(ResourcesFor(*this, device), transform_, types_[0].dtype, joined(operands),
            joined(results));
  }

  bool EstimateResult(absl::Span<const ir::ReferenceArray* const> operands, int64_t index,
                      ir::ReferenceArray& result) const override {
    return EstimateFourier(transform_, operands, index, result);
  }

  std::string name() const override { return "the gradient of a Fourier transform"; }
  bool Saves(size_t) const override { return false; }

  // The adjoint of a transform is the opposite one with the same scale. An inverse counts most bins
  // of a half spectrum twice, where a forward transform gives each once.
  std::vector<Tensor> Apply(const Request& request) const override {
    FourierTransform adjoint = transform_;
    adjoint.is_inverse = !transform_.is_inverse;
    Tensor g = FromParts(request.gradients);
    if (adjoint.is_half && adjoint.is_inverse) {
      const Tensor counts = BinMultiplicities(g, adjoint);
      g = Pair(Real(g) / counts, Imag(g) / counts);
    }
    TensorList parts = RealParts({FourierRoutine(g, adjoint)});
    if (adjoint.is_half && !adjoint.is_inverse) {
      for (Tensor& part : parts) part = part * BinMultiplicities(part, adjoint);
    }
    return {parts.begin(), parts.begin() + std::ssize(request.inputs)};
  }

 private:
  FourierTransform transform_;
  absl::InlinedVector<ArrayType, 2> types_;
};

}  // namespace

Tensor FourierRoutine(const Tensor& x, const FourierTransform& transform) {
  const TensorList operands = RealParts({x});
  TensorList results =
      RecordRoutine(x.place(), std::make_shared<Fourier>(transform, PartType(x.dtype())), operands);
  for (Tensor& result : results) result = PlacedLike(operands, std::move(result));
  return FromParts(results);
}

}  // namespace stitchjit::capture
