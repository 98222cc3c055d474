#include "bindings_python/native/array/function.h"

#include <structmember.h>

#include <algorithm>
#include <span>

#include "bindings_python/native/array/copies.h"
#include "bindings_python/native/array/draws.h"
#include "bindings_python/native/array/shortcuts.h"
#include "bindings_python/native/base/array.h"
#include "bindings_python/native/base/tracing.h"

namespace stitchjit::python {
namespace {

constexpr size_t kMostArguments = 4;  // Of a fast path's op.

// Null if the function has none.
const Shortcut* FindShortcut(std::string_view name) {
  for (const auto table : {ArrayShortcuts(), DrawShortcuts()}) {
    const auto found = std::ranges::find(table, name, &Shortcut::name);
    if (found != table.end()) return &*found;
  }
  return nullptr;
}

// An argument of a fast path's op.
struct Parameter {
  PyObject* keyword;  // The function's name for it.
  PyObject* value;    // The default, or null if there is none.
  PyObject* types;    // A tuple of the exact types that the op may be given, or null for any.
};

// A Python function, and perhaps a shortcut, and a fast path: a native op that simple calls go
// straight to.
struct FunctionObject {
  CallableObject base;
  PyObject* plain;
  bool delegates;  // Whether another library's array may take over the call.
  const Shortcut* shortcut;
  PyObject* op;
  Parameter parameters[kMostArguments];
  size_t count;
  size_t positional;     // How many leading parameters the op and the function have in common.
  sj_dtype first_dtype;  // If set, the first argument must be an array of this or a later dtype.
};

PyTypeObject* ndarray_type = nullptr;
PyObject* array_ufunc_name = nullptr;
PyObject* array_function_name = nullptr;
PyObject* dtype_name = nullptr;

std::span<PyObject* const> Items(PyObject* sequence) {
  if (sequence == nullptr) return {};
  return {PySequence_Fast_ITEMS(sequence), static_cast<size_t>(Py_SIZE(sequence))};
}

bool AnyMayOverride(std::span<PyObject* const> values) {
  return std::ranges::any_of(values, [](PyObject* x) { return !IsArray(x) && MayOverride(x); });
}

bool Takes(const Parameter& parameter, PyObject* value) {
  if (parameter.types == nullptr) return true;
  const auto types = Items(parameter.types);
  return std::ranges::find(types, reinterpret_cast<PyObject*>(Py_TYPE(value))) != types.end();
}

// Puts the op's arguments in order. Returns false if the call needs the Python function.
bool Arrange(const FunctionObject& function, PyObject* const* values, size_t count,
             PyObject* keywords, PyObject** arguments) {
  if (count == 0 || count > function.positional) return false;
  if (function.first_dtype != SJ_NO_DTYPE &&
      (!IsArray(values[0]) || sj_tensor_dtype(HandleOf(values[0])) < function.first_dtype)) {
    return false;
  }
  const auto names = Items(keywords);
  size_t named = 0;
  for (size_t i = 0; i < function.count; ++i) {
    const Parameter& parameter = function.parameters[i];
    PyObject* given = i < count ? values[i] : nullptr;
    for (size_t k = 0; given == nullptr && k < names.size(); ++k) {
      if (names[k] != parameter.keyword) continue;  // Names are interned.
      given = values[count + k];
      ++named;
    }
    if (given != nullptr ? !Takes(parameter, given) : parameter.value == nullptr) return false;
    arguments[i] = given != nullptr ? given : parameter.value;
  }
  return named == names.size();
}

// `count` includes the arguments that have keywords.
bool Suits(const Shortcut& shortcut, size_t count, PyObject* keywords) {
  if (keywords == nullptr) return count > 0;
  const auto names = Items(keywords);
  return shortcut.takes_dtype && count == 2 && names.size() == 1 && names[0] == dtype_name;
}

PyObject* CallFunction(PyObject* self, PyObject* const* given, size_t count, PyObject* keywords) {
  const auto& function = *reinterpret_cast<FunctionObject*>(self);
  const std::span values(given, PyVectorcall_NARGS(count) + Items(keywords).size());
  if (function.shortcut && Suits(*function.shortcut, values.size(), keywords) && !Tracer()) {
    PyObject* const result = CatchingObject([&] { return function.shortcut->call(values); });
    if (result != nullptr || PyErr_Occurred()) return result;
  }
  const bool joins =
      !values.empty() && (PyList_CheckExact(values[0]) || PyTuple_CheckExact(values[0]));
  if (function.delegates && (AnyMayOverride(values) || (joins && AnyMayOverride(Items(values[0])))))
    return CallInPython(self, given, count, keywords);
  PyObject* arguments[kMostArguments];
  if (Arrange(function, given, PyVectorcall_NARGS(count), keywords, arguments))
    return PyObject_Vectorcall(function.op, arguments, function.count, nullptr);
  return PyObject_Vectorcall(function.plain, given, count, keywords);
}

// Keeps its references for the life of the process.
void SetFastPath(nb::handle self, nb::object op, const nb::tuple& parameters, size_t positional,
                 sj_dtype first_dtype) {
  if (PyVectorcall_Function(self.ptr()) != Recovering<CallFunction>)
    Raise(PyExc_TypeError, "needs a Function");
  if (parameters.size() > kMostArguments) Raise(PyExc_ValueError, "too many parameters");
  auto& function = *reinterpret_cast<FunctionObject*>(self.ptr());
  const auto keep = [](nb::object x) { return x.is(Py_Ellipsis) ? nullptr : x.release().ptr(); };
  function.op = op.release().ptr();
  function.count = 0;
  for (const nb::handle parameter : parameters)
    function.parameters[function.count++] = {keep(parameter[0]), keep(parameter[1]),
                                             keep(parameter[2])};
  function.positional = positional;
  function.first_dtype = first_dtype;
}

PyObject* BindAsMethod(PyObject* self, PyObject* instance, PyObject*) {
  return instance == nullptr || instance == Py_None ? Py_NewRef(self)
                                                    : PyMethod_New(self, instance);
}

PyObject* NeverBind(PyObject* self, PyObject*, PyObject*) { return Py_NewRef(self); }

PyObject* NameForPickle(PyObject* self, PyObject*) {
  return PyObject_GetAttrString(self, "__name__");
}

}  // namespace

nb::object NewCallableType(const char* name, int size, bool binds, nb::handle base) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(CallableObject, call), READONLY, nullptr},
      {"__dictoffset__", T_PYSSIZET, offsetof(CallableObject, attributes), READONLY, nullptr},
      {"__weaklistoffset__", T_PYSSIZET, offsetof(CallableObject, weak_references), READONLY,
       nullptr},
      {}};
  static PyGetSetDef properties[] = {
      {"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}, {}};
  static PyMethodDef methods[] = {{"__reduce__", NameForPickle, METH_NOARGS, nullptr}, {}};
  PyType_Slot slots[] = {
      {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
      {Py_tp_descr_get, reinterpret_cast<void*>(binds ? BindAsMethod : NeverBind)},
      {Py_tp_members, members},
      {Py_tp_getset, properties},
      {Py_tp_methods, methods},
      {}};
  unsigned int flags =
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION;
  if (binds) flags |= Py_TPFLAGS_METHOD_DESCRIPTOR | Py_TPFLAGS_BASETYPE;
  PyType_Spec spec = {name, size, 0, flags, slots};
  return Adopt(PyType_FromSpecWithBases(&spec, base.ptr()));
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

PyObject* Recover(PyObject* self, PyObject* const* values, size_t count, PyObject* keywords) {
  if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_OverflowError))
    return nullptr;
  return CatchingObject([&] {
    const nb::python_error error;
    const nb::object method = nb::handle(self).attr("_recover");
    const nb::object with_error = Adopt(PyMethod_New(method.ptr(), error.value().ptr()));
    return Adopt(PyObject_Vectorcall(with_error.ptr(), values, count, keywords));
  });
}

bool MayOverride(nb::handle value) {
  PyTypeObject* const type = Py_TYPE(value.ptr());
  // A static type with no subscripts, such as int, float or that of None, is no array.
  if (IsArray(value) || type == &PyTuple_Type || type == ndarray_type ||
      (type->tp_as_mapping == nullptr && !PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE))) {
    return false;
  }
  return _PyType_Lookup(type, array_ufunc_name) != nullptr ||
         _PyType_Lookup(type, array_function_name) != nullptr;
}

