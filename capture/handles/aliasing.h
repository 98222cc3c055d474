// Handles that see each other's writes, built on immutable values.
//
// Aliases share a Storage, which holds the current value of their base. Reading one applies its
// view to that value, and the handle caches the result. A write gives the storage a new value and
// empties every cache, so no alias keeps an old value alive.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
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
  // A quicker NewView for integers, slices, new axes and an ellipsis. Null for any other
  // subscripts, and if the view would be empty or an error.
  Handle* NewIndexed(absl::Span<const Subscript> subscripts, bool with_tape);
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
  StridedLayout InMemory() const;  // As View::InMemory.
  const Storage& storage() const { return *storage_; }
  bool is_read_only() const { return is_read_only_; }
  void MakeReadOnly() { is_read_only_ = true; }  // Before other threads have the handle.

 private:
  friend class DirectAccess;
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
  // The same for parent[subscripts]. Most such views are only read, and never need an index map.
  Alias(Handle& handle, Storage* storage, View&& parent, absl::Span<const Subscript> subscripts,
        const Window& window)
      : handle_(handle),
        storage_(storage),
        view_(std::move(parent)),
        unapplied_(subscripts.begin(), subscripts.end()),
        window_(window) {}

  // The same for a small window of a base that is at hand. `any` is any view of that base.
  Alias(Handle& handle, Storage* storage, const View& any, Window&& window)
      : handle_(handle),
        storage_(storage),
        is_window_(true),
        lacks_map_(true),
        view_(any),
        window_(std::move(window)) {}

  // Two forms of the same view, each made on first use. Hold the storage's lock.
  const View& LockedView() const;
  const Window& LockedWindow() const { return window_ ? *window_ : MakeWindow(); }
  const Window& MakeWindow() const;
  bool is_known_as_identity() const {
    return !is_window_ && unapplied_.empty() && view_.is_identity();
  }

  // For NewView and NewIndexed.
  template <typename... Shown>
  Handle* TryAddView(Tensor value, int64_t version, bool repeats, bool with_tape, Shown&&... shown);
  Handle* LockedNewWindow(Window&& window);
  Handle* NewRecorded(absl::Span<const Subscript> subscripts, const Window& window, bool with_tape);

  // For Handle.
  Tensor Cached();  // The elements are invalid while they are in shared memory.
  Tensor Peek();    // The same, but it may leave the cache empty.
  Tensor Read(BorrowedOperands* borrowed);
  Tensor Exchange(Tensor value);
  void Hold() const;

  void RequireWritable() const;
  Snapshot TakeSnapshot();
  // Null unless the alias is a window, and the base is at hand.
  Tensor AsWindow() const;
  bool TryWriteDirectly(absl::Span<const Subscript> subscripts, const Handle& values,
                        bool with_tape);
  void Write(absl::Span<const Subscript> subscripts, const Tensor& values, bool with_tape);

  Handle& handle_;
  Storage* const storage_;  // Deleted by its last alias.
  bool is_read_only_ = false;
  bool is_detached_ = false;  // Made with gradients off, from a base on the tape.

  // Guarded by the storage's lock.
  bool is_window_ = false;          // Its value is a window whenever the base is at hand.
  mutable bool lacks_map_ = false;  // The map of `view_` has yet to be made from the window.
  mutable View view_;
  mutable absl::InlinedVector<Subscript, 2> unapplied_;  // To the map of `view_`.
  mutable std::optional<Window> window_;
  Alias** link_ = nullptr;  // The pointer to it in Storage::cached_, or null.
  Alias* next_ = nullptr;
  int64_t cached_version_ = 0;
  // The tape entry of the last cached value once that is evicted, and the base's tape version.
  TapeRef last_tape_;
  int64_t tape_version_ = 0;
};

}  // namespace stitchjit::capture
