// One-op kernels: a kernel for each arithmetic primitive and dtype. Our own compiler generates them
// when the library is built (jit/one_op/), so they give the same bits as fused kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "devices/cpu/launcher.h"
#include "ir/op.h"

namespace stitchjit::devices::one_op {

// Which of an op's kernels. Every row is dense, and the first argument points to the result.
// A sort or a search has a kernel for each value of its attribute, and uses that as its form.
enum Form : uint8_t {
  // Of an elementwise op. The other arguments are the operands: their addresses, or their bits.
  kLine = 0,
  kElement = 1,
  // Of a reduction or a scan. The other arguments are (operand, columns, rows in each run),
  // and for a reduction then the distance between the operand's rows. For segments they are
  // (values, columns, offsets, rows), and each segment is a row of the kernel.
  kAlongRows = 0,
  kDownColumns = 1,  // A reduction gives a partial result for each block of rows,
  kPartials = 2,     // and this combines them.

  // Of a sum whose terms are first multiplied by weights. The last argument points to those.
  kWeightedRows = 3,
  kWeightedColumns = 4,  // Has a weight for each row, so it serves only a single run.

  kFormCount = 5,
};

struct Key {
  ir::Op op;
  ir::DType operand;  // The dtype of the last operand.
  ir::DType result;   // Matters only for a cast.
  int64_t form = 0;
};

struct Kernel {
  void Run(const int64_t* arguments, int64_t first_block, int64_t end_block, int64_t first_column,
           int64_t end_column, void* scratch = nullptr) const {
    auto* const code = const_cast<char*>(reinterpret_cast<const char*>(this)) + entry;
    reinterpret_cast<cpu::KernelFunction*>(code)(arguments, first_block, end_block, first_column,
                                                 end_column, scratch, 0);
  }
  int64_t ScratchBytes(int64_t columns) const {
    return scratch_bytes + scratch_rows * ir::CeilQuotient(columns, 64) * 64 * 8;
  }

  int32_t entry;  // The distance in bytes from this record to the code, or 0 if there is none.
  int32_t scratch_bytes;
  int16_t scratch_rows;    // Further scratch, in rows of 8 bytes for each padded column.
  int16_t rows_per_block;  // Of a matmul, or of a reduction down the columns.
};

// The table at the start of an image. The code follows it.
class Kernels {
 public:
  // Null if there is no such kernel.
  const Kernel* Find(Key key) const {
    const Kernel& kernel = table_[IndexOf(key)];
    return kernel.entry == 0 ? nullptr : &kernel;
  }
  const Kernel& operator[](Key key) const { return table_[IndexOf(key)]; }
  Kernel& operator[](Key key) { return table_[IndexOf(key)]; }

 private:
  static constexpr size_t kOps = std::size(ir::kOps);
  static constexpr size_t kDTypes = static_cast<size_t>(ir::DType::kF64) + 1;

  static size_t IndexOf(Key key) {
    const size_t row = key.op == ir::Op::kCast ? kOps + static_cast<size_t>(key.result)
                                               : static_cast<size_t>(key.op);
    return (row * kDTypes + static_cast<size_t>(key.operand)) * kFormCount + key.form;
  }

  Kernel table_[(kOps + kDTypes) * kDTypes * kFormCount];
};
static_assert(std::is_trivially_copyable_v<Kernels>);

}  // namespace stitchjit::devices::one_op
