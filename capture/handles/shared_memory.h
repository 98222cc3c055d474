// Host memory that holds a tensor's elements while other libraries may read and write them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "capture/handles/view.h"

namespace stitchjit::capture {

// The shared memory that one op reads in place, because a copy would cost as much as the op.
class BorrowedOperands {
 public:
  bool empty() const { return inputs_.empty(); }
  void Add(const Tensor& borrowed);
  // Call with the op's result, once nothing else holds its operands. Runs the op at once. Any
  // reader that remains, such as the tape, is then given a private copy.
  void Release(const Tensor& result);

 private:
  std::vector<NodeRef> inputs_;
};

// Laid out like a dense base, with interleaved complex parts. Every view passed to a method must
// lie within the view that the memory was made for.
class SharedMemory {
 public:
  // Takes the buffer of `value`, which is all of the base, and dense.
  SharedMemory(const Tensor& value, devices::BufferRef buffer);
  // Waits for `value`, the elements of `view`, and copies it to memory that spans only that view.
  SharedMemory(const View& view, const Tensor& value);

  // Whether the tensor's device can use the buffer without a copy.
  bool is_native() const { return is_native_; }
  const devices::BufferRef& buffer() const { return buffer_; }

  // The first element of a view whose elements have this dtype.
  std::byte* AddressOf(const StridedLayout& view, ir::DType dtype) const;

  // The current elements, off the tape. Without `borrowed` they are always copied.
  Tensor Read(const View& view, ir::DType dtype, BorrowedOperands* borrowed) const;
  // Waits for `values`, and assigns them to view[subscripts].
  void Write(const View& view, ir::DType dtype, absl::Span<const Subscript> subscripts,
             const Tensor& values) const;

 private:
  Place& place_;
  devices::BufferRef buffer_;
  int64_t start_ = 0;  // The buffer's byte offset within the base.
  bool is_native_ = true;
};

}  // namespace stitchjit::capture
