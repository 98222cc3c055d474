// Values by hand, and kernel counts. The Python tests compare many more cases with PyTorch.
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

class Convolution : public Checked {
 protected:
  const Tensor image = F32({1, 2, 3, 4, 5, 6, 7, 8, 9}, {1, 1, 3, 3});
  const Tensor filter = F32({1, 10, 100, 1000}, {1, 1, 2, 2});
  const sj::Sliding same = {.before = {1, 1}, .after = {1, 1}};
};

TEST_F(Convolution, StridesPadsAndDilates) {
  EXPECT_THAT(Values(conv(image, filter, F32({0.5}))), ElementsAre(5421.5, 6532.5, 8754.5, 9865.5));
  EXPECT_THAT(Values(conv(image, filter, {}, {.strides = {2, 2}, .before = {1, 1}})),
              ElementsAre(1000, 3200, 7040, 9865));
  EXPECT_THAT(Values(conv(image, filter, {}, {.dilations = {2, 2}})), ElementsAre(9731));
}

TEST_F(Convolution, GroupsSeeOnlyTheirOwnChannels) {
  const Tensor x = F32({1, 2, 3, 4, 5, 6, 7, 8}, {1, 4, 2});
  EXPECT_THAT(Values(conv(x, F32({1, 10, 2, 20}, {2, 2, 1}), {}, {}, 2)),
              ElementsAre(31, 42, 150, 172));
  EXPECT_THAT(Values(conv(x, F32({1, 1, 1, -1, 2, 0, 0, 3}, {4, 1, 2}), {}, {}, 4)),
              ElementsAre(3, -1, 10, 24));
}

TEST_F(Convolution, TheTransposeOverlapsAndAdds) {
  const Tensor x = F32({1, 2}, {1, 1, 2});
  const Tensor taps = F32({1, 10, 100}, {1, 1, 3});
  EXPECT_THAT(Values(conv_transpose(x, taps, {}, {.strides = {2}})),
              ElementsAre(1, 10, 102, 20, 200));
  EXPECT_THAT(Values(conv_transpose(x, taps, {}, {.before = {1}, .after = {-1}})),
              ElementsAre(12, 120, 200, 0));
}

TEST_F(Convolution, PoolsRoundUpAndLeaveThePaddingOut) {
  const sj::Sliding halving = {.strides = {2, 2}};
  EXPECT_THAT(Values(max_pool(-image, {2, 2}, halving, true)), ElementsAre(-1, -3, -7, -9));
  EXPECT_THAT(Values(max_pool(image, {2, 2})), ElementsAre(5));
  EXPECT_THAT(Values(average_pool(image, {2, 2}, halving, true)), ElementsAre(3, 4.5, 7.5, 9));
  const sj::Sliding padded = {.strides = {2, 2}, .before = {1, 1}};
  EXPECT_THAT(Values(average_pool(image, {2, 2}, padded)), ElementsAre(0.25, 1.25, 2.75, 7));
  EXPECT_THAT(Values(average_pool(image, {2, 2}, padded, false, false)),
              ElementsAre(1, 2.5, 5.5, 7));
}

TEST_F(Convolution, HasGradients) {
  const Tensor x = require_grad(image);
  const Tensor w = require_grad(filter);
  const std::vector<Tensor> slopes = grad(sum(conv(x, w)), {x, w});
  EXPECT_THAT(Values(slopes[0]), ElementsAre(1, 11, 10, 101, 1111, 1010, 100, 1100, 1000));
  EXPECT_THAT(Values(slopes[1]), ElementsAre(12, 16, 24, 28));
  const Tensor tied = require_grad(F32({1, 3, 3, 2}, {1, 1, 4}));
  EXPECT_THAT(Values(grad(sum(max_pool(tied, {2}, {.strides = {1}})), {tied})[0]),
              ElementsAre(0, 2, 1, 0));
}

TEST_F(Convolution, BiasNormAndActivationAreEpiloguesAndTheLayoutCarries) {
  const Tensor x = permute_dims(Random({2, 9, 8, 16}), {0, 3, 1, 2});
  const Tensor weight = Random({16, 16, 3, 3});
  const Tensor bias = Random({16});
  const Tensor scale = Random({16, 1, 1});
  const auto layer = [&](Tensor in, const sj::Sliding& sliding) {
    return relu(conv(std::move(in), weight, bias, sliding) * scale + scale);
  };
  const auto channels_last = [](Tensor y) { return permute_dims(std::move(y), {0, 2, 3, 1}); };
  // A GPU first stores each layer's windows, and the weights in their order.
  const bool on_cpu = std::string(sj_device_name(context.device())).starts_with("cpu");
  EXPECT_EQ(Launches({channels_last(layer(layer(x, {}), {})) + 1}), on_cpu ? 2 : 5);
}

TEST_F(Convolution, ANewImageSizeIsNoNewKernel) {
  const Tensor weight = Random({8, 4, 3, 3});
  const auto run = [&](const Shape& shape) {
    const Tensor x = Random(shape);
    return Counting([&] { max_pool(conv(x, weight, {}, same), {2, 2}).wait(); }).kernels_compiled;
  };
  run({2, 4, 10, 12});
  EXPECT_EQ(run({3, 4, 11, 9}), 0);
}

TEST_F(Convolution, SaysWhatDoesNotFit) {
  EXPECT_FAILS(conv(image, Random({1, 2, 2, 2})), SJ_ERROR_VALUE, "conv", "f32[1,2,2,2]");
  EXPECT_FAILS(conv(image, Random({1, 1, 4, 1})), SJ_ERROR_VALUE, "spans 4", "3 elements");
  EXPECT_FAILS(conv(image, filter, F32({1, 2})), SJ_ERROR_VALUE, "bias");
  EXPECT_FAILS(conv(image, filter, {}, {.strides = {0, 1}}), SJ_ERROR_VALUE, "strides");
  EXPECT_FAILS(conv(image, filter, {}, {.before = {-1, 0}}), SJ_ERROR_VALUE, "negative");
  EXPECT_FAILS(conv(image, filter, {}, {.dilations = {1}}), SJ_ERROR_VALUE, "dilations", "needs 2");
  EXPECT_FAILS(max_pool(image, {2}), SJ_ERROR_VALUE, "max_pool", "spatial axes");
}

}  // namespace
}  // namespace stitchjit::test
