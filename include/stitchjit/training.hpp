// Optimisers for C++. Include <stitchjit/stitchjit.hpp>.
#pragma once

#include <stitchjit/ops.hpp>
#include <utility>
#include <vector>

namespace sj {

// Keeps the moments and the step count of a list of parameters.
class AdamW {
 public:
  explicit AdamW(std::vector<Tensor> parameters) : parameters_(std::move(parameters)) {
    for (const Tensor& parameter : parameters_) {
      const sj_dtype dtype = sj_dtype_promote(parameter.dtype(), SJ_FLOAT32);
      for (std::vector<Tensor>* const moments : {&first_moments_, &second_moments_}) {
        moments->push_back(
            zeros(parameter.context(), parameter.shape(), dtype, parameter.device()));
      }
    }
  }

  void step(const std::vector<Tensor>& gradients) {
    if (gradients.size() != parameters_.size()) {
      throw Error(SJ_ERROR_VALUE, "adamw_step: there must be one gradient for each parameter");
    }
    check(sj_adamw_step(&options, detail::handles(parameters_).data(),
                        detail::handles(gradients).data(), detail::handles(first_moments_).data(),
                        detail::handles(second_moments_).data(), std::ssize(gradients)));
    ++options.step;
  }

  sj_adamw_options options = {.struct_size = sizeof(sj_adamw_options),
                              .step = 1,
                              .learning_rate = 1e-3,
                              .beta1 = 0.9,
                              .beta2 = 0.999,
                              .epsilon = 1e-8,
                              .weight_decay = 0.01,
                              .masters = nullptr};

 private:
  std::vector<Tensor> parameters_, first_moments_, second_moments_;
};

}  // namespace sj
