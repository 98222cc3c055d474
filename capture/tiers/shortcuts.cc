#include "capture/tiers/shortcuts.h"

#include <algorithm>
#include <utility>

#include "capture/tiers/source.h"
#include "devices/one_op/compute.h"
#include "ir/primitives/primitives.h"

namespace stitchjit::capture {
namespace {

using devices::one_op::Array;

// Sums and products of these need no conversion.
bool IsWide(DType dtype) {
  return dtype == DType::kF64 || dtype == DType::kF32 || dtype == DType::kI64;
}

bool AreInRange(const Array& indices, int64_t size) {
  const auto* const first = reinterpret_cast<const int64_t*>(indices.data);
  const int64_t stride = indices.strides.empty() ? 1 : indices.strides[0];
  bool are_valid = true;
  for (int64_t i = 0; i < indices.shape[0]; ++i)
    are_valid &= static_cast<uint64_t>(first[i * stride]) + size < static_cast<uint64_t>(2 * size);
  return are_valid;
}

bool AreIndicesFor(Operand& indices, int64_t size) {
  return indices.dtype == DType::kI64 && indices.shape().size() == 1 &&
         indices.count() <= kAtOnceElements && AreInRange(indices.array(), size);
}

class Shortcut {
 public:
  Shortcut(Place& host, Outcome& outcome) : host_(host), outcome_(outcome) {}

  bool Elementwise(Op op, Operand& a, Operand& b) {
    ElementwiseCall call;
    if (!call.Resolve(op, a, b)) return false;
    Operand& second = call.is_square ? a : b;
    const auto is_converted = [&](Operand& x) {
      return x.dtype == call.dtype || (x.shape().empty() && TryCoerce(x, call.dtype));
    };
    outcome_.shape.assign(a.shape().begin(), a.shape().end());
    if (!is_converted(a) || !is_converted(second) ||
        !BroadcastInto(outcome_.shape, second.shape()) ||
        !host_.one_op_kernels->Find({call.op, call.dtype, call.result()})) {
      return false;
    }
    const Array operands[] = {a.array(), second.array()};
    return Finish(call.op, {operands, static_cast<size_t>(Info(call.op).arity)}, call.result());
  }

  bool Copy(Operand& x) {
    outcome_.shape.assign(x.shape().begin(), x.shape().end());
    return !x.may_be_transpose && Finish(Op::kCast, {x.array()}, x.dtype);
  }

  bool ReduceAll(Op op, Operand& x) {
    return IsWide(x.dtype) && IsSmall(x.count()) && Reduce(op, x.array(), {0, x.shape().size()});
  }

  // The cases are those of MultiplyMatrices in capture/ops/contractions.cc.
  bool Matmul(Operand& a, Operand& b) {
    const ir::Integers left = a.shape(), right = b.shape();
    if (left.empty() || right.empty() || left.size() > 2 || right.size() > 2 ||
        left.back() != right[0] || a.dtype != b.dtype || !IsWide(a.dtype) || !IsSmall(a.count()) ||
        !IsSmall(b.count())) {
      return false;
    }
    if (left.size() == 2) outcome_.shape.push_back(left[0]);
    if (right.size() == 2) outcome_.shape.push_back(right[1]);
    const int64_t depth = right[0], rows = a.count() / depth, columns = b.count() / depth;
    Array x = a.array(), y = b.array();
    if (columns == 1) {
      y.shape = y.shape.first(1);
      y.strides = y.strides.subspan(0, 1);
      return SumProducts(x, y, x.shape, x.shape.size() - 1);
    }
    if (depth == 1) return Finish(Op::kMultiply, {x, y}, a.dtype, {rows, columns});
    if (rows > 1) return Finish(Op::kMatmul, {x, y}, a.dtype);
    const int64_t sizes[] = {depth, 1}, strides[] = {x.strides.empty() ? 1 : x.strides.back(), 0};
    return !b.may_be_transpose && SumProducts({x.data, x.dtype, sizes, strides}, y, y.shape, 0);
  }

  bool Take(Operand& table, Operand& indices) {
    if (table.shape().empty() || !AreIndicesFor(indices, table.shape()[0])) return false;
    outcome_.shape.assign(table.shape().begin(), table.shape().end());
    ir::Shape sizes(table.shape().size(), 1), strides = sizes;
    outcome_.shape[0] = sizes[0] = indices.count();
    const Array given = indices.array();
    if (!given.strides.empty()) strides[0] = given.strides[0];
    return Finish(Op::kGather, {table.array(), {given.data, given.dtype, sizes, strides}},
                  table.dtype, outcome_.shape, Encode(ir::Gather{{0, ir::IndexMode::kWrapped}}));
  }

 private:
  static bool IsSmall(int64_t count) { return count <= kAtOnceElements; }

