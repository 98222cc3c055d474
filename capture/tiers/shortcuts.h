// Shortcuts for the commonest ops on scalars and small arrays. They call the one-op kernels
// straight on their operands' memory, and so skip the nodes that even an op run at once needs for
// its scalars, its views and its intermediate values.
//
// Each gives the bits that the general op would. It returns false for an error, and wherever the
// general op would have to convert an array or record something else.
#pragma once

#include "capture/nodes/layout.h"
#include "capture/ops/elementwise.h"
#include "devices/float_mode.h"
#include "devices/one_op/copy.h"
#include "devices/one_op/kernels.h"

namespace stitchjit::capture {

// The value of a constant on a context's first CPU.
struct Element {
  uint64_t bits;
  DType dtype;
  ConstantKind kind;

  ir::Scalar value() const { return {dtype, bits}; }
  bool is_host_scalar() const { return kind == ConstantKind::kHostScalar; }
};

// As Coerce, in place. False where that would throw.
inline bool TryCoerce(Element& x, DType dtype) {
  if (x.dtype == dtype) return true;
  if (x.is_host_scalar() && !Fits(x.value(), dtype)) return false;
  x.bits = x.value().CastTo(dtype).bits;
  x.dtype = dtype;
  return true;
}

// The element at an offset in a known node; see IsKnown.
Element ElementOf(const Node& node, int64_t offset);

struct Outcome;

// An element, or a nonempty array that is at hand. For an array, `bits` is unused.
class Operand : public Element {
 public:
  Operand() = default;
  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;

  void Set(const Element& x) { static_cast<Element&>(*this) = x; }
  // Shows a window of a known node, or all of it.
  bool Set(const NodeRef& base, const Window* window);
  // Shows the elements that a shortcut has left in the outcome's room.
  bool Show(const Outcome& outcome);
  // Lets go of the array's memory, so that a write may have the only reference to it.
  void Release() { base_ = {}; }
  // Another library's memory may be one of our arrays, which that library shares.
  bool is_borrowed() const { return base_ && base_->buffer->borrowed(); }
  bool MayOverlap(const Node& base) const { return base_.get() == &base || is_borrowed(); }

  ir::Integers shape() const { return {sizes_, rank_}; }
  int64_t count() const { return count_; }
  devices::one_op::Array array() {
    return {rank_ == 0 ? reinterpret_cast<std::byte*>(&bits) : data_,
            dtype,
            shape(),
            {strides_, is_strided_ ? rank_ : 0}};
  }

  // False if its node is surely no `permute`. A row times a transpose is summed in another order.
  bool may_be_transpose = false;

 private:
  static constexpr size_t kMaxRank = 6;

  NodeRef base_;
  std::byte* data_;
  size_t rank_ = 0;
  int64_t count_ = 1;
  bool is_strided_ = false;
  int64_t sizes_[kMaxRank], strides_[kMaxRank];
};

// What a shortcut gives: an element if it has no axes, and otherwise a dense array.
struct Outcome : Element {
  // Room for any outcome.
  using Room = std::byte[kAtOnceElements * sizeof(uint64_t)];

  Tensor TakeTensor(Place& host) &&;

  std::byte* room = nullptr;  // If given, it gets the elements. Otherwise `buffer` does.
  ir::Shape shape = {};
  devices::BufferRef buffer = nullptr;
};

// `op` is elementwise; kCast, for a copy; a reduction of all axes; kMatmul; or kGather, for a[b]
// with indices or a mask.
// Give an op with one operand that operand twice.
bool TryShortcut(Place& host, Op op, Operand& a, Operand& b, Outcome& outcome);

// target[indices] = values, with indices along the only axis, or with a mask of all axes. Neither
// operand overlaps the target.
bool TryPut(const Place& host, const devices::one_op::Array& target, Operand& indices,
            Operand& values);

// The rest is inline, because a call would cost as much as an op on elements.

inline ConstantKind KindOfResult(const Element& a, const Element& b) {
  const bool is_committed =
      a.kind == ConstantKind::kCommitted || b.kind == ConstantKind::kCommitted;
  return is_committed ? ConstantKind::kCommitted : ConstantKind::kUncommitted;
}

// The one primitive that Unary, Binary or Pow would record.
struct ElementwiseCall {
  bool Resolve(Op given, const Element& a, const Element& b) {
    op = given;
    dtype = a.dtype;
    if (b.dtype != dtype) {
      dtype = ResultType(a.dtype, a.is_host_scalar(), b.dtype, b.is_host_scalar());
      if (IsFloat(dtype) && IsInteger(a.dtype) && IsInteger(b.dtype)) return false;
    }
    if (!Accepts(Info(op).domain, dtype)) {
      if (Info(op).domain != ir::Domain::kFloat || Rounds(op)) return false;
      dtype = FloatOperandType(op, dtype);
    }
    if (op != Op::kPow) return true;
    const double power = b.is_host_scalar() ? b.value().AsDouble() : 0;
    is_square = power == 2;
    if (is_square) op = Op::kMultiply;
    return !IsHalf(dtype) && (is_square || (IsFloat(dtype) && !IsSmallPower(power)));
  }

  DType result() const { return IsPredicate(op) ? DType::kBool : dtype; }

  Op op;
  DType dtype;             // Of the operands.
  bool is_square = false;  // The first operand is also the second.
};

inline bool TryOnElements(const Place& host, Op op, Element a, Element b, Element& result) {
  ElementwiseCall call;
  if (!call.Resolve(op, a, b)) return false;
  result.dtype = call.result();
  result.kind = KindOfResult(a, b);
  if (call.is_square) b = a;
  const auto* const kernel =
      host.one_op_kernels->Find({call.op, call.dtype, result.dtype, devices::one_op::kElement});
  if (kernel == nullptr || !TryCoerce(a, call.dtype) || !TryCoerce(b, call.dtype)) return false;

  std::byte bytes[sizeof result.bits];
  const int64_t arguments[] = {reinterpret_cast<intptr_t>(bytes), static_cast<int64_t>(a.bits),
                               static_cast<int64_t>(b.bits)};
  const devices::StandardFloatMode float_mode;
  kernel->Run(arguments, 0, 1, 0, 1);
  result.bits = devices::one_op::LoadBits(bytes, ByteWidth(result.dtype));
  return true;
}

}  // namespace stitchjit::capture
