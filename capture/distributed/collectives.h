// Ops over all the ranks of a group. Call each within Group::Invoke.
//
// A backward pass differentiates the sum of all ranks' losses, and so runs collectives too.
#pragma once

#include <vector>

#include "absl/types/span.h"
#include "capture/distributed/group.h"

namespace stitchjit::capture {

Tensor AllReduce(Group::Invocation& invocation, const Tensor& x, collective::Reduction reduction);
Tensor Broadcast(Group::Invocation& invocation, const Tensor& x, int64_t root);
// These two join and split the first axis. A tensor without axes is gathered as one row.
Tensor AllGather(Group::Invocation& invocation, const Tensor& x);
Tensor ReduceScatter(Group::Invocation& invocation, const Tensor& x,
                     collective::Reduction reduction);
void Barrier(Group::Invocation& invocation);

// The weighted mean of each tensor over the ranks. `weight` is this rank's.
std::vector<Tensor> Average(Group::Invocation& invocation, absl::Span<const Tensor> tensors,
                            double weight);

}  // namespace stitchjit::capture
