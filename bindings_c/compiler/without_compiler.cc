#include "bindings_c/compiler/compiler.h"

namespace stitchjit::bindings_c {
namespace {

[[noreturn]] void Refuse() {
  Fail(ErrorCode::kValue,
       "libstitchjit_runtime has no compiler, and computes only the outputs of exports; make these "
       "ops part of the export, or link libstitchjit");
}

class Refusing final : public devices::Planner {
 public:
  std::shared_ptr<const devices::Plan> Build(const ir::Graph&, ir::Integers) override { Refuse(); }
  std::string Explain(const ir::Graph&, ir::Integers, devices::Notation) override { Refuse(); }
};

}  // namespace

const bool kHasCompiler = false;

const devices::one_op::Kernels* OneOpKernels() { return nullptr; }

std::unique_ptr<devices::Planner> MakePlanner(const capture::Settings&, const devices::Device&) {
  return std::make_unique<Refusing>();
}

std::unique_ptr<devices::Planner> MakeExportPlanner(const capture::Context&,
                                                    const devices::NamedTarget&) {
  Refuse();
}

}  // namespace stitchjit::bindings_c
