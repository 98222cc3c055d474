#include "capture/loops/parameters.h"

#include <algorithm>
#include <mutex>

#include "capture/handles/handle.h"
#include "capture/ops/routine.h"

namespace stitchjit::capture {
namespace {

class NoValue final : public devices::Routine {
 public:
  void Run(devices::Device&, absl::Span<const devices::RoutineArray>,
           absl::Span<const devices::RoutineArray>) const override {
    Fail(ErrorCode::kValue,
         "this value comes from a loop's body, which was recorded once for all turns; return the "
         "value from the body to use it outside");
  }
};

}  // namespace

Tensor Parameters::Add(ir::DType dtype, ir::Integers shape) {
  const Tensor x = RecordRoutine(place_, ir::RoutineKind::kLoop, std::make_shared<NoValue>(), {},
                                 {{dtype, {shape.begin(), shape.end()}}})[0];
  nodes_.push_back(x.node);
  if (!on_tape_ || !IsFloat(dtype)) return x;
  Tensor leaf = MakeLeaf(x);
  leaf.tape->is_loop_parameter = true;
  return leaf;
}

bool Parameters::WereSynced() const {
  const std::lock_guard lock(place_.context->lock());
  return std::ranges::any_of(nodes_, [](const NodeRef& node) { return node->visit != 0; });
}

}  // namespace stitchjit::capture
