#include "capture/ops/nn/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/public/contractions.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();

int64_t Rows(const Tensor& x) { return x.shape().end()[-2]; }
int64_t Heads(const Tensor& x) { return x.rank() > 2 ? x.shape().end()[-3] : 1; }
Axes LastAxis(const Tensor& x) { return Axes::One(x.rank() - 1); }

void CheckOperands(const Tensor& query, const Tensor& key, const Tensor& value,
                   bool needs_key_per_query = false) {
  for (const Tensor* operand : {&query, &key, &value}) RequireMatrices(*operand);
  if (query.shape().back() != key.shape().back() || Rows(key) != Rows(value) ||
      (needs_key_per_query && Rows(query) > Rows(key))) {
    Fail(ErrorCode::kValue, "query ", query.Describe(), ", key ", key.Describe(), " and value ",
         value.Describe(), " must be [..., m, d], [..., n, d] and [..., n, e]",
         needs_key_per_query ? ", with m at most n" : "");
  }
}

// The query heads that share a head of keys are stacked into one matrix, so that each product reads
// its keys or values once: [..., heads, m, x] becomes [..., groups, heads / groups * m, x].
class HeadGroups {
 public:
  HeadGroups(const Tensor& query, const Tensor& key, const Tensor& value, bool grouped)
      : heads_(Heads(query)),
        groups_(grouped ? std::max(Heads(key), Heads(value)) : heads_),
        queries_(Rows(query)) {
    if (grouped && (groups_ == 0 || heads_ % groups_ != 0))
      Fail(ErrorCode::kValue, heads_, " heads of queries cannot share ", groups_,
           " of keys or values");
  }

  // `x` may lack its axes of heads and queries, or have size 1 there.
  Tensor Stacked(const Tensor& x) const {
    if (groups_ == heads_) return x;
    const Tensor full = WithRank(x, std::max<int64_t>(x.rank(), 3));
    return Reshape(BroadcastTo(full, UnstackedShape(full)),
                   WithHeads(full, groups_, heads_ / groups_ * queries_));
  }

  ir::Shape UnstackedShape(const Tensor& x) const {
    return groups_ == heads_ ? x.shape() : WithHeads(x, heads_, queries_);
  }
  Tensor Unstacked(const Tensor& x) const { return Reshape(x, UnstackedShape(x)); }

  // Adds up the matrices of the query heads in each group.
  Tensor Summed(const Tensor& x) const {
    if (groups_ == heads_) return x;
    ir::Shape shape = WithHeads(x, heads_ / groups_, Rows(x));
    shape.insert(shape.end() - 3, groups_);
    return Reduce(Op::kSum, Reshape(x, shape), Axes::One(x.rank() - 2), false);
  }

 private:
  static ir::Shape WithHeads(const Tensor& x, int64_t heads, int64_t rows) {
    return WithSize(WithSize(x.shape(), x.rank() - 3, heads), x.rank() - 2, rows);
  }

  int64_t heads_, groups_, queries_;
};

// The scores up to the softmax, with stacked heads. The forward and backward passes share them.
struct Scores {
  Scores(const Tensor& query, const Tensor& key, const HeadGroups& heads,
         const AttentionOptions& options) {
    if (options.mask && options.mask.dtype() != DType::kBool)
      Fail(ErrorCode::kType, "mask must be bools, not ", options.mask.Describe(), "; use bias");
    if (options.bias && options.bias.dtype() == DType::kBool)
      Fail(ErrorCode::kType, "bias must be numbers, not ", options.bias.Describe(), "; use mask");
    const Tensor products = Matmul(heads.Stacked(Widened(query)), MatrixTranspose(Widened(key)));
    const auto scalar = [&](const char* name, const Tensor& given, double otherwise) {
      if (given && given.rank() != 0)
        Fail(ErrorCode::kValue, "needs a ", name, " with no axes, but got ", given.Describe());
      return Cast(given ? given : HostScalar(query.place(), otherwise), products.dtype());
    };
    const auto spread = [&](const Tensor& x) {
      return heads.Stacked(BroadcastTo(x, heads.UnstackedShape(products)));
    };
    scale = scalar("scale", options.scale, 1 / std::sqrt(static_cast<double>(key.shape().back())));
    scaled = products * scale;
    const double cap = options.soft_cap;
    masked = capped = cap > 0 ? Unary(Op::kTanh, scaled / cap) * cap : scaled;
    if (options.causal != Causality::kNone) {
      const int64_t m = Rows(query), n = Rows(key);
      Tensor last_seen = PositionsAlong(query.place(), {m, n}, 0);
      if (options.causal == Causality::kBottomRight) last_seen = last_seen + (n - m);
      masked = Where(heads.Stacked(RecordIota(query.place(), n) <= last_seen), masked, kHidden);
    }
    if (options.bias) masked = masked + spread(Cast(options.bias, products.dtype()));
    if (options.mask)
      masked =
          Where(spread(options.mask), masked, scalar("mask_value", options.mask_value, kHidden));
  }

  Tensor scale, scaled, capped, masked;
};

