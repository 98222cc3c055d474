// Subscripts, sorting and sets. The Python tests compare them with NumPy at length.
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using Selection = Checked;

sj_subscript By(const Tensor& x) { return {.kind = SJ_SUBSCRIPT_TENSOR, .tensor = x.get()}; }
constexpr sj_subscript kAll = {SJ_SUBSCRIPT_SLICE, INT64_MIN, INT64_MAX, 1};

TEST_F(Selection, TensorsApartGoFirst) {
  const Tensor x = reshape(context.arange(12), {2, 3, 2});
  const Tensor first = I64({1, -2});
  const sj_subscript key[] = {By(first), kAll, {.kind = SJ_SUBSCRIPT_INTEGER, .start = -1}};
  const Tensor picked = context.call(sj_index, x, +key, 3);
  EXPECT_THAT(picked.shape(), ElementsAre(2, 3));
  EXPECT_THAT(Values(picked), ElementsAre(7, 9, 11, 1, 3, 5));
  EXPECT_THAT(Values(context.call(sj_index_update, x, +key, 3, -picked)),
              ElementsAre(0, -1, 2, -3, 4, -5, 6, -7, 8, -9, 10, -11));
}

TEST_F(Selection, OneValueThroughAMaskWaitsForNothing) {
  const Tensor x = F32({1, -2, 3});
  const Tensor negative = x < 0;
  const sj_subscript key = By(negative);
  const Tensor clamped = context.call(sj_index_update, x, &key, 1, context.scalar(0));
  EXPECT_EQ(context.wait().stats().kernels_launched, 0);
  EXPECT_THAT(Values(clamped), ElementsAre(1, 0, 3));
  EXPECT_THAT(Values(context.call(sj_index, x, &key, 1)), ElementsAre(-2));
}

TEST_F(Selection, ABadIndexInAnUpdateIsRefusedAtOnce) {
  const Tensor bad = I64({0, 3});
  const sj_subscript key = By(bad);
  EXPECT_FAILS(context.call(sj_index_update, F32({1, 2, 3}), &key, 1, context.scalar(0)),
               SJ_ERROR_INDEX, "index_update: index 3");
}

// Lengths on both sides of where the method changes, with few and with many distinct values.
TEST_F(Selection, SortsEveryDtypeWithOneKernelEach) {
  for (const sj_dtype dtype : kDTypes) {
    for (const bool descending : {false, true}) {
      int64_t compiled = 0;
      for (const int64_t length : {2, 9, 64, 65, 1000}) {
        const Tensor x = Random({3, length}, dtype, -100, length % 2 == 0 ? 1e5 : 100);
        compiled += Counting([&] { argsort(x, -1, descending).wait(); }).kernels_compiled;
      }
      EXPECT_EQ(compiled, 1);
    }
  }
}

TEST_F(Selection, NanSortsLastAndZerosTie) {
  const Tensor x = F32({kNan, 0, -kInf, -0.0F, -kNan, kInf});
  EXPECT_THAT(Values(argsort(x)), ElementsAre(2, 1, 3, 5, 0, 4));
  EXPECT_THAT(Values(argsort(x, 0, true)), ElementsAre(0, 4, 5, 1, 3, 2));
  EXPECT_THAT(Values(searchsorted(sort(x), x)), ElementsAre(4, 1, 0, 1, 4, 3));
  EXPECT_THAT(Values(searchsorted(sort(x), x, true)), ElementsAre(6, 3, 1, 3, 6, 4));
  EXPECT_THAT(Values(isin(x, F32({0, kNan}))), ElementsAre(0, 1, 0, 1, 0, 0));
}

TEST_F(Selection, ManySearchesOfALongListCanBeChecked) {
  constexpr int64_t kCount = 100'000;
  const Tensor x = context.arange(kCount);
  EXPECT_EQ(sum(searchsorted(x, x)).item<int64_t>(), kCount * (kCount - 1) / 2);
}

TEST_F(Selection, OneLongRowHasScratchForOneThread) {
  const sj::Context many = NewContext(64);
  EXPECT_EQ(slice(argsort(-many.arange(100'000)), 0, 0, 1).item<int64_t>(), 99'999);
  EXPECT_LT(many.wait().stats().bytes_peak, 100'000 * 64);
}

TEST_F(Selection, UniqueAndNonzero) {
  const Tensor x = I64({5, 0, 5, 2}, {2, 2});
  sj_tensor* results[4];
  const auto result = [&](int i) { return Values(Tensor(context, results[i])); };
  sj::check(
      sj_unique(context.scope().get(), x.get(), results, results + 1, results + 2, results + 3));
  EXPECT_THAT(result(0), ElementsAre(0, 2, 5));
  EXPECT_THAT(result(1), ElementsAre(1, 3, 0));
  EXPECT_THAT(result(2), ElementsAre(2, 0, 2, 1));
  EXPECT_THAT(result(3), ElementsAre(1, 1, 2));
  sj::check(sj_nonzero(context.scope().get(), x.get(), results, 2));
  EXPECT_THAT(result(0), ElementsAre(0, 1, 1));
  EXPECT_THAT(result(1), ElementsAre(0, 0, 1));
  EXPECT_FAILS(sj::check(sj_nonzero(context.scope().get(), x.get(), results, 1)), SJ_ERROR_VALUE,
               "room for 2");
  EXPECT_EQ(results[0], nullptr);
}

}  // namespace
}  // namespace stitchjit::test
