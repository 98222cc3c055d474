// Tensors to and from the host, and sync points.
#include <algorithm>

#include "bindings_common/context.h"
#include "bindings_common/functions.h"

namespace stitchjit::common {
namespace {

std::string Describe(std::span<const int64_t> shape) {
  std::string text;
  for (const int64_t size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "[" + text + "]";
}

// With no device, the tensor moves to the device of whichever tensor it meets in an op.
sj_tensor* FromHost(Call& call, sj_scope* scope, const char* device, sj_dtype dtype,
                    const int64_t* sizes, int64_t rank) {
  const std::span shape(sizes, std::max<int64_t>(rank, 0));
  const int64_t width = std::max<int64_t>(sj_dtype_size(dtype), 1);
  // A double cannot wrap, and is exact for the size of any array that a host has.
  auto needed = static_cast<double>(width);
  for (const int64_t size : shape) needed *= static_cast<double>(size);
  const int64_t bytes = std::ssize(call.bulk());
  if (needed != static_cast<double>(bytes)) {
    const std::string given = bytes % width == 0 ? std::to_string(bytes / width) + " elements"
                                                 : std::to_string(bytes) + " bytes";
    throw Failure(SJ_ERROR_VALUE, "the shape " + Describe(shape) + " does not fit " + given);
  }
  const auto copy = [&](sj_dtype as) {
    return sj_tensor_from_host(scope, device ? DeviceNamed(device) : nullptr, as, sizes, rank,
                               call.bulk().data());
  };
  // A read would give other bytes back unchanged, but Java's booleans must be 0 or 1.
  const auto is_other = [](std::byte byte) { return byte > std::byte{1}; };
  if (dtype != SJ_BOOL || std::ranges::none_of(call.bulk(), is_other)) return copy(dtype);
  return sj_astype(scope, Object(copy(SJ_UINT8)).As<sj_tensor>(), SJ_BOOL);
}

sj_error* Read(Call& call, const sj_tensor* x) {
  return sj_tensor_read(x, call.bulk().data(), std::ssize(call.bulk()));
}

void Layout(Call& call, const sj_tensor* x) {
  std::array<int64_t, SJ_MAX_RANK> shape{};
  const int64_t rank = sj_tensor_shape(x, shape.data(), SJ_MAX_RANK);
  call.reply().Put(sj_tensor_dtype(x));
  call.reply().Put(std::span(shape).first(std::max<int64_t>(rank, 0)));
}

void Hold(sj_tensor* x) { sj_tensor_release(sj_tensor_keep(x)); }

// Starts the tensors together, so that they share their work.
void Wait(sj_tensor* const* tensors, int64_t count) {
  if (count != 1) Check(sj_evaluate(tensors, count));
  for (int64_t i = 0; i < count; ++i) Check(sj_tensor_wait(tensors[i]));
}

}  // namespace

std::span<const Function> TensorFunctions() {
  static constexpr Function kFunctions[] = {
      {"from_host", "device dtype shape", Bound<FromHost>},
      {"read", "x", Bound<Read>},
      {"layout", "x", Bound<Layout>},
      {"device_of", "x", Bound<sj_tensor_device>},
      {"requires_grad", "x", Bound<sj_tensor_requires_grad>},
      {"is_leaf", "x", Bound<sj_tensor_is_leaf>},
      {"is_ready", "x", Bound<sj_tensor_is_ready>},
      {"keep", "x", Bound<Hold>},
      {"assign", "target value", Bound<sj_tensor_assign>},
      {"evaluate", "tensors", Bound<sj_evaluate>},
      {"sync", "tensors", Bound<Wait>},
      {"explain", "tensors", Bound<sj_explain>},
      {"explain_dot", "tensors", Bound<sj_explain_dot>},
  };
  return kFunctions;
}

}  // namespace stitchjit::common
