#include <memory>
#include <vector>

#include "bindings_python/native/arguments.h"
#include "bindings_python/native/definitions.h"

namespace stitchjit::python {
namespace {

struct GeneratorObject {
  explicit GeneratorObject(uint64_t seed) {
    sj_generator* created = nullptr;
    Check(sj_generator_create(seed, &created));
    handle.reset(created);
  }

  std::unique_ptr<sj_generator, decltype(&sj_generator_release)> handle{nullptr,
                                                                        sj_generator_release};
};

sj_generator* ToGenerator(nb::handle value) {
  return nb::cast<GeneratorObject&>(value).handle.get();
}
using Generator = Plain<sj_generator*, ToGenerator, 'g'>;

nb::list Grad(const nb::args& values) {
  const Operand loss(values[0]);
  const Operands parameters(values[1]);
  const auto flags = static_cast<int32_t>(ToInteger(values[2]));
  Results results(parameters.count());
  return results.Take(sj_grad(LabelledScope(), loss.get(), parameters.data(), parameters.count(),
                              flags, results.at(0)));
}

// The norm comes last.
nb::list ClipGradNorm(const nb::args& values) {
  const Operands list(values[0]);
  const double bound = ToReal(values[1]);
  Results results(list.count() + 1);
  return results.Take(sj_clip_grad_norm(LabelledScope(), list.data(), list.count(), bound,
                                        results.at(0), results.at(list.count())));
}

// One array for each parameter.
Operands Matching(nb::handle given, const Operands& parameters) {
  Operands list(given);
  if (list.count() == parameters.count()) return list;
  Raise(PyExc_ValueError, nb::str("step: got {} arrays for {} parameters")
                              .format(list.count(), parameters.count())
                              .c_str());
}

// The master copies, by the numbers of their parameters, as a list with nulls between them.
class Masters {
 public:
  Masters(const nb::dict& given, const Operands& parameters)
      : copies_(given.values()), list_(parameters.count()) {
    for (int64_t i = 0; const nb::handle number : given.keys())
      list_.at(ToInteger(number)) = copies_.data()[i++];
  }

  sj_tensor* const* data() const { return list_.data(); }

 private:
  Operands copies_;
  std::vector<sj_tensor*> list_;
};

void AdamWStep(nb::handle parameters, nb::handle gradients, nb::handle means, nb::handle squares,
               const nb::dict& master_copies, int64_t step, double learning_rate, double beta1,
               double beta2, double epsilon, double weight_decay) {
  RefuseInTrace("an optimiser's step");
  const Operands list(parameters);
  const Masters masters(master_copies, list);
  const sj_adamw_options options = {sizeof options, step,    learning_rate, beta1,
                                    beta2,          epsilon, weight_decay,  masters.data()};
  Check(sj_adamw_step(&options, list.data(), Matching(gradients, list).data(),
                      Matching(means, list).data(), Matching(squares, list).data(), list.count()));
}

void SgdStep(nb::handle parameters, nb::handle gradients, const nb::list& velocities,
             const nb::dict& master_copies, double learning_rate, double momentum,
             double weight_decay, bool nesterov) {
  RefuseInTrace("an optimiser's step");
  const Operands list(parameters);
  const Masters masters(master_copies, list);
  const sj_sgd_options options = {sizeof options, learning_rate, momentum,
                                  weight_decay,   nesterov,      masters.data()};
  Check(sj_sgd_step(&options, list.data(), Matching(gradients, list).data(),
                    velocities.size() == 0 ? nullptr : Matching(velocities, list).data(),
                    list.count()));
}

}  // namespace

void DefineTraining(nb::module_& module) {
  nb::class_<GeneratorObject>(module, "Generator")
      .def(nb::init<uint64_t>())
      .def_prop_rw(
          "counter",
          [](const GeneratorObject& self) { return sj_generator_counter(self.handle.get()); },
          [](GeneratorObject& self, uint64_t to) {
            sj_generator_set_counter(self.handle.get(), to);
          });
  DefineOpWithResults(module, "grad", "xXi", Grad);
  DefineOpWithResults(module, "clip_grad_norm", "Xr", ClipGradNorm);
  module.def("adamw_step", AdamWStep);
  module.def("sgd_step", SgdStep);

#define OP(name, ...) DefineOp<sj_##name, __VA_ARGS__>(module, #name)
  OP(require_grad, Operand);
  OP(detach, Operand);
  OP(unless_failed, Operand, Operand);
  OP(random_uniform, Device, Code, Integers, Generator);
  OP(random_normal, Device, Code, Integers, Generator);
  OP(random_integers, Device, Code, Integers, Generator, Integer, Integer);
  OP(relu, Operand);
  OP(leaky_relu, Operand, Real);
  OP(softplus, Operand);
  OP(sigmoid, Operand);
  OP(silu, Operand);
  OP(gelu, Operand);
  OP(gelu_tanh, Operand);
  OP(softmax, Operand, Integer);
  OP(log_softmax, Operand, Integer);
  OP(layer_norm, Operand, OptionalOperand, OptionalOperand, Real);
  OP(rms_norm, Operand, OptionalOperand, Real);
  OP(dropout, Operand, Real, Generator);
  OP(attention, Operand, Operand, Operand, OptionalOperand, Flag);
  OP(cross_entropy, Operand, Operand);
  OP(binary_cross_entropy_with_logits, Operand, Operand);
  OP(embedding, Operand, Operand);
#undef OP
}

}  // namespace stitchjit::python
