// Reads and writes a small part of a computed array where it lies in memory, as NumPy would.
//
// Each function either does all that the general path would do, or does nothing and says so. That
// happens if the array is not at hand, is on the tape or a GPU, or if the index is in error. A
// write also needs the only reference to the array's value, so that nothing can see that value
// change.
#pragma once

#include <optional>

#include "capture/handles/aliasing.h"
#include "capture/tiers/elements.h"

namespace stitchjit::capture {

class DirectAccess {
 public:
  // The index has a position for each axis. `host` is the first CPU of the caller's context.
  static std::optional<Element> Load(const Handle& handle, const Place& host, ir::Integers index);
  static bool Store(Handle& handle, const Place& host, ir::Integers index, Element value);

  // A new handle to the view handle[subscripts], or null.
  static Handle* NewWindow(Handle& handle, const Context& context,
                           absl::Span<const Subscript> subscripts);
  // Assigns to the part of the alias's base that `target` shows.
  static bool Write(Alias& alias, const Window& target, const Handle& values, bool with_tape);

 private:
  enum class Reach : uint8_t { kNow, kLater, kNever };

  static Reach ReachOf(const Storage& storage, const Context& context);
  static Reach Overwrite(Storage& storage, const Context& context, auto write);
  static void NoteDelay(const Handle& handle, Reach reach, int delay);
};

}  // namespace stitchjit::capture
