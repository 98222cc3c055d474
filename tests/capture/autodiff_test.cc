#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using Formula = std::function<Tensor(const Tensor&, const Tensor&)>;

struct Case {
  const char* name;
  Formula f;
};

void PrintTo(const Case& c, std::ostream* out) { *out << c.name; }

Tensor Picks(const Tensor& x, const std::vector<int64_t>& indices, const Shape& shape) {
  return x.context().tensor(indices, shape);
}

// x is [2, 3, 4] and y is [3, 4], both within (0.1, 0.9).
#define CASE(name, ...)                                                             \
  Case {                                                                            \
    #name, []([[maybe_unused]] const Tensor& x, [[maybe_unused]] const Tensor& y) { \
      return __VA_ARGS__;                                                           \
    }                                                                               \
  }
#define UNARY(name) CASE(name, name(x))
#define BINARY(name) CASE(name, name(x, y))

std::vector<Case> Cases() {
  return {UNARY(negative),
          CASE(abs, abs(x - y)),
          UNARY(sqrt),
          UNARY(exp),
          UNARY(expm1),
          UNARY(log),
          UNARY(log1p),
          UNARY(log2),
          UNARY(log10),
          UNARY(sin),
          UNARY(cos),
          UNARY(tan),
          UNARY(asin),
          UNARY(acos),
          UNARY(atan),
          UNARY(sinh),
          UNARY(cosh),
          UNARY(tanh),
          UNARY(asinh),
          CASE(acosh, acosh(x + 1)),
          UNARY(atanh),
          UNARY(erf),
          UNARY(erfc),
          UNARY(erfinv),
          CASE(lgamma, lgamma(x * 9) + lgamma(x - 3)),
          CASE(digamma, digamma(x * 9) + digamma(0.5 * x - 2.75)),
          CASE(logsumexp, logsumexp(x, {0, 2})),
          UNARY(rsqrt),
          UNARY(reciprocal),
          CASE(steps, floor(x * 3) + ceil(x) + round(x) + trunc(x) + sign(x) + floor_divide(x, y)),
          BINARY(add),
          BINARY(subtract),
          BINARY(multiply),
          BINARY(divide),
          BINARY(remainder),
          BINARY(pow),
          BINARY(maximum),
          BINARY(minimum),
          BINARY(atan2),
          BINARY(hypot),
          BINARY(nextafter),
          BINARY(logaddexp),
          CASE(copysign, copysign(x - 0.5, y - 0.5)),
          CASE(cube, pow(x - y, 3)),
          CASE(where, where(x < y, x * x, y)),
          CASE(clip, clip(x, y, 0.8)),
          CASE(broadcast_to, broadcast_to(y, {2, 3, 4})),
          CASE(permute_dims, permute_dims(x, {2, 0, 1})),
          CASE(reshape, reshape(x, {4, 6})),
          CASE(sort, sort(x, 1, true)),
          CASE(through_complex, abs(exp(complex(x, y)) * complex(y, 1.0) / complex(x, 2.0))),
          CASE(einsum, sj::einsum("bij,kj,ik->b", {x, y, slice(y, 1, 0, 3)})),
          UNARY(softplus),
          UNARY(gelu_tanh),
          CASE(binary_cross_entropy_with_logits, binary_cross_entropy_with_logits(x - 0.5, x * y)),
          CASE(flip, flip(x, {0, 2})),
          CASE(slice, slice(x, 2, 3, 0, -2)),
          CASE(slice_update, slice_update(x, slice(y, 1, 0, 2), 2, 1, 4, 2)),
          CASE(concat, sj::concat({x, expand_dims(y, 0), x})),
          CASE(take, take(x, Picks(x, {2, 0, 2, -1}, {2, 2}), 1)),
          CASE(take_along_axis,
               take_along_axis(expand_dims(y, 0), Picks(x, {3, 3, 0, 1}, {2, 1, 2}), 2)),
          CASE(put, put(x, Picks(x, {1, 0, 1}, {3}), y, 1)),
          CASE(put_along_axis,
               put_along_axis(y, Picks(x, {0, 0, 1, 3, 2, 2}, {3, 2}), slice(y * y, 1, 0, 2), 1)),
          CASE(add_at, add_at(x, Picks(x, {1, 0, 1}, {3}), y, 1)),
          CASE(sum, sum(x, {0, 2})),
          CASE(prod, prod(x, {1, 2})),
          CASE(max, max(x, {1})),
          CASE(min, min(x)),
          CASE(var, var(x, {2})),
          CASE(cumulative_sum, cumulative_sum(x, 1)),
          CASE(cumulative_prod, cumulative_prod(x, 2)),
          CASE(cumulative_max, cumulative_max(x, 2)),
          CASE(cumulative_min, cumulative_min(x, 1)),
          CASE(matmul, matmul(x, matrix_transpose(y))),
          CASE(batched_matmul, matmul(y, matrix_transpose(x))),
          CASE(matvec, matmul(x, sum(y, {0}))),
          CASE(relu, relu(x - y)),
          CASE(sigmoid, sigmoid(x - y)),
          CASE(silu, silu(x - y)),
          CASE(gelu, gelu(x - y)),
          CASE(softmax, softmax(x, 1)),
          UNARY(log_softmax),
          CASE(layer_norm, layer_norm(x, sum(y, {0}), max(y, {0}))),
          CASE(rms_norm, rms_norm(x, sum(y, {0}))),
          CASE(attention, attention(x, x * y, y, {}, true)),
          CASE(cross_entropy, cross_entropy(y, Picks(x, {3, 0, 0}, {3}))),
          CASE(dropout, dropout(x, 0.5, sj::Generator(1)))};
}

