// Large kernels, each as a ratio to a peer that takes turns with it on the same threads.
#include <cblas.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <thread>

#include "bench/support.h"

namespace stitchjit::bench {
namespace {

using Work = std::function<void()>;

// Returns the median seconds of each. Before a turn, the other's threads get time to stop spinning.
std::pair<double, double> TakeTurns(benchmark::State& state, const Work& ours, const Work& peer) {
  constexpr int kCallsPerTurn = 9;
  const auto turn = [](const Work& work, std::vector<double>& samples) {
    std::this_thread::sleep_for(std::chrono::milliseconds(150));
    work();
    for (int i = 0; i < kCallsPerTurn; ++i) samples.push_back(Seconds(work));
  };
  std::vector<double> our_times;
  std::vector<double> peer_times;
  for ([[maybe_unused]] auto iteration : state) {
    turn(ours, our_times);
    turn(peer, peer_times);
    state.SetIterationTime(Median(our_times));
  }
  state.counters["threads"] = Threads();
  state.counters["peer_ms"] = Median(peer_times) * 1e3;
  return {Median(our_times), Median(peer_times)};
}

void InTurns(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseManualTime()->Iterations(7)->Unit(benchmark::kMillisecond);
}

void LayerNorm(benchmark::State& state) {
  constexpr int64_t kRows = 8192;
  constexpr int64_t kColumns = 768;
  const sj::Context context = NewContext();
  const sj::Tensor x = RandomTensor(context, {kRows, kColumns});
  const sj::Tensor gamma = RandomTensor(context, {kColumns});
  const sj::Tensor beta = RandomTensor(context, {kColumns});
  const auto formula = [&](sj_dtype dtype) {
    const sj::Tensor centered = astype(x, dtype) - mean(astype(x, dtype), {1}, true);
    return centered * rsqrt(mean(centered * centered, {1}, true) + 1e-5) * gamma + beta;
  };
  if (!(max(abs(formula(SJ_FLOAT32) - formula(SJ_FLOAT64))).item<double>() < 1e-5)) {
    return state.SkipWithError("wrong result");
  }

  const std::vector<float> from = x.read<float>();
  std::vector<float> to(from.size());
  const int threads = Threads();
  tbb::task_arena arena(threads);
  const auto copy_share = [&](int share) {
    const size_t first = from.size() * share / threads;
    std::memcpy(&to[first], &from[first],
                (from.size() * (share + 1) / threads - first) * sizeof(float));
  };
  const auto [ours, copy] = TakeTurns(
      state, [&] { formula(SJ_FLOAT32).wait(); },
      [&] { arena.execute([&] { tbb::parallel_for(0, threads, copy_share); }); });
  state.counters["time_over_copy"] = ours / copy;
}
BENCHMARK(LayerNorm)->Name("layer_norm")->Apply(InTurns);

void Matmul(benchmark::State& state) {
  constexpr int kSize = 1024;
  const sj::Context context = NewContext();
  const sj::Tensor a = RandomTensor(context, {kSize, kSize});
  const sj::Tensor b = RandomTensor(context, {kSize, kSize});
  const std::vector<float> left = a.read<float>();
  const std::vector<float> right = b.read<float>();
  std::vector<float> product(left.size());
  openblas_set_num_threads(Threads());
  const auto peer = [&] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kSize, kSize, kSize, 1, left.data(),
                kSize, right.data(), kSize, 0, product.data(), kSize);
  };
  peer();
  if (!(max(abs(matmul(a, b) - context.tensor(product, {kSize, kSize}))).item<double>() < 1e-3)) {
    return state.SkipWithError("wrong result");
  }
  const auto [ours, openblas] = TakeTurns(state, [&] { matmul(a, b).wait(); }, peer);
  state.counters["GFLOPS"] = 2e-9 * std::pow(kSize, 3) / ours;
  state.counters["speed_over_openblas"] = openblas / ours;
  state.SetLabel(std::string("OpenBLAS kernels: ") + openblas_get_corename());
}
BENCHMARK(Matmul)->Name("matmul")->Apply(InTurns);

}  // namespace
}  // namespace stitchjit::bench
