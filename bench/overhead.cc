// What the library costs before any arithmetic: recording, small ops, a compile.
#include <algorithm>
#include <cmath>
#include <functional>

#include "bench/support.h"

namespace stitchjit::bench {
namespace {

constexpr int kOps = 20;
constexpr int64_t kElements = 256;
constexpr int64_t kTooLargeToRunAtOnce = 65536;

// Many short runs, since a neighbour on the same core can halve the speed for seconds at a time.
void Repeated(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseRealTime()
      ->MinTime(0.05)
      ->Repetitions(60)
      ->DisplayAggregatesOnly()
      ->ComputeStatistics("min",
                          [](const std::vector<double>& times) { return std::ranges::min(times); });
}

// Twenty ops through the C interface. Four take a scalar, which is a call more for each.
sj_tensor* TwentyOps(sj_scope* s, const sj_tensor* a, const sj_tensor* b, sj_tensor* x) {
  for (int round = 0; round < kOps / 5; ++round) {
    x = sj_add(s, sj_multiply(s, x, a), b);
    x = sj_subtract(s, sj_multiply(s, sj_tanh(s, x), sj_scalar_f64(s, 1.5)), a);
  }
  return x;
}

// With the scope's creation, and the release of everything.
void Record(benchmark::State& state) {
  const sj::Context context = NewContext();
  const sj::Tensor a = RandomTensor(context, {kTooLargeToRunAtOnce});
  const sj::Tensor b = RandomTensor(context, {kTooLargeToRunAtOnce});
  for ([[maybe_unused]] auto iteration : state) {
    sj_scope* const s = sj_scope_create(context.get());
    benchmark::DoNotOptimize(TwentyOps(s, a.get(), b.get(), b.get()));
    sj_scope_destroy(s);
  }
  state.counters["per_op"] = {
      kOps, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}
BENCHMARK(Record)->Name("record")->Apply(Repeated);

// Run at once, read and released.
void SmallTrace(benchmark::State& state) {
  const sj::Context context = NewContext();
  const std::vector<float> a = RandomValues(kElements);
  const std::vector<float> b = RandomValues(kElements);
  const sj::Tensor ta = context.tensor(a);
  const sj::Tensor tb = context.tensor(b);
  float out[kElements];
  const auto run = [&] {
    sj_scope* const s = sj_scope_create(context.get());
    sj::check(sj_tensor_read(TwentyOps(s, ta.get(), tb.get(), tb.get()), out, sizeof out));
    sj_scope_destroy(s);
  };
  run();
  for (int64_t i = 0; i < kElements; ++i) {
    double x = b[i];
    for (int round = 0; round < kOps / 5; ++round) x = std::tanh(x * a[i] + b[i]) * 1.5 - a[i];
    if (!(std::abs(out[i] - x) < 1e-5)) return state.SkipWithError("wrong result");
  }
  for ([[maybe_unused]] auto iteration : state) run();
}
BENCHMARK(SmallTrace)->Name("small_trace")->Apply(Repeated)->Unit(benchmark::kMicrosecond);

// A chain of calls of a kernel that adds one. The time is for each, from the sync to the result, or
// with its recording and release too.
void CustomCalls(benchmark::State& state, bool with_recording) {
  constexpr int kCalls = 100;
  constexpr int64_t kCount = 4;
  constexpr sj_parameter kParameters[] = {{"x", SJ_PARAMETER_INPUT, SJ_FLOAT32, 1, 0, nullptr},
                                          {"y", SJ_PARAMETER_OUTPUT, SJ_FLOAT32, 1, 0, nullptr}};
  sj_op_definition definition = {};
  definition.name = "add_one";
  definition.parameters = kParameters;
  definition.parameter_count = std::ssize(kParameters);
  definition.cpu = [](const sj_call* call) {
    const auto floats = [&](int i) { return static_cast<float*>(call->arguments[i].array->data); };
    for (int64_t i = 0; i < kCount; ++i) floats(1)[i] = floats(0)[i] + 1;
  };
  const sj::CustomOp op(definition);
  const sj::Context context = NewContext();
  const sj::Tensor zeros = context.tensor(std::vector<float>(kCount));
  for ([[maybe_unused]] auto iteration : state) {
    if (!with_recording) state.PauseTiming();
    sj_scope* const s = sj_scope_create(context.get());
    sj_tensor* x = zeros.get();
    for (int i = 0; i < kCalls; ++i) {
      const sj_argument arguments[] = {{.tensor = x}, {.shape = &kCount}};
      sj::check(sj_custom_call(s, op.get(), nullptr, arguments, 2, nullptr, nullptr, &x, 1));
    }
    if (!with_recording) state.ResumeTiming();
    float out[kCount];
    sj::check(sj_tensor_read(x, out, sizeof out));
    if (!with_recording) state.PauseTiming();
    sj_scope_destroy(s);
    if (!with_recording) state.ResumeTiming();
    if (out[kCount - 1] != kCalls) return state.SkipWithError("wrong result");
  }
  state.counters["per_call"] = {
      kCalls, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}
BENCHMARK_CAPTURE(CustomCalls, , false)->Name("custom_call/replay")->Apply(Repeated);
BENCHMARK_CAPTURE(CustomCalls, , true)->Name("custom_call/whole")->Apply(Repeated);

using Formula = std::function<sj::Tensor(const sj::Tensor& x, const sj::Tensor& row)>;

// From a kernel's structure to code that can be called, in a context that has compiled before.
void Compile(benchmark::State& state, const Formula& formula) {
  for ([[maybe_unused]] auto iteration : state) {
    const sj::Context context = NewFusingContext();
    const sj::Tensor x = RandomTensor(context, {64, 64});
    (-x).wait();
    const sj_stats before = context.wait().stats();
    formula(x, RandomTensor(context, {64})).wait();
    const sj_stats after = context.wait().stats();
    if (after.kernels_compiled != before.kernels_compiled + 1)
      return state.SkipWithError("not one kernel");
    state.SetIterationTime(
        static_cast<double>(after.compile_nanoseconds - before.compile_nanoseconds) * 1e-9);
  }
}

[[maybe_unused]] const bool kCompilesRegistered = [] {
  const std::pair<const char*, Formula> formulas[] = {
      {"compile/tanh", [](auto& x, auto&) { return tanh(x * 5); }},
      {"compile/bias_gelu", [](auto& x, auto& row) { return gelu(x + row); }},
      {"compile/softmax", [](auto& x, auto&) { return softmax(x); }},
      {"compile/layer_norm", [](auto& x, auto& row) { return layer_norm(x, row, row); }},
      {"compile/matmul_bias", [](auto& x, auto& row) { return matmul(x, x) + row; }},
  };
  for (const auto& [name, formula] : formulas) {
    benchmark::RegisterBenchmark(name, Compile, formula)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
}  // namespace stitchjit::bench