class Derivative : public Checked, public testing::WithParamInterface<Case> {
 protected:
  // Compares the gradient of a random weighting of f with central differences, element by element.
  // Those are always taken on the CPU.
  void Compare(const Formula& f) {
    const std::vector<Tensor> at = {Random({2, 3, 4}, SJ_FLOAT64, 0.1, 0.9),
                                    Random({3, 4}, SJ_FLOAT64, 0.1, 0.9)};
    const Tensor weights = Random(f(at[0], at[1]).shape(), SJ_FLOAT64);
    const sj::Context cpu({.device = "cpu", .cache_dir = "off", .num_threads = 1});
    const auto on_cpu = [&](const Tensor& x, const std::vector<double>& values) {
      return cpu.tensor(SJ_FLOAT64, x.shape(), values.data());
    };
    const Tensor cpu_weights = on_cpu(weights, Values(weights));
    const std::vector<Tensor> cpu_at = {on_cpu(at[0], Values(at[0])), on_cpu(at[1], Values(at[1]))};
    const std::vector<Tensor> leaves = {require_grad(at[0]), require_grad(at[1])};
    const std::vector<Tensor> gradients = grad(sum(f(leaves[0], leaves[1]) * weights), leaves);
    evaluate(gradients);
    for (const size_t which : {0, 1}) {
      const std::vector<double> found = Values(gradients[which]);
      ASSERT_EQ(gradients[which].shape(), at[which].shape());
      for (size_t i = 0; i < found.size(); ++i) {
        const auto moved = [&](double by) {
          std::vector<double> values = Values(cpu_at[which]);
          values[i] += by;
          std::vector<Tensor> inputs = cpu_at;
          inputs[which] = on_cpu(at[which], values);
          return sum(f(inputs[0], inputs[1]) * cpu_weights).item<double>();
        };
        const double expected = (moved(1e-6) - moved(-1e-6)) / 2e-6;
        ASSERT_NEAR(found[i], expected, 1e-6 * (1 + std::abs(expected)))
            << "input " << which << "[" << i << "]";
      }
    }
  }
};

TEST_P(Derivative, MatchesFiniteDifferences) { Compare(GetParam().f); }

TEST_P(Derivative, CanBeDifferentiatedAgain) {
  Compare([](const Tensor& x, const Tensor& y) {
    const auto leaf = [](const Tensor& v) { return v.requires_grad() ? v : require_grad(v); };
    const std::vector<Tensor> leaves = {leaf(x), leaf(y)};
    const auto first =
        grad(sum(sin(GetParam().f(leaves[0], leaves[1]))), leaves, SJ_GRAD_CREATE_GRAPH);
    return first[0] + first[1] + leaves[0];
  });
}

INSTANTIATE_TEST_SUITE_P(All, Derivative, testing::ValuesIn(Cases()),
                         testing::PrintToStringParamName());

class Tape : public Checked {
 protected:
  std::vector<double> Slope(const std::vector<double>& at,
                            const std::function<Tensor(const Tensor&)>& f) {
    const Tensor x = require_grad(F64(at));
    return Values(grad(sum(f(x)), {x})[0]);
  }
};

TEST_F(Tape, EdgesHaveTheirDocumentedValues) {
  EXPECT_THAT(Slope({1, 0}, [&](auto& e) { return pow(F64({0, 0}), e); }), ElementsAre(0, 0));
  EXPECT_THAT(Slope({0, 0}, [&](auto& b) { return pow(b, F64({0, 1})); }), ElementsAre(0, 1));
  EXPECT_THAT(Slope({0}, [](auto& x) { return abs(x) + relu(x) + hypot(x, x) + atan2(x, x); }),
              ElementsAre(0));
  EXPECT_THAT(Slope({1}, [](auto& x) { return maximum(x, 1); }), ElementsAre(0.5));
  EXPECT_THAT(Slope({2, 1, 2}, [](auto& x) { return max(x); }), ElementsAre(0.5, 0, 0.5));
  EXPECT_THAT(Slope({0, 1}, [](auto& x) { return clip(x, 0, 1); }), ElementsAre(1, 1));
  EXPECT_THAT(Slope({0}, [](auto& x) { return sqrt(x); }), ElementsAre(kInf));
  EXPECT_THAT(Slope({2, 0, 3}, [](auto& x) { return prod(x); }), ElementsAre(0, 6, 0));
  EXPECT_THAT(Slope({2, 0, 3, 0}, [](auto& x) { return cumulative_prod(x, 0); }),
              ElementsAre(1, 8, 0, 0));
  EXPECT_THAT(Slope({2, 1, 2, 0, 3}, [](auto& x) { return cumulative_max(x, 0); }),
              ElementsAre(2, 0, 2, 0, 1));
  EXPECT_THAT(Slope({-1000, 0, 1000}, [](auto& x) { return sigmoid(x); }), ElementsAre(0, 0.25, 0));
  EXPECT_THAT(Slope({}, [](auto& x) { return x * 2; }), ElementsAre());
}

