// Intrusive reference counts and per-thread object pools, which make recording an op cheap.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

namespace stitchjit::capture {

// Gives `T` a free list on each thread. An object may be deleted on any thread.
template <typename T>
class Pooled {
 public:
  static void* operator new(size_t size) {
    FreeList& list = free_list_;
    if (list.head == nullptr) return ::operator new(size);
    ++list.room;
    return std::exchange(list.head, list.head->next);
  }

  static void operator delete(void* memory) {
    FreeList& list = free_list_;
    if (list.room == 0 && !Open()) return ::operator delete(memory);
    --list.room;
    list.head = ::new (memory) Block{list.head};
  }

 private:
#ifdef __SANITIZE_ADDRESS__
  static constexpr int kCapacity = 1;  // Reuse would hide a use after free.
#else
  static constexpr int kCapacity = 1 << 14;  // The longest trace.
#endif

  struct Block {
    Block* next;
  };
  // Trivial, so that an access needs no guard for thread-local construction or destruction.
  struct FreeList {
    Block* head;
    int room;
    bool opened;
  };
  struct Closer {
    ~Closer() {
      FreeList& list = free_list_;
      list.room = 0;
      while (list.head != nullptr) ::operator delete(std::exchange(list.head, list.head->next));
    }
  };

  [[gnu::noinline]] static bool Open() {
    if (std::exchange(free_list_.opened, true)) return false;
    static thread_local const Closer closer;
    free_list_.room = kCapacity;
    return true;
  }

  static inline thread_local constinit FreeList free_list_ = {};
};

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
  [[gnu::always_inline]] ~Ref() {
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
