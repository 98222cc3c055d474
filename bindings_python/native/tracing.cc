#include "bindings_python/native/tracing.h"

#include <cstring>
#include <memory>
#include <vector>

#include "bindings_python/native/arguments.h"
#include "bindings_python/native/programs.h"

namespace stitchjit::python {

int64_t open_traces = 0;
uint32_t trace_number = 0;

namespace {

// Whoever sets it keeps it alive.
thread_local PyObject* thread_tracer = nullptr;

void SetTracer(nb::handle tracer) {
  open_traces -= thread_tracer != nullptr;
  thread_tracer = tracer.is_none() ? nullptr : tracer.ptr();
  open_traces += thread_tracer != nullptr;
}

std::vector<sj_value> ToValues(const nb::list& items) {
  std::vector<sj_value> values;
  for (const nb::handle item : items) values.push_back(ToInteger(item));
  return values;
}

class BuilderObject {
 public:
  explicit BuilderObject(nb::handle device) {
    sj_builder* created = nullptr;
    Check(sj_builder_create(ToDevice(device), &created));
    builder_.reset(created);
  }

  // Each size is an integer, or the name of a dynamic one.
  sj_value Input(nb::handle name, sj_dtype dtype, const nb::list& sizes) {
    std::vector<int64_t> shape;
    std::vector<const char*> names;
    for (const nb::handle size : sizes) {
      names.push_back(nb::isinstance<nb::str>(size) ? ToText(size) : nullptr);
      shape.push_back(names.back() ? SJ_DYNAMIC : ToInteger(size));
    }
    return Checked(sj_builder_input(get(), ToText(name), dtype, shape.data(), names.data(),
                                    std::ssize(shape)));
  }

  sj_value NamedSize(nb::handle name) {
    return Checked(sj_builder_named_size(get(), ToText(name)));
  }

  // An array, integer, float, text, or list of values.
  sj_value Literal(nb::handle x) {
    if (IsArray(x)) return Checked(sj_builder_constant(get(), HandleOf(x)));
    if (nb::isinstance<nb::float_>(x)) return Checked(sj_builder_real(get(), ToReal(x)));
    if (nb::isinstance<nb::int_>(x)) return Checked(sj_builder_integer(get(), ToInteger(x)));
    if (!nb::isinstance<nb::list>(x)) return Checked(sj_builder_text(get(), ToText(x)));
    const std::vector<sj_value> items = ToValues(nb::borrow<nb::list>(x));
    return Checked(sj_builder_list(get(), items.data(), std::ssize(items)));
  }

  nb::list Append(nb::handle op, const nb::list& arguments, size_t count, nb::handle label) {
    const std::vector<sj_value> values = ToValues(arguments);
    std::vector<sj_value> results(count);
    sj_builder_set_label(get(), ToText(label));
    Checked(sj_builder_append(get(), ToText(op), values.data(), std::ssize(values), results.data(),
                              std::ssize(results)));
    nb::list list;
    for (const sj_value result : results) list.append(result);
    return list;
  }

  void Output(nb::handle name, sj_value value) { sj_builder_output(get(), ToText(name), value); }

  nb::object Finish() const {
    sj_program* program = nullptr;
    Check(sj_builder_finish(get(), &program));
    return NewProgram(program);
  }

 private:
  sj_builder* get() const { return builder_.get(); }
  sj_value Checked(sj_value value) const {
    Check(sj_builder_error(get()));
    return value;
  }

  std::unique_ptr<sj_builder, decltype(&sj_builder_destroy)> builder_{nullptr, sj_builder_destroy};
};

}  // namespace

nb::handle ThreadTracer() { return thread_tracer; }

nb::object TraceOp(const char* op, const char* kinds, PyObject* const* values) {
  nb::list list;
  for (size_t i = 0; i < std::strlen(kinds); ++i) list.append(nb::handle(values[i]));
  return ThreadTracer().attr("apply")(op, kinds, list);
}

void DefineTracing(nb::module_& module) {
  nb::class_<BuilderObject>(module, "Builder")
      .def(nb::init<nb::handle>())
      .def("input", &BuilderObject::Input)
      .def("named_size", &BuilderObject::NamedSize)
      .def("literal", &BuilderObject::Literal)
      .def("append", &BuilderObject::Append)
      .def("output", &BuilderObject::Output)
      .def("finish", &BuilderObject::Finish);
  module.def("set_tracer", SetTracer, nb::arg().none());
  module.def("tracer", [] { return Tracer() ? nb::borrow(Tracer()) : nb::none(); });
  module.def("next_trace_number", [] { return ++trace_number; });
  module.def("set_traced", [](nb::handle x, bool is_traced) {
    if (IsArray(x)) Fields(x).tracing_thread = is_traced ? PyThread_get_thread_ident() : 0;
  });
  module.def("trace_number_of", [](nb::handle x) { return IsArray(x) ? Fields(x).born_in : 0; });
}

}  // namespace stitchjit::python
