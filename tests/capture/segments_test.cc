// Reductions of segments, on every device. The Python tests compare them with NumPy at length.
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

class Segments : public Checked {
 protected:
  // Empty, short, on both sides of each change of method, and of several blocks.
  Tensor Offsets() const { return I64({0, 0, 1, 4, 4, 35, 67, 130, 194, 259, 400, 400}); }
  Tensor Indices(int64_t bound) { return Random({400}, SJ_INT32, 0, static_cast<double>(bound)); }
};

TEST_F(Segments, HaveTheValuesOfTheirSlices) {
  const Tensor x = F32({1, 2, 3, 4, 5}), offsets = I64({0, 2, 2, 5});
  EXPECT_THAT(Values(segment_reduce(x, offsets)), ElementsAre(3, 0, 12));
  EXPECT_THAT(Values(segment_reduce(x, offsets, SJ_SEGMENT_PROD)), ElementsAre(2, 1, 60));
  EXPECT_THAT(Values(segment_reduce(x, offsets, SJ_SEGMENT_MAX)), ElementsAre(2, -kInf, 5));
  EXPECT_THAT(Values(embedding_bag(x, I64({4, 0, 1, 1, 4}), offsets, {}, SJ_SEGMENT_MEAN)),
              ElementsAre(3, 0, 3));
  EXPECT_THAT(Values(sum_bins(I64({2, 0, 2, 2, 0}), 4, x)), ElementsAre(7, 0, 8, 0));
}

// The context compares each result with the reference evaluator's.
TEST_F(Segments, FuseWithTheirProducersAndConsumers) {
  for (const int32_t op : {SJ_SEGMENT_SUM, SJ_SEGMENT_MIN}) {
    EXPECT_EQ(Launches({segment_reduce(exp(Random({3, 400})), Offsets(), op, 1) * 2}), 1);
    for (const Shape& table : {Shape{9}, Shape{9, 83}}) {
      EXPECT_EQ(
          Launches({tanh(embedding_bag(Random(table), Indices(9), Offsets(), Random({400}), op))}),
          1);
    }
  }
  EXPECT_EQ(Launches({softmax(segment_reduce(Random({400, 7}), Offsets()), -1)}), 1);
}

TEST_F(Segments, BadOffsetsAndIndicesFailOnlyTheirResults) {
  const Tensor x = F32({1, 2, 3, 4});
  for (const Tensor& bad :
       {I64({1, 2, 4}), I64({0, 2, 3}), I64({0, 5, 4}), I64({0, INT64_MIN, 4})}) {
    const Tensor sums = segment_reduce(x, bad), doubled = x * 2;
    evaluate({sums, doubled});
    EXPECT_FAILS(Values(sums), SJ_ERROR_INDEX, "segment_reduce: the offsets must start at 0");
    EXPECT_THAT(Values(doubled), ElementsAre(2, 4, 6, 8));
  }
  EXPECT_FAILS(Values(embedding_bag(x, I64({0, -1}), I64({0, 2}))), SJ_ERROR_INDEX, "index -1");
}

}  // namespace
}  // namespace stitchjit::test
