#include "formats/dlpack.h"

#include <memory>

#include "capture/host/device_sharing.h"
#include "capture/host/from_host.h"
#include "capture/host/to_host.h"
#include "capture/ops/placement.h"
#include "ir/error.h"

namespace stitchjit::formats::dlpack {
namespace {

using ir::DType;

constexpr int32_t kCpu = 1;
constexpr int32_t kCuda = 2;
constexpr int32_t kCudaHost = 3;
constexpr int32_t kRocm = 10;
constexpr int32_t kRocmHost = 11;
constexpr uint64_t kReadOnly = 1;
constexpr uint64_t kIsCopy = 2;

uint8_t TypeCode(DType dtype) {
  if (IsInteger(dtype)) return IsSigned(dtype) ? 0 : 1;
  if (IsFloat(dtype)) return dtype == DType::kBF16 ? 4 : 2;
  return IsComplex(dtype) ? 5 : 6;
}

DType DTypeOf(const Array& array) {
  for (int number = static_cast<int>(DType::kBool); number <= static_cast<int>(DType::kC128);
       ++number) {
    const auto dtype = static_cast<DType>(number);
    if (TypeCode(dtype) == array.type_code && BitWidth(dtype) == array.type_bits &&
        array.type_lanes == 1)
      return dtype;
  }
  Fail(ErrorCode::kType, "there is no dtype for DLPack's code ", +array.type_code, " with ",
       +array.type_bits, " bits and ", array.type_lanes, " lanes");
}

}  // namespace

Device DeviceOf(const capture::Place& place) {
  const auto& driver = place.device->driver();
  if (!driver || !driver->shares_memory()) return {kCpu, 0};
  return {driver->description().kind == devices::gpu::Kind::kCuda ? kCuda : kRocm,
          driver->description().number};
}

template <typename Managed>
Managed* Export(const capture::Tensor& x, ExportOptions options) {
  struct Loan {
    capture::LentArray array;
    ir::Shape shape;
    Managed managed = {};
  };
  const Device device = options.to_host ? Device{kCpu, 0} : DeviceOf(x.place());
  capture::LentArray array = device.type == kCpu ? capture::Lend(x.node, !options.copy)
                                                 : LendOnDevice(x, !options.copy, options.stream);
  if (options.never_copies && array.is_copy && x.element_count() != 0) {
    Fail(ErrorCode::kValue, x.Describe(),
         " cannot be shared without a copy, because of its dtype, layout or device");
  }
  auto* const loan = new Loan{std::move(array), x.shape()};
  Managed& managed = loan->managed;
  managed.array = {.data = const_cast<void*>(loan->array.data),
                   .device_type = device.type,
                   .device_id = device.number,
                   .rank = static_cast<int32_t>(x.rank()),
                   .type_code = TypeCode(x.dtype()),
                   .type_bits = static_cast<uint8_t>(BitWidth(x.dtype())),
                   .type_lanes = 1,
                   .shape = loan->shape.data(),
                   .strides = loan->array.strides.data(),
                   .byte_offset = 0};
  managed.context = loan;
  managed.deleter = [](Managed* self) { delete static_cast<Loan*>(self->context); };
  if constexpr (std::same_as<Managed, Versioned>) {
    managed.major = 1;
    managed.flags = loan->array.is_copy ? kIsCopy : kReadOnly;
  }
  return &managed;
}

template <typename Managed>
capture::Tensor Import(capture::Place& fallback, capture::Place* place, Managed* managed,
                       ImportOptions options) {
  if constexpr (std::same_as<Managed, Versioned>) {
    if (managed->major != 1)
      Fail(ErrorCode::kValue, "needs DLPack 1, but got version ", managed->major);
  }
  const Array& array = managed->array;
  const bool on_gpu = array.device_type == kCuda || array.device_type == kRocm;
  if (!on_gpu && array.device_type != kCpu && array.device_type != kCudaHost &&
      array.device_type != kRocmHost) {
    Fail(ErrorCode::kValue,
         "needs host, CUDA or ROCm memory, but the data is on a device of DLPack type ",
         array.device_type);
  }
  if (array.rank < 0 || (array.rank > 0 && array.shape == nullptr)) {
    Fail(ErrorCode::kValue, "the rank is ", array.rank, ", or the shape is null");
  }
  const ir::Integers shape(array.shape, array.rank);
  const auto strides =
      array.strides ? std::optional(ir::Integers(array.strides, array.rank)) : std::nullopt;
  const void* const data =
      array.data ? static_cast<const char*>(array.data) + array.byte_offset : nullptr;
  if (on_gpu) {
    capture::Place& own = fallback.context->places().Find(
        absl::StrCat(array.device_type == kCuda ? "cuda:" : "hip:", array.device_id));
    const capture::Tensor borrowed =
        Borrow(own, DTypeOf(array), shape, strides, data, options.lender);
    return ToDevice(options.copy ? Unborrowed(borrowed) : borrowed, place ? *place : own);
  }
  if (place == nullptr) place = &fallback;
  if (options.copy) return FromHost(*place, DTypeOf(array), shape, data, strides);
  return BorrowFromHost(*place, DTypeOf(array), shape, strides, data, std::move(options.lender),
                        options.is_constant);
}

template Versioned* Export(const capture::Tensor&, ExportOptions);
template Legacy* Export(const capture::Tensor&, ExportOptions);
template capture::Tensor Import(capture::Place&, capture::Place*, Versioned*, ImportOptions);
template capture::Tensor Import(capture::Place&, capture::Place*, Legacy*, ImportOptions);

}  // namespace stitchjit::formats::dlpack
