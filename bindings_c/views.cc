// Views and writes, and the ops whose arguments decide whether they give a view.
#include <algorithm>
#include <memory>

#include "bindings_c/boundary.h"
#include "capture/handles/aliasing.h"
#include "capture/handles/direct_access.h"
#include "capture/host/from_host.h"
#include "capture/ops/complex/complex.h"
#include "capture/ops/public/contractions.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::Alias;
using capture::DirectAccess;

struct sj_share {
  std::shared_ptr<const void> owner;
};

namespace {

Alias& AliasOf(sj_tensor* tensor) { return Alias::Of(*Required(Unwrap(tensor), "the tensor")); }
const Alias* ExistingAlias(const sj_tensor* tensor) {
  return tensor ? Unwrap(tensor)->alias() : nullptr;
}

// x[indices] by a shortcut, or null.
sj_tensor* TryTake(sj_scope* s, const sj_tensor* x, const sj_tensor* indices) try {
  if (!s || !x || !indices) return nullptr;
  capture::Place& host = Unwrap(s)->context().places().host();
  capture::Operand table, at;
  capture::Outcome taken;
  return DirectAccess::Borrow(*Unwrap(indices), host, at) &&
                 DirectAccess::Borrow(*Unwrap(x), host, table) &&
                 TryShortcut(host, ir::Op::kGather, table, at, taken)
             ? Wrap(Unwrap(s)->Adopt(std::move(taken).TakeTensor(host)))
             : nullptr;
} catch (...) {
  return nullptr;
}

// The result of sj_real or sj_imag as a view. Null if the scope makes no views, or for the
// imaginary part of a real tensor, which is a new array of zeros.
sj_tensor* ViewOfPart(const char* function, sj_scope* s, const sj_tensor* x, bool is_real) {
  using Part = capture::View::Part;
  const bool is_complex = sj_tensor_dtype(x) >= SJ_COMPLEX64;
  if (!s || !Unwrap(s)->makes_views || !(is_real || is_complex)) return nullptr;
  const auto whole = [](const Arguments&, const Tensor& part) {
    return part.node->is_host_scalar ? Real(part) : part;
  };
  return RunViewOp(function, s, x, whole,
                   !is_complex ? Part::kWhole
                   : is_real   ? Part::kReal
                               : Part::kImag);
}

}  // namespace

sj_tensor* sj_real(sj_scope* s, const sj_tensor* x) {
  if (sj_tensor* const view = ViewOfPart(__func__, s, x, true)) return view;
  STITCHJIT_ELEMENTWISE_OP(Real(in(x)));
}

sj_tensor* sj_imag(sj_scope* s, const sj_tensor* x) {
  if (sj_tensor* const view = ViewOfPart(__func__, s, x, false)) return view;
  STITCHJIT_ELEMENTWISE_OP(Imag(in(x)));
}

sj_tensor* sj_einsum(sj_scope* s, const char* subscripts, sj_tensor* const* operands,
                     int64_t count) {
  if (const sj_tensor* const x = operands && count == 1 ? operands[0] : nullptr)
    STITCHJIT_VIEW_OP(x, capture::Einsum(Required(subscripts, "the subscripts"), {std::move(x)}));
  STITCHJIT_OP(Einsum(Required(subscripts, "the subscripts"), in.List(operands, count)));
}

sj_tensor* sj_index(sj_scope* s, const sj_tensor* x, const sj_subscript* subscripts,
                    int64_t count) {
  const bool picks = subscripts && count > 0 && count <= kMaxSubscripts &&
                     std::ranges::count(subscripts, subscripts + count, SJ_SUBSCRIPT_TENSOR,
                                        &sj_subscript::kind) > 0;
  if (sj_tensor* const taken = picks && count == 1 ? TryTake(s, x, subscripts->tensor) : nullptr)
    return taken;
  if (picks) STITCHJIT_OP(Index(in(x), ToSubscripts(in, subscripts, count)));
  try {
    if (s && x && Unwrap(s)->makes_views && Unwrap(x)->rank() > 0) {
      const Arguments in(s);
      in.RequireOwn(x);
      capture::Handle* const view =
          AliasOf(const_cast<sj_tensor*>(x))
              .NewIndexed(ToSubscripts(in, subscripts, count), in.scope().records_gradients);
      if (view != nullptr) return Wrap(in.scope().Own(view));
    }
  } catch (...) {
    return FailedTensor(s, FailureOf(__func__));
  }
  STITCHJIT_VIEW_OP(x, Index(std::move(x), ToSubscripts(in, subscripts, count)));
}

