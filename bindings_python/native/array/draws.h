// The shortcuts of stitchjit/random/_primitives.py. With them, a single draw makes no tensor.
#pragma once

#include "bindings_python/native/array/shortcuts.h"

namespace stitchjit::python {

std::span<const Shortcut> DrawShortcuts();

}  // namespace stitchjit::python
