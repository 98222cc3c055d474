#include "capture/ops/random.h"

#include "bindings_c/boundary.h"
#include "capture/ops/nn.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::Generator;

namespace {

Generator& ToGenerator(sj_generator* generator) {
  return *Required(Unwrap(generator), "the generator");
}

}  // namespace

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

sj_tensor* sj_dropout(sj_scope* s, const sj_tensor* x, double rate, sj_generator* generator) {
  STITCHJIT_OP(Dropout(in(x), ToGenerator(generator), rate));
}
