#include "devices/routines/routine.h"
#include "ir/error.h"

namespace stitchjit::devices {
namespace {

// [batch, rows, depth] by [batch, depth, columns]. In each operand, one of the last two axes has a
// stride of 1. The result is dense.
class LibraryMatmul final : public Routine {
 public:
  void Run(Device& device, absl::Span<const RoutineArray> operands,
           absl::Span<const RoutineArray> results) const override {
    const RoutineArray &left = operands[0], &right = operands[1];
    device.driver()->Multiply({.dtype = results[0].dtype,
                               .result = results[0].data,
                               .batch = left.axes[0].size,
                               .rows = left.axes[1].size,
                               .depth = left.axes[2].size,
                               .columns = right.axes[2].size,
                               .sides = {SideOf(left), SideOf(right)}});
    ++device.telemetry().matmuls_run;
  }

 private:
  static gpu::Product::Side SideOf(const RoutineArray& matrices) {
    const bool transposed = matrices.axes[2].stride != 1;
    return {.data = matrices.data,
            .line_stride = matrices.axes[transposed ? 2 : 1].stride,
            .batch_stride = matrices.axes[0].stride,
            .transposed = transposed};
  }
};

}  // namespace

const Routine& BuiltinRoutine(ir::RoutineKind kind) {
  static const LibraryMatmul library_matmul;
  if (kind == ir::RoutineKind::kLibraryMatmul) return library_matmul;
  Unreachable("the routine is not built in");
}

}  // namespace stitchjit::devices
