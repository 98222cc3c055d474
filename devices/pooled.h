// Per-thread object pools, for the objects that every op makes.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

namespace stitchjit::devices {

// Gives `T` a free list on each thread. An object may be deleted on any thread. By default, a
// list has room for the nodes of the longest trace.
template <typename T, int kMostKept = 1 << 14>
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
  static constexpr int kCapacity = kMostKept;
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

// For std::allocate_shared, which allocates one object at a time.
template <typename T>
struct PoolAllocator {
  using value_type = T;
  using Pool = Pooled<T, 256>;

  PoolAllocator() = default;
  template <typename Other>
  explicit PoolAllocator(PoolAllocator<Other>) {}

  T* allocate(size_t) { return static_cast<T*>(Pool::operator new(sizeof(T))); }
  void deallocate(T* object, size_t) { Pool::operator delete(object); }
  bool operator==(const PoolAllocator&) const = default;
};

}  // namespace stitchjit::devices
