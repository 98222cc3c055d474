// While a thread traces a function, its op calls are redirected to its tracer, a Python object.
// The tracer makes each call itself, with tracing off, and appends the call to a program.
#pragma once

#include "bindings_python/native/base/session.h"

namespace stitchjit::python {

// The number of threads that are tracing.
extern int64_t open_traces;
// The number of the most recent trace or loop's body, counting from 1.
extern uint32_t trace_number;

// While this thread records the body of a loop once, the trace_number that the body began. Else 0.
extern thread_local constinit uint32_t recorded_body;

// Null if this thread is not tracing.
nb::handle ThreadTracer();
inline nb::handle Tracer() { return open_traces == 0 ? nb::handle() : ThreadTracer(); }

// `kinds` has a letter for each value; see arguments.h.
nb::object TraceOp(const char* op, const char* kinds, PyObject* const* values);

// Throws if the array's values depend on the inputs of this thread's trace.
inline void RequireValues(nb::handle array) {
  if (const nb::handle tracer = Tracer()) tracer.attr("read")(array);
}
// Throws if this thread is tracing.
inline void RefuseInTrace(const char* what) {
  if (const nb::handle tracer = Tracer()) tracer.attr("refuse")(what);
}

void DefineTracing(nb::module_& module);

}  // namespace stitchjit::python
