// The quick ways in and out for the commonest Python objects. Each gives a null object for any
// other, which the package's Python half then converts.
#pragma once

#include "bindings_python/native/base/session.h"

namespace stitchjit::python {

// Takes a small dense ndarray, or nested lists of bools and 64-bit numbers. The copy is on the
// default device if `commits` is set, and is otherwise uncommitted.
nb::object CopyQuickly(nb::handle object, bool commits, sj_dtype dtype = SJ_NO_DTYPE);
// Takes a small array of bools, integers, float32 or float64.
nb::object ToLists(nb::handle array);

}  // namespace stitchjit::python
