// The buffer protocol, through which NumPy and others share an array's memory.
#pragma once

#include "bindings_python/native/base/session.h"

namespace stitchjit::python {

int GetBuffer(PyObject* self, Py_buffer* view, int flags);
void ReleaseBuffer(PyObject* self, Py_buffer* view);

void DefineSharing(nb::module_& module);

}  // namespace stitchjit::python
