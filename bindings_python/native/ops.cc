#include "bindings_python/native/base/arguments.h"
#include "bindings_python/native/definitions.h"
#include "schema/adapters.h"

namespace stitchjit::python {
namespace {

template <auto kExplain>
nb::object Explain(nb::handle arrays) {
  const Operands list(arrays);
  sj_string* text = nullptr;
  Check(kExplain(list.data(), list.count(), &text));
  return TakeText(text);
}

}  // namespace

void DefineOps(nb::module_& module) {
#include "schema/python.inc"

  module.def("assign", [](nb::handle target, nb::handle value) {
    if (Tracer()) return void(Tracer().attr("assign")(target, value));
    ForgetValue(target);
    Check(sj_tensor_assign(Operand(target).get(), Operand(value).get()));
  });
  module.def("evaluate", [](nb::handle arrays) {
    if (Tracer()) return;
    const Operands list(arrays);
    Check(sj_evaluate(list.data(), list.count()));
  });
  module.def("raise_if_failed", [](nb::handle x) { Check(sj_tensor_error(Operand(x).get())); });
  module.def("wait", [](nb::handle x) { Check(sj_tensor_wait(Operand(x).get())); });
  // A trace or a loop's body has no values to wait for, so its errors are found when it runs.
  module.def("settled", [](nb::handle x) {
    if (!Tracer() && recorded_body == 0) Check(sj_tensor_wait(Operand(x).get()));
    return x;
  });
  module.def("explain", Explain<sj_explain>);
  module.def("explain_dot", Explain<sj_explain_dot>);
}

}  // namespace stitchjit::python
