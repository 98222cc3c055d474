// The callables behind the functions that we share with NumPy. They tell a plain call from one that
// needs Python's help, at the cost of a few comparisons and no Python frame.
#pragma once

#include "bindings_python/native/base/session.h"

namespace stitchjit::python {

// The start of each such callable. Its name, docstring and signature are in `attributes`.
struct CallableObject {
  PyObject_HEAD vectorcallfunc call;
  PyObject* attributes;
  PyObject* weak_references;
};

// Makes a type of callables, whose instances start with a CallableObject and pickle by name.
// If `binds`, an instance that is an attribute of a class is a method, as a Python function is.
nb::object NewCallableType(const char* name, int size, bool binds, nb::handle base = {});
// Any fields after the CallableObject are zero. Callables are made at import, and are never freed.
nb::handle NewCallable(nb::handle type, vectorcallfunc call);

// Calls the method `_call`, which the package's Python half gives to each type.
PyObject* CallInPython(PyObject* self, PyObject* const* values, size_t count, PyObject* keywords);

// After a call that raised TypeError or OverflowError, calls the method `_recover` with the error
// and the same arguments, which lets NumPy try. Any other error stays raised.
PyObject* Recover(PyObject* self, PyObject* const* values, size_t count, PyObject* keywords);
template <vectorcallfunc kCall>
PyObject* Recovering(PyObject* self, PyObject* const* values, size_t count, PyObject* keywords) {
  PyObject* const result = kCall(self, values, count, keywords);
  return result != nullptr ? result : Recover(self, values, count, keywords);
}

// Whether the value may be another library's array, which overrides NumPy's functions.
bool MayOverride(nb::handle value);

void DefineFunction(nb::module_& module);

}  // namespace stitchjit::python
