#include <algorithm>
#include <functional>
#include <optional>

#include "bindings_c/boundary.h"
#include "bindings_c/lease.h"
#include "capture/host/from_host.h"
#include "capture/host/to_host.h"
#include "capture/ops/complex/complex.h"
#include "capture/ops/elementwise.h"
#include "capture/sync/sync.h"
#include "capture/tiers/source.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::NodeRef;

namespace {

// For calls that record no op on the tensor, and so need not copy memory that the host shares.
NodeRef NodeOf(const sj_tensor* tensor) {
  capture::BorrowedOperands never_released;
  return Required(Unwrap(tensor), "the tensor")->Read(false, &never_released).node;
}

capture::NodeRefs NodesOf(sj_tensor* const* tensors, int64_t count) {
  CheckList(tensors, count, "tensors");
  capture::NodeRefs nodes;
  for (int64_t i = 0; i < count; ++i) nodes.push_back(NodeOf(tensors[i]));
  return nodes;
}

bool NeedsWait(const capture::Node& node) {
  return node.place->at_once_elements == 0 || !(node.is_window || IsKnown(node));
}

sj_error* Explain(const char* function, sj_tensor* const* tensors, int64_t count,
                  devices::Notation notation, sj_string** text) {
  return MakeInto(function, text, "the text", [&] {
    return new sj_string{capture::Explain(NodesOf(tensors, count), notation)};
  });
}

template <typename Answer>
Answer Inspect(const sj_tensor* tensor, Answer otherwise, auto query) {
  return tensor ? Unwrap(tensor)->Inspect(query, otherwise) : otherwise;
}

Tensor Import(const Arguments& in, sj_device* device, sj_dtype dtype, ir::Integers shape,
              const void* data, std::optional<ir::Integers> strides) {
  if (device != nullptr) return FromHost(in(device), ToDType(dtype), shape, data, strides);
  return Uncommitted(FromHost(*in.scope().default_place, ToDType(dtype), shape, data, strides));
}

template <typename T>
Tensor ScalarIn(const Arguments& in, T value) {
  return capture::HostScalar(*in.scope().default_place, value);
}

}  // namespace

sj_tensor* sj_tensor_from_host(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                               int64_t rank, const void* data) {
  STITCHJIT_OP(Import(in, device, dtype, PerAxis(shape, rank, "shape"), data, std::nullopt));
}

sj_tensor* sj_tensor_from_host_strided(sj_scope* s, sj_device* device, sj_dtype dtype,
                                       const int64_t* shape, const int64_t* strides, int64_t rank,
                                       const void* data) {
  STITCHJIT_OP(Import(in, device, dtype, PerAxis(shape, rank, "shape"), data,
                      PerAxis(strides, rank, "strides")));
}

sj_tensor* sj_tensor_borrow(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                            const int64_t* strides, int64_t rank, const void* data,
                            void (*deleter)(void*), void* user) {
  std::shared_ptr<Lease> lease;
  sj_tensor* const tensor = RunOp(__func__, s, [&](const Arguments& in) {
    const ir::Integers sizes = PerAxis(shape, rank, "shape");
    if (deleter) lease = std::make_shared<Lease>();
    return BorrowFromHost(
        in(device), ToDType(dtype), sizes,
        strides ? std::optional(ir::Integers(strides, sizes.size())) : std::nullopt, data, lease);
  });
  if (lease && !Unwrap(tensor)->failure()) lease->Arm(deleter, user);
  return tensor;
}

sj_tensor* sj_scalar_bool(sj_scope* s, bool value) {
  STITCHJIT_ELEMENTWISE_OP(ScalarIn(in, value));
}
sj_tensor* sj_scalar_i64(sj_scope* s, int64_t value) {
  STITCHJIT_ELEMENTWISE_OP(ScalarIn(in, value));
}
sj_tensor* sj_scalar_u64(sj_scope* s, uint64_t value) {
  STITCHJIT_ELEMENTWISE_OP(ScalarIn(in, value));
}
sj_tensor* sj_scalar_f64(sj_scope* s, double value) {
  STITCHJIT_ELEMENTWISE_OP(ScalarIn(in, value));
}

sj_tensor* sj_scalar_c128(sj_scope* s, double real, double imag) {
  STITCHJIT_OP(ComplexScalar(*in.scope().default_place, real, imag));
}

sj_tensor* sj_tensor_retain(sj_tensor* tensor) {
  if (tensor) Unwrap(tensor)->Retain();
  return tensor;
}

// If Hold runs out of memory, the tensor stays a temporary. That changes no value, so is no error.
sj_tensor* sj_tensor_keep(sj_tensor* tensor) {
  if (tensor) Quietly([&] { Unwrap(tensor)->Hold(); });
  return sj_tensor_retain(tensor);
}

void sj_tensor_release(sj_tensor* tensor) {
  if (tensor) Unwrap(tensor)->Release();
}

