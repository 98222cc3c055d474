// The host's reference to a tensor: a reference-counted cell that holds a value or an error.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "capture/loops/recording_body.h"
#include "capture/record/tensor.h"
#include "capture/support/spin_lock.h"
#include "ir/error.h"

namespace stitchjit::capture {

class Alias;
class BorrowedOperands;

enum class Held : uint8_t {
  kOverdue,  // Tensors that an earlier sync saw and left pending.
  kAll,
};

// The pending values of the handles that this thread made held.
NodeRefs HeldByThisThread(const Context& context, Held which);
// Makes all of this thread's held tensors overdue. Any of them may read the old value of an array
// that was just written, and the write cannot go in place while that value is needed.
void NoteWrite();

// The same value as a new leaf of the tape. Pass the leaf that it replaces in an assignment, if
// any.
Tensor MakeLeaf(const Tensor& x, const TapeRef& replaced = {});

// Thread-safe. A handle is either held, so that syncs store its value, or a temporary. The value of
// an alias (capture/handles/aliasing.h) is only a cache.
class Handle final : public Pooled<Handle> {
 public:
  Handle(Tensor&& value, bool held);
  explicit Handle(Failure failure) : failure_(std::move(failure)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  void Retain() { counts_.fetch_add(kStrong, std::memory_order_relaxed); }
  void Release();

  // Throws if the handle holds an error.
  Tensor value() const { return Read(true); }
  // With `borrowed`, the result may read shared memory in place.
  Tensor Read(bool with_tape, BorrowedOperands* borrowed = nullptr) const;
  // The value, but with invalid elements if they are in shared memory. Null for an error.
  Tensor Peek() const noexcept;
  // These take no lock. For an error they give 0 and -1.
  ir::DType dtype() const { return dtype_.load(std::memory_order_relaxed); }
  const Context* context() const { return context_; }  // Null for an error.
  int64_t rank() const { return rank_.load(std::memory_order_relaxed); }
  // A lower bound on the element count, which lets a shortcut decline a large array at little cost.
  int64_t least_count() const { return least_count_.load(std::memory_order_relaxed); }
  // Returns query(value), or `otherwise` for an error. `query` runs under a spin lock, with no
  // copy.
  template <typename Query, typename Answer>
  Answer Inspect(Query query, Answer otherwise) const;

  void Hold();
  // Swaps in a new value, holds it, and returns the old one.
  Tensor Exchange(Tensor value);
  // As Exchange, except that a leaf of the tape is replaced by a new leaf, so that the steps of a
  // training loop do not chain. Throws if `value` is known to have failed.
  Tensor Assign(Tensor value);

  Alias* alias() const { return alias_.load(std::memory_order_acquire); }  // Or null.

  // Whether this handle was made as a leaf of the tape. Other handles to its value are not leaves.
  bool is_leaf() const { return is_leaf_.load(std::memory_order_relaxed); }
  void MarkLeaf(bool is_leaf = true) { is_leaf_.store(is_leaf, std::memory_order_relaxed); }

  const Failure& failure() const { return failure_; }

  // A handle for an optimiser's float32 copy of this value. The first call creates it from `first`.
  Handle& MasterCopy(const Tensor& first);

  Handle* earlier_in_scope = nullptr;  // Links the handles that a scope owns.

 private:
  friend class Alias;
  friend class DirectAccess;
  friend class HeldList;
  friend class Storage;

  // The units of `counts_`. A weak reference, from a thread's HeldList, keeps only the cell alive.
  static constexpr uint64_t kStrong = 1;
  static constexpr uint64_t kWeak = uint64_t{1} << 40;

  // For a view of `base` that has no cached value yet.
  Handle(const Handle& base, size_t rank)
      : dtype_(base.dtype()), rank_(static_cast<int8_t>(rank)), context_(base.context_) {}
  ~Handle() = default;
  int64_t weight() const { return held_ ? Node::kHeld : Node::kTemporary; }
  // Throws in a loop's body that did not make the handle, as the write would happen only once.
  void RequireWritableInBody() const;
  void ReleaseWeak();
  void List();
  static uint16_t LeastCountOf(const Tensor& value) {
    return static_cast<uint16_t>(std::min<int64_t>(value.element_count(), UINT16_MAX));
  }
  void NoteType(const Tensor& value) {
    least_count_.store(LeastCountOf(value), std::memory_order_relaxed);
    dtype_.store(value.dtype(), std::memory_order_relaxed);
    rank_.store(static_cast<int8_t>(value.rank()), std::memory_order_relaxed);
  }
  Tensor ReadIndirect(bool with_tape, BorrowedOperands* borrowed) const;
  // What the handle holds after `value` is assigned in place of `current`.
  Tensor AfterAssignment(const Tensor& current, Tensor value) const;

  bool is_held() const;
  Tensor cached() const;  // Null if an alias has none.
  Tensor SwapCache(Tensor value, bool is_direct);
  void Join(Alias& alias) { alias_.store(&alias, std::memory_order_release); }
  // Fails if another thread has assigned to the handle, or aliased it, since it had `value`.
  bool TryJoin(Alias& alias, const Tensor& value);

  std::atomic<uint64_t> counts_ = kStrong + kWeak;  // The strong references share one weak one.
  mutable SpinLock lock_;
  bool is_direct_ = false;  // A read just copies `value_`.
  bool held_ = false;
  std::atomic<bool> is_leaf_ = false;
  std::atomic<ir::DType> dtype_ = ir::DType{};
  std::atomic<int8_t> rank_ = -1;
  std::atomic<uint16_t> least_count_ = 0;
  uint32_t body_ = RecordingBody::current();  // That of a base, for the cell of its storage.
  const Context* const context_ = nullptr;
  std::atomic<Alias*> alias_ = nullptr;  // Owned.
  std::atomic<const void*> listed_by_ = nullptr;
  std::atomic<Handle*> master_copy_ = nullptr;
  Tensor value_;
  const Failure failure_;
};

struct Releaser {
  void operator()(Handle* handle) const { handle->Release(); }
};
using OwnedHandle = std::unique_ptr<Handle, Releaser>;

inline Handle::Handle(Tensor&& value, bool held)
    : is_direct_(true),
      held_(held),
      dtype_(value.dtype()),
      rank_(static_cast<int8_t>(value.rank())),
      least_count_(LeastCountOf(value)),
      context_(value.place().context),
      value_(std::move(value)) {
  if (held && value_.node->needs_work()) List();
  Node& node = *value_.node;
  if (node.references() == 1) {  // A new result, which needs no atomic addition.
    node.handles.store(weight(), std::memory_order_relaxed);
  } else {
    node.handles.fetch_add(weight(), std::memory_order_relaxed);
  }
}

[[gnu::always_inline]] inline Tensor Handle::Read(bool with_tape,
                                                  BorrowedOperands* borrowed) const {
  if (const std::lock_guard lock(lock_); is_direct_) [[likely]]
    return with_tape ? value_ : value_.Detached();
  return ReadIndirect(with_tape, borrowed);
}

template <typename Query, typename Answer>
Answer Handle::Inspect(Query query, Answer otherwise) const {
  if (const std::lock_guard lock(lock_); value_) [[likely]]
    return query(value_);
  const Tensor value = Peek();
  return value ? query(value) : otherwise;
}

}  // namespace stitchjit::capture
