#include "bindings_python/native/function.h"

#include <structmember.h>

#include <algorithm>
#include <span>

#include "bindings_python/native/array.h"

namespace stitchjit::python {
namespace {

constexpr Py_ssize_t kMostArguments = 4;  // Of a shortcut's op.

// A Python function, and perhaps a shortcut: the native op that is all that a simple call runs.
struct FunctionObject {
  CallableObject base;
  PyObject* plain;
  PyObject* op;
  PyObject* keywords;     // For each of the op's arguments, the function's name for it.
  PyObject* defaults;     // Of the op's last arguments.
  Py_ssize_t positional;  // So many of the op's first arguments are the function's too.
};

PyTypeObject* ndarray_type = nullptr;
PyObject* array_ufunc_name = nullptr;
PyObject* array_function_name = nullptr;

std::span<PyObject* const> Items(PyObject* sequence) {
  if (sequence == nullptr) return {};
  return {PySequence_Fast_ITEMS(sequence), static_cast<size_t>(Py_SIZE(sequence))};
}

bool AnyMayOverride(std::span<PyObject* const> values) {
  return std::ranges::any_of(values, MayOverride);
}

// Puts the op's arguments in order. Returns false if the call needs the Python function.
bool Arrange(const FunctionObject& function, std::span<PyObject* const> values, PyObject* keywords,
             PyObject** arguments) {
  const auto names = Items(function.keywords);
  const auto defaults = Items(function.defaults);
  const size_t count = values.size() - Items(keywords).size();
  const size_t required = names.size() - defaults.size();
  if (count < required || count > static_cast<size_t>(function.positional)) return false;
  for (size_t i = 0; i < names.size(); ++i)
    arguments[i] = i < count ? values[i] : defaults[i - required];
  size_t next = count;
  for (PyObject* const keyword : Items(keywords)) {
    const auto found = std::ranges::find(names.subspan(count), keyword);  // Names are interned.
    if (found == names.end()) return false;
    arguments[found - names.begin()] = values[next++];
  }
  return true;
}

PyObject* CallFunction(PyObject* self, PyObject* const* given, size_t count, PyObject* keywords) {
  const auto& function = *reinterpret_cast<FunctionObject*>(self);
  const std::span values(given, PyVectorcall_NARGS(count) + Items(keywords).size());
  const bool joins =
      !values.empty() && (PyList_CheckExact(values[0]) || PyTuple_CheckExact(values[0]));
  if (AnyMayOverride(values) || (joins && AnyMayOverride(Items(values[0]))))
    return CallInPython(self, given, count, keywords);
  PyObject* arguments[kMostArguments];
  if (function.op != nullptr && Arrange(function, values, keywords, arguments))
    return PyObject_Vectorcall(function.op, arguments, Py_SIZE(function.keywords), nullptr);
  return PyObject_Vectorcall(function.plain, given, count, keywords);
}

PyObject* BindAsMethod(PyObject* self, PyObject* instance, PyObject*) {
  return instance == nullptr || instance == Py_None ? Py_NewRef(self)
                                                    : PyMethod_New(self, instance);
}

PyObject* NameForPickle(PyObject* self, PyObject*) {
  return PyObject_GetAttrString(self, "__name__");
}

}  // namespace

nb::object NewCallableType(const char* name, int size, descrgetfunc bind, unsigned int flags) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(CallableObject, call), READONLY, nullptr},
      {"__dictoffset__", T_PYSSIZET, offsetof(CallableObject, attributes), READONLY, nullptr},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(CallableObject, weak_references), READONLY,
       nullptr},
      {}};
  static PyGetSetDef properties[] = {
      {"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}, {}};
  static PyMethodDef methods[] = {{"__reduce__", NameForPickle, METH_NOARGS, nullptr}, {}};
  PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                         {Py_tp_descr_get, reinterpret_cast<void*>(bind)},
                         {Py_tp_members, members},
                         {Py_tp_getset, properties},
                         {Py_tp_methods, methods},
                         {}};
  flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION;
  PyType_Spec spec = {name, size, 0, flags, slots};
  const nb::object type = nb::steal(PyType_FromSpec(&spec));
  if (!type) throw nb::python_error();
  return type;
}

nb::handle NewCallable(nb::handle type, vectorcallfunc call) {
  PyObject* const self = PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0);
  if (self == nullptr) throw nb::python_error();
  reinterpret_cast<CallableObject*>(self)->call = call;
  return self;
}

PyObject* CallInPython(PyObject* self, PyObject* const* values, size_t count, PyObject* keywords) {
  static PyObject* const name = PyUnicode_InternFromString("_call");
  const nb::object method = nb::steal(PyObject_GetAttr(self, name));
  return method ? PyObject_Vectorcall(method.ptr(), values, count, keywords) : nullptr;
}

bool MayOverride(nb::handle value) {
  PyTypeObject* const type = Py_TYPE(value.ptr());
  // A static type with no subscripts, such as int, float or that of None, is no array.
  if (type == array_type || type == &PyTuple_Type || type == ndarray_type ||
      (type->tp_as_mapping == nullptr && !PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE))) {
    return false;
  }
  return _PyType_Lookup(type, array_ufunc_name) != nullptr ||
         _PyType_Lookup(type, array_function_name) != nullptr;
}

void DefineFunction(nb::module_& module) {
  ndarray_type = reinterpret_cast<PyTypeObject*>(
      nb::object(nb::module_::import_("numpy").attr("ndarray")).release().ptr());
  array_ufunc_name = PyUnicode_InternFromString("__array_ufunc__");
  array_function_name = PyUnicode_InternFromString("__array_function__");
  const nb::handle type = NewCallableType("stitchjit._core.Function", sizeof(FunctionObject),
                                          BindAsMethod, Py_TPFLAGS_METHOD_DESCRIPTOR)
                              .release();
  module.attr("Function") = type;
  module.def(
      "new_function",
      [type](nb::object plain, nb::object op, nb::tuple keywords, nb::tuple defaults,
             Py_ssize_t positional) {
        const Py_ssize_t count = Py_SIZE(keywords.ptr());
        if (count > kMostArguments || Py_SIZE(defaults.ptr()) > count || positional > count)
          Raise(PyExc_ValueError, "new_function: too many arguments for a shortcut");
        const nb::handle self = NewCallable(type, CallFunction);
        auto& function = *reinterpret_cast<FunctionObject*>(self.ptr());
        function.plain = plain.release().ptr();
        function.op = op.is_none() ? nullptr : op.release().ptr();
        function.keywords = keywords.release().ptr();
        function.defaults = defaults.release().ptr();
        function.positional = positional;
        return nb::borrow(self);
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace stitchjit::python
