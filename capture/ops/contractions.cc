// Matmul, and the sums of products that are lowered to it.
#include "capture/ops/public/contractions.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/index_map.h"
#include "capture/ops/indexing.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

using ir::AxisSet;

// Choosing the order of contraction takes time cubic in the number of factors.
constexpr size_t kMaxFactors = 256;
constexpr int64_t kTinyProduct = 32;  // In multiplications, as for two 3x3 matrices.
constexpr int64_t kManyMatrices = 512;

// A product of complex operands, from four of their parts.
Tensor ByParts(const Tensor& a, const Tensor& b,
               absl::FunctionRef<Tensor(Tensor, Tensor)> multiply) {
  const auto product = [&](size_t i, size_t j) { return multiply(a.Part(i), b.Part(j)); };
  return Pair(product(0, 0) - product(1, 1), product(0, 1) + product(1, 0));
}

Tensor MultiplyByVector(Tensor a, Tensor b) {
  if (IsComplex(a.dtype())) return ByParts(a, b, MultiplyByVector);
  const Axes last = Axes::One(a.rank() - 1);
  return Reduce(Op::kSum, std::move(a) * std::move(b), last, false);
}

// Both are stacks of matrices of one dtype.
Tensor MultiplyMatrices(Tensor a, Tensor b, ir::Integers shape) {
  const int64_t rank = std::ssize(shape);
  const int64_t depth = a.shape().back();
  if (IsComplex(a.dtype()))
    return ByParts(a, b, [&](Tensor x, Tensor y) {
      return MultiplyMatrices(std::move(x), std::move(y), shape);
    });
  // An outer or matrix-vector product has too little reuse to repay tiling and packing.
  if (depth == 1) return a * b;
  if (shape.back() == 1) {
    return Reduce(Op::kSum, a * MatrixTranspose(std::move(b)), Axes::One(rank - 1), true);
  }
  if (b.rank() == 2 && ir::ElementCount(shape.first(rank - 1)) == 1) {
    // Read b in its stored order: if it is a transposed view, reduce along the other axis.
    if (b.node->op != Op::kPermute)
      return Reshape(Reduce(Op::kSum, Reshape(a, {depth, 1}) * b, Axes::One(0), true), shape);
    return Reshape(Reduce(Op::kSum, Flatten(a) * MatrixTranspose(b), Axes::One(1), true), shape);
  }
  // Tiny matrices would not fill a tile. As a sum, their vectors run across the batch.
  const int64_t outputs = shape[rank - 2] * shape.back();
  if (b.rank() > 2 && rank < ir::kMaxRank && depth > 0 && outputs * depth <= kTinyProduct &&
      ir::ElementCount(shape) >= kManyMatrices * outputs) {
    const Tensor terms = ExpandDims(a, a.rank()) * ExpandDims(b, b.rank() - 2);
    return Reduce(Op::kSum, terms, Axes::One(rank - 1), false);
  }
  a = WithRank(std::move(a), rank);
  if (b.rank() > 2) b = WithRank(std::move(b), rank);
  const Primitive primitive{Op::kMatmul, a.dtype(), shape};
  if (depth == 0)
    return RecordTrivial(primitive, {a, b},
                         BroadcastTo(RecordConstant(a.place(), {a.dtype(), 0}), shape));
  return Record(primitive, std::move(a), std::move(b));
}

// Names an axis: its letter, or under the ellipsis -1, -2... counted from the last such axis.
using Label = int64_t;
using Labels = ir::Shape;
using Sizes = std::map<Label, int64_t>;

bool Has(const Labels& labels, Label label) { return std::ranges::count(labels, label) > 0; }

// A tensor with a different label on each axis.
struct Factor {
  Tensor value;
  Labels labels;

  int64_t AxisOf(Label label) const { return std::ranges::find(labels, label) - labels.begin(); }

  Tensor InOrder(const Labels& order) const {
    ir::Shape axes;
    for (const Label label : order) axes.push_back(AxisOf(label));
    return Permute(value, axes);
  }
};

Tensor Total(const Tensor& x, Axes axes) {
  if (x.dtype() == DType::kBool) return Any(x, axes, false);
  return Reduce(Op::kSum, x, axes, false);
}

