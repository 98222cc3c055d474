#include "formats/onnx/ops/known.h"

#include <algorithm>

#include "capture/ops/elementwise.h"
#include "capture/ops/views.h"
#include "ir/reference/elementwise.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

Known Spread(const Known& x, ir::Integers shape) {
  ir::Shape strides = ir::DenseStrides(x.shape);
  for (size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= x.shape[axis] != 1;
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return Strided(x, shape, strides, 0);
}

// Nothing if the operands do not broadcast to a small shape.
Value OnHost(Op op, DType dtype, absl::Span<const Known* const> operands) {
  Known result{dtype, {}, {}};
  for (const Known* x : operands) {
    if (!BroadcastInto(result.shape, x->shape)) return {};
    result.varies |= x->varies;
  }
  if (!IsSmall(result.shape)) return {};
  const size_t count = ir::ElementCount(result.shape);
  Known spread[3];
  const Known* from[3] = {};
  for (size_t k = 0; k < operands.size(); ++k) {
    const size_t has = operands[k]->bits.size();
    from[k] =
        has == count || has == 1 ? operands[k] : &(spread[k] = Spread(*operands[k], result.shape));
  }
  for (size_t i = 0; i < count; ++i) {
    ir::Scalar elements[3];
    for (size_t k = 0; k < operands.size(); ++k) elements[k] = (*from[k])[i % from[k]->bits.size()];
    result.bits.push_back(ApplyScalar(op, dtype, {elements, operands.size()}).bits);
  }
  return Value(std::move(result));
}

Value IfExact(Op op, absl::Span<const Known* const> operands) {
  if (!operands.front() || !operands.back()) return {};
  const DType dtype = operands.front()->dtype;
  if (dtype != operands.back()->dtype || !Accepts(Info(op).domain, dtype) ||
      IsApproximate(op, dtype)) {
    return {};
  }
  return OnHost(op, IsPredicate(op) ? DType::kBool : dtype, operands);
}

}  // namespace

bool IsSmall(ir::Integers shape) {
  int64_t count = 1;
  return shape.size() <= ir::kMaxRank && std::ranges::all_of(shape, [&](int64_t size) {
           return size >= 0 && size <= Known::kMaxElements &&
                  (count *= std::max<int64_t>(size, 1)) <= Known::kMaxElements;
         });
}

Value Scalar(ir::Scalar number) { return Value(Known{number.dtype, {}, {number.bits}}); }

Value Scalar(DType dtype, int64_t number) { return Scalar(ir::Scalar::FromInteger(dtype, number)); }

Value Compute(Place& place, Op op, const Value& x) {
  if (Value result = IfExact(op, {x.known()})) return result;
  return Unary(op, x.On(place));
}

Value Compute(Place& place, Op op, const Value& a, const Value& b) {
  if (Value result = IfExact(op, {a.known(), b.known()})) return result;
  return Binary(op, a.On(place), b.On(place));
}

Value Choose(Place& place, const Value& condition, const Value& yes, const Value& no) {
  if (condition.known() && yes.known() && no.known() && yes.dtype() == no.dtype()) {
    if (Value result = OnHost(Op::kWhere, no.dtype(), {condition.known(), yes.known(), no.known()}))
      return result;
  }
  return Where(condition.On(place), yes.On(place), no.On(place));
}

Value Converted(Place& place, const Value& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (Value result = x.known() ? OnHost(Op::kCast, dtype, {x.known()}) : Value()) return result;
  return Cast(x.On(place), dtype);
}

Value Reshaped(Place& place, const Value& x, ir::Integers shape) {
  if (x.known()) {
    Known result = *x.known();
    result.shape.assign(shape.begin(), shape.end());
    if (auto* const rest = std::ranges::find(result.shape, -1); rest != result.shape.end()) {
      *rest = 1;
      const int64_t others = IsSmall(result.shape) ? ir::ElementCount(result.shape) : 0;
      *rest = others == 0 ? -1 : std::ssize(result.bits) / others;
    }
    if (IsSmall(result.shape) && ir::ElementCount(result.shape) == std::ssize(result.bits))
      return Value(std::move(result));
  }
  return Reshape(x.On(place), shape);
}

Value Broadcast(Place& place, const Value& x, ir::Integers shape, bool is_fixed) {
  if (x.known() && is_fixed && IsSmall(shape)) {
    ir::Shape both = x.shape();
    if (BroadcastInto(both, shape) && both == shape) return Value(Spread(*x.known(), shape));
  }
  return BroadcastTo(x.On(place), shape);
}

Known Strided(const Known& x, ir::Integers shape, ir::Integers strides, int64_t offset) {
  Known result{x.dtype, {shape.begin(), shape.end()}, {}, x.varies};
  ir::Shape index(shape.size());
  for (bool more = ir::ElementCount(shape) != 0; more; more = ir::Advance(index, shape)) {
    int64_t position = offset;
    for (size_t axis = 0; axis < shape.size(); ++axis) position += index[axis] * strides[axis];
    result.bits.push_back(x.bits[position]);
  }
  return result;
}

}  // namespace stitchjit::formats::onnx
