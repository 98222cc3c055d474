#include "devices/one_op/compute.h"

#include <numeric>

#include "devices/one_op/copy.h"
#include "ir/error.h"
#include "ir/primitives/primitives.h"

namespace stitchjit::devices::one_op {
namespace {

using ir::Op;
using ir::OpClass;

void Concat(const Call& call, Device* threads) {
  const int64_t axis = ir::Decode<ir::Concat>(call.attributes).axis;
  const ir::Shape strides = call.result.Strides();
  std::byte* next = call.result.data;
  for (const Array& piece : call.operands) {
    Copy({next, piece.dtype, piece.shape, strides}, piece, threads);
    next += piece.shape[axis] * strides[axis] * piece.width();
  }
}

void Write(const Kernels& kernels, const Call& call, Device* threads) {
  if (call.op == Op::kConcat) return Concat(call, threads);
  if (call.operands[0].data != call.result.data) Copy(call.result, call.operands[0], threads);
  TakesIndexMap(call.op) ? Copy(call.operands[1], call.operands[2], threads)
                         : Scatter(kernels, call);
}

void Fill(const Call& call) {
  if (call.op == Op::kConstant)
    return StoreBits(call.result.data, call.result.width(), call.slots[0]);
  std::iota(reinterpret_cast<int64_t*>(call.result.data),
            reinterpret_cast<int64_t*>(call.result.data) + call.result.count(), 0);
}

bool OnlyCopies(const Key& key) {
  return key.op == Op::kRescue || (key.op == Op::kCast && key.operand == key.result);
}

}  // namespace

bool NeedsNoKernel(const Key& key) {
  return OnlyCopies(key) || key.op == Op::kGather || ClassOf(key.op) == OpClass::kWrite ||
         ClassOf(key.op) == OpClass::kSource;
}

void Compute(const Kernels& kernels, const Call& call, Device* threads) {
  switch (ClassOf(call.op)) {
    case OpClass::kSource:
      return Fill(call);
    case OpClass::kElementwise:
      if (!OnlyCopies(KeyOf(call))) return Map(kernels, call, threads);
      if (call.operands[0].data != call.result.data) Copy(call.result, call.operands[0], threads);
      return;
    case OpClass::kGather:
      return call.op == Op::kGather ? Gather(call, threads) : Search(kernels, call, threads);
    case OpClass::kWrite:
      return Write(kernels, call, threads);
    case OpClass::kReduce:
      return Reduce(kernels, call, threads);
    case OpClass::kScan:
      return Scan(kernels, call, threads);
    case OpClass::kSort:
      return ArgSort(kernels, call, threads);
    case OpClass::kSegments:
      return ReduceSegments(kernels, call, threads);
    case OpClass::kContraction:
      return Matmul(kernels, call, threads);
    case OpClass::kView:
    case OpClass::kRoutine:
    case OpClass::kTransfer:
      Unreachable("the op has no one-op form");
  }
}

}  // namespace stitchjit::devices::one_op
