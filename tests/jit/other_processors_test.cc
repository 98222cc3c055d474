// Random programs, compiled for processors other than this one, and run where that is possible.
#include <elf.h>

#include <cstring>
#include <set>

#include "bindings_c/boundary.h"
#include "jit/backend/targets.h"
#include "jit/cpu/lower.h"
#include "jit/native/compiler.h"
#include "jit/planner.h"
#include "optimizer/kernel/versions.h"
#include "optimizer/optimize.h"
#include "tests/support/random_program.h"
#include "tests/support/testing.h"

// The library has only its own processor's code generator. The tests link both.
extern "C" {
void LLVMInitializeAArch64TargetInfo(), LLVMInitializeAArch64Target();
void LLVMInitializeAArch64TargetMC(), LLVMInitializeAArch64AsmPrinter();
void LLVMInitializeX86TargetInfo(), LLVMInitializeX86Target();
void LLVMInitializeX86TargetMC(), LLVMInitializeX86AsmPrinter();
}

namespace stitchjit::test {
namespace {

using jit::Target;

void RunPrograms(const sj::Context& context, uint64_t count) {
  for (uint64_t seed = 0; seed < count * Effort(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    EXPECT_NO_THROW(RunRandomProgram(context, {.seed = seed + (2 << 20), .large = seed % 8 == 0}));
  }
  EXPECT_GT(context.wait().stats().kernels_compiled, count);
}

void CheckOn(const Target& target) {
  const auto planner = [&](const capture::Settings& settings, const devices::Device& device) {
    return jit::CreatePlanner(jit::CpuBackend(target), settings.threads, "",
                              device.shared_telemetry());
  };
  const sj::Context context(
      bindings_c::Wrap(capture::Context::Create({.threads = 2, .check = true}, planner).release()));
  RunPrograms(context, 64);
  // Random convolutions have too few channels to fill a tile.
  const sj::Generator generator(1);
  const Tensor pixels = sj::random_normal(context, generator, {1, 5, 6, 40});
  const Tensor filters = sj::random_normal(context, generator, {100, 40, 3, 3});
  evaluate({pixels, filters});
  EXPECT_NO_THROW(conv(permute_dims(pixels, {0, 3, 1, 2}), filters).wait());
}

// LLVM splits the vectors if this processor's are narrower.
TEST(OtherProcessors, WithAnotherVectorWidth) {
  Target target = jit::HostTarget();
  target.facts = target.facts.vector_bytes == 64
                     ? optimizer::DeviceFacts{.vector_bytes = 32, .vector_registers = 16}
                     : optimizer::DeviceFacts{.vector_bytes = 64, .vector_registers = 32};
  CheckOn(target);
}

TEST(OtherProcessors, WithOnlyTheBaselineInstructions) {
  Target target = jit::HostTarget();
  target.cpu = target.triple.starts_with("x86_64") ? "x86-64" : "generic";
  target.features = "";
  target.facts = {.vector_bytes = 16, .vector_registers = 16, .masks_loads = false};
  target.native_half = false;
  CheckOn(target);
}

// Plans for this processor, and also compiles each kernel for another, with every variation.
class CrossCompiler final : public devices::Planner {
 public:
  CrossCompiler(const Target& target, int elf_machine, std::unique_ptr<devices::Planner> host)
      : compiler_(target), elf_machine_(elf_machine), host_(std::move(host)) {}

  std::shared_ptr<const devices::Plan> Build(const ir::Graph& graph, ir::Integers slots) override {
    for (optimizer::Kernel& kernel :
         optimizer::Optimize(graph, slots, compiler_.target().facts).kernels) {
      Compile(kernel);
      for (int i = 0; i < optimizer::kVariations; ++i) Vary(kernel, i, {.work = int64_t{1} << 40});
      Compile(kernel);
    }
    return host_->Build(graph, slots);
  }

  std::string Explain(const ir::Graph&, ir::Integers, devices::Notation) override { return ""; }

 private:
  void Compile(const optimizer::Kernel& kernel) {
    if (!seen_.insert(kernel.ToString()).second) return;
    const std::string object =
        compiler_.Compile(jit::cpu::Lower(kernel, compiler_.target()), telemetry_);
    Elf64_Ehdr header;
    ASSERT_GT(object.size(), sizeof header);
    std::memcpy(&header, object.data(), sizeof header);
    EXPECT_EQ(header.e_machine, elf_machine_);
  }

  jit::native::Compiler compiler_;
  int elf_machine_;
  std::unique_ptr<devices::Planner> host_;
  devices::Telemetry telemetry_;
  std::set<std::string> seen_;
};

void CompileFor(const Target& target, int elf_machine) {
  for (void (*initialize)() :
       {LLVMInitializeAArch64TargetInfo, LLVMInitializeAArch64Target, LLVMInitializeAArch64TargetMC,
        LLVMInitializeAArch64AsmPrinter, LLVMInitializeX86TargetInfo, LLVMInitializeX86Target,
        LLVMInitializeX86TargetMC, LLVMInitializeX86AsmPrinter}) {
    initialize();
  }
  const auto planner = [&](const capture::Settings& settings, const devices::Device& device) {
    return std::make_unique<CrossCompiler>(
        target, elf_machine,
        jit::CreatePlanner(jit::CpuBackend(jit::HostTarget()), settings.threads, "",
                           device.shared_telemetry()));
  };
  RunPrograms(
      sj::Context(bindings_c::Wrap(capture::Context::Create({.threads = 2}, planner).release())),
      40);
}

TEST(OtherProcessors, Avx512Compiles) {
  CompileFor({"x86_64-unknown-linux-gnu",
              "skylake-avx512",
              "",
              {.vector_bytes = 64, .vector_registers = 32},
              true},
             EM_X86_64);
}

TEST(OtherProcessors, AArch64Compiles) {
  CompileFor({"aarch64-unknown-linux-gnu",
              "generic",
              "",
              {.vector_bytes = 16, .vector_registers = 32, .masks_loads = false},
              true},
             EM_AARCH64);
}

}  // namespace
}  // namespace stitchjit::test
