// The buffer protocol, through which NumPy and others share an array's memory.
#pragma once

#include <string_view>

#include "bindings_python/native/base/session.h"

namespace stitchjit::python {

// For the buffer protocol's format of an element in this machine's byte order.
sj_dtype DtypeOfFormat(std::string_view format);

int GetBuffer(PyObject* self, Py_buffer* view, int flags);
void ReleaseBuffer(PyObject* self, Py_buffer* view);

void DefineSharing(nb::module_& module);

}  // namespace stitchjit::python