// The softmax of each row, and if it is wanted, the row's log-sum-exp.
std::pair<Tensor, Tensor> Normalize(Tensor scores, const AttentionOptions& options) {
  const Axes keys = LastAxis(scores);
  Tensor shift = scores.shape().back() > 0 ? Reduce(Op::kMax, scores.Detached(), keys, true)
                                           : Reduce(Op::kSum, scores, keys, true) + kHidden;
  // With a shift of 0 and a sum of 1, a row of -inf gets weights of 0 at no cost for each score.
  const Tensor is_empty = options.zero_empty_rows ? Equal(shift, kHidden) : Tensor();
  if (is_empty) shift = Where(is_empty, 0, shift);
  // This changes no value, but keeps an infinite gradient of such a row from the operands.
  if (is_empty && scores.tape) scores = Where(is_empty, kHidden, scores);
  const Tensor powers = Exp(scores - shift);
  Tensor total = Reduce(Op::kSum, powers, keys, true);
  if (is_empty) total = Where(is_empty, 1, total);
  return {options.uses_reciprocal ? powers * Reciprocal(total) : powers / total,
          options.returns_log_sum_exp ? shift + Log(total) : Tensor()};
}

}  // namespace

AttentionValues Attend(const Tensor& query, const Tensor& key, const Tensor& value,
                       const AttentionOptions& options) {
  CheckOperands(query, key, value);
  const HeadGroups heads(query, key, value, options.grouped_heads);
  const Scores scores(query, key, heads, options);
  const DType dtype = scores.masked.dtype();
  auto [weights, log_sum_exp] = Normalize(
      Cast(scores.masked, Promote(dtype, options.softmax_dtype.value_or(dtype))), options);
  weights = Cast(weights, dtype);
  if (options.kept_rows) weights = Where(heads.Stacked(options.kept_rows), weights, 0);

  AttentionValues values{
      Cast(heads.Unstacked(Matmul(weights, Widened(value))), FloatFor(query.dtype())),
      log_sum_exp ? Squeeze(heads.Unstacked(log_sum_exp), LastAxis(weights)) : Tensor(),
      {scores.scaled, scores.capped, scores.masked, weights}};
  for (Tensor& step : values.scores) step = heads.Unstacked(step);
  return values;
}

Tensor Attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
                 bool causal) {
  CheckOperands(query, key, value, causal);
  if (mask && IsInteger(mask.dtype()))
    Fail(ErrorCode::kType, "needs a mask of bools or floats, but got ", mask.Describe());
  AttentionOptions options{.causal = causal ? Causality::kBottomRight : Causality::kNone,
                           .zero_empty_rows = !!mask};
  if (mask) (mask.dtype() == DType::kBool ? options.mask : options.bias) = mask;
  return Attend(query, key, value, options).output;
}

AttentionResults ScaledDotProductAttention(const Tensor& query, const Tensor& key,
                                           const Tensor& value, const Tensor& scale,
                                           const Tensor& bias, const Tensor& mask,
                                           const Tensor& mask_value, Causality causal,
                                           bool grouped_heads, bool zero_empty_rows) {
  AttentionOptions options{scale, bias, mask, mask_value, causal, grouped_heads, zero_empty_rows};
  // Each form rounds as its model does: PyTorch's kernel, which zeroes, or a plain softmax.
  options.uses_reciprocal = zero_empty_rows;
  options.returns_log_sum_exp = true;
  const AttentionValues values = Attend(query, key, value, options);
  return {values.output, values.log_sum_exp};
}

AttentionGradients ScaledDotProductAttentionBackward(const Tensor& gradient, const Tensor& query,
                                                     const Tensor& key, const Tensor& value,
                                                     const Tensor& output,
                                                     const Tensor& log_sum_exp, const Tensor& scale,
                                                     const Tensor& bias, Causality causal,
                                                     bool grouped_heads) {
  CheckOperands(query, key, value);
  RequireMatrices(output);
  if (gradient.shape() != output.shape()) {
    Fail(ErrorCode::kValue, "the gradient ", gradient.Describe(),
         " must have the shape of the output ", output.Describe());
  }
  const HeadGroups heads(query, key, value, grouped_heads);
  const Scores scores(query, key, heads, {.scale = scale, .bias = bias, .causal = causal});
  ir::Shape rows = heads.UnstackedShape(scores.masked);
  rows.pop_back();
  if (log_sum_exp.shape() != rows) {
    Fail(ErrorCode::kValue, "log_sum_exp ", log_sum_exp.Describe(), " must be ",
         ir::Describe(log_sum_exp.dtype(), rows), ", with an element for each query");
  }
  const Tensor weights = Exp(scores.masked - heads.Stacked(ExpandDims(log_sum_exp, -1)));
  // by_x is the gradient with respect to x.
  const Tensor by_output = Widened(gradient);
  const Tensor by_weight = Matmul(heads.Stacked(by_output), MatrixTranspose(Widened(value)));
  // This is the weighted mean of each row of by_weight, but sums over e elements and not n.
  const Tensor mean = Reduce(Op::kSum, by_output * Widened(output), LastAxis(output), true);
  const Tensor by_product = weights * (by_weight - heads.Stacked(mean)) * scores.scale;

  const auto over_queries = [&](const Tensor& stacked, const Tensor& x) {
    return heads.Summed(Matmul(MatrixTranspose(heads.Unstacked(stacked)), x));
  };
  const auto like = [](const Tensor& operand, const Tensor& x) {
    return Cast(SumTo(x, operand.shape()), FloatFor(operand.dtype()));
  };
  return {like(query, heads.Unstacked(Matmul(by_product, Widened(key)))),
          like(key, over_queries(by_product, Widened(query))),
          like(value, over_queries(weights, by_output))};
}

}  // namespace stitchjit::capture