  bool SumProducts(const Array& x, const Array& y, ir::Integers shape, size_t axis) {
    alignas(64) Outcome::Room room;
    const Array products{room, x.dtype, shape};
    Compute(*host_.one_op_kernels, {Op::kMultiply, {}, {}, {x, y}, products});
    return Reduce(Op::kSum, products, ir::AxisRange::Only(axis));
  }

  // The general op reduces no axis of size 1, and so keeps the sign of a zero.
  bool Reduce(Op op, const Array& x, ir::AxisRange axes) {
    if (ir::ElementCount(axes.Of(x.shape)) == 1) return Finish(Op::kCast, {x}, x.dtype, x.shape);
    return Finish(op, {x}, x.dtype, outcome_.shape, Encode(ir::Reduce{axes}));
  }

  bool Finish(Op op, absl::Span<const Array> operands, DType dtype) {
    return Finish(op, operands, dtype, outcome_.shape);
  }

  // Computes the outcome, which the op sees as having this shape.
  bool Finish(Op op, absl::Span<const Array> operands, DType dtype, ir::Integers shape,
              ir::Integers attributes = {}) {
    const int64_t count = ir::ElementCount(shape);
    if (!IsSmall(count)) return false;
    alignas(uint64_t) std::byte element[sizeof(uint64_t)];
    std::byte* data = outcome_.shape.empty() ? element : outcome_.room;
    if (data == nullptr) {
      outcome_.buffer = TryAllocateAtOnce(host_, count * ByteWidth(dtype));
      if (!outcome_.buffer) return false;
      data = outcome_.buffer->data();
    }
    Compute(*host_.one_op_kernels, {op, attributes, {}, operands, {data, dtype, shape}});
    outcome_.dtype = dtype;
    if (data == element) outcome_.bits = devices::one_op::LoadBits(element, ByteWidth(dtype));
    host_.context->CountOp();
    host_.context->CountOpRunAtOnce();
    return true;
  }

  Place& host_;
  Outcome& outcome_;
};

}  // namespace

Element ElementOf(const Node& node, int64_t offset) {
  const int64_t width = ByteWidth(node.dtype);
  const uint64_t bits = node.op == Op::kConstant ? node.slots[0]
                                                 : devices::one_op::LoadBits(
                                                       node.buffer->data() + offset * width, width);
  return {node.dtype == DType::kBool ? bits != 0 : bits, node.dtype,
          node.is_host_scalar   ? ConstantKind::kHostScalar
          : node.is_uncommitted ? ConstantKind::kUncommitted
                                : ConstantKind::kCommitted};
}

bool Operand::Set(const NodeRef& base, const Window* window) {
  const ir::Shape& sizes = window ? window->shape : base->shape;
  const int64_t offset = window ? window->strided.offset : 0;
  if (sizes.empty()) {
    Set(ElementOf(*base, offset));
    return true;
  }
  if (sizes.size() > kMaxRank) return false;
  for (const int64_t size : sizes) {
    if (window) strides_[rank_] = window->strided.strides[rank_];
    count_ *= sizes_[rank_++] = size;
  }
  is_strided_ = window != nullptr;
  dtype = base->dtype;
  kind = base->is_uncommitted ? ConstantKind::kUncommitted : ConstantKind::kCommitted;
  data_ = base->buffer->data() + offset * ByteWidth(dtype);
  base_ = base;
  return count_ != 0;
}

Tensor Outcome::TakeTensor(Place& host) && {
  Tensor x = RecordInput(host, dtype, shape, std::move(buffer));
  x.node->is_uncommitted = kind != ConstantKind::kCommitted;
  return x;
}

bool TryShortcut(Place& host, Op op, Operand& a, Operand& b, Outcome& outcome) {
  const devices::StandardFloatMode float_mode;
  Shortcut shortcut(host, outcome);
  outcome.kind = KindOfResult(a, b);
  if (op == Op::kCast) return shortcut.Copy(a);
  if (op == Op::kMatmul) return shortcut.Matmul(a, b);
  if (op == Op::kGather) return shortcut.Take(a, b);
  return ClassOf(op) == ir::OpClass::kReduce ? shortcut.ReduceAll(op, a)
                                             : shortcut.Elementwise(op, a, b);
}

bool TryPut(const Place& host, const Array& target, Operand& indices, Operand& values) {
  if (target.shape.size() != 1 || !AreIndicesFor(indices, target.shape[0])) return false;
  Array given = values.array();
  constexpr int64_t kRepeated[] = {0};
  if (given.shape.empty()) given = {given.data, given.dtype, indices.shape(), kRepeated};
  if (given.shape != indices.shape()) return false;
  Compute(*host.one_op_kernels, {Op::kScatter,
                                 Encode(ir::Scatter{{0, ir::IndexMode::kWrapped}}),
                                 {},
                                 {target, indices.array(), given},
                                 target});
  return true;
}

}  // namespace stitchjit::capture
