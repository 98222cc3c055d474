#include "bindings_python/native/array/type.h"

#include <structmember.h>

#include <algorithm>

#include "bindings_python/native/array/elementwise.h"
#include "bindings_python/native/array/scalars.h"
#include "bindings_python/native/array/sharing.h"
#include "bindings_python/native/array/subscripts.h"
#include "bindings_python/native/base/arguments.h"

namespace stitchjit::python {

namespace {

nb::tuple ShapeOf(const sj_tensor* handle) {
  int64_t sizes[SJ_MAX_RANK];
  const int64_t rank = sj_tensor_shape(handle, sizes, SJ_MAX_RANK);
  const auto shape = nb::steal<nb::tuple>(PyTuple_New(rank));
  if (!shape) throw nb::python_error();
  for (int64_t axis = 0; axis < rank; ++axis) {
    PyTuple_SET_ITEM(shape.ptr(), axis, nb::int_(sizes[axis]).release().ptr());
  }
  return shape;
}

// NumPy's order for casting in place: a result may become any dtype of its kind or a later one.
int KindOf(sj_dtype dtype) {
  if (dtype >= SJ_FLOAT16) return dtype >= SJ_COMPLEX64 ? 4 : 3;
  return dtype == SJ_BOOL ? 0 : dtype >= SJ_UINT8 ? 1 : 2;
}

template <BinaryOp* kOp>
PyObject* Operator(PyObject* a, PyObject* b) {
  return CatchingObject([&] {
    if (nb::object result = TryUfunc<kOp>(a, b)) return result;
    return ApplyBinary(kOp, a, b, Foreign::kDecline);
  });
}

// `[0] * n` repeats the list if n is a scalar. Python does that when this operator declines.
PyObject* Multiply(PyObject* a, PyObject* b) {
  const auto repeats = [](PyObject* items, PyObject* count) {
    return (PyList_Check(items) || PyTuple_Check(items)) && IsArray(count) && IsScalarValue(count);
  };
  return repeats(a, b) || repeats(b, a) ? Py_NewRef(Py_NotImplemented)
                                        : Operator<sj_multiply>(a, b);
}

bool HaveOneShape(const sj_tensor* a, const sj_tensor* b) {
  int64_t first[SJ_MAX_RANK];
  int64_t second[SJ_MAX_RANK];
  return std::equal(first, first + sj_tensor_shape(a, first, SJ_MAX_RANK), second,
                    second + sj_tensor_shape(b, second, SJ_MAX_RANK));
}

void RequireFit(nb::handle result, nb::handle array) {
  if (KindOf(sj_tensor_dtype(HandleOf(result))) > KindOf(sj_tensor_dtype(HandleOf(array)))) {
    Raise(PyExc_TypeError,
          nb::str("cannot store a result of {} in an array of {} in place; use x = x + y or astype")
              .format(result.attr("dtype"), array.attr("dtype"))
              .c_str());
  }
  if (!HaveOneShape(HandleOf(result), HandleOf(array))) {
    Raise(PyExc_ValueError,
          nb::str("cannot store a result of shape {} in an array of shape {} in place")
              .format(ShapeOf(HandleOf(result)), ShapeOf(HandleOf(array)))
              .c_str());
  }
}

// Where this declines, Python falls back on the plain operator.
template <BinaryOp* kOp>
PyObject* InPlace(PyObject* self, PyObject* other) {
  return Catching<PyObject*>(nullptr, [&]() -> PyObject* {
    if (IsScalarValue(self)) return Py_NewRef(Py_NotImplemented);
    if (sj_operand given;
        !Tracer() && ToOperand(other, given) &&
        sj_tensor_try_update(HandleOf(self), ThreadScopes().results, shortcut_of<kOp>, &given)) {
      ++Fields(self).writes;
      return Py_NewRef(self);
    }
    const nb::object operand =
        IsNative(other) ? nb::borrow(other) : hooks.as_operand(nb::handle(other));
    if (operand.is_none()) {
      // The plain operator would run in NumPy, and the write would be lost. Converting says why.
      if (PyObject_TypeCheck(other, NumpyType("ndarray")) ||
          PyObject_TypeCheck(other, NumpyType("generic")))
        hooks.asarray(nb::handle(other));
      return Py_NewRef(Py_NotImplemented);
    }
    // If the op waits and another thread writes meanwhile, it is done again, so neither is lost.
    for (;;) {
      const uint32_t before = Fields(self).writes;
      const nb::object result = ApplyBinary(kOp, self, operand, Foreign::kConvert);
      RequireFit(result, self);
      if (Fields(self).writes != before) continue;
      return SetItem(self, Py_Ellipsis, result.ptr()) == 0 ? Py_NewRef(self) : nullptr;
    }
  });
}

template <PyObject* (*kOperator)(PyObject*, PyObject*)>
PyObject* WithoutModulus(PyObject* base, PyObject* exponent, PyObject* modulus) {
  return modulus == Py_None ? kOperator(base, exponent) : Py_NewRef(Py_NotImplemented);
}

template <UnaryOp* kOp>
PyObject* UnaryOperator(PyObject* self) {
  return CatchingObject([&] {
    if (nb::object result = TryUfunc<kOp>(self)) return result;
    return ApplyUnary(kOp, self);
  });
}

template <BinaryOp* kOp>
PyObject* Comparison(PyObject* self, PyObject* other) {
  return CatchingObject([&] {
    if (nb::object result = TryUfunc<kOp>(self, other)) return result;
    return ApplyComparison(kOp, self, other);
  });
}

PyObject* Compare(PyObject* self, PyObject* other, int which) {
  static_assert(Py_LT == 0 && Py_LE == 1 && Py_EQ == 2 && Py_NE == 3 && Py_GT == 4 && Py_GE == 5);
  constexpr binaryfunc kComparisons[] = {Comparison<sj_less>,    Comparison<sj_less_equal>,
                                         Comparison<sj_equal>,   Comparison<sj_not_equal>,
                                         Comparison<sj_greater>, Comparison<sj_greater_equal>};
  return kComparisons[which](self, other);
}

Py_ssize_t Length(PyObject* self) {
  return Catching<Py_ssize_t>(-1, [&] {
    const int64_t length = Tracer() ? -1 : sj_tensor_size(HandleOf(self), 0);
    return length >= 0
               ? length
               : PyNumber_AsSsize_t(nb::handle(self).attr("_general__len__")().ptr(), nullptr);
  });
}

template <auto kQuery>
PyGetSetDef Property(const char* name, const char* doc) {
  const auto get = [](PyObject* self, void*) {
    return CatchingObject([&] { return nb::cast(kQuery(UncheckedHandleOf(self))); });
  };
  return {name, get, nullptr, doc, nullptr};
}

// A property that, while tracing, comes from the tracer's method of the same name.
template <auto kQuery>
PyGetSetDef SizeProperty(const char* name, const char* doc, setter set = nullptr) {
  const auto get = [](PyObject* self, void* method) {
    return CatchingObject([&] {
      return Tracer() ? Tracer().attr(static_cast<const char*>(method))(nb::handle(self))
                      : nb::cast(kQuery(HandleOf(self)));
    });
  };
  return {name, get, set, doc, const_cast<char*>(name)};
}

int SetShape(PyObject* self, PyObject* shape, void*) {
  return Catching(-1, [&] {
    if (shape == nullptr) Raise(PyExc_AttributeError, "cannot delete the shape of an array");
    nb::handle(self).attr("_set_shape")(nb::handle(shape));
    return 0;
  });
}

int64_t RankOf(const sj_tensor* handle) { return sj_tensor_shape(handle, nullptr, 0); }
const char* DeviceOf(const sj_tensor* handle) { return sj_device_name(sj_tensor_device(handle)); }

template <typename Function>
PyType_Slot Slot(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

PyObject* ItemAt(PyObject* self, Py_ssize_t index) {
  return CatchingObject([&] { return Adopt(GetItem(self, nb::int_(index).ptr())); });
}

// A type of arrays with no axes is no sequence.
PyTypeObject* DefineSubtype(nb::module_& module, const char* name, PyTypeObject* base) {
  PyType_Slot slots[] = {Slot(Py_tp_dealloc, Deallocate), {}};
  PyType_Spec spec = {name, sizeof(ArrayObject), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                      slots};
  const nb::handle made =
      Adopt(PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(base))).release();
  module.attr(made.attr("__name__")) = made;
  auto* const type = reinterpret_cast<PyTypeObject*>(made.ptr());
  type->tp_as_sequence->sq_item = nullptr;
  return type;
}

// Defines the type of the arrays with no axes, for the dtypes from `first` on.
void DefineScalarType(nb::module_& module, const char* name, sj_dtype first) {
  std::fill(scalar_types + first, std::end(scalar_types), DefineSubtype(module, name, array_type));
}

// Python refuses two bases that both have fields, as it cannot know that our layout extends that of
// float. So float joins the ancestors afterwards, last but for `object`.
void DefineKnownFloat(nb::module_& module) {
  known_float_type = DefineSubtype(module, "stitchjit._core.KnownFloat", scalar_types[SJ_FLOAT64]);
  Py_SETREF(known_float_type->tp_mro,
            Adopt(PyTuple_Pack(5, known_float_type, scalar_types[SJ_FLOAT64], array_type,
                               &PyFloat_Type, &PyBaseObject_Type))
                .release()
                .ptr());
  PyType_Modified(known_float_type);
}

}  // namespace

void DefineArray(nb::module_& module) {
  static PyGetSetDef properties[] = {
      SizeProperty<ShapeOf>("shape", "The size of each axis. It is known without computing.",
                            SetShape),
      Property<RankOf>("ndim", "The number of axes."),
      SizeProperty<sj_tensor_element_count>("size", "The number of elements."),
      Property<sj_tensor_requires_grad>("requires_grad", "Whether it is on the gradient tape."),
      Property<sj_tensor_is_leaf>("is_leaf", "Whether asarray made it with requires_grad=True."),
      Property<sj_tensor_is_ready>("is_ready", "Whether reading it would not have to wait."),
      {"_dtype_code", [](PyObject* self, void*) { return PyLong_FromLong(DtypeOf(self)); }, nullptr,
       nullptr, nullptr},
      Property<DeviceOf>("_device_name", nullptr),
      {}};
  static PyMemberDef members[] = {
      {"__weaklistoffset__", T_PYSSIZET, offsetof(ArrayObject, weak_references), READONLY, nullptr},
      {}};
#define OPERATOR(name, op) Slot(Py_nb_##name, Operator<op>), Slot(Py_nb_inplace_##name, InPlace<op>)
  PyType_Slot slots[] = {OPERATOR(add, sj_add),
                         OPERATOR(subtract, sj_subtract),
                         Slot(Py_nb_multiply, Multiply),
                         Slot(Py_nb_inplace_multiply, InPlace<sj_multiply>),
                         OPERATOR(true_divide, sj_divide),
                         OPERATOR(floor_divide, sj_floor_divide),
                         OPERATOR(remainder, sj_remainder),
                         OPERATOR(matrix_multiply, sj_matmul),
                         OPERATOR(and, sj_bitwise_and),
                         OPERATOR(or, sj_bitwise_or),
                         OPERATOR(xor, sj_bitwise_xor),
                         OPERATOR(lshift, sj_bitwise_left_shift),
                         OPERATOR(rshift, sj_bitwise_right_shift),
                         Slot(Py_nb_power, WithoutModulus<Operator<sj_pow>>),
                         Slot(Py_nb_inplace_power, WithoutModulus<InPlace<sj_pow>>),
                         Slot(Py_nb_negative, UnaryOperator<sj_negative>),
                         Slot(Py_nb_positive, UnaryOperator<sj_positive>),
                         Slot(Py_nb_absolute, UnaryOperator<sj_abs>),
                         Slot(Py_nb_invert, UnaryOperator<sj_bitwise_invert>),
                         Slot(Py_nb_float, ToFloat),
                         Slot(Py_nb_int, ToInt),
                         Slot(Py_nb_index, ToIndex),
                         Slot(Py_nb_bool, ToBool),
                         Slot(Py_sq_length, Length),
                         Slot(Py_sq_item, ItemAt),
                         Slot(Py_mp_length, Length),
                         Slot(Py_tp_richcompare, Compare),
                         Slot(Py_mp_subscript, GetItem),
                         Slot(Py_mp_ass_subscript, SetItem),
                         Slot(Py_bf_getbuffer, GetBuffer),
                         Slot(Py_bf_releasebuffer, ReleaseBuffer),
                         Slot(Py_tp_dealloc, Deallocate),
                         Slot(Py_tp_getset, properties),
                         Slot(Py_tp_members, members),
                         {}};
#undef OPERATOR
  PyType_Spec spec = {"stitchjit.Array", sizeof(ArrayObject), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                      slots};
  const nb::object type = Adopt(PyType_FromSpec(&spec));
  module.attr("ArrayBase") = type;
  module.def("is_scalar_value", [](nb::handle x) { return IsArray(x) && IsScalarValue(x); });
  module.def("as_container", [](nb::object x) {
    if (IsArray(x)) MakeContainer(x);
    return x;
  });
  module.def("set_traced", [](nb::handle x, bool is_traced) {
    if (!IsArray(x)) return;
    ForgetValue(x);
    Fields(x).tracing_thread = is_traced ? PyThread_get_thread_ident() : 0;
  });
  module.def("trace_number_of", [](nb::handle x) { return IsArray(x) ? Fields(x).born_in : 0; });
  DefineScalars(module);
  DefineIterator();
  array_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  DefineScalarType(module, "stitchjit._core.BoolScalar", SJ_BOOL);
  DefineScalarType(module, "stitchjit._core.IntegerScalar", SJ_INT8);
  DefineScalarType(module, "stitchjit._core.FloatScalar", SJ_FLOAT16);
  DefineScalarType(module, "stitchjit._core.ComplexScalar", SJ_COMPLEX64);
  DefineKnownFloat(module);
}

}  // namespace stitchjit::python