Factor KeepOnly(const Factor& factor, const Labels& wanted) {
  AxisSet summed = 0;
  Labels kept;
  for (const Label label : factor.labels) {
    if (Has(wanted, label)) {
      kept.push_back(label);
    } else {
      summed |= ir::AxisBit(factor.AxisOf(label));
    }
  }
  return {summed == 0 ? factor.value : Total(factor.value, Axes::Resolved(summed)), kept};
}

// The product, summed over all but the `wanted` labels.
Factor Contract(const Factor& first, const Factor& second, const Labels& wanted,
                const Sizes& sizes) {
  const Factor a = KeepOnly(first, Joined({wanted, second.labels}));
  const Factor b = KeepOnly(second, Joined({wanted, first.labels}));
  Labels batch, rows, depth, columns;
  for (const Label label : a.labels) {
    (!Has(b.labels, label) ? rows : Has(wanted, label) ? batch : depth).push_back(label);
  }
  for (const Label label : b.labels) {
    if (!Has(a.labels, label)) columns.push_back(label);
  }
  const auto shape_of = [&](const Labels& labels) {
    ir::Shape shape;
    for (const Label label : labels) shape.push_back(sizes.at(label));
    return shape;
  };
  const auto as_matrices = [&](const Factor& factor, const Labels& down, const Labels& across) {
    ir::Shape shape = shape_of(batch);
    shape.insert(shape.end(),
                 {ir::ElementCount(shape_of(down)), ir::ElementCount(shape_of(across))});
    return Reshape(factor.InOrder(Joined({batch, down, across})), shape);
  };
  const Labels labels = Joined({batch, rows, columns});
  return {Reshape(Matmul(as_matrices(a, rows, depth), as_matrices(b, depth, columns)),
                  shape_of(labels)),
          labels};
}

// The labels that the result has, or any factor other than i and j.
Labels NeededAfter(const std::vector<Factor>& factors, size_t i, size_t j, Labels result) {
  for (size_t k = 0; k < factors.size(); ++k) {
    if (k != i && k != j)
      result.insert(result.end(), factors[k].labels.begin(), factors[k].labels.end());
  }
  return result;
}

std::pair<size_t, size_t> CheapestPair(const std::vector<Factor>& factors, const Labels& result,
                                       const Sizes& sizes) {
  std::map<Label, int> uses;
  for (const Label label : result) ++uses[label];
  for (const Factor& factor : factors) {
    for (const Label label : factor.labels) ++uses[label];
  }
  std::tuple<double, size_t, size_t> best = {INFINITY, 0, 1};
  for (size_t j = 1; j < factors.size(); ++j) {
    for (size_t i = 0; i < j; ++i) {
      double elements = 1;
      for (const Label label : factors[i].labels) {
        if (uses[label] > 1 + Has(factors[j].labels, label))
          elements *= static_cast<double>(sizes.at(label));
      }
      for (const Label label : factors[j].labels) {
        if (uses[label] > 1 && !Has(factors[i].labels, label))
          elements *= static_cast<double>(sizes.at(label));
      }
      best = std::min(best, {elements, i, j});
    }
  }
  return {std::get<1>(best), std::get<2>(best)};
}

// Takes the diagonal wherever a label is repeated, and drops axes of size 1, which broadcast.
Factor Simplified(Tensor x, Labels labels) {
  for (int64_t axis = x.rank(); axis-- > 0;) {
    const int64_t first = std::ranges::find(labels, labels[axis]) - labels.begin();
    if (first != axis) {
      if (x.shape()[first] != x.shape()[axis]) {
        Fail(ErrorCode::kValue, "a diagonal of ", x.Describe(), " needs axes of one size");
      }
      x = x.node->is_index_map && IndexMap(x.node).AsStrided()
              ? IndexMap(x.node).Diagonal(first, axis).positions()
              : TakeAlongAxis(x, PositionsAlong(x.place(), x.shape(), first), axis);
    }
    if (x.shape()[axis] != 1) continue;
    x = Squeeze(x, Axes::One(axis));
    labels.erase(labels.begin() + axis);
  }
  return {x, labels};
}

