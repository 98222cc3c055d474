// The base that aliases share; see capture/handles/aliasing.h.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "capture/handles/aliasing.h"
#include "capture/support/spin_lock.h"

namespace stitchjit::capture {

// When the host's thread can use a base's memory directly.
enum class Reach : uint8_t {
  kNow,
  kNowInParts,  // The base is complex.
  kLater,
  kNever,
};

// The reach that a handle of this dtype needs. A view of one part of a complex base never has it.
inline Reach ReachFor(ir::DType dtype) {
  return IsComplex(dtype) ? Reach::kNowInParts : Reach::kNow;
}

// Thread-safe.
class Storage final : public Pooled<Storage> {
 public:
  struct State {
    Tensor value;
    // If present, `value` is only this view of the base, because no alias can reach the rest.
    std::optional<View> narrowed_to;
    // If present, holds the elements. `value` then gives only their dtype, device and tape entry.
    std::shared_ptr<SharedMemory> memory;
    int64_t version = 0;
    int64_t tape_version = 0;  // Counts the changes of the base's tape entry.

    // The base, with zeros outside `narrowed_to`.
    Tensor Whole() const;
  };

  Storage(Tensor value, std::optional<View> narrowed_to, bool held, bool is_leaf);
  ~Storage() { cell_->Release(); }

  int64_t version() const { return version_.load(std::memory_order_acquire); }
  int64_t alias_count() const;
  State Load() const;
  // As Load, but first takes the elements back from shared memory that no other library still has.
  State Reclaim();
  // As Reclaim, and also clears `narrowed_to` unless the elements are still shared.
  State LoadWhole();

  // Replaces the state and empties the aliases' caches. Returns false, and changes nothing, if the
  // version is no longer that of `next`.
  bool TryStore(State next);
  // As TryStore, for an assignment: a leaf of the tape is replaced by a new leaf.
  bool TryAssign(State next, const Tensor& replaced);
  // Puts the elements in shared memory, if they are not there yet.
  std::shared_ptr<SharedMemory> Share();
  // Call before a write. Completes any Share that another thread has begun. Otherwise a stream of
  // writes could starve that thread, by replacing each value that it waits for.
  void YieldToSharers();

  // Caches the value of `alias`, unless `version` is out of date.
  void Cache(Alias& alias, Tensor value, int64_t version);
  // Counts a new alias, whose handle has its value at `version`. Returns false if that is stale.
  bool TryAddAlias(Alias& alias, int64_t version);
  // Returns whether `alias` was the last.
  bool RemoveAlias(Alias& alias);

 private:
  friend class Alias;
  friend class DirectAccess;

  // Hold the lock for these two.
  const Tensor& LockedBase() const { return cell_->value_; }
  Reach LockedReach() const;

  void Link(Alias& alias);
  static void Unlink(Alias& alias);
  Tensor NarrowTo(Alias& last);
  void EmptyCaches();
  std::shared_ptr<SharedMemory> MoveToSharedMemory();
  bool TryShareInPlace(State& state);

  mutable SpinLock lock_;
  Handle* const cell_;  // Holds the value, so that syncs store it.
  std::optional<View> narrowed_to_;
  std::shared_ptr<SharedMemory> memory_;
  std::atomic<int64_t> version_ = 0;
  int64_t tape_version_ = 0;
  std::atomic<int32_t> sharers_ = 0;  // The threads that are in Share.
  int64_t alias_count_ = 1;
  Alias* cached_ = nullptr;  // Lists the aliases that have a cached value.
};

}  // namespace stitchjit::capture
