#include "bindings_python/native/array/draws.h"

#include <array>

#include "bindings_python/native/array/scalars.h"
#include "bindings_python/native/base/arguments.h"

namespace stitchjit::python {
namespace {

using Arguments = std::span<PyObject* const>;

// A float or an int with the value of a real scalar that is at hand, or else null.
nb::object AsPlainNumber(PyObject* value) {
  if (PyFloat_CheckExact(value) || PyLong_CheckExact(value)) return nb::borrow(value);
  sj_element x;
  const bool is_plain =
      ToElement(value, ThreadScopes().results, x) && (x.dtype == SJ_FLOAT64 || x.dtype == SJ_INT64);
  return is_plain ? Adopt(AsNumber(x)) : nb::object();
}

// Takes a size, and then the parameters.
nb::object DrawArguments(Arguments given) {
  if (given[0] != Py_None && !IsShape(given[0])) return {};
  nb::object result = Adopt(PyTuple_New(std::ssize(given)));
  for (size_t i = 0; i < given.size(); ++i) {
    nb::object item = i == 0 ? nb::borrow(given[0]) : AsPlainNumber(given[i]);
    if (!item) return {};
    PyTuple_SET_ITEM(result.ptr(), i, item.release().ptr());
  }
  return result;
}

// False unless the value is a float, or an int that a double holds exactly.
bool ParseReal(PyObject* given, double& value) {
  if (PyFloat_CheckExact(given)) return value = PyFloat_AS_DOUBLE(given), true;
  int64_t integer = 0;
  if (!ParseInteger(given, integer)) return false;
  value = static_cast<double>(integer);
  return std::abs(value) < 0x1p53;
}

// Takes a generator, None for a shape, and then the parameters.
template <int32_t kDistribution, size_t kCount>
bool TryDraw(Arguments given, double& result) {
  std::array<double, 2> parameters = {};
  if (given.size() != 2 + kCount || given[1] != Py_None) return false;
  for (size_t i = 2; i < given.size(); ++i) {
    if (!ParseReal(given[i], parameters[i - 2])) return false;
  }
  return sj_try_draw(ThreadScopes().results, ToGenerator(given[0]), kDistribution,
                     parameters.data(), &result);
}

template <int32_t kDistribution, size_t kCount, auto kToPython>
nb::object Single(Arguments given) {
  double x = 0;
  return TryDraw<kDistribution, kCount>(given, x) ? Adopt(kToPython(x)) : nb::object();
}

template <int32_t kDistribution, auto kOp>
nb::object Floats(Arguments given) {
  if (given.size() != 2 || !IsShape(given[1]))
    return Single<kDistribution, 0, PyFloat_FromDouble>(given);
  const Integers shape(given[1]);
  return NewArray(
      kOp(LabelledScope(), nullptr, SJ_FLOAT64, shape.values, shape.count, ToGenerator(given[0])));
}

PyObject* NewInteger(double x) { return PyLong_FromLongLong(static_cast<int64_t>(x)); }

constexpr Shortcut kShortcuts[] = {
    {"draw_arguments", DrawArguments},
    {"draw_binomial", Single<SJ_DRAW_BINOMIAL, 2, NewInteger>},
    {"draw_exponential", Floats<SJ_DRAW_EXPONENTIAL, sj_random_exponential>},
    {"draw_gamma", Single<SJ_DRAW_GAMMA, 1, PyFloat_FromDouble>},
    {"draw_integers", Single<SJ_DRAW_INTEGER, 2, NewInteger>},
    {"draw_normal", Floats<SJ_DRAW_NORMAL, sj_random_normal>},
    {"draw_poisson", Single<SJ_DRAW_POISSON, 1, NewInteger>},
    {"draw_uniform", Floats<SJ_DRAW_UNIFORM, sj_random_uniform>},
};

}  // namespace

std::span<const Shortcut> DrawShortcuts() { return kShortcuts; }

}  // namespace stitchjit::python
