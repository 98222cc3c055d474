#include <vector>

#include "bindings_c/boundary.h"
#include "capture/ops/random.h"
#include "capture/training/autodiff.h"
#include "capture/training/optimizers.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::Generator;

namespace {

struct HandleList {
  sj_tensor* const* handles;
  const char* name;
};

// `lists` are the parameters, then each part of their state.
std::vector<capture::Trainable> ToTrainables(absl::Span<const HandleList> lists,
                                             sj_tensor* const* gradients, sj_tensor* const* masters,
                                             int64_t count) {
  CheckList(gradients, count, "gradients");
  std::vector<capture::Trainable> all(count);
  for (const auto& [handles, name] : lists) {
    CheckList(handles, count, name);
    for (int64_t i = 0; i < count; ++i)
      all[i].handles.push_back(Required(Unwrap(handles[i]), "a parameter or its state"));
  }
  for (int64_t i = 0; i < count; ++i) {
    all[i].gradient = Required(Unwrap(gradients[i]), "a gradient")->Read(false);
    if (masters != nullptr) all[i].master = Unwrap(masters[i]);
  }
  return all;
}

}  // namespace

sj_error* sj_grad(sj_scope* s, const sj_tensor* loss, sj_tensor* const* parameters, int64_t count,
                  int32_t flags, sj_tensor** gradients) {
  return RunOpInto(__func__, s, gradients, count, [&](const Arguments& given) {
    if ((flags & ~(SJ_GRAD_RETAIN_GRAPH | SJ_GRAD_CREATE_GRAPH)) != 0) {
      Fail(ErrorCode::kValue, flags, " is not a set of SJ_GRAD_ flags");
    }
    const Arguments in = given.WithTape();
    return Grad(in(loss), in.List(parameters, count),
                {.retain_graph = (flags & SJ_GRAD_RETAIN_GRAPH) != 0,
                 .create_graph = (flags & SJ_GRAD_CREATE_GRAPH) != 0});
  });
}

sj_error* sj_generator_create(uint64_t seed, sj_generator** generator) {
  return MakeInto(__func__, generator, "the generator", [&] { return Wrap(new Generator(seed)); });
}

sj_generator* sj_generator_retain(sj_generator* generator) {
  return Wrap(capture::Ref<Generator>::Share(Unwrap(generator)).release());
}

void sj_generator_release(sj_generator* generator) {
  capture::Ref<Generator>::Adopt(Unwrap(generator));
}

uint64_t sj_generator_counter(const sj_generator* generator) {
  return generator ? Unwrap(generator)->counter.load() : 0;
}

void sj_generator_set_counter(sj_generator* generator, uint64_t counter) {
  if (generator) Unwrap(generator)->counter = counter;
}

sj_error* sj_adamw_step(const sj_adamw_options* options, sj_tensor* const* parameters,
                        sj_tensor* const* gradients, sj_tensor* const* first_moments,
                        sj_tensor* const* second_moments, int64_t count) {
  return CatchErrors(__func__, [&] {
    sj_adamw_options c;
    ReadVersioned(options, &c, sizeof c,
                  offsetof(sj_adamw_options, weight_decay) + sizeof c.weight_decay);
    ApplyOptimizer(
        capture::AdamW{c.learning_rate, c.beta1, c.beta2, c.epsilon, c.weight_decay, c.step},
        ToTrainables({{parameters, "parameters"},
                      {first_moments, "first_moments"},
                      {second_moments, "second_moments"}},
                     gradients, c.masters, count));
  });
}

sj_error* sj_sgd_step(const sj_sgd_options* options, sj_tensor* const* parameters,
                      sj_tensor* const* gradients, sj_tensor* const* velocities, int64_t count) {
  return CatchErrors(__func__, [&] {
    sj_sgd_options c;
    ReadVersioned(options, &c, sizeof c, offsetof(sj_sgd_options, nesterov) + sizeof c.nesterov);
    const HandleList lists[] = {{parameters, "parameters"}, {velocities, "velocities"}};
    ApplyOptimizer(capture::Sgd{c.learning_rate, c.momentum, c.weight_decay, c.nesterov != 0},
                   ToTrainables({lists, velocities || c.momentum != 0 ? 2U : 1U}, gradients,
                                c.masters, count));
  });
}

sj_tensor* sj_require_grad(sj_scope* s, const sj_tensor* x) {
  sj_tensor* const leaf = RunOp(__func__, s, [&](const Arguments& in) { return MakeLeaf(in(x)); });
  if (!Unwrap(leaf)->failure()) Unwrap(leaf)->MarkLeaf();
  return leaf;
}
