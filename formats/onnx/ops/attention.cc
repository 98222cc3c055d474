// The parts of transformers that are ops of their own.
#include "capture/ops/nn/attention.h"

#include <limits>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/public/arranging.h"
#include "capture/ops/public/contractions.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/operation.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

constexpr double kHidden = -std::numeric_limits<double>::infinity();

// An input as [batch, head, position, depth]. It may have its heads side by side in one axis.
Tensor Heads(const Operation& op, size_t input, const char* count) {
  const Tensor x = op.OfRank(input, 3, 4);
  if (x.rank() == 4) return x;
  const int64_t heads = op.Integer(count);
  const int64_t depth = heads == 0 ? 0 : x.shape()[2] / heads;
  return Permute(Reshape(x, {x.shape()[0], x.shape()[1], heads, depth}), {0, 2, 1, 3});
}

// Back to the form of the first input.
Tensor AsGiven(const Operation& op, const Tensor& heads) {
  if (op.value(0).shape().size() == 4) return heads;
  const ir::Shape& s = heads.shape();
  return Reshape(Permute(heads, {0, 2, 1, 3}), {s[0], s[2], s[1] * s[3]});
}

// ONNX merges all its masks into one bias, which is added to the scores and hides a key with -inf.
// Null if there are no masks.
Tensor Bias(const Operation& op, int64_t queries, int64_t keys, DType dtype) {
  Place& place = op.place();
  Tensor bias;
  const auto show_only = [&](const Tensor& seen) {
    bias = Where(seen, bias ? bias : Full(place, 0, dtype, {}), kHidden);
  };
  if (op.value(3)) {
    const Tensor mask = op.OfRank(3, 1, 4);
    if (mask.dtype() == DType::kBool) {
      show_only(mask);
    } else {
      bias = Cast(mask, dtype);
    }
    // From opset 24, a short mask hides the other keys. Before that, a size of 1 broadcasts.
    const bool broadcasts = op.opset() < 24 && mask.shape().back() == 1;
    if (const int64_t missing = keys - mask.shape().back(); missing > 0 && !broadcasts) {
      const ir::Shape none(mask.rank());
      bias = Pad(bias, none, WithSize(none, mask.rank() - 1, missing), PadMode::kConstant,
                 HostScalar(place, kHidden));
    }
  }
  const Tensor lengths = op.value(6) ? Along(op[6], 0, 4) : Tensor();
  if (lengths) show_only(RecordIota(place, keys) < lengths);
  const int64_t left = op.Integer("left_window_size");
  const int64_t right = op.Flag("is_causal") ? 0 : op.Integer("right_window_size");
  if (left < 0 && right < 0) return bias;
  int64_t past = op.value(4) ? op.value(4).shape()[2] : 0;
  // ONNX Runtime's kernel lets a single query after a past see every key. It has no kernel for
  // float64, or from opset 25.
  if (op.opset() < 25 && dtype != DType::kF64 && queries == 1 && past > 0) past = keys - 1;
  const Tensor earlier = op.value(4) ? HostScalar(place, past)
                         : lengths   ? lengths - queries
                                     : HostScalar(place, 0);
  const Tensor ahead = Diagonals(place, queries, keys) - earlier;
  if (left >= 0) show_only(ahead >= -left);
  if (right >= 0) show_only(ahead <= right);
  return bias;
}

Value RunAttention(const Operation& op) {
  const Tensor query = Heads(op, 0, "q_num_heads");
  const auto with_past = [&](size_t input) {
    Tensor x = Heads(op, input, "kv_num_heads");
    if (op.value(input + 3)) x = Concat({op.OfRank(input + 3, 4), x}, 2);
    op.Set(input, x);
    return x;
  };
  const Tensor key = with_past(1);
  const Tensor value = with_past(2);
  const DType dtype = ComputeType(FloatFor(Promote(query.dtype(), key.dtype())));  // Of the scores.
  const Tensor bias = Bias(op, query.shape()[2], key.shape()[2], dtype);
  AttentionOptions options{.bias = bias,
                           .grouped_heads = true,
                           .soft_cap = op.Real("softcap"),
                           .softmax_dtype = op.Type("softmax_precision", dtype)};
  if (op.Has("scale")) options.scale = HostScalar(op.place(), op.Real("scale"));
  // A query that sees no key gives zeros. Being causal alone never hides all the keys.
  if (bias && (op.value(3) || op.value(6) || op.Integer("left_window_size") >= 0))
    options.kept_rows = Any(NotEqual(bias, kHidden), Axes::One(bias.rank() - 1), true);

  const AttentionValues values = Attend(query, key, value, options);
  const int64_t step = op.Integer("qk_matmul_output_mode");
  if (op.Wants(3) && step >= 0 && step < std::ssize(values.scores))
    op.Set(3, Cast(values.scores[step], query.dtype()));
  return AsGiven(op, Cast(values.output, query.dtype()));
}

Value RunRotaryEmbedding(const Operation& op) {
  const Tensor x = Heads(op, 0, "num_heads");
  const int64_t depth = x.shape()[3];
  const int64_t rotated =
      op.Flag("rotary_embedding_dim") ? op.Integer("rotary_embedding_dim") : depth;
  const auto table = [&](size_t input) {
    const Tensor rows =
        op.value(3) ? Take(op.OfRank(input, 2), op.OfRank(3, 2), 0) : op.OfRank(input, 3);
    return ExpandDims(rows, 1);
  };
  const Tensor cosine = table(1);
  const Tensor sine = table(2);
  const bool alternates = op.Flag("interleaved");
  const Tensor a = alternates ? Slice(x, {{3, 0, rotated, 2}}) : Between(x, 3, 0, rotated / 2);
  const Tensor b =
      alternates ? Slice(x, {{3, 1, rotated, 2}}) : Between(x, 3, rotated / 2, rotated);
  const Tensor halves[] = {cosine * a - sine * b, sine * a + cosine * b};
  const Tensor pairs = alternates ? Stack(halves, 4) : Concat(halves, 3);
  return AsGiven(
      op,
      Concat({Reshape(pairs, WithSize(x.shape(), 3, rotated)), Between(x, 3, rotated, depth)}, 3));
}

Value RunGroupedMatMul(const Operation& op) {
  const Tensor x = op.OfRank(0, 2);
  const Tensor weights = op.Flag("transB") ? MatrixTranspose(op.OfRank(1, 3)) : op.OfRank(1, 3);
  const Tensor groups = op.OfRank(2, 2);
  const Tensor rows = Reshape(x, {x.shape()[0], 1, 1, x.shape()[1]});
  const Tensor result = Squeeze(Matmul(rows, Take(weights, groups, 0)), Axes::One(2));
  return op.value(3) ? result + Take(op[3], groups, 0) : result;
}

constexpr Definition kOps[] = {
    {"Attention", 23,
     "Q K V attn_mask? past_key? past_value? nonpad_kv_seqlen? -> "
     "Y present_key present_value qk_matmul_output; is_causal=0 kv_num_heads:count "
     "q_num_heads:count left_window_size=-1 right_window_size=-1 qk_matmul_output_mode=0 "
     "scale:real softcap=0.0 softmax_precision:dtype",
     RunAttention},
    {"GroupedMatMul", 29, "input weights group_indices bias? -> output; transB=0",
     RunGroupedMatMul},
    {"RotaryEmbedding", 23,
     "X cos_cache sin_cache position_ids? -> Y; interleaved=0 num_heads:size "
     "rotary_embedding_dim:size=0",
     RunRotaryEmbedding},
};

}  // namespace

Definitions AttentionOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
