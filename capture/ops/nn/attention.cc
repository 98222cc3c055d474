#include "capture/ops/nn/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "capture/ops/public/contractions.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/public/nn.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

using ir::DType;
using ir::Op;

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

  // `x` may have size 1 on its axes of heads and queries.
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

// For each rule that hides keys by their position: whether each query sees each key.
std::vector<Tensor> SeenByPosition(Place& place, int64_t queries, int64_t keys,
                                   const AttentionOptions& options) {
  std::vector<Tensor> seen;
  if (options.causal != Causal::kNone) {
    const Tensor query = PositionsAlong(place, {queries, keys}, 0);
    seen.push_back(RecordIota(place, keys) <=
                   (options.causal == Causal::kTopLeft ? query : query + (keys - queries)));
  }
  const auto& [offset, before, after] = options.window;
  if (!before && !after) return seen;
  const Tensor ahead = Diagonals(place, queries, keys) - offset;
  if (before) seen.push_back(ahead >= -*before);
  if (after) seen.push_back(ahead <= *after);
  return seen;
}

bool IsHostScalar(const Tensor& x, double value) {
  return x.node->is_host_scalar && !x.node->is_pair() &&
         ir::Scalar{x.dtype(), static_cast<uint64_t>(x.node->slots[0])}.AsDouble() == value;
}

Tensor ScalarOption(const char* name, const Tensor& given, double otherwise, const Tensor& query) {
  if (given && given.rank() != 0)
    Fail(ErrorCode::kValue, "needs a ", name, " with no axes, but got ", given.Describe());
  return given ? given : HostScalar(query.place(), otherwise);
}

// The scores up to the softmax, with stacked heads. The forward and backward passes share them.
struct Scores {
  Scores(const Tensor& query, const Tensor& key, const HeadGroups& heads,
         const AttentionOptions& options) {
    const double depth = static_cast<double>(query.shape().back());
    const Tensor factor = ScalarOption("scale", options.scale, 1 / std::sqrt(depth), query);
    scaled = Matmul(heads.Stacked(Widened(query)), MatrixTranspose(Widened(key)));
    if (!IsHostScalar(factor, 1)) scaled = scaled * (scale = Cast(factor, scaled.dtype()));
    const double cap = options.soft_cap;
    masked = capped = cap > 0 ? Unary(Op::kTanh, scaled / cap) * cap : scaled;

    const std::vector<Tensor> rules =
        SeenByPosition(query.place(), Rows(query), Rows(key), options);
    const Tensor& mask = options.mask;
    if (!mask && rules.empty()) return;
    if (mask && IsInteger(mask.dtype()))
      Fail(ErrorCode::kType, "needs a mask of bools or floats, but got ", mask.Describe());
    const DType dtype = capped.dtype();
    const bool selects = mask && mask.dtype() == DType::kBool;
    const Tensor hidden =
        selects ? Cast(ScalarOption("mask_value", options.mask_value, kHidden, query), dtype)
                : Tensor();
    const auto spread = [&](const Tensor& x) {
      return heads.Stacked(BroadcastTo(x, heads.UnstackedShape(capped)));
    };
    if (options.masks_as_bias) {
      bias = mask && !selects ? Cast(mask, dtype) : Full(query.place(), 0, dtype, {});
      if (selects) bias = Where(mask, bias, hidden);
      for (const Tensor& seen : rules) bias = Where(seen, bias, kHidden);
      masked = masked + spread(bias);
      return;
    }
    for (const Tensor& seen : rules) masked = Where(heads.Stacked(seen), masked, kHidden);
    if (mask)
      masked = selects ? Where(spread(mask), masked, hidden) : masked + Cast(spread(mask), dtype);
  }

  Tensor scale;  // Null if it is 1.
  Tensor bias;   // Null unless masks are a bias. Its heads are not stacked.
  Tensor scaled, capped, masked;
};

struct Normalized {
  Tensor weights;
  Tensor log_sum_exp;  // Null unless it is wanted.
};

// The softmax of each row. If `zeroes`, a row of -inf gets a shift of 0 and a sum of 1, and so
// weights of 0 with no extra work for each score.
Normalized Normalize(Tensor scores, bool zeroes, bool with_log_sum_exp) {
  if (!zeroes && !with_log_sum_exp) return {Softmax(scores, -1), {}};
  const Axes keys = LastAxis(scores);
  Tensor shift = scores.shape().back() > 0 ? Reduce(Op::kMax, scores.Detached(), keys, true)
                                           : Full(scores.place(), kHidden, scores.dtype(),
                                                  WithSize(scores.shape(), scores.rank() - 1, 1));
  const Tensor is_empty = zeroes ? Equal(shift, kHidden) : HostScalar(scores.place(), false);
  shift = Where(is_empty, 0, shift);
  // This changes no value. It keeps an infinite gradient of an empty row from reaching the
  // operands.
  if (scores.tape) scores = Where(is_empty, kHidden, scores);
  const Tensor powers = Exp(scores - shift);
  const Tensor total = Where(is_empty, 1, Reduce(Op::kSum, powers, keys, true));
  // Division gives the bits of Softmax. A backward pass from the log-sum-exp rounds the weights
  // differently anyway, so its forward pass takes the cheaper product.
  if (!with_log_sum_exp) return {powers / total, {}};
  return {powers * Reciprocal(total), shift + Log(total)};
}

}  // namespace

AttentionResults Attend(const Tensor& query, const Tensor& key, const Tensor& value,
                        const AttentionOptions& options) {
  CheckOperands(query, key, value);
  const HeadGroups heads(query, key, value, options.grouped_heads);
  const Scores scores(query, key, heads, options);
  const DType dtype = scores.masked.dtype();
  auto [weights, log_sum_exp] =
      Normalize(Cast(scores.masked, Promote(dtype, options.softmax_dtype.value_or(dtype))),
                options.zero_empty_rows && !options.masks_as_bias, options.returns_log_sum_exp);
  weights = Cast(weights, dtype);
  if (options.zero_empty_rows && scores.bias) {
    const Tensor sees = Any(NotEqual(scores.bias, kHidden), LastAxis(scores.bias), true);
    weights = Where(heads.Stacked(sees), weights, 0);
  }

  const auto as_result = [&](const Tensor& x) {
    return Cast(heads.Unstacked(x), FloatFor(query.dtype()));
  };
  AttentionResults results{as_result(Matmul(weights, Widened(value))), {}, {}};
  if (log_sum_exp) results.log_sum_exp = Squeeze(heads.Unstacked(log_sum_exp), LastAxis(weights));
  if (options.returns_scores) {
    const Tensor stages[] = {scores.scaled, scores.capped, scores.masked, weights};
    results.scores = as_result(stages[static_cast<size_t>(*options.returns_scores)]);
  }
  return results;
}

Tensor Attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
                 bool causal) {
  CheckOperands(query, key, value, causal);
  AttentionOptions options;
  if (causal) options.causal = Causal::kBottomRight;
  options.mask = mask;
  options.zero_empty_rows = !!mask;
  return Attend(query, key, value, options).output;
}

}  // namespace stitchjit::capture
