// The base that aliases share; see capture/handles/aliasing.h.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "capture/handles/aliasing.h"
#include "capture/support/spin_lock.h"

namespace stitchjit::capture {

// Thread-safe.
class Storage final : public Pooled<Storage> {
 public:
  struct State {
    Tensor value;
    // If present, `value` is only this view of the base: no alias can reach the rest.
    std::optional<View> window;
    // If present it has the elements, and `value` only stands for their dtype, device and tape.
    std::shared_ptr<SharedMemory> memory;
    int64_t version = 0;
    int64_t tape_version =
        0;  // It counts the changes that give the base another place on the tape.

    // The base, with zeros outside the window.
    Tensor Whole() const;
  };

  Storage(Tensor value, std::optional<View> window, bool held, bool is_leaf);
  ~Storage() { cell_->Release(); }

  int64_t version() const { return version_.load(std::memory_order_acquire); }
  int64_t alias_count() const;
  State Load() const;
  // The same, once the elements have come back from shared memory that nobody else has any more.
  State Reclaim();
  // The same, and with no window unless the elements are still shared.
  State LoadWhole();

  // Replaces the state and empties the aliases' caches. Returns false, and changes nothing, if the
  // version is no longer that of `next`.
  bool TryStore(State next);
  // The same for an assignment, after which a leaf of the tape is a fresh leaf.
  bool TryAssign(State next, const Tensor& replaced);
  // Puts the elements in shared memory, if they are not there yet.
  std::shared_ptr<SharedMemory> Share();
  // For a writer. If another thread is waiting to share, this does it first, or that one might
  // never find the value that it waited for still current.
  void YieldToSharers();

  // Caches what `alias` shows in this version, unless that is no longer current.
  void Cache(Alias& alias, Tensor value, int64_t version);
  // Counts a new alias, whose handle has what it shows in this version. Returns false if that is
  // no longer current.
  bool Admit(Alias& alias, int64_t version);
  // Returns whether that was the last alias.
  bool Leave(Alias& alias);

 private:
  friend class Alias;

  void Link(Alias& alias);
  static void Unlink(Alias& alias);
  Tensor NarrowTo(const Alias& last);
  void EmptyCaches();
  std::shared_ptr<SharedMemory> MoveToSharedMemory();
  bool TryShareInPlace(State& state);

  mutable SpinLock lock_;
  Handle* const cell_;  // Holds the value, so that syncs store it.
  std::optional<View> window_;
  std::shared_ptr<SharedMemory> memory_;
  std::atomic<int64_t> version_ = 0;
  int64_t tape_version_ = 0;
  std::atomic<int32_t> sharers_ = 0;  // The threads that are in Share.
  int64_t alias_count_ = 1;
  Alias* cached_ = nullptr;  // The list of those with a cached value.
};

}  // namespace stitchjit::capture
