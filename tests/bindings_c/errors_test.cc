// Bad input gets an error that names the op and the values, and leaves the context usable.
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

class BadInput : public Checked {
 protected:
  void TearDown() override { EXPECT_EQ(sum(x * 0 + 1).item<float>(), 12); }

  Tensor x = Random({4, 3});
  sj_device* cpu = context.device();
};

TEST_F(BadInput, Shapes) {
  EXPECT_FAILS(x + Random({4}), SJ_ERROR_VALUE, "add: cannot broadcast f32[4,3] with f32[4]");
  EXPECT_FAILS(matmul(x, Random({5, 2})), SJ_ERROR_VALUE,
               "matmul: cannot multiply f32[4,3] by f32[5,2]; inner sizes 3 and 5 must match");
  EXPECT_FAILS(matmul(Random({2, 1, 4}), Random({3, 4, 1})), SJ_ERROR_VALUE, "batch sizes 2 and 3");
  EXPECT_FAILS(matmul(x, 2), SJ_ERROR_VALUE, "at least one axis");
  EXPECT_FAILS(reshape(x, {5, -1}), SJ_ERROR_VALUE,
               "reshape: cannot arrange the 12 elements of f32[4,3] as [5,-1]");
  EXPECT_FAILS(reshape(x, {-1, -1}), SJ_ERROR_VALUE, "reshape: shape [-1,-1] has a negative size");
  EXPECT_FAILS(broadcast_to(x, {3}), SJ_ERROR_VALUE,
               "broadcast_to: cannot broadcast f32[4,3] to [3]");
  EXPECT_FAILS(sj::concat({x, Random({4})}), SJ_ERROR_VALUE,
               "concat: cannot join f32[4,3] and f32[4]");
  EXPECT_FAILS(where(Random({2}), x, x), SJ_ERROR_VALUE, "where:", "f32[2]");
  EXPECT_FAILS(slice_update(x, x, 0, 0, 2), SJ_ERROR_VALUE,
               "slice_update: cannot broadcast f32[4,3] to [2,3]");
  EXPECT_FAILS(take_along_axis(x, I64({0}), 0), SJ_ERROR_VALUE, "take_along_axis: indices i64[1]",
               "f32[4,3]");
  EXPECT_FAILS(layer_norm(x, Random({4})), SJ_ERROR_VALUE,
               "layer_norm: cannot broadcast f32[4] to [3]");
  EXPECT_FAILS(cross_entropy(x, I64({0})), SJ_ERROR_VALUE, "cross_entropy: labels i64[1]",
               "f32[4,3]");
  EXPECT_FAILS(attention(x, x, Random({5, 3})), SJ_ERROR_VALUE, "attention:", "f32[5,3]");
  EXPECT_FAILS(max(F32({})), SJ_ERROR_VALUE, "max: f32[0] has no elements");
  EXPECT_FAILS(take(F32({}), I64({0}), 0), SJ_ERROR_INDEX, "take:", "f32[0]");
}

TEST_F(BadInput, Axes) {
  EXPECT_FAILS(sum(x, {2}), SJ_ERROR_AXIS, "sum: axis 2 is out of range for f32[4,3]");
  EXPECT_FAILS(softmax(x, -3), SJ_ERROR_AXIS, "softmax: axis -3");
  EXPECT_FAILS(mean(x, {1, -1}), SJ_ERROR_VALUE, "mean: axes [1,-1] name axis 1 of f32[4,3] twice");
  EXPECT_FAILS(permute_dims(x, {0}), SJ_ERROR_VALUE, "permute_dims: axes [0]");
  EXPECT_FAILS(squeeze(x, {0}), SJ_ERROR_VALUE, "squeeze: axis 0 of f32[4,3]");
  EXPECT_FAILS(slice(x, 0, 0, 1, 0), SJ_ERROR_VALUE, "slice: the step on axis 0");
  EXPECT_FAILS(expand_dims(x, INT64_MIN), SJ_ERROR_AXIS, "expand_dims");
  EXPECT_FAILS(layer_norm(sum(x)), SJ_ERROR_AXIS, "layer_norm: axis -1 is out of range for f32[]");
}