// Prefetches the handles and then their nodes, so that the cache misses overlap.
void sj_tensor_release_all(sj_tensor* const* tensors, int64_t count) {
  constexpr size_t kLine = 64;
  const auto fetch_node = [](const Tensor& x) {
    for (size_t offset = 0; offset < sizeof(capture::Node); offset += kLine)
      __builtin_prefetch(reinterpret_cast<const char*>(x.node.get()) + offset, 1);
    return true;
  };
  if (tensors == nullptr) return;
  for (int64_t i = 0; i < count; ++i) __builtin_prefetch(tensors[i], 1);
  for (int64_t i = 0; i < count; ++i) Inspect(tensors[i], false, fetch_node);
  for (int64_t i = 0; i < count; ++i) sj_tensor_release(tensors[i]);
}

sj_error* sj_tensor_assign(sj_tensor* target, const sj_tensor* value) {
  return CatchErrors(__func__, [&] {
    Required(Unwrap(target), "the target")->Assign(Required(Unwrap(value), "the value")->value());
  });
}

sj_error* sj_tensor_error(const sj_tensor* tensor) {
  return CatchErrors(__func__, [&] {
    if (const Failure failure = KnownFailure(NodeOf(tensor))) throw EarlierError(*failure);
  });
}

sj_dtype sj_tensor_dtype(const sj_tensor* tensor) {
  return tensor ? static_cast<sj_dtype>(Unwrap(tensor)->dtype()) : SJ_NO_DTYPE;
}

sj_device* sj_tensor_device(const sj_tensor* tensor) {
  return Inspect<sj_device*>(tensor, nullptr, [](const Tensor& x) { return Wrap(&x.place()); });
}

int64_t sj_tensor_element_count(const sj_tensor* tensor) {
  return Inspect<int64_t>(tensor, -1, [](const Tensor& x) { return x.element_count(); });
}

int64_t sj_tensor_size(const sj_tensor* tensor, int64_t axis) {
  return Inspect<int64_t>(tensor, -1, [&](const Tensor& x) {
    return axis >= -x.rank() && axis < x.rank() ? x.shape()[ResolveAxis(x, axis)] : -1;
  });
}

int64_t sj_tensor_shape(const sj_tensor* tensor, int64_t* shape, int64_t capacity) {
  if (tensor && !shape) return Unwrap(tensor)->rank();
  return Inspect<int64_t>(tensor, -1, [&](const Tensor& x) {
    std::copy_n(x.shape().begin(), std::min(x.rank(), capacity), shape);
    return x.rank();
  });
}

bool sj_tensor_requires_grad(const sj_tensor* tensor) {
  return Inspect(tensor, false, [](const Tensor& x) { return !!x.tape; });
}

bool sj_tensor_is_leaf(const sj_tensor* tensor) { return tensor && Unwrap(tensor)->is_leaf(); }

sj_error* sj_evaluate(sj_tensor* const* tensors, int64_t count) {
  return CatchErrors(__func__, [&] {
    const capture::NodeRefs nodes = NodesOf(tensors, count);
    if (std::ranges::any_of(nodes, [](const NodeRef& node) { return NeedsWait(*node); }))
      capture::Evaluate(nodes);
  });
}

bool sj_tensor_is_ready(const sj_tensor* tensor) {
  bool ready = true;  // A tensor that carries an error can be read without waiting.
  Quietly([&] { ready = IsReady(NodeOf(tensor)); });
  return ready;
}

sj_error* sj_tensor_wait(const sj_tensor* tensor) {
  if (Inspect(tensor, false, [](const Tensor& x) { return !NeedsWait(*x.node); })) return nullptr;
  return CatchErrors(__func__, [&] {
    if (const NodeRef node = NodeOf(tensor); NeedsWait(*node)) Wait(node);
  });
}

sj_error* sj_tensor_read(const sj_tensor* tensor, void* data, int64_t capacity) {
  return CatchErrors(__func__, [&] {
    const Tensor x{NodeOf(tensor)};
    if (capacity < x.node->bytes()) {
      Fail(ErrorCode::kValue, x.Describe(), " needs ", x.node->bytes(),
           " bytes, but the buffer has ", capacity);
    }
    Read(x.node, data, std::nullopt);
  });
}

sj_error* sj_tensor_read_strided(const sj_tensor* tensor, void* data, const int64_t* strides,
                                 int64_t rank) {
  return CatchErrors(__func__, [&] {
    const Tensor x{NodeOf(tensor)};
    if (rank != x.rank())
      Fail(ErrorCode::kValue, x.Describe(), " needs ", x.rank(), " strides, but got ", rank);
    Read(x.node, data, PerAxis(strides, rank, "strides"));
  });
}

sj_error* sj_tensor_when_ready(const sj_tensor* tensor, void (*callback)(void*, sj_error*),
                               void* user) {
  return CatchErrors(__func__, [&] {
    Required(callback, "the callback");
    WhenReady(NodeOf(tensor), [=](const Failure& failure) { callback(user, ToError(failure)); });
  });
}

sj_error* sj_explain(sj_tensor* const* tensors, int64_t count, sj_string** text) {
  return Explain(__func__, tensors, count, devices::Notation::kText, text);
}

sj_error* sj_explain_dot(sj_tensor* const* tensors, int64_t count, sj_string** text) {
  return Explain(__func__, tensors, count, devices::Notation::kGraphviz, text);
}