Tensor SumOfProducts(absl::Span<const Tensor> operands, const std::vector<Labels>& labels,
                     const Labels& result) {
  DType dtype = operands[0].dtype();
  for (const Tensor& x : operands) dtype = Promote(dtype, x.dtype());
  std::vector<Factor> factors;
  Sizes sizes;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Factor& factor = factors.emplace_back(Simplified(Cast(operands[i], dtype), labels[i]));
    for (const Label label : factor.labels) {
      const int64_t size = factor.value.shape()[factor.AxisOf(label)];
      if (sizes.try_emplace(label, size).first->second == size) continue;
      Fail(ErrorCode::kValue, "operand ", i, ", ", operands[i].Describe(), ", has size ", size,
           " for '", label < 0 ? "..." : std::string(1, static_cast<char>(label)),
           "', but an earlier one has ", sizes[label]);
    }
  }
  while (factors.size() > 1) {
    const auto [i, j] = CheapestPair(factors, result, sizes);
    factors[i] = Contract(factors[i], factors[j], NeededAfter(factors, i, j, result), sizes);
    factors.erase(factors.begin() + static_cast<int64_t>(j));
  }
  Labels order;
  ir::Shape shape;
  for (const Label label : result) {
    if (sizes.contains(label)) order.push_back(label);
    shape.push_back(sizes.contains(label) ? sizes[label] : 1);
  }
  return Reshape(KeepOnly(factors[0], result).InOrder(order), shape);
}

// One operand's subscripts, or the result's.
class Term {
 public:
  explicit Term(const std::string& text) : ellipsis_(text.find("...")), letters_(text) {
    if (has_ellipsis()) letters_.erase(ellipsis_, 3);
    if (!std::ranges::all_of(letters_, absl::ascii_isalpha)) {
      Fail(ErrorCode::kValue, "the subscripts \"", absl::CHexEscape(text),
           "\" must be letters, with at most one \"...\"");
    }
  }

  bool has_ellipsis() const { return ellipsis_ != std::string::npos; }
  int64_t letter_count() const { return std::ssize(letters_); }

  Labels WithEllipsisOf(int64_t axes) const {
    Labels labels(letters_.begin(), letters_.end());
    for (Label label = -1; label >= -axes; --label) {
      labels.insert(labels.begin() + static_cast<int64_t>(ellipsis_), label);
    }
    return labels;
  }

 private:
  size_t ellipsis_;
  std::string letters_;
};

Labels ResultLabels(const std::vector<std::string>& sides, const Labels& all,
                    int64_t broadcast_axes) {
  if (sides.size() == 1) {  // The ellipsis, then the letters that occur once, in order.
    Labels result = Term("...").WithEllipsisOf(broadcast_axes);
    for (Label letter = 'A'; letter <= 'z'; ++letter) {
      if (std::ranges::count(all, letter) == 1) result.push_back(letter);
    }
    return result;
  }
  const Term term(sides[1]);
  if (broadcast_axes > 0 && !term.has_ellipsis()) {
    Fail(ErrorCode::kValue, "the result \"", sides[1],
         "\" needs a \"...\", as the operands have one");
  }
  Labels result = term.WithEllipsisOf(broadcast_axes);
  for (const Label label : result) {
    if (Has(all, label) && std::ranges::count(result, label) == 1) continue;
    Fail(ErrorCode::kValue, "each letter of the result \"", sides[1],
         "\" must occur once there, and in an operand");
  }
  return result;
}

}  // namespace

Tensor Matmul(const Tensor& a, const Tensor& b) {
  const auto refuse = [&](const auto&... reason) {
    Fail(ErrorCode::kValue, "cannot multiply ", a.Describe(), " by ", b.Describe(), "; ",
         reason...);
  };
  if (a.rank() == 0 || b.rank() == 0) refuse("each needs at least one axis");
  const DType dtype = Promote(a.dtype(), b.dtype());
  // Narrow integers wrap to the same result from 32 bits, where vectors can multiply.
  const DType wide = IsFloat(dtype) || ByteWidth(dtype) >= 4 ? ComputeType(dtype) : DType::kI32;
  if (b.rank() == 1 && a.shape().back() == b.shape()[0])
    return Cast(MultiplyByVector(Cast(a, wide), Cast(b, wide)), dtype);
  const Tensor left = Cast(a.rank() == 1 ? ExpandDims(a, 0) : a, wide);
  const Tensor right = Cast(b.rank() == 1 ? ExpandDims(b, 1) : b, wide);
  if (left.shape().back() != right.shape().end()[-2]) {
    refuse("inner sizes ", left.shape().back(), " and ", right.shape().end()[-2], " must match");
  }
  const int64_t rank = std::max(left.rank(), right.rank());
  ir::Shape shape(rank);
  for (int64_t back = 3; back <= rank; ++back) {
    const int64_t x = back <= left.rank() ? left.shape().end()[-back] : 1;
    const int64_t y = back <= right.rank() ? right.shape().end()[-back] : 1;
    if (x != y && x != 1 && y != 1) refuse("batch sizes ", x, " and ", y, " must match or be 1");
    shape[rank - back] = x == 1 ? y : x;
  }
  shape[rank - 2] = left.shape().end()[-2];
  shape[rank - 1] = right.shape().back();
  const AxisSet added =
      (a.rank() == 1 ? ir::AxisBit(rank - 2) : 0) | (b.rank() == 1 ? ir::AxisBit(rank - 1) : 0);
  return Squeeze(Cast(MultiplyMatrices(left, right, shape), dtype), Axes::Resolved(added));
}

