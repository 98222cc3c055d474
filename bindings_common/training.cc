// Gradients, generators and optimisers.
#include <algorithm>

#include "bindings_common/functions.h"

namespace stitchjit::common {
namespace {

using Tensors = sj_tensor* const*;

sj_error* Grad(Call& call, sj_scope* scope, const sj_tensor* loss, Tensors parameters,
               int64_t count, bool retain_graph, bool create_graph) {
  const int32_t flags =
      (retain_graph ? SJ_GRAD_RETAIN_GRAPH : 0) | (create_graph ? SJ_GRAD_CREATE_GRAPH : 0);
  return sj_grad(scope, loss, parameters, count, flags, call.Places(std::max<int64_t>(count, 0)));
}

sj_error* AdamWStep(Tensors parameters, Tensors gradients, Tensors means, Tensors squares,
                    Tensors masters, int64_t count, int64_t step, double learning_rate,
                    double beta1, double beta2, double epsilon, double weight_decay) {
  const sj_adamw_options options = {sizeof options, step,    learning_rate, beta1,
                                    beta2,          epsilon, weight_decay,  masters};
  return sj_adamw_step(&options, parameters, gradients, means, squares, count);
}

sj_error* SgdStep(Tensors parameters, Tensors gradients, Tensors velocities, Tensors masters,
                  int64_t count, double learning_rate, double momentum, double weight_decay,
                  bool nesterov) {
  const sj_sgd_options options = {sizeof options, learning_rate, momentum,
                                  weight_decay,   nesterov,      masters};
  return sj_sgd_step(&options, parameters, gradients, velocities, count);
}

}  // namespace

std::span<const Function> TrainingFunctions() {
  static constexpr Function kFunctions[] = {
      {"grad", "loss parameters retain_graph create_graph", Bound<Grad>},
      {"adamw_step",
       "parameters gradients means squares masters step learning_rate beta1 beta2 epsilon "
       "weight_decay",
       Bound<AdamWStep>},
      {"sgd_step",
       "parameters gradients velocities masters learning_rate momentum weight_decay nesterov",
       Bound<SgdStep>},
      {"generator", "seed", Bound<sj_generator_create>},
      {"counter", "generator", Bound<sj_generator_counter>},
      {"set_counter", "generator counter", Bound<sj_generator_set_counter>},
  };
  return kFunctions;
}

}  // namespace stitchjit::common
