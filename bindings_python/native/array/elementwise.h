// The ops that programs call most. CPython calls them directly, with no Python wrapper.
#pragma once

#include "bindings_python/native/base/session.h"

namespace stitchjit::python {

using UnaryOp = sj_tensor*(sj_scope*, const sj_tensor*);
using BinaryOp = sj_tensor*(sj_scope*, const sj_tensor*, const sj_tensor*);

// What to do with an operand of a type that may have operators of its own.
enum class Foreign : uint8_t {
  kConvert,
  kDecline,  // Leave it to its own library, or return NotImplemented.
};

nb::object ApplyUnary(UnaryOp* op, nb::handle x);
nb::object ApplyBinary(BinaryOp* op, nb::handle a, nb::handle b, Foreign foreign);
// An operator such as ==. As in NumPy, it takes any object, such as None or a list of strings.
nb::object ApplyComparison(BinaryOp* op, nb::handle array, nb::handle other);

// Makes the type Ufunc, and the module stitchjit._elementwise of its instances. The package's
// Python half adds their methods.
void DefineElementwise(nb::module_& core);

}  // namespace stitchjit::python
