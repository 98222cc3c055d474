// What a rank asks of its group. A call is one collective operation, on any number of tensors. It
// is sent in rounds. Each round carries one bucket of the tensors, as soon as those are computed.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "devices/collective/fold.h"
#include "devices/device.h"

namespace stitchjit::devices::collective {

enum class Kind : uint8_t { kBarrier, kAllReduce, kBroadcast, kAllGather, kReduceScatter };

struct Operation {
  Kind kind = Kind::kBarrier;
  Reduction reduction = Reduction::kSum;
  int root = 0;
  double weight = 1;  // This rank's weight in a mean.
  // All that the ranks must agree on, in lines that an error can quote.
  std::string description = {};
};

// One dense input of a round. Its buffer cannot be donated while this object lives. Construct it
// while a node still holds the buffer.
class Contribution {
 public:
  Contribution(Device& device, BufferRef buffer, int64_t bytes)
      : device_(device.shared_from_this()), buffer_(std::move(buffer)), bytes_(bytes) {
    ++buffer_->transfers;
  }
  Contribution(Contribution&&) = default;
  ~Contribution() {
    if (buffer_) --buffer_->transfers;
  }

  // Waits for the value, and copies it to the host or throws its failure. Returns the copy's end.
  std::byte* Fetch(std::byte* to) const {
    device_->StreamOf(*buffer_).Wait(buffer_->ready);
    if (buffer_->failure) throw EarlierError(*buffer_->failure);
    if (bytes_ != 0) device_->Download(to, buffer_->data(), bytes_);
    return to + bytes_;
  }

 private:
  std::shared_ptr<Device> device_;
  BufferRef buffer_;
  int64_t bytes_;
};

struct Round {
  const char* name;  // Of the host's function.
  std::shared_ptr<const Operation> call;
  bool is_last = true;  // Of its call.
  // Why this rank cannot go on with the call. If this is set, the fields below are not.
  Failure refusal = nullptr;

  ir::DType dtype = ir::DType::kU8;
  std::vector<Contribution> inputs = {};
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
