// The base that aliases share; see capture/aliasing.h.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "capture/aliasing.h"
#include "capture/spin_lock.h"

namespace stitchjit::capture {

// Each alias holds one reference. Thread-safe.
class Storage final : public Counted, public Pooled<Storage> {
 public:
  struct State {
    Tensor value;
    // If present, `value` is only this view of the base: no alias can reach the rest.
    std::optional<View> window;
    // If present it has the elements, and `value` only stands for their dtype, device and tape.
    std::shared_ptr<SharedMemory> memory;
    int64_t version = 0;

    // The base, with zeros outside the window.
    Tensor Whole() const;
  };

  Storage(Tensor value, std::optional<View> window, bool held, bool is_leaf);
  static void Destroy(Storage* storage) { delete storage; }
  ~Storage() { cell_->Release(); }

  int64_t version() const { return version_.load(std::memory_order_acquire); }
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

  // Caches what `alias` shows in this version, unless that is no longer current.
  void Cache(Alias& alias, Tensor value, int64_t version);
  // For a new alias, whose handle has that value already. Returns false if it is out of date.
  bool TryEnlist(Alias& alias, int64_t version);
  // Call before the alias drops its reference.
  void Leave(Alias& alias);

 private:
  friend class Alias;

  void Link(Alias& alias);
  static void Unlink(Alias& alias);
  void EmptyCaches();
  bool TryShareInPlace(State& state);

  mutable SpinLock lock_;
  Handle* const cell_;  // Holds the value, so that syncs store it.
  std::optional<View> window_;
  std::shared_ptr<SharedMemory> memory_;
  std::atomic<int64_t> version_ = 0;
  Alias* cached_ = nullptr;  // The list of those with a cached value.
};

}  // namespace stitchjit::capture