TEST_F(Tape, MasksBySelecting) {
  EXPECT_THAT(Slope({-1, 1}, [](auto& x) { return relu(x) * kInf; }), ElementsAre(0, kInf));
}

TEST_F(Tape, OnlyTheWinnerOfAScatterGetsGradient) {
  EXPECT_THAT(Slope({5, 6}, [&](auto& v) { return put(F64({1, 2}), I64({0, 0}), v, 0); }),
              ElementsAre(0, 1));
}

TEST_F(Tape, CastsCarryTheGradientBack) {
  const Tensor x = require_grad(F32({3}));
  const Tensor gradient = grad(square(astype(x, SJ_FLOAT64)) + astype(x, SJ_INT32), {x})[0];
  EXPECT_EQ(gradient.dtype(), SJ_FLOAT32);
  EXPECT_EQ(gradient.item<float>(), 6);
}

TEST_F(Tape, IsFreedUnlessKept) {
  const Tensor x = require_grad(F32({3}));
  const Tensor loss = x * x;
  EXPECT_FALSE(grad(loss, {x}, SJ_GRAD_RETAIN_GRAPH)[0].requires_grad());
  EXPECT_EQ(grad(loss, {x})[0].item<float>(), 6);
  EXPECT_FAILS(grad(loss, {x}), SJ_ERROR_VALUE, "grad: an earlier grad freed the tape at multiply");
}

TEST_F(Tape, CanBeLeft) {
  const Tensor x = require_grad(F32({3}));
  EXPECT_EQ(grad(x * detach(x), {x})[0].item<float>(), 3);
  const Tensor unused = require_grad(F32({1, 2}));
  EXPECT_THAT(Values(grad(x * 2, {unused})[0]), ElementsAre(0, 0));
  const Tensor loss = x * 2;
  const sj::NoGrad off;
  EXPECT_FALSE((x * 2).requires_grad());
  EXPECT_EQ(grad(loss, {x})[0].item<float>(), 2);
  EXPECT_FAILS(grad(x * 2, {x}), SJ_ERROR_VALUE, "is not on the tape");
  EXPECT_FAILS(grad(x, {F32({1})}), SJ_ERROR_VALUE,
               "parameter 0, f32[1], does not require gradients");
  EXPECT_FAILS(grad(unused, {x}), SJ_ERROR_VALUE, "one element, but is f32[2]");
}

TEST_F(Tape, AssigningToALeafMakesAFreshLeaf) {
  Tensor w = require_grad(F32({8}));
  for (int step = 0; step < 3; ++step) w -= grad(w * w, {w})[0] * 0.25;
  EXPECT_EQ(w.item<float>(), 1);
  EXPECT_EQ(grad(w * w, {w})[0].item<float>(), 2);
}

using ManyTerms = Unchecked;

TEST_F(ManyTerms, TheGradientOfATakeIsSummedWide) {
  for (const auto& [dtype, count] :
       {std::pair{SJ_BFLOAT16, 4096}, {SJ_FLOAT16, 4096}, {SJ_FLOAT32, 1 << 20}}) {
    const Tensor w = require_grad(context.ones(dtype, {2}));
    const Tensor tenth = astype(context.scalar(0.1), dtype);
    const Tensor loss = sum(take(w, context.zeros(SJ_INT64, {count}), 0) * tenth);
    EXPECT_EQ(Values(grad(loss, {w})[0])[0], tenth.item<double>() * count);
  }
}

TEST_F(ManyTerms, CumulativeProductsHaveSecondDerivativesAtZeros) {
  const Tensor x = require_grad(F64({0, 0, 3}));
  const Tensor first = grad(sum(cumulative_prod(x, 0)), {x}, SJ_GRAD_CREATE_GRAPH)[0];
  EXPECT_THAT(Values(grad(sum(first), {x})[0]), ElementsAre(4, 4, 0));
}

using Leaves = Checked;

TEST_F(Leaves, ACopyStaysOnTheTapeWhenItIsChanged) {
  const Tensor x = require_grad(F64({1, 2}));
  Tensor y = context.call(sj_copy, x);
  y *= 3;
  EXPECT_TRUE(sj_tensor_is_leaf(x.get()) && !sj_tensor_is_leaf(y.get()));
  EXPECT_THAT(Values(grad(sum(y), {x})[0]), ElementsAre(3, 3));
}

}  // namespace
}  // namespace stitchjit::test
