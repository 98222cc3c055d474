#include "capture/ops/routine.h"

#include <utility>

namespace stitchjit::capture {
namespace {

// An input whose buffer's data is the routine object itself.
Tensor AsInput(Place& place, std::shared_ptr<const devices::Routine> routine) {
  struct Holder {
    explicit Holder(std::shared_ptr<const devices::Routine> held)
        : routine(std::move(held)), buffer(routine.get()) {}

    std::shared_ptr<const devices::Routine> routine;
    devices::Buffer buffer;
  };
  const auto holder = std::make_shared<Holder>(std::move(routine));
  return RecordInput(place, ir::DType::kU8, {}, {holder, &holder->buffer});
}

}  // namespace

TensorList RecordRoutine(Place& place, ir::RoutineKind kind,
                         std::shared_ptr<const devices::Routine> routine,
                         absl::Span<const Tensor> inputs,
                         absl::Span<const ArrayType> result_types) {
  TensorList operands;
  operands.push_back(AsInput(place, std::move(routine)));
  for (const Tensor& x : inputs) {
    if (x.element_count() != 0) operands.push_back(x.Detached());
  }
  return RecordWithResults(kind, absl::MakeSpan(operands), result_types);
}

TensorList RecordRoutine(Place& place, const std::shared_ptr<const RecordedRoutine>& routine,
                         absl::Span<const Tensor> inputs) {
  TensorList results =
      RecordRoutine(place, routine->kind(), routine, inputs, routine->result_types());
  AttachRule(routine, inputs, absl::MakeSpan(results));
  return results;
}

}  // namespace stitchjit::capture
