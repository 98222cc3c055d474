#include <new>

#include "bindings_c/boundary.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::Context;
using capture::Scope;

namespace {

sj_scope* CreateScope(sj_context* context, Scope::Kind kind) noexcept {
  try {
    return context ? Wrap(new Scope(*Unwrap(context), kind)) : nullptr;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace

sj_scope* sj_scope_create(sj_context* context) {
  return CreateScope(context, Scope::Kind::kOwning);
}

sj_scope* sj_scope_create_manual(sj_context* context) {
  return CreateScope(context, Scope::Kind::kManual);
}

sj_scope* sj_scope_create_collected(sj_context* context) {
  return CreateScope(context, Scope::Kind::kCollected);
}

void sj_scope_clear(sj_scope* scope) {
  if (scope) Unwrap(scope)->Clear();
}

void sj_scope_destroy(sj_scope* scope) { delete Unwrap(scope); }

void sj_scope_set_grad_enabled(sj_scope* scope, bool enabled) {
  if (scope) Unwrap(scope)->records_gradients = enabled;
}

bool sj_scope_grad_enabled(const sj_scope* scope) {
  return scope && Unwrap(scope)->records_gradients;
}

sj_error* sj_scope_set_default_device(sj_scope* scope, sj_device* device) {
  return CatchErrors(__func__, [&] {
    const Arguments in(scope);
    in.scope().default_place = device ? &in(device) : &in.scope().context().default_place();
  });
}

sj_device* sj_scope_default_device(const sj_scope* scope) {
  return scope ? Wrap(Unwrap(scope)->default_place) : nullptr;
}

sj_error* sj_scope_set_label(sj_scope* scope, const char* label) {
  return CatchErrors(__func__, [&] {
    Context& context = Required(Unwrap(scope), "the scope")->context();
    const std::lock_guard lock(context.lock());
    Unwrap(scope)->label = label ? context.telemetry().InternLabel(label) : nullptr;
  });
}