void DefineFunction(nb::module_& module) {
  ndarray_type = NumpyType("ndarray");
  array_ufunc_name = PyUnicode_InternFromString("__array_ufunc__");
  array_function_name = PyUnicode_InternFromString("__array_function__");
  dtype_name = PyUnicode_InternFromString("dtype");
  const nb::handle type =
      NewCallableType("stitchjit._core.Function", sizeof(FunctionObject), true).release();
  const nb::handle builtin =
      NewCallableType("stitchjit._core.Builtin", sizeof(FunctionObject), false, type).release();
  module.attr("Function") = type;
  module.def("new_function", [=](nb::object plain, const char* name, bool delegates, bool binds) {
    const nb::handle self = NewCallable(binds ? type : builtin, Recovering<CallFunction>);
    auto& function = *reinterpret_cast<FunctionObject*>(self.ptr());
    function.plain = plain.release().ptr();
    function.delegates = delegates;
    function.shortcut = FindShortcut(name);
    return nb::borrow(self);
  });
  module.def(
      "copy_quickly",
      [](nb::handle object, bool commits) {
        const nb::object copy = CopyQuickly(object, commits);
        return copy ? copy : nb::none();
      },
      nb::arg().none(), nb::arg());
  module.def("set_fast_path", SetFastPath);
}

}  // namespace stitchjit::python
