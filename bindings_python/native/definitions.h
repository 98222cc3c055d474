// The parts of the module that nothing else uses.
#pragma once

#include "bindings_python/native/base/session.h"

namespace stitchjit::python {

void DefineOps(nb::module_& module);
void DefineExchange(nb::module_& module);
void DefinePrograms(nb::module_& module);
void DefineLoops(nb::module_& module);
void DefineCustom(nb::module_& module);
void DefineTraining(nb::module_& module);
void DefineDistributed(nb::module_& module);

}  // namespace stitchjit::python