Tensor Einsum(const std::string& subscripts, absl::Span<const Tensor> operands) {
  if (operands.size() > kMaxFactors)
    Fail(ErrorCode::kValue, "takes at most ", kMaxFactors, " operands, but got ", operands.size());
  const std::vector<std::string> sides =
      absl::StrSplit(absl::StrReplaceAll(subscripts, {{" ", ""}}), absl::MaxSplits("->", 1));
  const std::vector<std::string> texts = absl::StrSplit(sides[0], ',');
  if (texts.size() != operands.size()) {
    Fail(ErrorCode::kValue, "\"", absl::CHexEscape(subscripts), "\" has subscripts for ",
         texts.size(), " operands, but got ", operands.size());
  }
  std::vector<Labels> labels;
  Labels all;
  int64_t broadcast_axes = 0;
  for (size_t i = 0; i < texts.size(); ++i) {
    const Term term(texts[i]);
    const int64_t spare = operands[i].rank() - term.letter_count();
    if (spare < 0 || (spare > 0 && !term.has_ellipsis())) {
      Fail(ErrorCode::kValue, "the subscripts \"", texts[i], "\" do not match the axes of operand ",
           i, ", ", operands[i].Describe());
    }
    all = Joined({all, labels.emplace_back(term.WithEllipsisOf(spare))});
    broadcast_axes = std::max(broadcast_axes, spare);
  }
  return SumOfProducts(operands, labels, ResultLabels(sides, all, broadcast_axes));
}

Tensor TensorDot(const Tensor& a, const Tensor& b, ir::Integers a_axes, ir::Integers b_axes) {
  const AxisSet summed[] = {Axes::Listed(a_axes).Of(a), Axes::Listed(b_axes).Of(b)};
  std::vector<Labels> labels(2);
  Labels result;
  for (const int64_t side : {0, 1}) {
    for (int64_t axis = 0; axis < (side == 0 ? a : b).rank(); ++axis) {
      labels[side].push_back(side * ir::kMaxRank + axis);
      if (!ir::Contains(summed[side], axis)) result.push_back(labels[side].back());
    }
  }
  for (size_t i = 0; i < a_axes.size(); ++i) {
    const int64_t left = ResolveAxis(a, a_axes[i]);
    const int64_t right = ResolveAxis(b, b_axes[i]);
    if (a.shape()[left] != b.shape()[right]) {
      Fail(ErrorCode::kValue, "axis ", left, " of ", a.Describe(), " and axis ", right, " of ",
           b.Describe(), " must have one size");
    }
    labels[1][right] = labels[0][left];
  }
  return SumOfProducts({a, b}, labels, result);
}

Tensor VecDot(const Tensor& a, const Tensor& b, int64_t axis) {
  const DType dtype = Promote(a.dtype(), b.dtype());
  const Tensor left = MoveAxes(Cast(a, ComputeType(dtype)), {axis}, {-1});
  const Tensor right = MoveAxes(Cast(b, ComputeType(dtype)), {axis}, {-1});
  if (left.shape().back() != right.shape().back()) {
    Fail(ErrorCode::kValue, a.Describe(), " and ", b.Describe(), " must have one size on axis ",
         axis);
  }
  const Tensor products = Conjugate(left) * right;
  return Cast(Total(products, Axes::One(products.rank() - 1)), dtype);
}

}  // namespace stitchjit::capture
