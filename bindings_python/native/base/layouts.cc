#include "bindings_python/native/base/layouts.h"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <vector>

namespace stitchjit::python {
namespace {

// Absolute strides, from the last axis to the first as in broadcasting. An axis of size 1 has 0.
using Steps = std::vector<int64_t>;

Steps StepsOf(const sj_tensor* x, std::span<const int64_t> strides) {
  int64_t shape[SJ_MAX_RANK];
  Steps steps(sj_tensor_shape(x, shape, SJ_MAX_RANK));
  for (size_t axis = 0; axis < steps.size(); ++axis)
    steps[steps.size() - 1 - axis] = shape[axis] > 1 ? std::abs(strides[axis]) : 0;
  return steps;
}

Steps StepsOf(const sj_tensor* x) {
  int64_t strides[SJ_MAX_RANK];
  if (sj_tensor_strides(x, strides, SJ_MAX_RANK) < 0) throw std::bad_alloc();
  return StepsOf(x, strides);
}

// Whether axis `outer` should go inside `inner`: true if every operand with a stride on both axes
// agrees, and absent if no operand has a stride on both.
std::optional<bool> GoesInside(std::span<const Steps> operands, size_t outer, size_t inner) {
  std::optional<bool> verdict;
  for (const Steps& steps : operands) {
    if (std::max(outer, inner) >= steps.size() || steps[outer] == 0 || steps[inner] == 0) continue;
    verdict = verdict.value_or(true) && steps[outer] < steps[inner];
  }
  return verdict;
}

// The axes, outermost first. Operands may disagree, so this is an insertion sort that leaves
// row-major order wherever it is in doubt, as NumPy's does.
std::vector<int64_t> CommonOrder(int64_t rank, std::span<const Steps> operands) {
  std::vector<int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t next = 1; next < rank; ++next) {
    int64_t place = next;
    for (int64_t other = next; other-- > 0;) {
      const std::optional<bool> inside = GoesInside(operands, next, order[other]);
      if (inside == false) break;
      if (inside) place = other;
    }
    std::rotate(order.begin() + place, order.begin() + next, order.begin() + next + 1);
  }
  std::ranges::reverse(order);
  for (int64_t& axis : order) axis = rank - 1 - axis;
  return order;
}

nb::object InCommonOrder(nb::object result, std::span<const Steps> operands) {
  const sj_tensor* const value = HandleOf(result);
  const std::vector<int64_t> order = CommonOrder(sj_tensor_shape(value, nullptr, 0), operands);
  if (std::ranges::is_sorted(order)) return result;
  sj_tensor* copy = nullptr;
  Check(sj_tensor_copy_in_order(value, ThreadScopes().results, order.data(), std::ssize(order),
                                &copy));
  result = NewArray(copy);
  Fields(result).is_permuted = true;
  return result;
}

}  // namespace

bool IsContiguous(nb::handle array) {
  const sj_tensor* const x = HandleOf(array);
  int64_t strides[SJ_MAX_RANK];
  int64_t shape[SJ_MAX_RANK];
  sj_tensor_shape(x, shape, SJ_MAX_RANK);
  int64_t dense = 1;
  for (int64_t axis = sj_tensor_strides(x, strides, SJ_MAX_RANK); axis-- > 0;) {
    if (shape[axis] > 1 && strides[axis] != dense) return false;
    dense *= shape[axis];
  }
  return true;
}

nb::object InOrderOf(nb::object result, std::span<PyObject* const> operands) {
  std::vector<Steps> steps;
  for (PyObject* const operand : operands) {
    if (IsArray(operand)) steps.push_back(StepsOf(HandleOf(operand)));
  }
  return InCommonOrder(std::move(result), steps);
}

nb::object InOrderOf(nb::object copy, std::span<const int64_t> strides) {
  const Steps steps = StepsOf(HandleOf(copy), strides);
  return InCommonOrder(std::move(copy), {&steps, 1});
}

nb::object AsViewOf(nb::object result, nb::handle source, bool may_permute) {
  if (!IsArray(source) || !sj_tensor_same_base(HandleOf(result), HandleOf(source))) return result;
  MakeContainer(result);
  Fields(result).is_permuted = may_permute || Fields(source).is_permuted;
  return result;
}

void DefineLayouts(nb::module_& module) {
  module.def("axis_order", [](nb::handle x) -> nb::object {
    if (!IsPermuted(x)) return nb::none();
    const Steps steps = StepsOf(HandleOf(x));
    const std::vector<int64_t> order = CommonOrder(std::ssize(steps), {&steps, 1});
    return std::ranges::is_sorted(order) ? nb::none() : nb::cast(order);
  });
  module.def("strides", [](nb::handle x) {
    if (!IsArray(x)) Raise(PyExc_TypeError, "strides: needs an array");
    int64_t strides[SJ_MAX_RANK];
    const int64_t rank = sj_tensor_strides(HandleOf(x), strides, SJ_MAX_RANK);
    if (rank < 0) throw std::bad_alloc();
    return std::vector(strides, strides + rank);
  });
  module.def("is_writable",
             [](nb::handle x) { return IsArray(x) && sj_tensor_is_writable(HandleOf(x)); });
  module.def("is_contiguous", [](nb::handle x) { return IsArray(x) && IsContiguous(x); });
  module.def("same_base", [](nb::handle a, nb::handle b) {
    return IsArray(a) && IsArray(b) && sj_tensor_same_base(HandleOf(a), HandleOf(b));
  });
  module.def("as_read_only", [](nb::object x) {
    if (IsArray(x)) Check(sj_tensor_make_read_only(HandleOf(x)));
    return x;
  });
}

}  // namespace stitchjit::python
