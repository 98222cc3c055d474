#include "bindings_python/native/array/subscripts.h"

#include <algorithm>
#include <span>
#include <vector>

#include "bindings_python/native/array/scalars.h"
#include "bindings_python/native/base/arguments.h"

namespace stitchjit::python {
namespace {

// Saturates at 64 bits, so a huge index stays out of range.
int64_t Position(PyObject* value, int64_t if_none) {
  if (value == Py_None) return if_none;
  if (PyLong_CheckExact(value)) {
    int overflow = 0;
    const int64_t position = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow == 0) return position;
  }
  if (int64_t position;
      IsArray(value) && !Fields(value).handle && AsPosition(Fields(value).element, position)) {
    return position;
  }
  const Py_ssize_t position = PyNumber_AsSsize_t(value, nullptr);
  if (position == -1 && PyErr_Occurred()) throw nb::python_error();
  return position;
}

class Key {
 public:
  explicit Key(PyObject* key) {
    const bool is_tuple = PyTuple_Check(key) != 0;
    count_ = is_tuple ? PyTuple_GET_SIZE(key) : 1;
    if (count_ > std::ssize(subscripts_)) Raise(PyExc_IndexError, "too many indices for any array");
    for (int64_t i = 0; i < count_; ++i)
      subscripts_[i] = Convert(is_tuple ? PyTuple_GET_ITEM(key, i) : key);
  }

  // Whether it names one element of the tensor, with an integer or a scalar for each axis.
  bool IsElementOf(const sj_tensor* x) const {
    return count_ == CountOf(SJ_SUBSCRIPT_INTEGER) + std::ssize(scalars_) &&
           count_ == sj_tensor_shape(x, nullptr, 0);
  }

  // A scalar indexes as an integer does, and so gives a view. This waits for the
  // scalar's value, unless an array among the subscripts makes the result a copy anyway.
  void ReadScalars() {
    if (scalars_.empty() || CountOf(SJ_SUBSCRIPT_TENSOR) != std::ssize(scalars_)) return;
    auto scalar = scalars_.begin();
    for (sj_subscript& subscript : std::span(subscripts_, count_)) {
      if (subscript.kind == SJ_SUBSCRIPT_TENSOR)
        subscript = {SJ_SUBSCRIPT_INTEGER, Position(*scalar++, 0), 0, 0, nullptr};
    }
  }

  bool HasScalars() const { return !scalars_.empty(); }
  bool HasTensors() const { return CountOf(SJ_SUBSCRIPT_TENSOR) > 0; }
  const sj_subscript* data() const { return subscripts_; }
  int64_t count() const { return count_; }

 private:
  sj_subscript Convert(PyObject* item) {
    if (PyLong_CheckExact(item)) return {SJ_SUBSCRIPT_INTEGER, Position(item, 0), 0, 0, nullptr};
    if (PySlice_Check(item)) {
      const auto& slice = *reinterpret_cast<PySliceObject*>(item);
      const int64_t step = Position(slice.step, 1);
      return {SJ_SUBSCRIPT_SLICE, Position(slice.start, step < 0 ? INT64_MAX : INT64_MIN),
              Position(slice.stop, step < 0 ? INT64_MIN : INT64_MAX), step, nullptr};
    }
    if (item == Py_None) return {SJ_SUBSCRIPT_NEW_AXIS, 0, 0, 0, nullptr};
    if (item == Py_Ellipsis) return {SJ_SUBSCRIPT_ELLIPSIS, 0, 0, 0, nullptr};
    if (!IsArray(item))
      return Convert(converted_.emplace_back(hooks.as_index(nb::handle(item))).ptr());
    if (int64_t position; !Fields(item).handle && AsPosition(Fields(item).element, position))
      return {SJ_SUBSCRIPT_INTEGER, position, 0, 0, nullptr};
    const sj_dtype dtype = sj_tensor_dtype(HandleOf(item));
    if (dtype >= SJ_INT8 && dtype <= SJ_UINT64 && IsScalarValue(item)) scalars_.push_back(item);
    return {SJ_SUBSCRIPT_TENSOR, 0, 0, 0, HandleOf(item)};
  }

  int64_t CountOf(int32_t kind) const {
    return std::ranges::count(subscripts_, subscripts_ + count_, kind, &sj_subscript::kind);
  }

