// Reads and writes a small part of a computed array where it lies in memory, as NumPy would.
//
// Each function either does all that the general path would do, or does nothing and says so. That
// happens if the array is not at hand, is on the tape or a GPU, or if the index is in error. A
// write also needs the only reference to the array's value, so that nothing can see that value
// change.
#pragma once

#include "capture/handles/storage.h"
#include "capture/tiers/elements.h"

namespace stitchjit::capture {

class DirectAccess {
 public:
  // The index has a position for each axis. `host` is the first CPU of the caller's context.
  static bool Load(const Handle& handle, const Place& host, ir::Integers index, Element& element);
  static bool Store(Handle& handle, const Place& host, ir::Integers index, Element& element);
  // Assigns to the part of the alias's base that `target` shows, of kAtOnceElements at most.
  static bool Write(Alias& alias, const Window& target, const Handle& values, bool with_tape);

  // Call when an access has to take the general path. An array that keeps being out of reach is
  // computed, in a buffer of its own; see NoteDelay in capture/sync/cuts.h.
  static void NoteDelay(const Handle& handle, Reach reach, int delay);

 private:
  static Reach Overwrite(Alias& alias, auto write);
};

}  // namespace stitchjit::capture
