// The order in which NumPy would lay a result's axes out in memory. Kernels need not use it, but it
// decides whether a later reshape is a view or a copy.
#pragma once

#include <span>

#include "bindings_python/native/base/array.h"

namespace stitchjit::python {

inline bool IsPermuted(nb::handle value) { return IsArray(value) && Fields(value).is_permuted; }

bool IsContiguous(nb::handle array);

// The result of an elementwise op, with its axes in the order that the operands' have.
nb::object InOrderOf(nb::object result, std::span<PyObject* const> operands);
// The same for a copy of another library's array.
nb::object InOrderOf(nb::object copy, std::span<const int64_t> strides);

// Sets the flags of `result` if it is a view of `source`. A view with no axes is a mutable array,
// not a scalar.
nb::object AsViewOf(nb::object result, nb::handle source, bool may_permute);

void DefineLayouts(nb::module_& module);

}  // namespace stitchjit::python
