// The parts of Compute, one for each class of primitive.
#pragma once

#include "devices/one_op/compute.h"

namespace stitchjit::devices::one_op {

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
void ArgSort(const Kernels& kernels, const Call& call, Device* threads);
void Search(const Kernels& kernels, const Call& call, Device* threads);
void Matmul(const Kernels& kernels, const Call& call, Device* threads);

}  // namespace stitchjit::devices::one_op
