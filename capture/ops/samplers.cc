// Draws that no kernel can make, since they reject candidates or depend on earlier elements. A CPU
// runs them as algorithms, and a GPU sends them through the host.
#include "devices/cpu/algorithms/samplers.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "capture/ops/axes.h"
#include "capture/ops/cpu/algorithm.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/placement.h"
#include "capture/ops/random.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

using devices::cpu::RandomBits;
using devices::cpu::SamplerParameter;

// Nanoseconds for an element.
constexpr int64_t kSampleWork = 12;
constexpr int64_t kSwapWork = 4;
constexpr int64_t kSlopeWork = 300;

int64_t WorkOf(int64_t count, int64_t each) { return std::min<int64_t>(count, INT32_MAX) * each; }

// A parameter as an algorithm takes it: on the host, with `width` numbers for each element of the
// draw, or else for all of them.
template <typename T>
struct Parameter {
  Parameter(const Tensor& x, ir::Integers shape, int64_t width = 1) {
    constexpr bool kIsInteger = std::is_integral_v<T>;
    if (IsComplex(x.dtype()) || (kIsInteger && IsFloat(x.dtype()))) {
      Fail(ErrorCode::kType, "needs ", kIsInteger ? "integers" : "real numbers", ", but got ",
           x.Describe());
    }
    const Tensor converted = On(HostOf(x.place()), Cast(x, kIsInteger ? DType::kI64 : DType::kF64));
    broadcast = BroadcastTo(converted, shape);
    stride = x.element_count() == width ? 0 : width;
    operand = (stride == 0 ? converted : broadcast).Detached();
  }

  Tensor broadcast, operand;
  int64_t stride;
};

// Calls sample(bits, result, parameters...) on parts of a new array, in parallel. Each element of
// the draw has one counter, and `width` numbers.
template <typename Result, typename... T>
Tensor Sample(auto sample, Generator& generator, ir::Integers shape, int64_t width,
              const Parameter<T>&... parameters) {
  const int64_t count = ir::ElementCount(shape) / width;
  const RandomBits bits = generator.Reserve(count);
  const std::array operands = {parameters.operand...};
  const auto compute = [=, ... stride = parameters.stride](const AlgorithmCall& call) {
    call.resources.ForEachPart(count, [&](int64_t, int64_t begin, int64_t end) {
      const auto* operand = call.operands.data();
      const std::tuple arguments{
          bits.From(begin),
          absl::MakeSpan(call.ResultAs<Result>() + begin * width, (end - begin) * width),
          SamplerParameter<T>{reinterpret_cast<const T*>(operand++->data), stride}.From(begin)...};
      std::apply(sample, arguments);
    });
  };
  const DType dtype = std::is_integral_v<Result> ? DType::kI64 : DType::kF64;
  return RecordAlgorithm(operands[0].place(), {dtype, {shape.begin(), shape.end()}},
                         WorkOf(count * width, kSampleWork), operands, compute);
}

// Both on one device.
std::pair<Tensor, Tensor> Together(const Tensor& trials, const Tensor& probabilities) {
  const Tensor n = Joining(trials, probabilities), p = Joining(probabilities, n);
  if (&n.place() != &p.place()) {
    Fail(ErrorCode::kValue, "the trials are on ", n.place().device->name(),
         ", but the probabilities are on ", p.place().device->name());
  }
  return {n, p};
}

// Alpha and the variates have one shape, and hold f64.
class GammaRule final : public GradientRule {
 public:
  std::string name() const override { return "random_gamma"; }
  bool Saves(size_t) const override { return true; }
  std::vector<Tensor> Apply(const Request& request) const override {
    if (request.create_graph) Fail(ErrorCode::kValue, "random_gamma has no second derivative");
    const Tensor alpha = request.inputs[0].Detached(), x = request.outputs[0].Detached();
    const int64_t count = x.element_count();
    const auto compute = [count](const AlgorithmCall& call) {
      const auto operand = [&](int i) { return reinterpret_cast<double*>(call.operands[i].data); };
      call.resources.ForEachPart(count, [&](int64_t, int64_t begin, int64_t end) {
        std::transform(operand(0) + begin, operand(0) + end, operand(1) + begin,
                       call.ResultAs<double>() + begin, devices::cpu::GammaSlope);
      });
    };
    return {request.gradients[0] * RecordAlgorithm(x.place(), {DType::kF64, x.shape()},
                                                   WorkOf(count, kSlopeWork), {alpha, x}, compute)};
  }
};

}  // namespace

Tensor RandomGamma(Generator& generator, const Tensor& alpha, ir::Integers shape) {
  const Parameter<double> parameter(alpha, shape);
  Tensor x = Sample<double>(devices::cpu::SampleGamma, generator, shape, 1, parameter);
  if (alpha.tape) AttachRule(std::make_shared<GammaRule>(), {parameter.broadcast}, {&x, 1});
  return On(alpha.place(), Cast(x, FloatFor(alpha.dtype())));
}

Tensor RandomPoisson(Generator& generator, const Tensor& rate, ir::Integers shape) {
  return On(rate.place(), Sample<int64_t>(devices::cpu::SamplePoisson, generator, shape, 1,
                                          Parameter<double>(rate, shape)));
}

Tensor RandomBinomial(Generator& generator, const Tensor& trials, const Tensor& probability,
                      ir::Integers shape) {
  const auto [n, p] = Together(trials, probability);
  return On(n.place(), Sample<int64_t>(devices::cpu::SampleBinomial, generator, shape, 1,
                                       Parameter<int64_t>(n, shape), Parameter<double>(p, shape)));
}

Tensor RandomMultinomial(Generator& generator, const Tensor& trials, const Tensor& probabilities,
                         ir::Integers shape) {
  const auto [n, p] = Together(trials, probabilities);
  if (p.rank() == 0 || p.shape().back() == 0)
    Fail(ErrorCode::kValue, "needs an axis with at least one probability, but got ", p.Describe());
  const int64_t width = p.shape().back();
  const ir::Shape rows = Joined({shape, {width}});
  const auto sample = [width](RandomBits bits, absl::Span<int64_t> result, auto... parameters) {
    SampleMultinomial(bits, result, width, parameters...);
  };
  return On(n.place(), Sample<int64_t>(sample, generator, rows, width, Parameter<int64_t>(n, shape),
                                       Parameter<double>(p, rows, width)));
}

Tensor RandomPermutation(Place& place, Generator& generator, int64_t count, int64_t kept) {
  if (kept < 0 || kept > count)
    Fail(ErrorCode::kValue, "cannot draw ", kept, " of ", count, " without replacement");
  CheckShape({kept});
  const auto compute = [=, bits = generator.Reserve(1)](const AlgorithmCall& call) {
    SampleDistinct(call.resources, bits, absl::MakeSpan(call.ResultAs<int64_t>(), kept), count);
  };
  return On(place, RecordAlgorithm(HostOf(place), {DType::kI64, {kept}}, WorkOf(kept, kSwapWork),
                                   {}, compute));
}

}  // namespace stitchjit::capture