  sj_subscript subscripts_[2 * SJ_MAX_RANK];
  int64_t count_;
  std::vector<nb::object> converted_;
  std::vector<PyObject*> scalars_;  // The subscripts that are integer scalars, in order.
};

// An element is a scalar, which is a copy.
nb::object ElementOf(const sj_tensor* x, const Key& key) {
  sj_scope* const scope = LabelledScope();
  sj_scope_set_views_enabled(scope, false);
  sj_tensor* const element = sj_index(scope, x, key.data(), key.count());
  sj_scope_set_views_enabled(scope, true);
  return NewArray(element);
}

void CheckAssignment(PyObject* self, PyObject* values) {
  if (LosesNonFinite(self, values)) {
    Raise(PyExc_ValueError, "cannot store NaN or an infinity in an array of integers");
  }
  if (IsScalarValue(self)) {
    Raise(PyExc_TypeError,
          "a result with no axes is an immutable scalar; asarray makes an array of it");
  }
}

struct Iterator {
  PyObject_HEAD PyObject* array;
  int64_t next, length;
};

PyTypeObject* iterator_type = nullptr;

PyObject* NextItem(PyObject* self) {
  auto& iterator = *reinterpret_cast<Iterator*>(self);
  if (iterator.next == iterator.length) return nullptr;
  const nb::object position = nb::steal(PyLong_FromLongLong(iterator.next++));
  return position ? GetItem(iterator.array, position.ptr()) : nullptr;
}

void FreeIterator(PyObject* self) {
  Py_DECREF(reinterpret_cast<Iterator*>(self)->array);
  PyObject_Free(self);
  Py_DECREF(iterator_type);
}

}  // namespace

nb::object NewIterator(PyObject* array) {
  const int64_t length = sj_tensor_size(HandleOf(array), 0);
  Iterator* const iterator = PyObject_New(Iterator, iterator_type);
  if (iterator == nullptr) throw nb::python_error();
  iterator->array = Py_NewRef(array);
  iterator->next = 0;
  iterator->length = length;
  return nb::steal(&iterator->ob_base);
}

void DefineIterator() {
  PyType_Slot slots[] = {{Py_tp_iter, reinterpret_cast<void*>(PyObject_SelfIter)},
                         {Py_tp_iternext, reinterpret_cast<void*>(NextItem)},
                         {Py_tp_dealloc, reinterpret_cast<void*>(FreeIterator)},
                         {}};
  PyType_Spec spec = {"stitchjit._core.Iterator", sizeof(Iterator), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  iterator_type = reinterpret_cast<PyTypeObject*>(Adopt(PyType_FromSpec(&spec)).release().ptr());
}

PyObject* GetItem(PyObject* self, PyObject* key) {
  return CatchingObject([&] {
    if (Tracer()) return Tracer().attr("get_item")(nb::handle(self), nb::handle(key));
    if (PyObject* const element = TryGetElement(self, key)) return nb::steal(element);
    Key subscripts(key);
    if (subscripts.IsElementOf(HandleOf(self))) return ElementOf(HandleOf(self), subscripts);
    // A loop's body has no value for its scalars. It cannot write to an array from outside, so a
    // copy serves as well as a view, unless the body writes to that, and then runs turn by turn.
    const bool copies = subscripts.HasScalars() && Fields(self).born_in < recorded_body;
    if (!copies) subscripts.ReadScalars();
    const Viewed x(self);
    nb::object part =
        NewArray(sj_index(LabelledScope(), x.get(), subscripts.data(), subscripts.count()));
    if (!subscripts.HasTensors()) MakeContainer(part);
    if (copies) Check(sj_tensor_make_read_only(HandleOf(part)));
    if (Fields(self).is_permuted) part = AsViewOf(std::move(part), self, true);
    return part;
  });
}

int SetItem(PyObject* self, PyObject* key, PyObject* values) {
  return Catching(-1, [&] {
    if (values == nullptr) Raise(PyExc_ValueError, "cannot delete the elements of an array");
    if (Tracer()) {
      Tracer().attr("set_item")(nb::handle(self), nb::handle(key), nb::handle(values));
      return 0;
    }
    if (TrySetElement(self, key, values)) {
      ++Fields(self).writes;
      return 0;
    }
    Key subscripts(key);
    CheckAssignment(self, values);
    subscripts.ReadScalars();
    const nb::object converted = IsNative(values)
                                     ? nb::borrow(values)
                                     : hooks.as_assigned(nb::handle(values), nb::handle(self));
    const Operand operand(converted);
    ++Fields(self).writes;
    Check(sj_tensor_write(HandleOf(self), LabelledScope(), subscripts.data(), subscripts.count(),
                          operand.get()));
    return 0;
  });
}

}  // namespace stitchjit::python
