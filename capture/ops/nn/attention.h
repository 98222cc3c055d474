// Scaled dot-product attention, softmax(query key^T scale) value, for every front end.
//
// The operands are [..., m, d], [..., n, d] and [..., n, e], whose leading axes broadcast. The
// scores are [..., m, n], with a row for each query. Half types are computed in f32, and each
// result is rounded once.
#pragma once

#include <optional>

#include "capture/record/tensor.h"

namespace stitchjit::capture {

enum class Causal : uint8_t { kNone, kTopLeft, kBottomRight };

// A sliding window. Query i, at position p = i + offset, sees the keys from p - before to p +
// after.
struct AttentionWindow {
  Tensor offset;                  // Integers that broadcast to [..., 1, 1]. A bound needs it.
  std::optional<int64_t> before;  // Neither bound is negative. An absent bound hides nothing.
  std::optional<int64_t> after;
};

// The values that the scores have in turn. The weights are the result of the softmax.
enum class ScoreStage : uint8_t { kScaled, kCapped, kMasked, kWeights };

// A null tensor stands for the default.
struct AttentionOptions {
  Tensor scale;         // Has no axes. The default is 1 / sqrt(d).
  double soft_cap = 0;  // If positive, a scaled score s becomes soft_cap * tanh(s / soft_cap).

  // Whether axis -3 holds heads, with g adjacent query heads for each head of keys and values.
  bool grouped_heads = false;

  Causal causal = Causal::kNone;
  AttentionWindow window;
  Tensor mask;        // Broadcasts to the scores. Floats are added, and a false hides its key.
  Tensor mask_value;  // The score where a mask is false. It has no axes. The default is -inf.

  // Whether a query that sees no key gives zeros. Otherwise it gives NaN, as a softmax does.
  bool zero_empty_rows = false;

  // ONNX's rule: all the ways to hide keys make one bias, which is added to the scores. A NaN score
  // then spoils its row even if its key is hidden, and a row is empty if its bias is all -inf.
  // Otherwise hidden scores are replaced, and a row is empty if its scores are all -inf.
  bool masks_as_bias = false;

  std::optional<ir::DType> softmax_dtype;  // Applies if it is wider than the dtype of the scores.

  // The extra results that are wanted.
  bool returns_log_sum_exp = false;
  std::optional<ScoreStage> returns_scores;
};

struct AttentionResults {
  Tensor output;       // [..., m, e].
  Tensor log_sum_exp;  // [..., m], of each row of masked scores, and never in a half type.
  Tensor scores;       // [..., m, n].
};

AttentionResults Attend(const Tensor& query, const Tensor& key, const Tensor& value,
                        const AttentionOptions& options);

}  // namespace stitchjit::capture
