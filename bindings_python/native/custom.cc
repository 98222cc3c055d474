// Custom ops, and gradients that are written in Python.
#include <bit>
#include <deque>
#include <memory>

#include "bindings_python/native/base/arguments.h"
#include "bindings_python/native/definitions.h"

namespace stitchjit::python {
namespace {

struct OpObject {
  const sj_op_definition& definition() const { return *sj_custom_op_definition(handle.get()); }

  std::shared_ptr<sj_custom_op> handle;
};

void Forget(void* object) {
  PostWithGil([](void* owned) { Py_DECREF(static_cast<PyObject*>(owned)); }, object);
}

// Checks a call that was given the object, with Forget as its deleter. Success takes a reference.
sj_error* Keeping(nb::handle object, sj_error* error) {
  if (error == nullptr) object.inc_ref();
  return error;
}

nb::list OpenPlugin(nb::handle path) {
  sj_plugin* plugin = nullptr;
  Check(sj_plugin_open(ToText(path), &plugin));
  const std::unique_ptr<sj_plugin, decltype(&sj_plugin_close)> owned(plugin, sj_plugin_close);
  nb::list ops;
  for (int64_t i = 0; sj_custom_op* const op = sj_plugin_op(plugin, i); ++i)
    ops.append(OpObject{{sj_custom_op_retain(op), sj_custom_op_release}});
  return ops;
}

nb::list Parameters(const OpObject& op) {
  nb::list list;
  for (int64_t i = 0; i < op.definition().parameter_count; ++i) {
    const auto& [name, kind, dtype, rank, flags, type_name] = op.definition().parameters[i];
    list.append(nb::make_tuple(name, kind, dtype, rank, (flags & SJ_UNSAVED) == 0,
                               type_name ? type_name : ""));
  }
  return list;
}

// Python has checked the values, and given each object as its address.
nb::list Call(const OpObject& op, const nb::list& values, nb::handle device,
              const nb::list& objects) {
  RefuseInTrace("a custom op");
  std::vector<sj_argument> arguments(op.definition().parameter_count);
  std::deque<Operand> inputs;
  std::deque<Integers> shapes;
  int64_t outputs = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const nb::object value = values[i];
    switch (op.definition().parameters[i].kind) {
      case SJ_PARAMETER_INPUT:
        arguments[i].tensor = inputs.emplace_back(value).get();
        break;
      case SJ_PARAMETER_OUTPUT:
        arguments[i].shape = value.is_none() ? nullptr : shapes.emplace_back(value).values;
        ++outputs;
        break;
      case SJ_PARAMETER_REAL:
        arguments[i].real = ToReal(value);
        break;
      case SJ_PARAMETER_OBJECT:
        arguments[i].object = std::bit_cast<void*>(nb::cast<uintptr_t>(value));
        break;
      default:
        arguments[i].integer = ToInteger(value);
    }
  }
  const nb::handle kept = objects.size() == 0 ? nb::handle() : nb::handle(objects);
  Results results(outputs);
  return results.Take(
      Keeping(kept, sj_custom_call(LabelledScope(), op.handle.get(),
                                   device.is_none() ? nullptr : ToDevice(device), arguments.data(),
                                   std::ssize(arguments), kept ? Forget : nullptr, kept.ptr(),
                                   results.at(0), outputs)));
}

nb::list ArraysOf(sj_tensor* const* handles, int64_t count) {
  nb::list arrays;
  for (int64_t i = 0; i < count; ++i)
    arrays.append(handles[i] ? NewArray(sj_tensor_retain(handles[i])) : nb::none());
  return arrays;
}

// It runs within grad, so this thread has the GIL. An exception stays set, for Check to find.
void RunGradient(const sj_backward* b) {
  sj_scope* const scope = ThreadScopes().results;
  const bool was_enabled = sj_scope_grad_enabled(scope);
  sj_scope_set_grad_enabled(scope, true);
  const bool succeeded = Catching(false, [&] {
    const nb::object found = nb::handle(static_cast<PyObject*>(b->user))(
        ArraysOf(b->output_gradients, b->output_count), ArraysOf(b->outputs, b->output_count),
        ArraysOf(b->inputs, b->input_count));
    for (int64_t i = 0; i < b->input_count; ++i) {
      const nb::object g = found[i];
      if (!g.is_none()) b->input_gradients[i] = sj_copy(b->scope, Operand(g).get());
    }
    return true;
  });
  sj_scope_set_grad_enabled(scope, was_enabled);
  if (!succeeded) b->fail(b, SJ_ERROR_INTERRUPTED, "it raised an exception");
}

nb::list CustomGradient(nb::handle given_inputs, nb::handle given_outputs, nb::handle gradient) {
  RefuseInTrace("a custom gradient, outside no_grad,");
  const Operands inputs(given_inputs);
  const Operands outputs(given_outputs);
  Results results(outputs.count());
  return results.Take(Keeping(
      gradient,
      sj_custom_gradient(LabelledScope(), inputs.data(), inputs.count(), outputs.data(),
                         outputs.count(), RunGradient, Forget, gradient.ptr(), results.at(0))));
}

// A property that is opaque to tools that trace Python, such as Dynamo. It is never freed.
nb::object NativeProperty(nb::handle type, const char* name, nb::object function) {
  const auto get = [](PyObject* self, void* getter) {
    return PyObject_CallOneArg(static_cast<PyObject*>(getter), self);
  };
  if (!PyType_Check(type.ptr())) Raise(PyExc_TypeError, "a property needs a class");
  auto* const definition =
      new PyGetSetDef{strdup(name), get, nullptr, nullptr, function.release().ptr()};
  return nb::steal(PyDescr_NewGetSet(reinterpret_cast<PyTypeObject*>(type.ptr()), definition));
}

}  // namespace

void DefineCustom(nb::module_& module) {
  nb::class_<OpObject>(module, "CustomOp")
      .def("name", [](const OpObject& op) { return op.definition().name; })
      .def("parameters", Parameters)
      .def("call", Call, nb::arg(), nb::arg().none(), nb::arg());
  module.def("open_plugin", OpenPlugin);
  module.def("custom_gradient", CustomGradient);
  module.def("native_property", NativeProperty);
}

}  // namespace stitchjit::python
