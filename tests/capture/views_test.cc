// Views, writes and shared memory through the C interface.
#include <thread>

#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

class Views : public Checked {
 protected:
  Views() { sj_scope_set_views_enabled(scope, true); }
  ~Views() override { sj_scope_destroy(scope); }

  Tensor Row(const Tensor& x, int64_t row) const {
    const sj_subscript subscript = {SJ_SUBSCRIPT_INTEGER, row, 0, 0, nullptr};
    return Tensor(context, sj_index(scope, x.get(), &subscript, 1));
  }
  Tensor Transposed(const Tensor& x) const {
    return Tensor(context, sj_matrix_transpose(scope, x.get()));
  }
  void Write(const Tensor& target, const Tensor& values) const {
    sj::check(sj_tensor_write(target.get(), scope, nullptr, 0, values.get()));
  }
  Tensor Grid() { return reshape(I64({1, 2, 3, 4, 5, 6}), {2, 3}); }

  sj_scope* scope = sj_scope_create_manual(context.get());
};

TEST_F(Views, SeeAndReachTheirBaseWhileValuesDoNot) {
  Tensor x = Grid();
  const Tensor value = slice(x, 0, 0, 1);
  const Tensor row = Row(x, 0);
  const Tensor pending = row * 10;
  Write(Row(Transposed(x), 1), I64({7, 8}));
  EXPECT_THAT(row.read<int64_t>(), ElementsAre(1, 7, 3));
  x.assign(x + 1);
  EXPECT_THAT(row.read<int64_t>(), ElementsAre(2, 8, 4));
  EXPECT_THAT(value.read<int64_t>(), ElementsAre(1, 2, 3));
  EXPECT_THAT(pending.read<int64_t>(), ElementsAre(10, 20, 30));
  EXPECT_TRUE(sj_tensor_same_base(x.get(), row.get()));
  EXPECT_FALSE(sj_tensor_same_base(x.get(), value.get()));
}

TEST_F(Views, AnAssignmentToOneIsAWrite) {
  const Tensor x = Grid();
  Row(x, 1).assign(I64({0, 0, 9}));
  EXPECT_THAT(x.read<int64_t>(), ElementsAre(1, 2, 3, 0, 0, 9));
}

TEST_F(Views, ABaseTakesAnotherShapeOnlyOnceItsViewsAreGone) {
  Tensor x = Grid();
  {
    const Tensor row = Row(x, 1);
    EXPECT_FAILS(x.assign(I64({1})), SJ_ERROR_VALUE,
                 "tensor_assign: the target shares its elements, so it needs another i64[2,3], but "
                 "got i64[1]");
  }
  x.assign(I64({5, 6}));
  Write(Row(x, 1), context.scalar(9));
  EXPECT_THAT(x.read<int64_t>(), ElementsAre(5, 9));
}

TEST_F(Views, SharedMemoryFollowsTheStrides) {
  const Tensor x = Grid();
  const Tensor column = Row(Transposed(x), 2);
  void* data = nullptr;
  sj_share* share = nullptr;
  sj::check(sj_tensor_share(column.get(), &data, &share));
  int64_t stride = 0;
  EXPECT_EQ(sj_tensor_strides(column.get(), &stride, 1), 1);
  auto* const elements = static_cast<int64_t*>(data);
  const Tensor before = x * 1;
  elements[stride] = 60;
  Write(Row(x, 0), context.scalar(0));
  EXPECT_EQ(elements[0], 0);
  sj_share_release(share);
  EXPECT_THAT(x.read<int64_t>(), ElementsAre(0, 0, 0, 4, 5, 60));
  EXPECT_THAT(before.read<int64_t>(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(Views, ThreadsLoseNoWrite) {
  constexpr int kThreads = 3, kTurns = 300;
  const Tensor x = context.zeros(SJ_INT64, {kThreads, 2});
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int64_t number = 0; number < kThreads; ++number) {
    threads.emplace_back([&, number] {
      sj_scope* const own = sj_scope_create(context.get());
      sj_scope_set_views_enabled(own, true);
      const sj_subscript subscript = {SJ_SUBSCRIPT_INTEGER, number, 0, 0, nullptr};
      for (int turn = 0; turn < kTurns; ++turn) {
        sj_tensor* const row = sj_index(own, x.get(), &subscript, 1);
        sj::check(sj_tensor_write(row, own, nullptr, 0, sj_add(own, row, sj_scalar_i64(own, 1))));
        if (turn % 8 == 0) sj::check(sj_tensor_wait(row));
        sj_scope_clear(own);
      }
      sj_scope_destroy(own);
    });
  }
  threads.clear();
  EXPECT_THAT(x.read<int64_t>(), testing::Each(kTurns));
}

TEST_F(Views, BadArgumentsAreRefused) {
  const Tensor x = Grid();
  const int64_t shape[] = {2, 2, 3};
  EXPECT_FAILS(Write(Tensor(context, sj_broadcast_to(scope, x.get(), shape, 3)), x), SJ_ERROR_VALUE,
               "tensor_write: the target is read-only");
  EXPECT_FAILS(sj::check(sj_tensor_write(nullptr, scope, nullptr, 0, x.get())), SJ_ERROR_VALUE,
               "tensor_write: a tensor is null");
  EXPECT_FAILS(Row(x, 2), SJ_ERROR_INDEX, "index: index 2 is out of range for axis 0 of i64[2,3]");
  EXPECT_EQ(sj_tensor_strides(nullptr, nullptr, 0), -1);
  EXPECT_THAT(x.read<int64_t>(), ElementsAre(1, 2, 3, 4, 5, 6));
}

}  // namespace
}  // namespace stitchjit::test
