// Each allocation of a training step fails in turn: of a buffer, and from the heap.
#include "tests/faults/interposers.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using State = std::vector<std::vector<uint8_t>>;

class Trainer {
 public:
  explicit Trainer(const sj::Context& context) : context_(context), adamw_(Parameters()) {
    Step([](const std::function<void()>& stage) { stage(); });
  }

  // Each stage is something that a host could try again. Returns the loss.
  float Step(const std::function<void(const std::function<void()>&)>& run) {
    std::vector<Tensor> gradients;
    std::optional<Tensor> loss;
    float value = 0;
    run([&] {
      loss = Loss();
      gradients = grad(*loss, parameters_);
    });
    run([&] { adamw_.step(gradients); });
    run([&] { value = loss->item<float>(); });
    run([&] { parameters_[0].wait(); });
    return value;
  }

  State state() const {
    State all;
    for (const Tensor& x : parameters_) all.push_back(Bytes(x));
    return all;
  }

 private:
  static constexpr int64_t kWidth = 32;

  const std::vector<Tensor>& Parameters() {
    const sj::Generator generator(1);
    for (const Shape& shape : {Shape{10, kWidth}, {kWidth}, {kWidth, kWidth}, {kWidth, 10}})
      parameters_.push_back(require_grad(random_normal(context_, generator, shape) * 0.3));
    return parameters_;
  }

  Tensor Loss() const {
    const Tensor text = context_.tensor<int32_t>({1, 5, 2, 7, 7, 0, 9, 3, 4, 4, 8, 6}, {2, 6});
    const Tensor x = layer_norm(take(parameters_[0], text, 0), parameters_[1]);
    const Tensor mixed = attention(matmul(x, parameters_[2]), x, x, {}, true);
    return mean(
        cross_entropy(matmul(dropout(tanh(mixed), 0.1, sj::Generator(2)), parameters_[3]), text));
  }

  sj::Context context_;
  std::vector<Tensor> parameters_;
  sj::AdamW adamw_;
};

// The parameter is how many tries in a row fail. A device makes three for one request.
class Allocations : public testing::TestWithParam<int64_t> {};

TEST_P(Allocations, FailInTurnAndLoseNothing) {
  const sj::Context context = NewContext();
  Trainer unharmed(context);
  const int64_t before = faults.allocations;
  const float loss = unharmed.Step([](const std::function<void()>& stage) { stage(); });
  const int64_t live = context.wait().stats().bytes_live, tries = faults.allocations - before;
  ASSERT_GE(tries, 5);

  int64_t refusals = 0;
  for (int64_t victim = 0; victim < tries; ++victim) {
    SCOPED_TRACE(testing::Message() << "allocation " << victim);
    {
      Trainer trainer(context);
      const State old = trainer.state();
      bool has_stepped = false;
      int stage_number = 0;
      faults.last_failing = faults.allocations + victim + GetParam() - 1;
      faults.first_failing = faults.allocations + victim;
      const auto run = [&](const std::function<void()>& stage) {
        try {
          stage();
        } catch (const sj::Error& error) {
          ++refusals;
          faults.first_failing = Faults::kNever;
          EXPECT_EQ(error.code(), SJ_ERROR_MEMORY);
          EXPECT_THAT(error.what(), HasSubstr("out of memory on"));
          EXPECT_TRUE(trainer.state() == (has_stepped ? unharmed.state() : old));
          stage();
        }
        has_stepped = ++stage_number > 1;
      };
      EXPECT_EQ(trainer.Step(run), loss);
      faults.first_failing = Faults::kNever;
      EXPECT_TRUE(trainer.state() == unharmed.state());
    }
    EXPECT_EQ(context.wait().stats().bytes_live, live);
  }
  if (GetParam() == 1) {
    EXPECT_EQ(refusals, 0);
  } else if (GetParam() > 3) {
    // By default, later steps get plans, which allocate less often than the first step did.
    const bool steps_are_alike = std::getenv("STITCHJIT_TIERS") || std::getenv("STITCHJIT_DEVICE");
    EXPECT_GE(refusals, steps_are_alike ? tries : 5);
  }
}

INSTANTIATE_TEST_SUITE_P(Training, Allocations, testing::Values(1, 3, 1'000'000));

// The parameter is whether all later allocations fail too.
class HeapAllocations : public testing::TestWithParam<bool> {
 protected:
  // A new context plans everything, and finds its kernels on disk.
  sj::Context Start() const {
    return sj::Context({.cache_dir = cache_.path.c_str(), .hot_kernels = "off", .num_threads = 2});
  }

 private:
  TemporaryFolder cache_;
};

TEST_P(HeapAllocations, FailInTurnAndLeaveTheContextWorking) {
  constexpr int64_t kPlenty = int64_t{1} << 40;
  const State expected = Trainer(Start()).state();
  faults.heap_stays_full = GetParam();
  faults.heap_space = kPlenty;
  Trainer(Start()).state();
  const int64_t calls = kPlenty - faults.heap_space.exchange(Faults::kNever);
  const int64_t step = std::max<int64_t>(calls / 150 / Effort(), 1);

  int64_t refusals = 0;
  for (int64_t victim = 0; victim < calls; victim += step) {
    SCOPED_TRACE(testing::Message() << "allocation " << victim << " of " << calls);
    std::optional<sj::Context> context;
    std::optional<State> state;
    std::optional<sj::Error> failure;
    faults.heap_space = victim;
    try {
      state = Trainer(context.emplace(Start())).state();
    } catch (const sj::Error& error) {
      failure = error;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): this test's own.
    }
    if (context) sj_error_release(sj_context_wait(context->get()));
    faults.heap_space = Faults::kNever;
    refusals += !state;
    EXPECT_TRUE(!failure || failure->code() == SJ_ERROR_MEMORY) << failure->what();
    EXPECT_TRUE(!state || state == expected);
    ASSERT_TRUE(Trainer(context ? *context : Start()).state() == expected);
    EXPECT_EQ(context ? context->wait().stats().bytes_live : 0, 0);
  }
  EXPECT_GT(refusals, calls / step / 2);
}

INSTANTIATE_TEST_SUITE_P(Training, HeapAllocations, testing::Bool());

}  // namespace
}  // namespace stitchjit::test