void sj_scope_set_views_enabled(sj_scope* scope, bool enabled) {
  if (scope) Unwrap(scope)->makes_views = enabled;
}

sj_error* sj_tensor_write(sj_tensor* target, sj_scope* scope, const sj_subscript* subscripts,
                          int64_t count, const sj_tensor* values) {
  return CatchErrors(__func__, [&] {
    const Arguments in(scope);
    const capture::OpLabel op_label("index_update", in.scope().label);
    in.RequireOwn(target);
    in.RequireOwn(values);
    if (count == 1 && subscripts && subscripts->kind == SJ_SUBSCRIPT_TENSOR && subscripts->tensor &&
        DirectAccess::Put(*Unwrap(target), in.scope().context().places().host(),
                          *Unwrap(subscripts->tensor), *Unwrap(values))) {
      return;
    }
    AliasOf(target).Write(ToSubscripts(in, subscripts, count), *Unwrap(values),
                          in.scope().records_gradients);
  });
}

bool sj_tensor_same_base(const sj_tensor* a, const sj_tensor* b) {
  const Alias* const first = ExistingAlias(a);
  const Alias* const second = ExistingAlias(b);
  return (a && a == b) || (first && second && &first->storage() == &second->storage());
}

bool sj_tensor_is_writable(const sj_tensor* tensor) {
  if (const Alias* const alias = ExistingAlias(tensor)) return !alias->is_read_only();
  return tensor &&
         Unwrap(tensor)->Inspect([](const Tensor& x) { return !x.node->is_host_scalar; }, false);
}

bool sj_tensor_is_borrowed(const sj_tensor* tensor) {
  const Tensor x = tensor ? Unwrap(tensor)->Peek() : Tensor();
  bool is_borrowed = false;
  if (x) Quietly([&] { is_borrowed = x.element_count() > 0 && IsBorrowed(x); });
  return is_borrowed;
}

sj_error* sj_tensor_make_read_only(sj_tensor* tensor) {
  return CatchErrors(__func__, [&] { AliasOf(tensor).MakeReadOnly(); });
}

int64_t sj_tensor_strides(const sj_tensor* tensor, int64_t* strides, int64_t capacity) {
  int64_t rank = -1;
  Quietly([&] {
    const Alias* const alias = ExistingAlias(tensor);
    const ir::Shape all =
        alias ? alias->InMemory().strides
              : ir::DenseStrides(Required(Unwrap(tensor), "the tensor")->Read(false).shape());
    rank = std::ssize(all);
    if (strides) std::copy_n(all.begin(), std::min(rank, capacity), strides);
  });
  return rank;
}

sj_error* sj_tensor_copy_in_order(const sj_tensor* x, sj_scope* scope, const int64_t* axes,
                                  int64_t count, sj_tensor** copy) {
  return MakeInto(__func__, copy, "the copy", [&] {
    const Arguments in(scope);
    return Wrap(in.scope().Own(Alias::NewPermuted(Unborrowed(in(x)), PerAxis(axes, count, "axes"),
                                                  in.scope().holds_results())));
  });
}

sj_error* sj_tensor_share(sj_tensor* tensor, void** data, sj_share** share) {
  return CatchErrors(__func__, [&] {
    *Required(share, "the place for the share") = nullptr;
    *Required(data, "the place for the address") = nullptr;
    Alias::Shared shared = AliasOf(tensor).Share();
    *share = new sj_share{std::move(shared.owner)};
    *data = shared.data;
  });
}

void sj_share_release(sj_share* share) { delete share; }
