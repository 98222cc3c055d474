#include "capture/ops/custom.h"

#include <utility>

#include "capture/ops/creation.h"
#include "capture/ops/indexing.h"
#include "capture/ops/views.h"
#include "capture/record/record.h"

namespace stitchjit::capture {
namespace {

constexpr int64_t kAlignment = 64;

int64_t BytesOf(const Outputs::Part& part) {
  return ir::ElementCount(part.shape) * ByteWidth(part.dtype);
}

// No view changes a dtype, so an output that differs from the first in that is copied out.
class Extraction final : public devices::CustomCall {
 public:
  explicit Extraction(const Outputs::Part& part) : offset_(part.offset), bytes_(BytesOf(part)) {}

  void Run(devices::Device& device, absl::Span<std::byte* const> operands,
           std::byte* result) const override {
    device.Copy(result, operands[0] + offset_, bytes_);
  }
  bool IsBrief() const override { return true; }

 private:
  int64_t offset_, bytes_;
};

Tensor AsInput(Place& place, std::shared_ptr<const devices::CustomCall> call) {
  struct Holder {
    explicit Holder(std::shared_ptr<const devices::CustomCall> held)
        : call(std::move(held)), buffer(call.get()) {}

    std::shared_ptr<const devices::CustomCall> call;
    devices::Buffer buffer;
  };
  const auto holder = std::make_shared<Holder>(std::move(call));
  return RecordInput(place, ir::DType::kU8, {}, {holder, &holder->buffer});
}

Tensor RecordCall(Place& place, std::shared_ptr<const devices::CustomCall> call,
                  absl::Span<const Tensor> inputs, ir::DType dtype, ir::Integers shape) {
  Tensors operands;
  operands.push_back(AsInput(place, std::move(call)));
  for (const Tensor& x : inputs) {
    if (x.element_count() != 0) operands.push_back(x.Detached());
  }
  return RecordMany({ir::Op::kCustom, dtype, shape}, absl::MakeSpan(operands));
}

Tensor PartOf(const Tensor& whole, const Outputs::Part& part) {
  const int64_t count = ir::ElementCount(part.shape);
  if (count == 0) return Full(whole.place(), 0, part.dtype, part.shape);
  if (part.dtype != whole.dtype()) {
    return RecordCall(whole.place(), std::make_shared<Extraction>(part), {whole}, part.dtype,
                      part.shape);
  }
  const int64_t start = part.offset / ByteWidth(part.dtype);
  return Reshape(Slice(whole, {{0, start, start + count, 1}}), part.shape);
}

}  // namespace

void Outputs::Add(ir::DType dtype, ir::Integers shape) {
  CheckShape(shape);
  const int64_t offset = (bytes_ + kAlignment - 1) / kAlignment * kAlignment;
  parts_.push_back({dtype, {shape.begin(), shape.end()}, offset});
  bytes_ = offset + BytesOf(parts_.back());
  if (parts_.size() > 1) CheckShape({bytes_});
}

Tensors RecordCustom(Place& place, std::shared_ptr<const devices::CustomCall> call,
                     absl::Span<const Tensor> inputs, const Outputs& outputs) {
  const auto& [dtype, shape, offset] = outputs.parts()[0];
  Tensors results;
  if (outputs.parts().size() == 1) {
    results.push_back(RecordCall(place, std::move(call), inputs, dtype, shape));
    return results;
  }
  const int64_t count = (outputs.bytes() + ByteWidth(dtype) - 1) / ByteWidth(dtype);
  const Tensor whole = RecordCall(place, std::move(call), inputs, dtype, {count});
  for (const Outputs::Part& part : outputs.parts()) results.push_back(PartOf(whole, part));
  return results;
}

}  // namespace stitchjit::capture
