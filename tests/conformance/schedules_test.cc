// Sizes that reach each of a device's schedules, and their edges. Values are small whole numbers,
// so any order of summing gives the bits that the CPU does.
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using Tensors = std::vector<Tensor>;

class Schedules : public Fusing {
 protected:
  Tensor Whole(const Shape& shape, sj_dtype dtype = SJ_FLOAT32, int64_t low = -3,
               int64_t high = 4) {
    int64_t count = 1;
    for (const int64_t size : shape) count *= size;
    std::vector<int64_t> values(count);
    for (int64_t& value : values) value = low + static_cast<int64_t>(rng() % (high - low));
    Tensor x = astype(context.call(sj_tensor_from_host, cpu, SJ_INT64, shape.data(),
                                   std::ssize(shape), values.data()),
                      dtype);
    x.wait();
    return x;
  }

  // The arguments are on the CPU.
  void ExpectAsOnCpu(Tensors arguments, const std::function<Tensors(const Tensors&)>& formula) {
    SCOPED_TRACE(testing::PrintToString(arguments[0].shape()) + " of dtype " +
                 std::to_string(arguments[0].dtype()));
    const Tensors expected = formula(arguments);
    evaluate(expected);
    for (Tensor& x : arguments) x = x.to_device(context.device());
    const Tensors results = formula(arguments);
    evaluate(results);
    for (size_t i = 0; i < results.size(); ++i)
      EXPECT_TRUE(Bytes(results[i]) == Bytes(expected[i])) << "result " << i;
  }

  sj_device* const cpu = context.device("cpu");
};

#define FORMULA(...) [&](const Tensors& in) -> Tensors { return {__VA_ARGS__}; }

TEST_F(Schedules, RowsOfEveryTeam) {
  for (const int64_t columns : {2, 3, 16, 17, 33, 130, 512, 513, 1025, 4096, 4099, 65536, 70001}) {
    ExpectAsOnCpu({Whole({2 + 9000 / columns, columns})},
                  FORMULA(in[0] - max(in[0], {1}, true) + sum(in[0], {1}, true),
                          sum(abs(in[0]), {1}), argmin(in[0], 1)));
  }
}

TEST_F(Schedules, ThousandsOfBlocks) {
  ExpectAsOnCpu({Whole({2100, 2050}, SJ_INT8)}, FORMULA(sum(in[0] + min(in[0], {1}, true), {1})));
}

TEST_F(Schedules, Columns) {
  for (const Shape& shape :
       std::vector<Shape>{{3, 5, 7}, {1, 64, 1030}, {2, 65, 36}, {1, 300, 2}, {1, 70000, 3}}) {
    ExpectAsOnCpu({Whole(shape)}, FORMULA(sum(in[0], {1}) * 2, max(in[0], {1}), in[0] + 1));
  }
}

TEST_F(Schedules, RowsAndColumnsTogether) {
  for (const Shape& shape : std::vector<Shape>{{5, 7}, {70, 600}, {1000, 12}}) {
    ExpectAsOnCpu({Whole(shape)},
                  FORMULA(sum(in[0] * max(in[0], {1}, true), {0}), in[0] - sum(in[0], {1}, true)));
  }
}

TEST_F(Schedules, TheOrderOfASumDoesNotDependOnWhatFollowsIt) {
  const Tensor x = Random({3000, 40});
  const Tensor alone = sum(x, {0});
  alone.wait();
  const Tensor fused = sum(x, {0});
  const Tensor total = sum(fused * fused);
  evaluate({fused, total});
  EXPECT_EQ(Bytes(fused), Bytes(alone));
  EXPECT_EQ(Bytes(total), Bytes(sum(alone * alone)));
}

TEST_F(Schedules, VectorsThatAreNotAligned) {
  for (const int64_t start : {0, 1, 2, 3}) {
    ExpectAsOnCpu({Whole({5, 72}), Whole({5, 64}, SJ_UINT8, 0, 9)},
                  FORMULA(slice(in[0], 1, start, start + 64) + in[1],
                          slice_update(in[0], in[1], 1, start, start + 64)));
  }
}

