// Runs the conformance suite on the CPU, and has the vendors' tools take each kernel that a GPU
// would need for it.
#include <cstdlib>
#include <set>

#include "bench/gpu/workloads.h"
#include "bindings_c/boundary.h"
#include "jit/assemble.h"
#include "jit/backend/targets.h"
#include "jit/native/compiler.h"
#include "jit/planner.h"
#include "jit/simt/lower.h"
#include "optimizer/kernel/versions.h"
#include "optimizer/optimize.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using devices::gpu::Kind;

// For the test that is running.
bool is_strict = false;  // Kernels are also specialised, and may not spill.
int64_t kernels_checked = 0;

jit::Target TargetFor(Kind kind, const char* architecture, int warp) {
  return jit::GpuTarget({.kind = kind, .architecture = architecture, .warp = warp});
}

void Assemble(const std::string& ptx, const std::string& architecture) {
  const TemporaryFolder folder;
  WriteFile(folder.path / "kernel.ptx", ptx);
  const std::string command = absl::StrCat(
      "cd '", folder.path.string(), "' && '" STITCHJIT_PTXAS "' -v --warning-as-error -arch ",
      architecture, " kernel.ptx 2>log");
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  const std::string log = ReadFile(folder.path / "log");
  ASSERT_EQ(status, 0) << log;
  if (is_strict) {
    EXPECT_THAT(log, HasSubstr(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"));
  }
}

void Check(const optimizer::Kernel& kernel) {
  static auto& seen = *new std::set<std::string>;
  static auto& compilers =
      *new std::array{jit::native::Compiler(TargetFor(Kind::kCuda, "sm_80", 32)),
                      jit::native::Compiler(TargetFor(Kind::kCuda, "sm_90", 32)),
                      jit::native::Compiler(TargetFor(Kind::kHip, "gfx90a", 64)),
                      jit::native::Compiler(TargetFor(Kind::kHip, "gfx1100", 32))};
  if (!seen.insert(kernel.ToString()).second && !is_strict) return;
  SCOPED_TRACE(kernel.ToString());
  ++kernels_checked;
  for (jit::native::Compiler& compiler : compilers) {
    const jit::Target& target = compiler.target();
    const std::string image =
        compiler.Compile(jit::simt::Lower(kernel, target), devices::Telemetry());
    if (target.cpu.starts_with("sm_")) {
      Assemble(image, target.cpu);
    } else {
      EXPECT_THAT(image, HasSubstr("stitchjit_kernel.kd"));  // Compiling has linked it.
    }
  }
}

// The kernels of a plan, with the arguments of their calls built in.
std::vector<optimizer::Kernel> Specialised(const ir::Graph& graph, ir::Integers slots) {
  const optimizer::Schedule schedule =
      optimizer::Optimize(graph, slots, TargetFor(Kind::kCuda, "sm_80", 32).facts);
  const auto kernels = std::make_shared<jit::KernelCache>(jit::CpuBackend(jit::HostTarget()), "",
                                                          std::make_shared<devices::Telemetry>());
  const devices::Plan plan = jit::Assemble(schedule, kernels, 1, std::nullopt);
  devices::Registers registers(slots.begin(), slots.end());
  EXPECT_TRUE(plan.Admit(registers));
  std::vector<optimizer::Kernel> versions;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const auto* const launch = std::get_if<devices::Launch>(&plan.steps[i]);
    if (launch == nullptr) continue;
    optimizer::Constants constants;
    for (const size_t source : launch->dispatches[0].arguments) {
      constants.push_back(source < registers.size() ? std::optional(registers[source])
                                                    : std::nullopt);
    }
    versions.push_back(
        Specialise(schedule.kernels.at(CallsOf(schedule.steps[i])[0].kernel), constants));
  }
  return versions;
}

class CheckingPlanner final : public devices::Planner {
 public:
  explicit CheckingPlanner(std::unique_ptr<devices::Planner> host) : host_(std::move(host)) {}

  std::shared_ptr<const devices::Plan> Build(const ir::Graph& graph, ir::Integers slots) override {
    std::ranges::for_each(
        optimizer::Optimize(graph, slots, TargetFor(Kind::kCuda, "sm_80", 32).facts).kernels,
        Check);
    if (is_strict) std::ranges::for_each(last_specialised = Specialised(graph, slots), Check);
    return host_->Build(graph, slots);
  }

  std::string Explain(const ir::Graph& graph, ir::Integers slots,
                      devices::Notation notation) override {
    return host_->Explain(graph, slots, notation);
  }

  static inline std::vector<optimizer::Kernel> last_specialised;

 private:
  std::unique_ptr<devices::Planner> host_;
};

// The checking mode records primitives where a CPU would use its own algorithms.
sj::Context CheckingContext(sj_context_options options) {
  const auto planner = [](const capture::Settings&, const devices::Device& device) {
    return std::make_unique<CheckingPlanner>(jit::CreatePlanner(
        jit::CpuBackend(jit::HostTarget()), device.workers(), "", device.shared_telemetry()));
  };
  return sj::Context(bindings_c::Wrap(
      capture::Context::Create(
          {.device = "cpu", .threads = options.num_threads, .check = options.check == SJ_ON},
          planner)
          .release()));
}

const bool kInstalled = (make_context = CheckingContext) != nullptr;

class Strictly : public Fusing {
 protected:
  ~Strictly() override { is_strict = false; }

  // The PTX of the specialised kernel of one softmax.
  std::string SoftmaxOf(const Shape& shape, const char* architecture = "sm_80",
                        sj_dtype dtype = SJ_FLOAT32) {
    is_strict = false;
    const Tensor x = Random(shape, dtype);
    const Tensor e = exp(x - max(x, {-1}, true));
    is_strict = true;
    (e / sum(e, {-1}, true)).wait();
    const jit::Target target = TargetFor(Kind::kCuda, architecture, 32);
    return jit::native::Compiler(target).Compile(
        jit::simt::Lower(CheckingPlanner::last_specialised.at(0), target), devices::Telemetry());
  }
};

int Occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST_F(Strictly, TheBenchmarksWorkloadsDoNotSpill) {
  for (const bench::Workload& workload : bench::Workloads()) {
    SCOPED_TRACE(workload.name);
    is_strict = false;
    const bench::Tensors arguments = MakeArguments(context, workload);
    is_strict = true;
    kernels_checked = 0;
    const bench::Tensors results = workload.formula(arguments);
    sj::evaluate(results);
    EXPECT_GE(kernels_checked, 2);
  }
}

// The assembler is too new for sm_70, and takes its code for the next GPU, as a driver would.
TEST_F(Strictly, TheOldestGpuIsServed) {
  Assemble(SoftmaxOf({64, 4096}, "sm_70", SJ_BFLOAT16), "sm_75");
  Assemble(SoftmaxOf({64, 4096}, "sm_70", SJ_FLOAT16), "sm_75");
}

TEST_F(Strictly, NarrowTypesAreReadSixteenBytesAtATime) {
  const std::string ptx = SoftmaxOf({64, 1024}, "sm_80", SJ_FLOAT16);
  EXPECT_EQ(Occurrences(ptx, "ld.global.v4.b32"), 4);
}

TEST_F(Strictly, ASpecialisedKernelReadsOnceInVectorsAndChecksNoBound) {
  const std::string ptx = SoftmaxOf({64, 512});
  EXPECT_EQ(Occurrences(ptx, "ld.global.v4"), 4);
  EXPECT_EQ(Occurrences(ptx, "shfl.sync"), 10);
  EXPECT_EQ(Occurrences(ptx, "bar.sync"), 0);
  EXPECT_THAT(ptx, testing::Not(testing::ContainsRegex("setp\\.[lg][te]\\.[su]64")));
}

}  // namespace
}  // namespace stitchjit::test
