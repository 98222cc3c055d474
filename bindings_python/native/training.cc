#include <memory>
#include <vector>

#include "bindings_python/native/base/arguments.h"
#include "bindings_python/native/definitions.h"

namespace stitchjit::python {
namespace {

struct GeneratorObject {
  explicit GeneratorObject(uint64_t seed) : seed(seed) {
    sj_generator* created = nullptr;
    Check(sj_generator_create(seed, &created));
    handle.reset(created);
  }

  uint64_t seed;
  std::unique_ptr<sj_generator, decltype(&sj_generator_release)> handle{nullptr,
                                                                        sj_generator_release};
};

// One array for each parameter.
Operands Matching(nb::handle given, const Operands& parameters) {
  Operands list(given);
  if (list.count() == parameters.count()) return list;
  Raise(PyExc_ValueError, nb::str("step: got {} arrays for {} parameters")
                              .format(list.count(), parameters.count())
                              .c_str());
}

// Turns a dict of master copies, by parameter number, into a list with null for other parameters.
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

sj_generator* ToGenerator(nb::handle value) {
  return nb::cast<GeneratorObject&>(value).handle.get();
}

void DefineTraining(nb::module_& module) {
  nb::class_<GeneratorObject>(module, "Generator")
      .def(nb::init<uint64_t>())
      .def_ro("seed", &GeneratorObject::seed)
      .def_prop_rw(
          "counter",
          [](const GeneratorObject& self) { return sj_generator_counter(self.handle.get()); },
          [](GeneratorObject& self, uint64_t to) {
            sj_generator_set_counter(self.handle.get(), to);
          });
  module.def("adamw_step", AdamWStep);
  module.def("sgd_step", SgdStep);
}

}  // namespace stitchjit::python
