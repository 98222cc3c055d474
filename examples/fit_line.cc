// Fits a line by gradient descent, with the C++ wrapper.
#include <cstdio>
#include <stitchjit/stitchjit.hpp>

int main() try {
  const sj::Context context;
  const sj::Tensor x = sj::random_normal(context, sj::Generator(1), {100});
  const sj::Tensor y = 3 * x + 1;

  sj::Tensor slope = require_grad(context.zeros(SJ_FLOAT32, {}));
  sj::Tensor offset = require_grad(context.zeros(SJ_FLOAT32, {}));
  for (int step = 0; step < 100; ++step) {
    const auto gradients = sj::grad(mean(square(slope * x + offset - y)), {slope, offset});
    slope -= 0.1 * gradients[0];
    offset -= 0.1 * gradients[1];
    sj::evaluate({slope, offset});
  }
  std::printf("y = %.2f x + %.2f\n", slope.item<double>(), offset.item<double>());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
