#include <algorithm>
#include <vector>

#include "bindings_c/boundary.h"
#include "capture/autodiff.h"
#include "capture/ops/nn.h"
#include "capture/ops/random.h"
#include "capture/optimizers.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::Generator;

namespace {

Generator& ToGenerator(sj_generator* generator) {
  return *Required(Unwrap(generator), "the generator");
}

// Hands all of the values to the scope, or none.
void AdoptAll(capture::Scope& scope, std::vector<Tensor> values, sj_tensor** results) {
  size_t done = 0;
  try {
    for (; done < values.size(); ++done) results[done] = Wrap(scope.Adopt(std::move(values[done])));
  } catch (...) {
    if (!scope.owns_results()) std::for_each_n(results, done, sj_tensor_release);
    std::fill_n(results, done, nullptr);
    throw;
  }
}

}  // namespace

sj_error* sj_grad(sj_scope* s, const sj_tensor* loss, sj_tensor* const* parameters, int64_t count,
                  int32_t flags, sj_tensor** gradients) {
  return Guard(__func__, [&] {
    CheckList(gradients, count, "gradients");
    std::fill_n(gradients, count, nullptr);
    if ((flags & ~(SJ_GRAD_KEEP_TAPE | SJ_GRAD_CREATE_GRAPH)) != 0) {
      Fail(ErrorCode::kValue, flags, " is not a set of SJ_GRAD_ flags");
    }
    const Arguments in = Arguments(s).WithTape();
    const capture::GradOptions options = {.keep_tape = (flags & SJ_GRAD_KEEP_TAPE) != 0,
                                          .create_graph = (flags & SJ_GRAD_CREATE_GRAPH) != 0};
    AdoptAll(in.scope(), Grad(in(loss), in.List(parameters, count), options), gradients);
  });
}

sj_error* sj_adamw_step(const sj_adamw_options* options, sj_tensor* const* parameters,
                        sj_tensor* const* gradients, sj_tensor* const* first_moments,
                        sj_tensor* const* second_moments, int64_t count) {
  return Guard(__func__, [&] {
    sj_adamw_options c;
    ReadVersioned(options, &c, sizeof c,
                  offsetof(sj_adamw_options, weight_decay) + sizeof c.weight_decay);
    CheckList(parameters, count, "parameters");
    CheckList(gradients, count, "gradients");
    CheckList(first_moments, count, "first_moments");
    CheckList(second_moments, count, "second_moments");
    std::vector<capture::AdamWSlot> slots;
    slots.reserve(count);
    for (int64_t i = 0; i < count; ++i) {
      slots.push_back({Required(Unwrap(parameters[i]), "a parameter"),
                       Required(Unwrap(gradients[i]), "a gradient")->Read(false),
                       Required(Unwrap(first_moments[i]), "a first moment"),
                       Required(Unwrap(second_moments[i]), "a second moment")});
    }
    capture::Step({c.learning_rate, c.beta1, c.beta2, c.epsilon, c.weight_decay, c.step}, slots);
  });
}

sj_error* sj_generator_create(uint64_t seed, sj_generator** generator) {
  return Guard(__func__, [&] {
    *Required(generator, "the place for the generator") = nullptr;
    *generator = Wrap(new Generator(seed));
  });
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

sj_tensor* sj_require_grad(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(MakeLeaf(in(x))); }

sj_tensor* sj_detach(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(in(x).Detached()); }

sj_tensor* sj_random_uniform(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                             int64_t rank, sj_generator* generator) {
  STITCHJIT_OP(RandomUniform(in(device), ToGenerator(generator), ToDType(dtype),
                             PerAxis(shape, rank, "shape")));
}

sj_tensor* sj_random_normal(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                            int64_t rank, sj_generator* generator) {
  STITCHJIT_OP(RandomNormal(in(device), ToGenerator(generator), ToDType(dtype),
                            PerAxis(shape, rank, "shape")));
}

sj_tensor* sj_random_integers(sj_scope* s, sj_device* device, sj_dtype dtype, const int64_t* shape,
                              int64_t rank, sj_generator* generator, int64_t low, int64_t high) {
  STITCHJIT_OP(RandomIntegers(in(device), ToGenerator(generator), low, high, ToDType(dtype),
                              PerAxis(shape, rank, "shape")));
}

sj_tensor* sj_relu(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(Relu(in(x))); }

sj_tensor* sj_sigmoid(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(Sigmoid(in(x))); }

sj_tensor* sj_silu(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(Silu(in(x))); }

sj_tensor* sj_gelu(sj_scope* s, const sj_tensor* x) { STITCHJIT_OP(Gelu(in(x))); }

sj_tensor* sj_softmax(sj_scope* s, const sj_tensor* x, int64_t axis) {
  STITCHJIT_OP(Softmax(in(x), axis));
}

sj_tensor* sj_log_softmax(sj_scope* s, const sj_tensor* x, int64_t axis) {
  STITCHJIT_OP(LogSoftmax(in(x), axis));
}

sj_tensor* sj_layer_norm(sj_scope* s, const sj_tensor* x, const sj_tensor* weight,
                         const sj_tensor* bias, double epsilon) {
  STITCHJIT_OP(LayerNorm(in(x), in.Optional(weight), in.Optional(bias), epsilon));
}

sj_tensor* sj_rms_norm(sj_scope* s, const sj_tensor* x, const sj_tensor* weight, double epsilon) {
  STITCHJIT_OP(RmsNorm(in(x), in.Optional(weight), epsilon));
}

sj_tensor* sj_dropout(sj_scope* s, const sj_tensor* x, double rate, sj_generator* generator) {
  STITCHJIT_OP(Dropout(in(x), ToGenerator(generator), rate));
}

sj_tensor* sj_attention(sj_scope* s, const sj_tensor* query, const sj_tensor* key,
                        const sj_tensor* value, bool causal) {
  STITCHJIT_OP(Attention(in(query), in(key), in(value), causal));
}

sj_tensor* sj_cross_entropy(sj_scope* s, const sj_tensor* logits, const sj_tensor* labels) {
  STITCHJIT_OP(CrossEntropy(in(logits), in(labels)));
}
