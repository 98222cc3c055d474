#include "capture/program/value.h"

#include <cstring>

#include "capture/host/from_host.h"
#include "capture/host/to_host.h"
#include "capture/ops/views.h"
#include "capture/record/record.h"

namespace stitchjit::capture {
namespace {

// Far above Known::kMaxElements, for a list of sizes such as that of a split into many parts.
constexpr int64_t kMaxRead = 1 << 20;

Tensor Upload(Place& place, const Known& known) {
  if (known.bits.size() == 1) return Reshape(RecordConstant(place, known[0]), known.shape);
  const size_t width = ByteWidth(known.dtype);
  absl::InlinedVector<std::byte, 64> bytes(known.bits.size() * width);
  for (size_t i = 0; i < known.bits.size(); ++i)
    std::memcpy(&bytes[i * width], &known.bits[i], width);
  return FromHost(place, known.dtype, known.shape, bytes.data());
}

}  // namespace

Known Known::Load(ir::DType dtype, const ir::Shape& shape, const void* data) {
  Known known{dtype, shape, {}};
  const auto* element = static_cast<const std::byte*>(data);
  for (int64_t left = ir::ElementCount(shape); left > 0; --left, element += ByteWidth(dtype))
    known.bits.push_back(ir::Scalar::Load(dtype, element).bits);
  return known;
}

Value Value::Size(int64_t size) {
  return Value(Known{ir::DType::kI64, {}, {static_cast<uint64_t>(size)}});
}

Value Value::Constant(const Tensor& tensor) {
  const Value value(tensor.Detached());
  if (tensor.element_count() > Known::kMaxElements || IsComplex(tensor.dtype())) return value;
  return Constant(tensor.place(), value.Read());
}

Value Value::Constant(Place& place, Known known) {
  known.varies = false;
  Value value(std::move(known));
  // One element is recorded anew in each run, as a slot.
  if (value.known_->bits.size() != 1) value.tensor_ = Upload(place, *value.known_);
  return value;
}

const std::vector<Value>& Value::items() const {
  if (!items_) Fail(ErrorCode::kType, "needs a sequence, but got ", *this ? "a tensor" : "nothing");
  return *items_;
}

void Value::RequireTensor() const {
  if (tensor_ || known_) return;
  Fail(ErrorCode::kType, "needs a tensor, but got ", items_ ? "a sequence" : "nothing");
}

ir::DType Value::dtype() const {
  RequireTensor();
  return known_ ? known_->dtype : tensor_.dtype();
}

const ir::Shape& Value::shape() const {
  RequireTensor();
  return known_ ? known_->shape : tensor_.shape();
}

Tensor Value::On(Place& place) const {
  RequireTensor();
  return tensor_ ? tensor_ : Upload(place, *known_);
}

Known Value::Read() const {
  RequireTensor();
  if (known_) return *known_;
  if (const Node& node = *tensor_.node; node.op == ir::Op::kConstant)
    return {node.dtype, {}, {static_cast<uint64_t>(node.slots[0])}};
  const int64_t count = tensor_.element_count();
  if (count > kMaxRead || IsComplex(dtype()))
    Fail(ErrorCode::kValue, "needs a few real numbers, but got ", tensor_.Describe());
  absl::InlinedVector<std::byte, 64> bytes(count * ByteWidth(dtype()));
  capture::Read(tensor_.node, bytes.data(), std::nullopt);
  return Known::Load(dtype(), shape(), bytes.data());
}

ir::Shape Value::Integers() const {
  if (IsFloat(dtype()))
    Fail(ErrorCode::kType, "needs integers, but got ", ir::Describe(dtype(), shape()));
  const Known known = Read();
  ir::Shape integers(known.bits.size());
  for (size_t i = 0; i < integers.size(); ++i) integers[i] = known[i].AsInteger();
  return integers;
}

int64_t Value::Integer() const {
  if (ir::ElementCount(shape()) != 1)
    Fail(ErrorCode::kValue, "needs one integer, but got ", ir::Describe(dtype(), shape()));
  return Integers()[0];
}

}  // namespace stitchjit::capture
