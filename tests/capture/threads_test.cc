// Eight threads make every kind of call on shared tensors and contexts. Each errand checks its own
// values, and ThreadSanitizer the rest.
#include <future>
#include <thread>

#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

constexpr int kThreads = 8;
constexpr int64_t kSize = 1 << 15;

// One context, with tensors in each state. Every element of `pending` is 2, and of the others 3.
struct Shared {
  explicit Shared(const std::string& cache)
      : context({.cache_dir = cache.c_str(), .num_threads = 3, .cpu_devices = 2}) {}

  sj::Context context;
  Tensor pending = context.tensor(std::vector(kSize, 1.0F)) + 1;
  Tensor fused_away = Temporary(pending + 1);
  Tensor leaf = require_grad(pending + 1);
  Tensor loss = sum(leaf * leaf);
  Tensor changing = pending * 0;
  sj::Generator generator{1};
};

void ExpectUniform(const Tensor& x) {
  const std::vector<float> seen = x.read<float>();
  EXPECT_EQ(std::ranges::count(seen, seen.front()), std::ssize(seen));
}

using Errand = void (*)(Shared&, int n);

const Errand kErrands[] = {
    [](Shared& s, int n) { EXPECT_EQ(sum(s.pending * n).item<float>(), 2 * n * kSize); },
    [](Shared& s, int n) { EXPECT_EQ(max(s.fused_away + n).item<float>(), 3 + n); },
    [](Shared& s, int) { s.pending.assign(Temporary(s.pending * 1)); },
    [](Shared& s, int) { s.fused_away.assign(Temporary(s.pending + 1)); },
    [](Shared& s, int) { s.changing += 1; },
    [](Shared& s, int) { ExpectUniform(s.changing); },  // Never half of an update.
    [](Shared& s, int) { evaluate({s.changing, s.fused_away}); },
    [](Shared& s, int) { sj::check(sj_context_evaluate(s.context.get())); },
    [](Shared& s, int) { EXPECT_GT(s.context.wait().stats().ops_recorded, 0); },
    [](Shared& s, int) { EXPECT_THAT(sj::explain({s.changing * 2}), HasSubstr("kernel")); },
    [](Shared& s, int) {
      EXPECT_EQ(min(grad(s.loss, {s.leaf}, SJ_GRAD_RETAIN_GRAPH)[0]).item<float>(), 6);
    },
    [](Shared& s, int) {
      const Tensor weights = require_grad(s.fused_away);
      sj::AdamW({weights}).step(grad(sum(weights * s.pending), {weights}));
      ExpectUniform(weights);
    },
    [](Shared& s, int n) {
      const Tensor there = s.pending.to_device(s.context.device("cpu:1")) + n;
      EXPECT_EQ(max(there).to_device(s.context.device()).item<float>(), 2 + n);
    },
    [](Shared& s, int n) {
      const Tensor rows = reshape(s.pending, {-1, 64 << n % 3});
      EXPECT_EQ(max(matmul(rows, matrix_transpose(rows))).item<float>(), 256 << n % 3);
    },
    [](Shared& s, int) {
      const Tensor bad = s.context.tensor(std::vector<int64_t>{kSize});
      EXPECT_FAILS(take(s.fused_away, bad, 0).wait(), SJ_ERROR_INDEX, "take");
    },
    [](Shared& s, int) {
      const Tensor noise =
          s.context.call(sj_random_uniform, s.context.device(), SJ_FLOAT32, &kSize, 1, s.generator);
      EXPECT_NEAR(mean(noise).item<float>(), 0.5, 0.02);
    },
    [](Shared& s, int) {
      using Promise = std::promise<int32_t>;
      auto* const promise = new Promise;
      std::future<int32_t> code = promise->get_future();
      const auto report = [](void* user, sj_error* error) {
        std::unique_ptr<Promise>(static_cast<Promise*>(user))->set_value(sj_error_code(error));
      };
      sj::check(sj_tensor_when_ready((s.fused_away - 1).get(), report, promise));
      EXPECT_EQ(code.get(), SJ_OK);
    },
    [](Shared& s, int) {
      std::thread([x = s.pending * 2, &s] { s.pending.assign(x / 2); }).join();
    },
};

void OnEachThread(const std::function<void(int thread)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(work, thread);
}

TEST(Threads, ShareTensorsAndContexts) {
  const TemporaryFolder cache;
  std::array<Shared, 2> shared = {Shared(cache.path), Shared(cache.path)};
  OnEachThread([&](int thread) {
    std::mt19937 rng(thread);
    for (int i = 0; i < 400 * Effort(); ++i)
      kErrands[rng() % std::size(kErrands)](shared[rng() % 2], static_cast<int>(rng() % 16));
  });
}

TEST(Threads, MakeAndEndContextsSideBySide) {
  const TemporaryFolder cache;
  OnEachThread([&](int thread) {
    for (int i = 0; i < 6; ++i) {
      Shared own(cache.path);
      kErrands[(thread * 6 + i) % std::size(kErrands)](own, i);
      evaluate({own.loss});
    }
  });
}

}  // namespace
}  // namespace stitchjit::test
