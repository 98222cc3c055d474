// stitchjit._core: the C interface for Python. Its functions take every argument, in order. The
// package's Python half gives them their public signatures and documents them.
//
// base/ converts values between Python and C. array/ builds on that for the calls that must be
// fastest: operators, subscripts and ufuncs. This folder binds the rest of the C interface.
#include "bindings_python/native/array/elementwise.h"
#include "bindings_python/native/array/function.h"
#include "bindings_python/native/array/sharing.h"
#include "bindings_python/native/array/type.h"
#include "bindings_python/native/base/layouts.h"
#include "bindings_python/native/base/tracing.h"
#include "bindings_python/native/definitions.h"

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
  DefineLoops(module);
  DefineTracing(module);
}
