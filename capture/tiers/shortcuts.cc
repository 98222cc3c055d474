#include "capture/tiers/shortcuts.h"

#include <algorithm>
#include <utility>

#include "capture/tiers/source.h"
#include "devices/cpu/algorithms/bit_mask.h"
#include "devices/one_op/compute.h"
#include "ir/primitives/primitives.h"

namespace stitchjit::capture {
namespace {

using devices::cpu::BitMask;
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

// Whether `mask` has a bool for each element of x, and both are small and dense.
bool IsMaskFor(Operand& mask, const Array& x) {
  return mask.dtype == DType::kBool && !x.shape.empty() && mask.shape() == x.shape &&
         mask.count() <= kAtOnceElements && mask.array().IsDense() && x.IsDense();
}

devices::cpu::Resources OneThreadOf(const Place& host) {
  return {host.device->allocator(), nullptr};
}

BitMask BitsOf(Operand& mask) {
  return BitMask({mask.array().data, static_cast<size_t>(mask.count())});
}

bool TryPutThroughMask(const Place& host, const Array& target, Operand& mask, Operand& values) {
  const Array given = values.array();
  if (given.shape.empty()) {
    if (!host.one_op_kernels->Find({Op::kWhere, target.dtype, target.dtype})) return false;
    Compute(*host.one_op_kernels, {Op::kWhere, {}, {}, {mask.array(), given, target}, target});
    return true;
  }
  const BitMask bits = BitsOf(mask);
  if (given.shape.size() != 1 || values.count() != bits.count() || !given.IsDense()) return false;
  bits.Expand(OneThreadOf(host), ByteWidth(target.dtype), target.data, given.data, target.data);
  return true;
}

class Shortcut {
 public:
  Shortcut(Place& host, Outcome& outcome) : host_(host), outcome_(outcome) {}

  bool Elementwise(Op op, Operand& a, Operand& b) {
    if (a.shape().empty() && b.shape().empty()) return TryOnElements(host_, op, a, b, outcome_);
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
    if (!IsQuickToReduce(x)) return false;
    // The general op reduces no axis of size 1, and so keeps the sign of a zero.
    if (x.count() == 1) return Finish(Op::kCast, {x.array()}, x.dtype, x.shape());
    return Finish(op, {x.array()}, x.dtype, {}, Encode(ir::Reduce{{0, x.shape().size()}}));
  }

  // The cases are those of MultiplyMatrices in capture/ops/contractions.cc.
  bool Matmul(Operand& a, Operand& b) {
    const ir::Integers left = a.shape(), right = b.shape();
    if (left.empty() || right.empty() || left.size() > 2 || right.size() > 2 ||
        left.back() != right[0] || a.dtype != b.dtype || !IsQuickToReduce(a) ||
        !IsQuickToReduce(b)) {
      return false;
    }
    if (left.size() == 2) outcome_.shape.push_back(left[0]);
    if (right.size() == 2) outcome_.shape.push_back(right[1]);
    const int64_t depth = right[0], rows = a.count() / depth, columns = b.count() / depth;
    const Array x = a.array(), y = b.array();
    if (depth == 1) return Finish(Op::kMultiply, {x, y}, a.dtype, {rows, columns});
    if (columns == 1) return WeightedSum(x, x.shape.size() - 1, y);
    if (rows == 1) return !b.may_be_transpose && WeightedSum(y, 0, x);
    return IsSmall(a.count()) && IsSmall(b.count()) && Finish(Op::kMatmul, {x, y}, a.dtype);
  }

  bool Take(Operand& table, Operand& indices) {
    if (IsMaskFor(indices, table.array())) return Pick(table, BitsOf(indices));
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

  // An operand with gaps in its rows is copied first, which costs more than the reduction.
  static bool IsQuickToReduce(Operand& x) {
    const ir::Integers strides = x.array().strides;
    const bool has_dense_rows = strides.size() < 2 || strides.back() == 1;
    return IsWide(x.dtype) && (has_dense_rows ? x.count() <= kAtOnceReduced : IsSmall(x.count()));
  }

  bool Pick(Operand& x, const BitMask& bits) {
    if (bits.count() == 0) return false;
    outcome_.shape = {bits.count()};
    return Fill(x.dtype, bits.count(), [&](std::byte* data) {
      bits.Compress(OneThreadOf(host_), ByteWidth(x.dtype), x.array().data, data);
    });
  }

  bool WeightedSum(const Array& x, size_t axis, const Array& weights) {
    return Finish(Op::kSum, {x, weights}, x.dtype, outcome_.shape,
                  Encode(ir::Reduce{ir::AxisRange::Only(axis)}));
  }

  bool Finish(Op op, absl::Span<const Array> operands, DType dtype) {
    return Finish(op, operands, dtype, outcome_.shape);
  }

  // Computes the outcome, which the op sees as having this shape.
  bool Finish(Op op, absl::Span<const Array> operands, DType dtype, ir::Integers shape,
              ir::Integers attributes = {}) {
    return Fill(dtype, ir::ElementCount(shape), [&](std::byte* data) {
      Compute(*host_.one_op_kernels, {op, attributes, {}, operands, {data, dtype, shape}});
    });
  }

  // Finds memory for the outcome's elements, and calls compute(memory).
  bool Fill(DType dtype, int64_t count, auto compute) {
    if (!IsSmall(count)) return false;
    alignas(uint64_t) std::byte element[sizeof(uint64_t)];
    std::byte* data = outcome_.shape.empty() ? element : outcome_.room;
    if (data == nullptr) {
      outcome_.buffer = TryAllocateAtOnce(host_, count * ByteWidth(dtype));
      if (!outcome_.buffer) return false;
      data = outcome_.buffer->data();
    }
    compute(data);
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

bool Operand::Show(const Outcome& outcome) {
  if (outcome.shape.size() > kMaxRank) return false;
  Set(static_cast<const Element&>(outcome));
  for (const int64_t size : outcome.shape) count_ *= sizes_[rank_++] = size;
  data_ = outcome.room;
  return true;
}

Tensor Outcome::TakeTensor(Place& host) && {
  if (shape.empty()) return RecordConstant(host, value(), kind);
  Tensor x = RecordInput(host, dtype, shape, std::move(buffer));
  x.node->is_uncommitted = kind != ConstantKind::kCommitted;
  return x;
}

bool TryShortcut(Place& host, Op op, Operand& a, Operand& b, Outcome& outcome) {
  const devices::StandardFloatMode float_mode;
  Shortcut shortcut(host, outcome);
  outcome.bits = 0;
  outcome.kind = KindOfResult(a, b);
  if (op == Op::kCast) return shortcut.Copy(a);
  if (op == Op::kMatmul) return shortcut.Matmul(a, b);
  if (op == Op::kGather) return shortcut.Take(a, b);
  return ClassOf(op) == ir::OpClass::kReduce ? shortcut.ReduceAll(op, a)
                                             : shortcut.Elementwise(op, a, b);
}

bool TryPut(const Place& host, const Array& target, Operand& indices, Operand& values) {
  if (IsMaskFor(indices, target)) return TryPutThroughMask(host, target, indices, values);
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
