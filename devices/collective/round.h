// What a rank asks of its group. A call is one collective operation, on any number of tensors. It
// is sent in rounds. Each round carries one bucket of the tensors, as soon as those are computed.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "devices/collective/reduce.h"
#include "devices/transfer.h"

namespace stitchjit::devices::collective {

enum class Kind : uint8_t { kBarrier, kAllReduce, kBroadcast, kAllGather, kReduceScatter };

struct Collective {
  Kind kind = Kind::kBarrier;
  Reduction reduction = Reduction::kSum;
  int root = 0;
  double weight = 1;  // This rank's weight in a mean.
  // All that the ranks must agree on, in lines that an error can quote.
  std::string description = {};
};

struct Round {
  const char* name;  // Of the host's function.
  std::shared_ptr<const Collective> call;
  bool is_last = true;  // Of its call.
  // Why this rank cannot go on with the call. If this is set, the fields below are not.
  Failure refusal = nullptr;

  ir::DType dtype = ir::DType::kU8;
  std::vector<Outgoing> inputs = {};
  int64_t bytes = 0;  // Of all the inputs.
  // In host memory. They are the same buffer, except in a reduce-scatter.
  BufferRef work = nullptr, result = nullptr;
};

// The size of Round::work. Every kind but a broadcast divides it into a block for each rank.
inline int64_t WorkBytes(Kind kind, ir::DType dtype, int64_t bytes, int ranks) {
  const int64_t row = int64_t{ranks} * ByteWidth(dtype);
  return kind == Kind::kAllGather ? bytes * ranks : (bytes + row - 1) / row * row;
}

}  // namespace stitchjit::devices::collective
