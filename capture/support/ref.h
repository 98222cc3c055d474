// Intrusive reference counts, which make recording an op cheap.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "devices/pooled.h"

namespace stitchjit::capture {

using devices::Pooled;

class Counted {
 public:
  void Retain() { count_.fetch_add(1, std::memory_order_relaxed); }
  // Returns whether this was the last reference. A sole owner skips the atomic write.
  [[nodiscard]] bool Drop() {
    return references() == 1 || count_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }
  // For an object that others can still find after its last Drop.
  void ZeroReferences() { count_.store(0, std::memory_order_relaxed); }
  int64_t references() const { return count_.load(std::memory_order_acquire); }

 private:
  std::atomic<int64_t> count_ = 1;
};

// Owns one reference to a Counted `T`, and calls T::Destroy after the last.
template <typename T>
class Ref {
 public:
  Ref() = default;
  static Ref Adopt(T* object) { return Ref(object); }
  static Ref Share(T* object) {
    if (object != nullptr) object->Retain();
    return Ref(object);
  }
  Ref(const Ref& other) : Ref(Share(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
#ifndef __OPTIMIZE_SIZE__
  [[gnu::always_inline]]
#endif
  ~Ref() {
    if (object_ != nullptr && object_->Drop()) T::Destroy(object_);
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  T* release() { return std::exchange(object_, nullptr); }

 private:
  explicit Ref(T* object) : object_(object) {}

  T* object_ = nullptr;
};

// Deletes `first` and every object that it alone kept alive, without recursion or allocation.
// `edges(object, drop)` calls `drop` on each reference that the object holds, and returns false if
// another owner will delete the object. `T::link` chains the objects that await deletion.
template <typename T, typename Edges>
void DeleteChain(T* first, Edges edges) {
  first->link = nullptr;
  for (T* waiting = first; waiting != nullptr;) {
    T* const object = std::exchange(waiting, waiting->link);
    const auto drop = [&](T* target) {
      if (target != nullptr && target->Drop()) target->link = std::exchange(waiting, target);
    };
    if (edges(*object, drop)) delete object;
  }
}

}  // namespace stitchjit::capture
