// The type stitchjit.Array, with its operators and properties. The package's Python half adds the
// methods. It is a plain CPython type, so an operator needs no dispatch, and gives the cycle
// collector no work.
#pragma once

#include "bindings_python/native/base/session.h"

namespace stitchjit::python {

void DefineArray(nb::module_& module);

}  // namespace stitchjit::python