TEST_F(BadInput, DTypesAndValues) {
  EXPECT_FAILS(x & x, SJ_ERROR_TYPE,
               "bitwise_and: needs integers or bools, but got f32[4,3] and f32[4,3]");
  EXPECT_FAILS(-(x > 0), SJ_ERROR_TYPE, "negative: needs numbers, but got bool[4,3]");
  EXPECT_FAILS(astype(x, 99), SJ_ERROR_TYPE, "astype: 99 is not a dtype");
  EXPECT_FAILS(take(x, x, 0), SJ_ERROR_TYPE, "take: needs integer indices, but got f32[4,3]");
  EXPECT_FAILS(require_grad(I64({1})), SJ_ERROR_TYPE, "require_grad:", "i64[1]");
  EXPECT_FAILS(context.tensor<uint8_t>({1}) + 256, SJ_ERROR_OVERFLOW,
               "add: the scalar 256 does not fit u8");
  EXPECT_FAILS(context.tensor<uint64_t>({1}) + -1, SJ_ERROR_OVERFLOW,
               "add: the scalar -1 does not fit u64");
  EXPECT_FAILS(dropout(x, kNan, sj::Generator(0)), SJ_ERROR_VALUE, "dropout: the rate nan");
  EXPECT_FAILS(x + NewContext().tensor<float>({1}), SJ_ERROR_VALUE, "add: f32[1]",
               "different contexts");
}

TEST_F(BadInput, OverflowingSizes) {
  const int64_t big = int64_t{1} << 40;
  EXPECT_FAILS(context.zeros(SJ_INT8, {big, big}), SJ_ERROR_VALUE,
               "zeros: shape [1099511627776,1099511627776] has more than");
  EXPECT_FAILS(context.zeros(SJ_INT8, {0, big, big}), SJ_ERROR_VALUE, "has more than");
  EXPECT_FAILS(context.zeros(SJ_INT8, {big, 1}) + context.zeros(SJ_INT8, {big}), SJ_ERROR_VALUE,
               "add: shape");
  EXPECT_FAILS(context.zeros(SJ_INT8, Shape(65, 1)), SJ_ERROR_VALUE, "zeros:", "65");
  EXPECT_FAILS(expand_dims(context.zeros(SJ_INT8, Shape(64, 1)), 0), SJ_ERROR_VALUE, "65 axes");
  EXPECT_FAILS(context.tensor(SJ_FLOAT64, {big << 14}, &big), SJ_ERROR_MEMORY,
               "tensor_from_host: out of memory");
  EXPECT_FAILS(context.call(sj_arange, cpu, SJ_INT64, INT64_MIN, INT64_MAX, 1), SJ_ERROR_VALUE,
               "arange: cannot count");
  EXPECT_FAILS(context.call(sj_arange_real, cpu, SJ_INT64, 0, kNan, 1), SJ_ERROR_VALUE,
               "arange_real: cannot count");
  EXPECT_FAILS(context.call(sj_pad, x, Shape{INT64_MAX, 0}.data(), Shape{1, 0}.data(), 2,
                            SJ_PAD_CONSTANT, context.scalar(0)),
               SJ_ERROR_VALUE, "pad: cannot pad");
  EXPECT_FAILS(context.call(sj_tensor_borrow, cpu, SJ_INT8, Shape{9}.data(),
                            Shape{INT64_MAX}.data(), 1, &big, nullptr, nullptr),
               SJ_ERROR_VALUE, "tensor_borrow:", "beyond any memory");
  float small[2];
  EXPECT_FAILS(sj::check(sj_tensor_read(x.get(), small, sizeof small)), SJ_ERROR_VALUE,
               "tensor_read: f32[4,3] needs 48 bytes, but the buffer has 8");
}

