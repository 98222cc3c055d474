// Handles that see each other's writes, built on immutable values.
//
// Aliases share a Storage, which holds the current value of their base. Reading one applies its
// view to that value, and the handle caches the result. A write gives the storage a new value and
// empties every cache, so no alias keeps an old value alive.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "capture/handles/handle.h"
#include "capture/handles/shared_memory.h"
#include "capture/handles/view.h"

namespace stitchjit::capture {

class Storage;

// Ties one handle to a storage, for as long as the handle lives. Thread-safe.
class Alias final : public Pooled<Alias> {
 public:
  // The handle's alias. A handle that has none becomes the base of a new storage.
  static Alias& Of(Handle& handle);
  ~Alias();

  // A new handle to a view of this alias. `op` takes the view, and is applied to an index map.
  // Returns null if the op gives no view, or a view that strides cannot express.
  Handle* NewView(absl::FunctionRef<Tensor(Tensor)> op, View::Part part, bool with_tape);
  // A new handle to `value`, whose axes lie in memory in the order given, outermost first.
  static Handle* NewPermuted(Tensor value, ir::Integers order, bool held);

  // Assigns to handle[subscripts]. If it throws, nothing has changed, unless the error came from a
  // cut after the write.
  void Write(absl::Span<const Subscript> subscripts, const Handle& values, bool with_tape);

  // Waits for the value, and keeps it in host memory for as long as `owner` lives. Meanwhile ops
  // read and write that memory eagerly.
  struct Shared {
    std::shared_ptr<const void> owner;
    std::byte* data;
  };
  Shared Share();

  View view() const;
  const Storage& storage() const { return *storage_; }
  bool is_read_only() const { return is_read_only_; }
  void MakeReadOnly() { is_read_only_ = true; }  // Before other threads have the handle.

 private:
  friend class Handle;
  friend class Storage;

  struct Snapshot {
    View view;
    Tensor value;
    int64_t version;  // Of the storage, when the value was cached.
  };

  // The first alias of a storage.
  Alias(Handle& handle, std::unique_ptr<Storage> storage, View view);
  // A further alias, which must be passed to Storage::TryAddAlias next.
  Alias(Handle& handle, Storage* storage, View&& view)
      : handle_(handle), storage_(storage), view_(std::move(view)) {}

  // For Handle.
  Tensor Cached();  // The elements are invalid while they are in shared memory.
  Tensor Read(BorrowedOperands* borrowed);
  Tensor Exchange(Tensor value);
  void Hold() const;

  Snapshot TakeSnapshot();
  void Write(absl::Span<const Subscript> subscripts, const Tensor& values, bool with_tape);

  Handle& handle_;
  Storage* const storage_;  // Deleted by its last alias.
  bool is_read_only_ = false;
  bool is_detached_ = false;  // Made with gradients off, from a base on the tape.

  // Guarded by the storage's lock.
  View view_;
  Alias** link_ = nullptr;  // The pointer to it in Storage::cached_, or null.
  Alias* next_ = nullptr;
  int64_t cached_version_ = 0;
  // The tape entry of the last cached value once that is evicted, and the base's tape version.
  TapeRef last_tape_;
  int64_t tape_version_ = 0;
};

}  // namespace stitchjit::capture
