// How the time and memory of planning grow with a trace. It is a program of its own because it
// counts allocations.
#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <new>

#include "bench/support.h"

namespace {

thread_local int64_t heap_bytes = 0;
thread_local int64_t heap_peak = 0;

}  // namespace

void* operator new(size_t bytes) {
  void* const block = std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  heap_bytes += static_cast<int64_t>(malloc_usable_size(block));
  heap_peak = std::max(heap_peak, heap_bytes);
  return block;
}

void operator delete(void* block) noexcept {
  heap_bytes -= static_cast<int64_t>(malloc_usable_size(block));
  std::free(block);
}

void operator delete(void* block, size_t) noexcept { operator delete(block); }

namespace stitchjit::bench {
namespace {

using sj::Tensor;
using Tensors = std::vector<Tensor>;

// Records a trace with a repeat for each of the weights, and returns its results.
using Trace = std::function<Tensors(Tensor x, const Tensors& weights)>;

Tensors Chain(Tensor x, const Tensors& weights) {
  for (const Tensor& w : weights) x = tanh(x * w + 1);
  return {x};
}

Tensors Layers(Tensor x, const Tensors& weights) {
  for (const Tensor& w : weights) x = x + softmax(matmul(x, w));
  return {x};
}

Tensors Training(const Tensor& x, Tensors weights) {
  for (Tensor& w : weights) w = require_grad(w);
  return grad(sum(Layers(x, weights)[0]), weights);
}

Tensors Siblings(const Tensor& x, Tensors weights) {
  for (Tensor& w : weights) w = w * sum(w * x, {1}, true);
  return weights;
}

Tensors Stack(const Tensor& x, const Tensors& weights) { return {sj::stack(Siblings(x, weights))}; }

// Pieces of several lengths, so that each starts at another sum of sizes.
Tensors Concat(const Tensor&, Tensors weights) {
  for (size_t i = 0; i < weights.size(); ++i)
    weights[i] = slice(weights[i], 0, 0, 2 + static_cast<int64_t>(i % 4)) * 2;
  return {sj::concat(weights)};
}

Tensors Stencil(Tensor u, const Tensors& weights) {
  const auto box = [&](int64_t down, int64_t across) {
    return slice(u, {1 + down, 1 + across}, {7 + down, 7 + across});
  };
  for (size_t step = 0; step < weights.size(); ++step) {
    const Tensor mean = (box(-1, 0) + box(1, 0) + box(0, -1) + box(0, 1)) * 0.25;
    u = slice_update(u, {1, 1}, {7, 7}, mean);
  }
  return {u};
}

Tensors Transformer(Tensor x, const Tensors& weights) {
  const auto heads = [](const Tensor& y) { return permute_dims(reshape(y, {8, 2, 4}), {1, 0, 2}); };
  const auto normalised = [](const Tensor& y) {
    const Tensor centred = y - mean(y, {1}, true);
    return centred / sqrt(mean(centred * centred, {1}, true) + 1e-5);
  };
  for (const Tensor& w : weights) {
    const Tensor keys = matrix_transpose(heads(matmul(x, w) + 1));
    const Tensor scores = softmax(matmul(heads(matmul(x, w * 2)), keys) * 0.5);
    const Tensor mixed = permute_dims(matmul(scores, heads(matmul(x, w * 3))), {1, 0, 2});
    x = normalised(x + matmul(reshape(mixed, {8, 8}), w));
    x = normalised(x + matmul(tanh(matmul(x, w)), w));
  }
  return {x};
}

double ThreadSeconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

struct Cost {
  int64_t ops;
  double seconds_per_op, bytes_per_op;
};

// Planning is on the caller's thread, and compiling is not.
Cost Measure(const Trace& trace, int64_t repeats) {
  const sj::Context context = NewFusingContext();
  Tensors weights;
  std::generate_n(std::back_inserter(weights), repeats,
                  [&] { return RandomTensor(context, {8, 8}); });
  const int64_t before = heap_peak = heap_bytes;
  const double start = ThreadSeconds();
  const Tensors results = trace(weights[0], weights);
  sj::evaluate(results);
  const double seconds = ThreadSeconds() - start;
  const int64_t ops = context.wait().stats().ops_recorded;
  const auto count = static_cast<double>(ops);
  const Cost cost = {ops, seconds / count, static_cast<double>(heap_peak - before) / count};
  for (const Tensor& result : results) result.wait();
  return cost;
}

void Report(const char* name, const Trace& trace) {
  const int64_t ops_of_ten = Measure(trace, 10).ops;
  for (const int64_t ops : {1000, 10000}) {
    std::vector<Cost> costs;
    std::generate_n(std::back_inserter(costs), 5,
                    [&] { return Measure(trace, 10 * ops / ops_of_ten); });
    const Cost best = std::ranges::min(costs, {}, &Cost::seconds_per_op);
    std::printf("%-12s%8ld%10.1f%10.0f\n", name, best.ops, best.seconds_per_op * 1e6,
                best.bytes_per_op);
  }
}

}  // namespace
}  // namespace stitchjit::bench

int main() {
  using namespace stitchjit::bench;
  std::printf("%-12s%8s%10s%10s\n", "trace", "ops", "us/op", "bytes/op");
  Report("chain", Chain);
  Report("layers", Layers);
  Report("training", Training);
  Report("siblings", Siblings);
  Report("stack", Stack);
  Report("concat", Concat);
  Report("stencil", Stencil);
  Report("transformer", Transformer);
}