TEST_F(BadInput, NullPointers) {
  const int64_t two = 2;
  EXPECT_FAILS(context.call(sj_add, x, nullptr), SJ_ERROR_VALUE, "add: a tensor is null");
  EXPECT_FAILS(context.call(sj_reshape, x, nullptr, 2), SJ_ERROR_VALUE,
               "reshape: shape is null, with a count of 2");
  EXPECT_FAILS(context.call(sj_reshape, x, &two, -2), SJ_ERROR_VALUE,
               "reshape: the count of shape is -2");
  sj_builder* builder = nullptr;  // With no scope, there is no default.
  EXPECT_FAILS(sj::check(sj_builder_create(nullptr, &builder)), SJ_ERROR_VALUE,
               "builder_create: the device is null");
  EXPECT_FAILS(context.call(sj_concat, nullptr, 1, 0), SJ_ERROR_VALUE, "concat: tensors is null");
  EXPECT_FAILS(context.call(sj_concat, nullptr, 0, 0), SJ_ERROR_VALUE,
               "concat: needs at least one");
  EXPECT_FAILS(context.call(sj_dropout, x, 0.5, nullptr), SJ_ERROR_VALUE,
               "dropout: the generator is null");
  EXPECT_FAILS(context.tensor(SJ_BOOL, {2}, nullptr), SJ_ERROR_VALUE,
               "tensor_from_host: the data of bool[2] is null");
  EXPECT_FAILS(Tensor(context, sj_exp(nullptr, x.get())), SJ_ERROR_VALUE, "null scope");
  for (sj_error* const error :
       {sj_context_create(nullptr, nullptr), sj_context_wait(nullptr), sj_context_evaluate(nullptr),
        sj_context_stats(context.get(), nullptr), sj_context_set_memory_limit(nullptr, 1),
        sj_tensor_read(nullptr, nullptr, 0), sj_tensor_read(x.get(), nullptr, 48),
        sj_tensor_wait(nullptr), sj_tensor_read_strided(x.get(), nullptr, nullptr, 2),
        sj_tensor_error(nullptr), sj_tensor_assign(x.get(), nullptr),
        sj_tensor_assign(nullptr, x.get()), sj_evaluate(nullptr, 1),
        sj_tensor_when_ready(x.get(), nullptr, nullptr), sj_explain(nullptr, 0, nullptr),
        sj_grad(nullptr, x.get(), nullptr, 0, 0, nullptr), sj_generator_create(0, nullptr),
        sj_adamw_step(nullptr, nullptr, nullptr, nullptr, nullptr, 0)}) {
    EXPECT_FAILS(sj::check(error), SJ_ERROR_VALUE, "null");
  }
  sj_tensor_release(sj_tensor_keep(sj_tensor_retain(nullptr)));
  sj_context_release(sj_context_retain(nullptr));
  sj_generator_release(sj_generator_retain(nullptr));
  sj_scope_destroy(sj_scope_create(nullptr));
  sj_string_release(nullptr);
  EXPECT_EQ(sj_tensor_shape(nullptr, nullptr, 0), -1);
}

TEST_F(BadInput, AnErrorFlowsToWhatDependsOnIt) {
  sj_scope* const s = sj_scope_create(context.get());
  sj_tensor* const bad = sj_matmul(s, x.get(), x.get());
  sj_tensor* const later = sj_softmax(s, sj_add(s, x.get(), bad), 0);
  EXPECT_EQ(sj_tensor_dtype(later), SJ_NO_DTYPE);
  for (sj_error* const error :
       {sj_tensor_error(later), sj_tensor_wait(later), sj_tensor_assign(x.get(), later)}) {
    EXPECT_THAT(sj_error_message(error), testing::StartsWith("matmul: cannot multiply"));
    sj_error_release(error);
  }
  sj_scope_destroy(s);
}

}  // namespace
}  // namespace stitchjit::test
