// A call of one primitive, and a function for each class of primitive. See compute.h.
#pragma once

#include "absl/types/span.h"
#include "devices/one_op/array.h"
#include "devices/one_op/kernels.h"

namespace stitchjit::devices::one_op {

// See ir/primitives/ for the meaning of each op. No array is empty, and the result is dense.
//
// The result of an elementwise op may be one of its dense operands, and the result of a write or a
// scatter may be its base. For a write, the second operand is the part of the result to be written.
// A sum may have a second operand, with a weight for each position along the axes that it reduces.
struct Call {
  ir::Op op;
  ir::Integers attributes, slots;
  absl::Span<const Array> operands;
  Array result;
};

inline int64_t AddressOf(const void* data) { return reinterpret_cast<intptr_t>(data); }

inline Key KeyOf(const Call& call, int64_t form = 0) {
  return {call.op, call.operands.back().dtype, call.result.dtype, form};
}

void Map(const Kernels& kernels, const Call& call, Device* threads);

void Gather(const Call& call, Device* threads);
// The result already holds the base.
void Scatter(const Kernels& kernels, const Call& call);

void Reduce(const Kernels& kernels, const Call& call, Device* threads);
void Scan(const Kernels& kernels, const Call& call, Device* threads);
void ReduceSegments(const Kernels& kernels, const Call& call, Device* threads);
void ArgSort(const Kernels& kernels, const Call& call, Device* threads);
void Search(const Kernels& kernels, const Call& call, Device* threads);
void Matmul(const Kernels& kernels, const Call& call, Device* threads);

}  // namespace stitchjit::devices::one_op
