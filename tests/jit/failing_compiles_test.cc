// What becomes of a kernel that cannot be compiled or loaded.
#include <llvm/Support/ErrorHandling.h>

#include <atomic>

#include "bindings_c/boundary.h"
#include "jit/backend/targets.h"
#include "jit/loop/builder.h"
#include "jit/native/compiler.h"
#include "jit/planner.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

// The CPU's back end, with a hook on each image that it compiles.
class Meddling final : public jit::Backend {
 public:
  optimizer::DeviceFacts FactsFor(const ir::Graph& graph) const override {
    return real_->FactsFor(graph);
  }
  std::string Identity() const override { return real_->Identity(); }
  std::string Compile(const optimizer::Kernel& kernel, const devices::Telemetry& sink) override {
    std::string image = real_->Compile(kernel, sink);
    meddle(++compiles, image);
    return image;
  }
  std::shared_ptr<void> Load(const std::string& image) override { return real_->Load(image); }

  std::function<void(int number, std::string& image)> meddle;
  std::atomic<int> compiles = 0;

 private:
  std::shared_ptr<jit::Backend> real_ = jit::CpuBackend(jit::HostTarget());
};

class FailingCompiles : public testing::Test {
 protected:
  sj::Context Start(std::optional<jit::HotPolicy> hot = std::nullopt) const {
    const auto planner = [=, this](const capture::Settings&, const devices::Device& device) {
      return jit::CreatePlanner(backend, 1, cache.path, device.shared_telemetry(), hot);
    };
    const capture::Options options = {.device = "cpu", .threads = 1};
    return sj::Context(bindings_c::Wrap(capture::Context::Create(options, planner).release()));
  }

  static float Compute(const sj::Context& context) {
    return (context.tensor<float>({2, 4}) * 3).read<float>()[0];
  }

  TemporaryFolder cache;
  std::shared_ptr<Meddling> backend = std::make_shared<Meddling>();
};

TEST_F(FailingCompiles, LlvmDoesNotEndTheProcess) {
  backend->meddle = [](int number, std::string&) {
    if (number == 1) llvm::report_bad_alloc_error("no room");
    if (number == 2) llvm::report_fatal_error("cannot select");
  };
  const sj::Context context = Start();
  EXPECT_FAILS(Compute(context), SJ_ERROR_MEMORY);
  EXPECT_FAILS(Compute(context), SJ_ERROR_INTERNAL, "cannot select");
  EXPECT_EQ(Compute(context), 6);
}

// It passes one element through shared memory, and the target may not have so much.
std::string CompileSharing(jit::native::Compiler& compiler, int64_t bytes) {
  using namespace jit::loop;
  Builder b(true);
  const Type byte = {ir::DType::kU8};
  const Val shared = b.Emit(Opcode::kShared, byte, {}, bytes);
  const Val global = b.Argument(Opcode::kPointer, byte, 0);
  const Val place = b.Emit(Opcode::kThread, {});
  Store(shared, place, Load(byte, global, place));
  b.Emit(Opcode::kBarrier, {});
  Store(global, place, Load(byte, shared, place + 1));
  try {
    return compiler.Compile(b.Finish(), devices::Telemetry());
  } catch (const Error& error) {
    return error.what();
  }
}

TEST_F(FailingCompiles, AnErrorInACodeGeneratorIsAValue) {
  jit::native::Compiler compiler(
      jit::GpuTarget({.kind = devices::gpu::Kind::kHip, .architecture = "gfx90a", .warp = 64}));
  EXPECT_THAT(CompileSharing(compiler, 1 << 20), HasSubstr("local memory (1048576) exceeds limit"));
  EXPECT_THAT(CompileSharing(compiler, 1 << 10), HasSubstr("stitchjit_kernel.kd"));
}

TEST_F(FailingCompiles, AnImageThatDoesNotLoadIsNotKept) {
  backend->meddle = [](int number, std::string& image) {
    if (number == 1) image.clear();
  };
  EXPECT_THROW(Compute(Start()), sj::Error);
  EXPECT_EQ(Compute(Start()), 6);
}

TEST_F(FailingCompiles, ALaterVersionIsGivenUp) {
  backend->meddle = [](int number, std::string&) {
    if (number > 1) throw std::bad_alloc();
  };
  const sj::Context context = Start(jit::HotPolicy{.nanoseconds = 0, .runs = 0});
  for (int run = 0; run < 10; ++run) {
    EXPECT_EQ(Compute(context), 6);
    ExitCodeOfChild([] { return 0; });  // A fork waits for the background.
  }
  EXPECT_EQ(backend->compiles, 1 + 3);
}

TEST_F(FailingCompiles, AnOptimiserStepLosesNothing) {
  backend->meddle = [](int number, std::string&) {
    if (number == 1) throw std::bad_alloc();
  };
  const sj::Context context = Start();
  const Tensor weights = context.tensor<float>({2, 4}), gradient = context.tensor<float>({1, 1});
  const sj_sgd_options options = {.struct_size = sizeof options, .learning_rate = 0.5};
  const auto step = [&] {
    sj::check(sj_sgd_step(&options, sj::detail::handles({weights}).data(),
                          sj::detail::handles({gradient}).data(), nullptr, 1));
  };
  EXPECT_FAILS(step(), SJ_ERROR_MEMORY);
  EXPECT_THAT(Values(weights), ElementsAre(2, 4));
  step();
  EXPECT_THAT(Values(weights), ElementsAre(1.5, 3.5));
}

}  // namespace
}  // namespace stitchjit::test
