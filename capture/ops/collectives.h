// Ops over all the ranks of a group. Each takes a turn that its caller has begun.
//
// Their gradients are those of the sum of all ranks' losses, and are collectives too.
#pragma once

#include <vector>

#include "absl/types/span.h"
#include "capture/distributed/group.h"

namespace stitchjit::capture {

Tensor AllReduce(Group::Turn& turn, const Tensor& x, collective::Reduction reduction);
Tensor Broadcast(Group::Turn& turn, const Tensor& x, int64_t root);
// These two join and split the first axis. A tensor without axes is gathered as one row.
Tensor AllGather(Group::Turn& turn, const Tensor& x);
Tensor ReduceScatter(Group::Turn& turn, const Tensor& x, collective::Reduction reduction);
void Barrier(Group::Turn& turn);

// The mean of each, in which this rank counts for `weight`.
std::vector<Tensor> Average(Group::Turn& turn, absl::Span<const Tensor> tensors, double weight);

}  // namespace stitchjit::capture
