// The choices that random programs are made of.
#pragma once

#include <functional>
#include <memory>
#include <random>
#include <string_view>
#include <vector>

#include "ir/scalar.h"
#include "tests/support/tensors.h"

namespace stitchjit::test {

class RandomSteps {
 public:
  RandomSteps(sj::Context given, uint64_t seed, bool large);

  // Applies to x one of the ops that fuse in the most ways. It may be refused.
  Tensor Step(Tensor x);

  int64_t Below(int64_t bound);
  bool Chance(int percent) { return Below(100) < percent; }
  template <typename List>
  std::ranges::range_value_t<List> Pick(const List& list) {
    return list[Below(std::ssize(list))];
  }
  int64_t Size();
  Shape NewShape();
  Shape Permutation(size_t rank);
  Shape SomeAxes(const Tensor& x);
  Tensor Input(const Shape& shape, sj_dtype dtype);
  Tensor Partner(Shape shape, sj_dtype dtype);
  Tensor Indices(const Shape& shape, int64_t bound);

  // Of a result that is worth keeping.
  int64_t most_elements() const { return is_large ? 600'000 : 20'000; }

  const sj::Context context;
  const bool is_large;
  std::mt19937_64 rng;
  std::string_view script;  // While it lasts, its bytes make the choices, but for those of data.
  sj::Generator generator;
  sj_dtype main_dtype;
  std::vector<Tensor> live;
  // For the host's arrays.
  std::function<std::shared_ptr<uint8_t>(int64_t bytes)> allocate = [](int64_t bytes) {
    return std::shared_ptr<uint8_t>(new uint8_t[bytes], std::default_delete<uint8_t[]>());
  };

 private:
  ir::Scalar Element(ir::DType dtype, bool wild);
  Tensor Reshaped(const Tensor& x);
  Tensor Reduced(const Tensor& x);
  Tensor Multiplied(const Tensor& x);
  Tensor Windowed(const Tensor& x);
  Tensor Stencilled(const Tensor& x, int64_t axis);
  Tensor StepOnAxis(const Tensor& x, int64_t kind);
};

}  // namespace stitchjit::test