TEST_F(Schedules, RowsOfNarrowTypes) {
  for (const sj_dtype dtype : {SJ_FLOAT16, SJ_INT8}) {
    for (const int64_t columns : {67, 1040}) {
      ExpectAsOnCpu({Whole({1 + 33000 / columns, columns}, dtype)},
                    FORMULA(in[0] - max(in[0], {1}, true), min(in[0], {0})));
      ExpectAsOnCpu({Whole({1 + 33000 / columns, columns}, dtype)},
                    FORMULA(slice(in[0], 1, 1, columns) * 3));
    }
  }
}

TEST_F(Schedules, TheOrderOfARowsSumDoesNotDependOnTheWidthOfWhatItReads) {
  for (const sj_dtype dtype : {SJ_BFLOAT16, SJ_UINT8}) {
    for (const int64_t columns : {64, 130, 1000, 9001, 70001}) {
      const Tensor x = Random({2 + 33000 / columns, columns}, dtype, 0, 200);
      const std::vector<uint8_t> fused = Bytes(sum(astype(x, SJ_FLOAT32) / 7, {1}));
      const Tensor stored = astype(x, SJ_FLOAT32) / 7;
      stored.wait();
      EXPECT_TRUE(Bytes(sum(stored, {1})) == fused) << columns << " of dtype " << dtype;
    }
  }
}

TEST_F(Schedules, MoreTransposesThanSharedMemoryHolds) {
  Tensors arguments;
  for (int i = 0; i < 5; ++i) arguments.push_back(Whole({200, 170}, SJ_FLOAT64));
  ExpectAsOnCpu(arguments, FORMULA(matrix_transpose(in[0] + in[1] * in[2] - in[3] * in[4]) + 1));
}

TEST_F(Schedules, Transposes) {
  for (const Shape& shape : std::vector<Shape>{{1, 256, 128}, {3, 150, 131}, {40, 17, 65}}) {
    ExpectAsOnCpu({Whole(shape), Whole(shape, SJ_INT8)},
                  FORMULA(matrix_transpose(in[0]) * matrix_transpose(in[1]) + 1));
  }
}

TEST_F(Schedules, Scans) {
  for (const Shape& shape : std::vector<Shape>{
           {300, 5, 1}, {3, 4096, 1}, {2, 70001, 1}, {2, 9000, 3}, {1, 5000, 40}, {2, 17, 300}}) {
    ExpectAsOnCpu({Whole(shape)}, FORMULA(cumulative_sum(in[0] * 2, 1)));
  }
}

TEST_F(Schedules, SortsAreStable) {
  for (const Shape& shape :
       std::vector<Shape>{{300, 3}, {5, 100}, {3, 256}, {3, 257}, {2, 1500}, {1, 9000}}) {
    ExpectAsOnCpu({Whole(shape, SJ_FLOAT32, -40, 40)},
                  FORMULA(argsort(in[0]), argsort(in[0], -1, true)));
  }
}

TEST_F(Schedules, ScattersKeepTheirOrder) {
  for (const int64_t count : {9, 65, 256, 3000}) {
    // Fractions, so that another order would show.
    const Tensor updates = Whole({count, 6}, SJ_FLOAT32, 1, 1000) / 7;
    updates.wait();
    ExpectAsOnCpu({updates, Whole({20, 6}), Whole({count}, SJ_INT32, -20, 17),
                   Whole({count, 6}, SJ_INT64, 0, 20)},
                  FORMULA(add_at(in[1], in[2], in[0], 0), put(in[1], in[2], in[0], 0),
                          add_along_axis(in[1], in[3], in[0], 0)));
  }
}

TEST_F(Schedules, ABadIndexInASortedScatterIsReported) {
  std::vector<int64_t> indices(500, 1);
  indices[300] = 7;
  EXPECT_FAILS(add_at(Random({4}), I64(indices), Random({500}), 0).wait(), SJ_ERROR_INDEX,
               "index 7");
}

TEST_F(Schedules, Matmuls) {
  for (const auto& [rows, depth, columns] :
       std::vector<std::array<int64_t, 3>>{{64, 16, 64}, {65, 530, 67}, {1030, 5, 1021}}) {
    ExpectAsOnCpu({Whole({rows, depth}), Whole({depth, columns}), Whole({columns})},
                  FORMULA(relu(matmul(in[0], in[1]) + in[2])));
    ExpectAsOnCpu({Whole({depth, rows}), Whole({columns, depth})},
                  FORMULA(matmul(matrix_transpose(in[0]), matrix_transpose(in[1]))));
  }
}

