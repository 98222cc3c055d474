#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

class PackedWeights : public Fusing {
 protected:
  // Of w, as the allocator rounds it. Every width of tile divides its side.
  static constexpr int64_t kBytes = 640 << 10;

  // The bytes that stay in use after many products, which must all have the same bits.
  int64_t KeptByUsing(const Tensor& right) const {
    const auto use = [&] {
      const std::vector<uint8_t> first = Bytes(matmul(x, right));
      for (int i = 0; i < 5; ++i) EXPECT_TRUE(Bytes(matmul(x, right)) == first);
    };
    return Counting(use).bytes_live;
  }

  int64_t KeptByUsingViews() {
    const Tensor tall = Random({384 + 70, 384});
    int64_t kept = 0;
    for (int i = 1; i < 70; ++i) kept += KeptByUsing(slice(tall, 0, i, i + 384));
    return kept;
  }

  const Tensor x = Random({37, 384});
  Tensor w = Random({384, 384});
};

TEST_F(PackedWeights, LiveAsLongAsTheirTensor) {
  EXPECT_EQ(KeptByUsing(w), kBytes);
  EXPECT_EQ(KeptByUsing(w), 0);
  EXPECT_EQ(KeptByUsing(matrix_transpose(w)), kBytes);
  EXPECT_EQ(Counting([&] { w = x; }).bytes_live, -3 * kBytes);
}

TEST_F(PackedWeights, OfOddSizesAndSlicesGiveTheSameBits) {
  const Tensor wide = Random({400, 777});
  EXPECT_GT(KeptByUsing(slice(slice(wide, 0, 3, 387), 1, 5, 700)), 0);
  EXPECT_GT(KeptByUsing(slice(slice(wide, 0, 4, 388), 1, 5, 700)), 0);
  EXPECT_GT(KeptByUsing(matrix_transpose(slice(wide, 1, 1, 385))), 0);
}

TEST_F(PackedWeights, GoWhenTheirBufferIsOverwritten) {
  ASSERT_EQ(KeptByUsing(w), kBytes);
  const std::vector<uint8_t> doubled = Bytes(matmul(x, w) * 2);
  const sj_stats update = Counting([&] {
    w.assign(w * 2);
    w.wait();
  });
  EXPECT_EQ(update.buffers_donated, 1);
  EXPECT_EQ(update.bytes_live, -kBytes);
  EXPECT_TRUE(Bytes(matmul(x, w)) == doubled);
}

TEST_F(PackedWeights, TakeAtMostAQuarterOfTheLimit) {
  sj::check(sj_context_set_memory_limit(context.get(), 40 * kBytes));
  EXPECT_EQ(KeptByUsingViews(), 10 * kBytes);
}

TEST_F(PackedWeights, AreKeptForAtMost64ViewsOfABuffer) {
  EXPECT_EQ(KeptByUsingViews(), 64 * kBytes);
}

TEST_F(PackedWeights, MakeWayForResults) {
  ASSERT_EQ(KeptByUsing(w), kBytes);
  sj::check(
      sj_context_set_memory_limit(context.get(), context.wait().stats().bytes_live + kBytes / 2));
  EXPECT_EQ(Counting([&] { (w + 1).wait(); }).bytes_live, -kBytes);
}

}  // namespace
}  // namespace stitchjit::test
