#include "bindings_python/native/base/tracing.h"

#include <cstring>

namespace stitchjit::python {

int64_t open_traces = 0;
uint32_t trace_number = 0;
thread_local constinit uint32_t recorded_body = 0;

namespace {

// Borrowed: the caller of SetTracer keeps the tracer alive.
thread_local PyObject* thread_tracer = nullptr;

void SetTracer(nb::handle tracer) {
  open_traces -= thread_tracer != nullptr;
  thread_tracer = tracer.is_none() ? nullptr : tracer.ptr();
  open_traces += thread_tracer != nullptr;
}

}  // namespace

nb::handle ThreadTracer() { return thread_tracer; }

nb::object TraceOp(const char* op, const char* kinds, PyObject* const* values) {
  nb::list list;
  for (size_t i = 0; i < std::strlen(kinds); ++i) list.append(nb::handle(values[i]));
  return ThreadTracer().attr("apply")(op, kinds, list);
}

void DefineTracing(nb::module_& module) {
  module.def("set_tracer", SetTracer, nb::arg().none());
  module.def("tracer", [] { return Tracer() ? nb::borrow(Tracer()) : nb::none(); });
  module.def("next_trace_number", [] { return ++trace_number; });
}

}  // namespace stitchjit::python
