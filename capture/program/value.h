// The values that a program computes with as it runs.
#pragma once

#include <memory>
#include <vector>

#include "capture/record/tensor.h"
#include "ir/scalar.h"

namespace stitchjit::capture {

// A known value: a small real tensor, such as a size or a shape, whose elements are on the host.
// The host does the arithmetic on known values, so they cost no kernel and no wait.
struct Known {
  static constexpr int64_t kMaxElements = 2 * ir::kMaxRank;

  // Copies a dense array, aligned or not.
  static Known Load(ir::DType dtype, const ir::Shape& shape, const void* data);
  ir::Scalar operator[](size_t position) const { return {dtype, bits[position]}; }

  ir::DType dtype = ir::DType::kI64;
  ir::Shape shape;
  absl::InlinedVector<uint64_t, 6> bits;  // Row-major, each as in ir::Scalar.
  bool varies = false;                    // It depends on the sizes of the program's inputs.
};

// Nothing, a tensor, or a sequence of values. Immutable, and cheap to copy.
class Value {
 public:
  Value() = default;
  Value(Tensor tensor) : tensor_(std::move(tensor)) {}  // NOLINT(google-explicit-constructor)
  explicit Value(Known known) : known_(std::make_shared<const Known>(std::move(known))) {}
  explicit Value(std::vector<Value> items)
      : items_(std::make_shared<const std::vector<Value>>(std::move(items))) {}

  // A known i64 with no axes.
  static Value Size(int64_t size);
  // A value that outlives a run, and is never uploaded again. A small tensor becomes a known value,
  // which waits for the tensor.
  static Value Constant(const Tensor& tensor);
  static Value Constant(Place& place, Known known);

  explicit operator bool() const { return tensor_ || known_ || items_; }
  bool is_sequence() const { return items_ != nullptr; }
  const Known* known() const { return known_.get(); }  // Or null.

  const Tensor& tensor() const { return tensor_; }  // Null unless it is on a device.

  // items() throws unless the value is a sequence, and the rest unless it is a tensor.
  const std::vector<Value>& items() const;
  ir::DType dtype() const;
  const ir::Shape& shape() const;
  Tensor On(Place& place) const;

  // These read the elements, which must be few. They wait unless the value is known.
  Known Read() const;
  ir::Shape Integers() const;  // Of an integer or bool tensor.
  int64_t Integer() const;     // Of such a tensor with one element.

 private:
  void RequireTensor() const;

  Tensor tensor_;
  std::shared_ptr<const Known> known_;
  std::shared_ptr<const std::vector<Value>> items_;
};

}  // namespace stitchjit::capture
