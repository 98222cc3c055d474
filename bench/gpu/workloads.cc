#include "bench/gpu/workloads.h"

#include <cmath>

namespace stitchjit::bench {
namespace {

using sj::Tensor;

Tensor RowMean(const Tensor& x) { return mean(x, {-1}, true); }
Tensor Gelu(const Tensor& x) { return 0.5 * x * (1 + erf(x * std::sqrt(0.5))); }

Tensor Normalise(const Tensor& x, int64_t axis) {
  const Tensor centred = x - mean(x, {axis}, true);
  return centred / sqrt(mean(centred * centred, {axis}, true) + 1e-5);
}

Tensor Softmax(const Tensor& x) {
  const Tensor weights = exp(x - max(x, {-1}, true));
  return weights / sum(weights, {-1}, true);
}

Tensors GatedRmsNorm(const Tensors& in) {
  return {in[0] / sqrt(RowMean(in[0] * in[0]) + 1e-6) * in[2] * (in[1] / (1 + exp(-in[1])))};
}

Tensors LabelLogSoftmax(const Tensors& in) {
  const Tensor shifted = in[0] - max(in[0], {-1}, true);
  return {take_along_axis(shifted - log(sum(exp(shifted), {-1}, true)), in[1], -1)};
}

Tensors NormBackward(const Tensors& in) {
  const Tensor normal = (in[1] - in[2]) * in[3];
  const Tensor scaled = in[0] * in[4];
  return {(scaled - RowMean(scaled) - normal * RowMean(scaled * normal)) * in[3],
          sum(in[0] * normal, {0}), sum(in[0], {0})};
}

Tensors AdamW(const Tensors& in) {
  const Tensor m = 0.9 * in[1] + 0.1 * in[3];
  const Tensor v = 0.999 * in[2] + 0.001 * in[3] * in[3];
  return {in[0] * (1 - 1e-5) - 0.01 * m / (sqrt(v * 1000) + 1e-8), m, v};
}

Tensors ToPlanar(const Tensors& in) {
  return {permute_dims((astype(flip(in[0], {-1}), SJ_FLOAT32) - in[1]) * in[2], {2, 0, 1})};
}

}  // namespace

std::vector<Workload> Workloads(int64_t shrink) {
  using In = const Tensors&;
  using A = Workload::Argument;
  const A tokens{{8192 / shrink, 768}};
  const A hidden{{768}};
  const A parameters{{(8 << 20) / shrink}};
  const A wide{{4096 / shrink, 2048}};
  return {
      {"tanh", {A{{(16 << 20) / shrink}}}, [](In in) -> Tensors { return {tanh(5 * in[0])}; }},
      {"bias_gelu",
       {A{{4096 / shrink, 3072}}, A{{3072}}},
       [](In in) -> Tensors { return {Gelu(in[0] + in[1])}; }},
      {"residual_norm",
       {tokens, tokens, hidden, hidden, hidden},
       [](In in) -> Tensors { return {Normalise(in[0] + in[1] + in[2], -1) * in[3] + in[4]}; }},
      {"masked_softmax",
       {A{{96 / shrink, 256, 256}}, A{{256, 256}, SJ_BOOL, 2}},
       [](In in) -> Tensors { return {Softmax(where(in[1], in[0] * 0.125, -1e9))}; }},
      {"gated_rms_norm", {wide, wide, A{{2048}}}, GatedRmsNorm},
      {"label_log_softmax",
       {A{{1024 / shrink, 32000}}, A{{1024 / shrink, 1}, SJ_INT64, 32000}},
       LabelLogSoftmax},
      {"norm_backward",
       {tokens, tokens, A{{8192 / shrink, 1}}, A{{8192 / shrink, 1}, SJ_FLOAT32, 1}, hidden},
       NormBackward},
      {"adamw", {parameters, parameters, A{parameters.shape, SJ_FLOAT32, 1}, parameters}, AdamW},
      {"standardise",
       {A{{200'000 / shrink, 64}}},
       [](In in) -> Tensors { return {Normalise(in[0], 0)}; }},
      {"to_planar", {A{{1080 / shrink, 1920, 3}, SJ_UINT8, 256}, A{{3}}, A{{3}}}, ToPlanar},
      {"square_matmul",
       {A{{1024 / shrink, 1024}}, A{{1024, 1024}}},
       [](In in) -> Tensors { return {matmul(in[0], in[1])}; }},
      {"linear_gelu",
       {A{{128 / shrink, 768}}, A{{768, 3072}}, A{{3072}}},
       [](In in) -> Tensors { return {Gelu(matmul(in[0], in[1]) + in[2])}; }},
  };
}

Tensors MakeArguments(const sj::Context& context, const Workload& workload) {
  const sj::Generator generator(0);
  Tensors arguments;
  for (const auto& [shape, dtype, bound] : workload.arguments) {
    if (dtype != SJ_FLOAT32) {
      arguments.push_back(astype(floor(random_uniform(context, generator, shape) * bound), dtype));
    } else {
      arguments.push_back(bound == 0 ? random_normal(context, generator, shape)
                                     : random_uniform(context, generator, shape) + 0.5);
    }
    arguments.back().wait();
  }
  return arguments;
}

}  // namespace stitchjit::bench
