#include <algorithm>
#include <thread>

#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using Handles = Checked;

float Read(const sj_tensor* x) {
  float value = 0;
  sj::check(sj_tensor_read(x, &value, sizeof value));
  return value;
}

TEST(Release, WorksInAnyOrder) {
  int order[] = {0, 1, 2};
  do {
    sj_context* const context = sj_context_retain(NewContext().get());
    sj_scope* const s = sj_scope_create(context);
    const float two = 2;
    sj_tensor* const x =
        sj_tensor_from_host(s, sj_context_default_device(context), SJ_FLOAT32, nullptr, 0, &two);
    sj_tensor* const y = sj_tensor_retain(sj_multiply(s, x, sj_scalar_f64(s, 4)));
    for (const int which : order) {
      if (which == 0) sj_context_release(context);
      if (which == 1) sj_scope_destroy(s);
      if (which != 2) continue;
      EXPECT_EQ(Read(y), 8);
      sj_tensor_release(y);
    }
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(Handles, RetainKeepsATemporaryAndKeepHoldsIt) {
  const Tensor x = F32({1});
  sj_scope* const s = sj_scope_create(context.get());
  const Tensor retained(context, sj_tensor_retain(sj_add(s, x.get(), x.get())));
  const Tensor kept(context, sj_tensor_keep(sj_add(s, retained.get(), x.get())));
  sj_tensor* const last = sj_add(s, kept.get(), x.get());
  EXPECT_EQ(Read(last), 4);
  sj_scope_destroy(s);
  EXPECT_FALSE(retained.is_ready());
  EXPECT_TRUE(kept.is_ready());
  EXPECT_EQ(retained.item<float>(), 2);
}

TEST_F(Handles, AScopeReleasesItsResultsAndCanBeUsedAgain) {
  sj_scope* const s = sj_scope_create(context.get());
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(Read(sj_ones(s, context.device(), SJ_FLOAT32, nullptr, 0)), 1);
    EXPECT_GT(context.wait().stats().bytes_live, 0);
    sj_scope_clear(s);
    EXPECT_EQ(context.wait().stats().bytes_live, 0);
  }
  sj_scope_destroy(s);
}

TEST_F(Handles, TheContextEvaluatesWhatThisThreadHolds) {
  const Tensor x = F32({1});
  const Tensor mine = x + 1;
  std::optional<Tensor> theirs;
  std::thread([&] { theirs = x + 2; }).join();
  sj::check(sj_context_evaluate(context.get()));
  sj::check(sj_context_wait(context.get()));
  EXPECT_TRUE(mine.is_ready());
  EXPECT_FALSE(theirs.value().is_ready());
  EXPECT_EQ(theirs.value().item<float>(), 3);
}

TEST_F(Handles, DescribeThemselves) {
  const Tensor x = context.zeros(SJ_BFLOAT16, {2, 3, 4});
  int64_t sizes[3] = {};
  EXPECT_EQ(sj_tensor_shape(x.get(), sizes, 2), 3);
  EXPECT_THAT(sizes, ElementsAre(2, 3, 0));
  EXPECT_EQ(x.size(-1), 4);
  EXPECT_EQ(x.size(3), -1);
  EXPECT_EQ(sj_dtype_size(x.dtype()), 2);
  EXPECT_STREQ(sj_device_name(sj_tensor_device(x.get())), "cpu");
  EXPECT_EQ(sj_context_device(context.get(), 0), context.device());
  EXPECT_EQ(sj_context_device(context.get(), sj_context_device_count(context.get())), nullptr);
  EXPECT_EQ(sj_version(), SJ_VERSION);
}

TEST_F(Handles, AnyNonzeroByteIsTrue) {
  const uint8_t bytes[] = {0, 2, 255};
  const Tensor x = context.tensor(SJ_BOOL, {3}, bytes);
  EXPECT_EQ(sum(x).item<int>(), 2);
  EXPECT_THAT((~x).read<bool>(), ElementsAre(true, false, false));
}

TEST(Structs, MayGrow) {
  struct {
    sj_context_options known;
    int64_t newer;
  } options = {{.struct_size = sizeof options}, 0};
  sj_context* context = nullptr;
  sj::check(sj_context_create(&options.known, &context));
  const sj::Context owner(context);
  options.newer = 1;
  EXPECT_FAILS(sj::check(sj_context_create(&options.known, &context)), SJ_ERROR_VALUE,
               "this version");
  options.known.struct_size = 0;
  EXPECT_FAILS(sj::check(sj_context_create(&options.known, &context)), SJ_ERROR_VALUE,
               "struct_size is 0");
  EXPECT_EQ(context, nullptr);
}

using Hosts = Unchecked;

TEST_F(Hosts, AWaiterCanGiveUpAndTryAgain) {
  bool patient = false;
  sj_context_set_waiter(
      context.get(),
      [](void* user, sj_wait* wait) {
        const bool stays = *static_cast<bool*>(user);
        while (stays && !sj_wait_for(wait, 1)) continue;
        return stays;
      },
      &patient);
  const Tensor ones = context.ones(SJ_FLOAT32, {2000, 2000});
  const Tensor slow = max(matmul(ones, ones));
  EXPECT_FAILS(slow.wait(), SJ_ERROR_INTERRUPTED, "tensor_wait: the wait was interrupted");
  patient = true;
  EXPECT_EQ(slow.item<float>(), 2000);
}

TEST_F(Hosts, ALateErrorQuotesItsLabel) {
  const auto scope = context.scope();
  const Tensor x = F32({1, 2});
  for (const char* label : {"model.py:12", "100% \"odd\""}) {
    sj::check(sj_scope_set_label(scope.get(), label));
    const Tensor bad(context, sj_take(scope.get(), x.get(), I64({2}).get(), 0));
    EXPECT_FAILS(sum(bad).wait(), SJ_ERROR_INDEX, "take: index 2", label);
  }
}

using Labels = Checked;

TEST_F(Labels, AreNoPartOfAPlan) {
  const auto scope = context.scope();
  for (const char* label : {"first", "second"}) {
    sj::check(sj_scope_set_label(scope.get(), label));
    const Tensor bad(context, sj_take(scope.get(), F32({1, 2}).get(), I64({2}).get(), 0));
    EXPECT_FAILS(sum(bad).wait(), SJ_ERROR_INDEX, "take: index 2", label);
  }
  EXPECT_EQ(context.wait().stats().plans_built, 1);
}

TEST_F(Hosts, AnAssignedScalarAdoptsTheTargetsDtype) {
  Tensor x = F32({1, 2});
  x.assign(context.scalar(0.5));
  EXPECT_EQ(x.dtype(), SJ_FLOAT32);
}

}  // namespace
}  // namespace stitchjit::test
