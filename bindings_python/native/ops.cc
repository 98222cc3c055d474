#include <memory>

#include "bindings_python/native/arguments.h"
#include "bindings_python/native/definitions.h"

namespace stitchjit::python {
namespace {

#define OP(name, ...) DefineOp<sj_##name, __VA_ARGS__>(module, #name)
#define OP_AS(layout, name, ...) DefineOpAs<sj_##name, Result::layout, __VA_ARGS__>(module, #name)

void DefineOneResultOps(nb::module_& module) {
  OP(full, Device, Code, Integers, Operand);
  OP(arange, Device, Code, Integer, Integer, Integer);

  OP(linspace, Device, Code, Real, Real, Integer, Flag);
  OP(eye, Device, Code, Integer, Integer, Integer);
  OP(tril, Operand, Integer);
  OP(triu, Operand, Integer);

  OP(copy, Operand);
  OP_AS(kLikeOperands, to_device, Operand, Device);
  OP_AS(kLikeOperands, astype, Operand, Code);
  OP_AS(kLikeOperands, round, Operand);
  OP_AS(kLikeOperands, complex, Operand, Operand);
  OP_AS(kLikeOperands, where, Operand, Operand, Operand);
  OP_AS(kLikeOperands, clip, Operand, OptionalOperand, OptionalOperand);

  OP_AS(kView, broadcast_to, Viewed, Integers);
  OP_AS(kView, reshape, Viewed, Integers);
  OP_AS(kPermutedView, permute_dims, Viewed, Integers);
  OP_AS(kPermutedView, moveaxis, Viewed, IntegerPairs);
  OP_AS(kPermutedView, matrix_transpose, Viewed);
  OP_AS(kView, expand_dims, Viewed, Integer);
  OP_AS(kView, squeeze, Viewed, Axes);
  OP_AS(kView, flip, Viewed, Axes);
  OP_AS(kLikeOperands, concat, Operands, Integer);
  OP(stack, Operands, Integer);
  OP(pad, Operand, IntegerPairs, Code, OptionalOperand);
  OP(tile, Operand, Integers);
  OP_AS(kLikeOperands, roll, Operand, Integer, AxisOrNone);
  OP(repeat, Operand, Operand, AxisOrNone);
  OP(add_at, Operand, Operand, Operand, Integer);
  OP(take, Operand, Operand, Integer);
  OP(take_along_axis, Operand, Operand, Integer);

  OP_AS(kLikeOperands, sort, Operand, Integer, Flag);
  OP(argsort, Operand, Integer, Flag);
  OP(searchsorted, Operand, Operand, Flag);
  OP(isin, Operand, Operand);

  OP(sum, Operand, Axes, Code, Flag);
  OP(prod, Operand, Axes, Code, Flag);
  OP(max, Operand, Axes, Flag);
  OP(min, Operand, Axes, Flag);
  OP(all, Operand, Axes, Flag);
  OP(any, Operand, Axes, Flag);
  OP(count_nonzero, Operand, Axes, Flag);
  OP(mean, Operand, Axes, Flag);
  OP(var, Operand, Axes, Real, Flag);
  OP(std, Operand, Axes, Real, Flag);
  OP(argmax, Operand, AxisOrNone, Flag);
  OP(argmin, Operand, AxisOrNone, Flag);
  OP_AS(kLikeOperands, cumulative_sum, Operand, Integer, Code, Flag);
  OP_AS(kLikeOperands, cumulative_prod, Operand, Integer, Code, Flag);
  OP_AS(kLikeOperands, diff, Operand, Integer, Integer);

  OP(vecdot, Operand, Operand, Integer);
  OP(tensordot, Operand, Operand, IntegerPairs);
  OP_AS(kPermutedView, einsum, Text, Operands);
  OP(resize, Operand, Integer, Integer, Code);

  OP(conv, Operand, Operand, OptionalOperand, IntegerLists<4>, Integer);
  OP(conv_transpose, Operand, Operand, OptionalOperand, IntegerLists<4>, Integer);
  OP(max_pool, Operand, IntegerLists<5>, Flag);
  OP(average_pool, Operand, IntegerLists<5>, Flag, Flag);
}

#undef OP
#undef OP_AS

nb::list TopK(const nb::args& values) {
  const Operand x(values[0]);
  const int64_t k = ToInteger(values[1]);
  const int64_t axis = ToInteger(values[2]);
  const bool largest = ToFlag(values[3]);
  Results results(2);
  return results.Take(
      sj_topk(LabelledScope(), x.get(), k, axis, largest, results.at(0), results.at(1)));
}

nb::list Nonzero(const nb::args& values) {
  const Operand x(values[0]);
  const int64_t rank = sj_tensor_shape(x.get(), nullptr, 0);
  Results results(rank);
  return results.Take(sj_nonzero(LabelledScope(), x.get(), results.at(0), rank));
}

nb::list Unique(const nb::args& values) {
  const Operand x(values[0]);
  Results results(4);
  return results.Take(sj_unique(LabelledScope(), x.get(), results.at(0), results.at(1),
                                results.at(2), results.at(3)));
}

template <auto kExplain>
nb::str Explain(nb::handle arrays) {
  const Operands list(arrays);
  sj_string* text = nullptr;
  Check(kExplain(list.data(), list.count(), &text));
  const std::unique_ptr<sj_string, decltype(&sj_string_release)> owned(text, sj_string_release);
  return nb::str(sj_string_data(text));
}

}  // namespace

void DefineOps(nb::module_& module) {
  DefineOneResultOps(module);
  DefineOpWithResults(module, "topk", "xiif", TopK);
  DefineOpWithResults(module, "nonzero", "x", Nonzero);
  DefineOpWithResults(module, "unique", "x", Unique);

  module.def("assign", [](nb::handle target, nb::handle value) {
    if (Tracer()) return void(Tracer().attr("assign")(target, value));
    Check(sj_tensor_assign(Operand(target).get(), Operand(value).get()));
  });
  module.def("evaluate", [](nb::handle arrays) {
    if (Tracer()) return;
    const Operands list(arrays);
    Check(sj_evaluate(list.data(), list.count()));
  });
  module.def("raise_if_failed", [](nb::handle x) { Check(sj_tensor_error(Operand(x).get())); });
  module.def("wait", [](nb::handle x) { Check(sj_tensor_wait(Operand(x).get())); });
  module.def("explain", Explain<sj_explain>);
  module.def("explain_dot", Explain<sj_explain_dot>);
}

}  // namespace stitchjit::python