// On CUDA these go to cuBLAS, if it is there.
TEST_F(Schedules, LargeMatmuls) {
  ExpectAsOnCpu({Whole({400, 410}), Whole({410, 420}), Whole({420})},
                FORMULA(relu(matmul(in[0], in[1]) + in[2])));
  ExpectAsOnCpu({Whole({410, 400}, SJ_FLOAT64), Whole({420, 410}, SJ_FLOAT64)},
                FORMULA(matmul(matrix_transpose(in[0]), matrix_transpose(in[1]))));
  ExpectAsOnCpu({Whole({4, 300, 261}), Whole({257, 4, 270})},
                FORMULA(matmul(slice(in[0], 2, 3, 260), permute_dims(in[1], {1, 0, 2}))));
}

TEST_F(Schedules, ManyCallsOfOneKernel) {
  Tensors arguments;
  for (int64_t i = 0; i < 37; ++i) arguments.push_back(Whole({2 + i * i * 7 % 5000}));
  ExpectAsOnCpu(arguments, [](Tensors in) {
    for (Tensor& x : in) x = x * x + 1;
    return in;
  });
}

TEST_F(Schedules, ManyOperands) {
  Tensors arguments;
  for (int i = 0; i < 260; ++i) arguments.push_back(Whole({3}));
  ExpectAsOnCpu(arguments, [](const Tensors& in) -> Tensors {
    Tensor total = in[0];
    for (const Tensor& x : in) total = total + x;
    return {total};
  });
}

// Each view has an offset and strides of its own, more in all than one launch can pass.
TEST_F(Schedules, ManyStridedOperands) {
  constexpr int kRank = 9;
  ExpectAsOnCpu({Whole(Shape(kRank, 4))}, [](const Tensors& in) -> Tensors {
    Tensors terms;
    for (int i = 0; i < 64; ++i) {
      Tensor view = in[0];
      for (int axis = 0; axis < kRank; ++axis) view = slice(view, axis, i >> axis & 1, 4, 2);
      terms.push_back(view);
    }
    for (; terms.size() > 1; terms.erase(terms.begin(), terms.begin() + 2))
      terms.push_back(terms[0] + terms[1]);
    return terms;
  });
}

TEST_F(Schedules, ASpecialisedKernelGivesTheSameBits) {
  for (const Shape& shape : std::vector<Shape>{{8, 512}, {3, 771}}) {
    context = NewFusingContext();
    const Tensor x = Random(shape);
    const std::vector<uint8_t> first = Bytes(softmax(x));

    while (context.wait().stats().kernels_specialised == 0) softmax(x).wait();
    for (int i = 0; i < 3; ++i) EXPECT_TRUE(Bytes(softmax(x)) == first);
  }
}

class EveryDType : public Schedules, public testing::WithParamInterface<sj_dtype> {};

TEST_P(EveryDType, PassesThroughEveryPrimitiveThatIsNotElementwise) {
  const sj_dtype dtype = GetParam();
  const Tensors arguments = {Whole({6, 40}, dtype, 0, 2), Whole({5}, SJ_INT32, 0, 6),
                             Whole({5, 40}, dtype, 0, 3)};
  ExpectAsOnCpu(arguments, FORMULA(concat({flip(take(in[0], in[1], 0), {1}), in[2]}, 0),
                                   put(in[0], in[1], in[2], 0), add_at(in[0], in[1], in[2], 0),
                                   slice_update(in[0], in[2], 0, 1, 6), argsort(in[0]),
                                   searchsorted(sort(reshape(in[2], {-1})), in[0])));
  ExpectAsOnCpu(
      arguments,
      FORMULA(sum(in[0], {1}), prod(in[0], {1}), max(in[0], {1}), min(in[0], {0}),
              cumulative_sum(in[0], 1), cumulative_prod(in[0], 1), cumulative_max(in[0], 0),
              cumulative_min(in[0], 1), matmul(in[0], matrix_transpose(in[2]))));
}

INSTANTIATE_TEST_SUITE_P(Conformance, EveryDType, testing::ValuesIn(kDTypes));

}  // namespace
}  // namespace stitchjit::test
