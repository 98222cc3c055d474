// stitchjit._core: the C interface for Python. Its functions take every argument, in order. The
// package's Python half gives them their public signatures and documents them.
#include "bindings_python/native/array.h"
#include "bindings_python/native/definitions.h"
#include "bindings_python/native/elementwise.h"
#include "bindings_python/native/function.h"
#include "bindings_python/native/layouts.h"
#include "bindings_python/native/programs.h"
#include "bindings_python/native/sharing.h"
#include "bindings_python/native/tracing.h"

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_core, module) {
  using namespace stitchjit::python;
  nb::set_leak_warnings(false);  // Arrays and generators may outlive the interpreter's cleanup.
  DefineSession(module);
  DefineArray(module);
  DefineFunction(module);
  DefineElementwise(module);
  DefineOps(module);
  DefineLayouts(module);
  DefineSharing(module);
  DefineExchange(module);
  DefineTraining(module);
  DefineDistributed(module);
  DefineCustom(module);
  DefinePrograms(module);
  DefineTracing(module);
}
