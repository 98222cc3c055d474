// Host memory that holds a tensor's elements while other libraries may read and write them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "capture/handles/view.h"

namespace stitchjit::capture {

// The shared memory that one op reads in place, because a copy would cost as much as the op.
class Loans {
 public:
  bool empty() const { return inputs_.empty(); }
  void Add(const Tensor& borrowed);
  // Call with the op's result, once nothing else holds its operands. It runs the op at once, and
  // gives a copy to whatever still reads the memory then, such as the tape.
  void Repay(const Tensor& result);

 private:
  std::vector<NodeRef> inputs_;
};

// Laid out as a dense base would be, with complex numbers interleaved. The views that it is asked
// about must lie within the one that it was made for.
class SharedMemory {
 public:
  // Takes the buffer of `value`, which is all of the base, and dense.
  SharedMemory(const Tensor& value, devices::BufferRef buffer);
  // Waits for `value`, which is what `view` shows, and copies it to memory that spans just that.
  SharedMemory(const View& view, const Tensor& value);

  // Whether its buffer is one that `value`'s device could use as it is.
  bool is_native() const { return is_native_; }
  const devices::BufferRef& buffer() const { return buffer_; }

  // The first element of a view whose elements have this dtype.
  std::byte* AddressOf(const Strided& view, ir::DType dtype) const;

  // The elements as they are now, off the tape. Without `loans` it always copies them.
  Tensor Read(const View& view, ir::DType dtype, Loans* loans) const;
  // Waits for `values`, and assigns them to view[subscripts].
  void Write(const View& view, ir::DType dtype, absl::Span<const Subscript> subscripts,
             const Tensor& values) const;

 private:
  Place& place_;
  devices::BufferRef buffer_;
  int64_t start_ = 0;  // In bytes, of the buffer within the base.
  bool is_native_ = true;
};

}  // namespace stitchjit::capture
