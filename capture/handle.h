// What a host has in place of a tensor: a counted cell that holds a value or an error.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <utility>

#include "capture/tensor.h"
#include "ir/error.h"

namespace stitchjit::capture {

enum class Held : uint8_t {
  kOverdue,  // Those that an earlier call passed over.
  kAll,
};

// The pending values of the handles that this thread made held.
NodeRefs HeldByThisThread(const Context& context, Held which);

// Thread-safe. A handle is held, so that syncs store its value, or a temporary.
class Handle final : public Pooled<Handle> {
 public:
  Handle(Tensor&& value, bool held);
  explicit Handle(Failure failure) : failure_(std::move(failure)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  void Retain() { counts_.fetch_add(kStrong, std::memory_order_relaxed); }
  void Release();

  // Throws the error that it holds instead.
  Tensor value() const { return Read(true); }
  Tensor Read(bool with_tape) const;
  // What a brief `query` says of the value, or `otherwise` for an error. It copies nothing.
  template <typename Query, typename Answer>
  Answer Ask(Query query, Answer otherwise) const;

  void Hold();
  // Swaps in a new value, holds it, and returns the old one.
  Tensor Exchange(Tensor value);
  // As Exchange, except that a leaf of the tape stays a leaf, a fresh one, so that the steps of a
  // training loop do not chain. Throws if `value` is known to have failed.
  Tensor Assign(Tensor value);

  // Whether it was made as a leaf of the tape. Another handle to the same value is not one.
  bool is_leaf() const { return is_leaf_; }
  void MarkLeaf() { is_leaf_ = true; }  // Before it is shared.

  const Failure& failure() const { return failure_; }

  // A second handle that goes with this one, for an optimiser's master copy. The first call makes
  // it, with the value `first`.
  Handle& Companion(const Tensor& first);

  // Frees the locks of threads that the fork left behind.
  static void NoteForkInChild() { generation_ = generation_ % 255 + 1; }

  Handle* earlier_in_scope = nullptr;  // For the scope that owns it, if one does.

 private:
  friend class HeldList;
  class Lock;

  // A thread's list of held handles keeps the cell, but not the value.
  static constexpr uint64_t kStrong = 1;
  static constexpr uint64_t kWeak = uint64_t{1} << 40;

  ~Handle() = default;
  int64_t weight() const { return held_ ? Node::kHeld : Node::kTemporary; }
  void ReleaseWeak();
  void List();
  [[noreturn]] void Rethrow() const;

  std::atomic<uint64_t> counts_ = kStrong + kWeak;  // The strong references share one weak one.
  mutable std::atomic<uint8_t> locked_ = 0;         // Or the generation of its holder.
  static inline constinit uint8_t generation_ = 1;
  bool held_ = false;
  bool is_leaf_ = false;
  std::atomic<const void*> listed_by_ = nullptr;
  std::atomic<Handle*> companion_ = nullptr;
  Tensor value_;
  const Failure failure_;
};

// Held for a few instructions, to copy or swap the value.
class Handle::Lock {
 public:
  explicit Lock(const Handle& handle) : locked_(handle.locked_) {
    while (locked_.exchange(generation_, std::memory_order_acquire) == generation_)
      std::this_thread::yield();
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { locked_.store(0, std::memory_order_release); }

 private:
  std::atomic<uint8_t>& locked_;
};

inline Handle::Handle(Tensor&& value, bool held) : held_(held), value_(std::move(value)) {
  if (held && !value_.node->is_computed()) List();
  Node& node = *value_.node;
  if (node.references() == 1) {  // A new result, which needs no atomic addition.
    node.handles.store(weight(), std::memory_order_relaxed);
  } else {
    node.handles.fetch_add(weight(), std::memory_order_relaxed);
  }
}

[[gnu::always_inline]] inline Tensor Handle::Read(bool with_tape) const {
  if (failure_) Rethrow();
  const Lock lock(*this);
  return with_tape ? value_ : value_.Detached();
}

template <typename Query, typename Answer>
Answer Handle::Ask(Query query, Answer otherwise) const {
  if (failure_) return otherwise;
  const Lock lock(*this);
  return query(value_);
}

}  // namespace stitchjit::capture
