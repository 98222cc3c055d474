#pragma once

#include <cstdint>
#include <utility>

#include "capture/context.h"
#include "capture/handles/handle.h"

namespace stitchjit::capture {

// Decides who owns the results of ops, and whether gradients are recorded. Not thread-safe.
class Scope {
 public:
  enum class Kind : uint8_t {
    kOwning,     // Results are temporaries, which the scope releases.
    kManual,     // Results are held, and the caller releases them.
    kCollected,  // Results are temporaries, and the caller's garbage collector releases them.
  };

  Scope(Context& context, Kind kind)
      : default_place(&context.default_place()),
        context_(Ref<Context>::Share(&context)),
        kind_(kind) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { Clear(); }

  [[gnu::always_inline]] Handle* Adopt(Tensor&& value) {
    return Own(new Handle(std::move(value), holds_results()));
  }
  Handle* Adopt(Failure failure) { return Own(new Handle(std::move(failure))); }
  Handle* Own(Handle* handle) {
    if (owns_results()) handle->earlier_in_scope = std::exchange(latest_, handle);
    return handle;
  }

  // Latest first, so that each node is deleted when its own handle goes.
  void Clear() {
    while (latest_ != nullptr) std::exchange(latest_, latest_->earlier_in_scope)->Release();
  }

  Context& context() const { return *context_; }
  bool owns_results() const { return kind_ == Kind::kOwning; }
  bool holds_results() const { return kind_ == Kind::kManual; }

  Place* default_place;
  bool records_gradients = true;
  bool makes_views = false;
  const char* label = nullptr;  // Interned; see OpLabel.

 private:
  Ref<Context> context_;
  Kind kind_;
  Handle* latest_ = nullptr;
};

}  // namespace stitchjit::capture
