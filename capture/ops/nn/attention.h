// Scaled dot-product attention, softmax(query key^T scale) value. Every front end records it here.
#pragma once

#include <array>
#include <optional>

#include "capture/ops/public/nn.h"

namespace stitchjit::capture {

// The options of ScaledDotProductAttention, which documents them, and then those that only some
// front ends need. A null tensor stands for the default.
struct AttentionOptions {
  Tensor scale{}, bias{}, mask{}, mask_value{};
  Causality causal = Causality::kNone;
  bool grouped_heads = false;
  bool zero_empty_rows = false;

  double soft_cap = 0;  // If positive, a scaled score s becomes soft_cap * tanh(s / soft_cap).
  Tensor kept_rows{};   // Bools that broadcast to [..., m, 1]. Other rows get weights of 0.
  std::optional<ir::DType> softmax_dtype{};  // Applies if it is wider than the dtype of the scores.
  bool uses_reciprocal = false;  // The softmax multiplies by 1 / sum, which rounds differently.
  bool returns_log_sum_exp = false;
};

struct AttentionValues {
  Tensor output, log_sum_exp;
  // The scores, [..., m, n], after each step: scaling, capping, masking and the softmax.
  std::array<Tensor, 4> scores;
};

AttentionValues Attend(const Tensor& query, const Tensor& key, const Tensor& value,
                       const AttentionOptions& options);

}  // namespace stitchjit::capture
