// Reads and writes a small part of a computed array where it lies in memory, as NumPy would.
//
// Each function either does all that the general path would do, or does nothing and says so. That
// happens if the array is not at hand, is on the tape or a GPU, or if the index is in error. A
// write also needs the only reference to the array's value, so that nothing can see that value
// change. `host` is the first CPU of the caller's context.
#pragma once

#include "capture/handles/storage.h"
#include "capture/tiers/complex_shortcuts.h"

namespace stitchjit::capture {

class DirectAccess {
 public:
  // The handle is real, and the index has a position for each axis.
  static bool Load(const Handle& handle, const Place& host, ir::Integers index, Element& element);
  static bool Store(Handle& handle, const Place& host, ir::Integers index, Element& element);

  // Sets a new operand to the handle's value.
  static bool Borrow(const Handle& handle, const Place& host, Operand& operand);
  // handle[...] = op(handle, other), for an elementwise op that keeps the dtype and the shape.
  static bool Update(Handle& handle, Place& host, Op op, Operand& other);
  // handle[indices] = values, for a vector or with a mask.
  static bool Put(Handle& handle, const Place& host, const Handle& indices, const Handle& values);
  // Assigns to the part of the alias's base that `target` shows, of kAtOnceElements at most.
  static bool Write(Alias& alias, const Place& host, const Window& target, const Handle& values,
                    bool with_tape);

  // The same for complex handles. The other operand may be real.
  static bool LoadParts(const Handle& handle, const Place& host, ir::Integers index,
                        ComplexElement& element);
  static bool StoreParts(Handle& handle, const Place& host, ir::Integers index,
                         ComplexElement& element);
  static bool BorrowParts(const Handle& handle, const Place& host, ComplexOperand& operand);
  static bool UpdateParts(Handle& handle, Place& host, Op op, ComplexOperand& other);
  static bool WriteParts(Alias& alias, const Place& host, const Window& target,
                         const Handle& values);

  // Call when an access has to take the general path. An array that keeps being out of reach is
  // computed, in a buffer of its own; see NoteDelay in capture/sync/cuts.h. Returns whether that
  // has just happened. Try again then, because a recorded write would put it out of reach again.
  static bool NoteDelay(const Handle& handle, Reach reach, int delay);

 private:
  static bool ReadParts(const Handle& handle, const Place& host, auto read);
  static bool Overwrite(Alias& alias, const Place& host, auto write);
  static bool Overwrite(Handle& handle, const Place& host, auto write);
};

}  // namespace stitchjit::capture
