// x[key] and x[key] = values, as CPython calls them.
#pragma once

#include "bindings_python/native/base/session.h"

namespace stitchjit::python {

PyObject* GetItem(PyObject* self, PyObject* key);
int SetItem(PyObject* self, PyObject* key, PyObject* values);

// Iterates along the first axis, which the array must have.
nb::object NewIterator(PyObject* array);
void DefineIterator();

}  // namespace stitchjit::python
