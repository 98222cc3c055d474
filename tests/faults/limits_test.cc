// What lies beyond a limit is refused at once, with little memory to spare.
#include <sys/resource.h>

#include <sstream>

#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

class Limits : public Unchecked {
 protected:
  // The call runs in a process that may grow by 512 MB, and work for 10 seconds.
  static void ExpectRefused(const std::function<void()>& call, int32_t code, const char* words) {
    EXPECT_EQ(ExitCodeOfChild([&] {
                rlim_t pages = 0;
                std::istringstream(ReadFile("/proc/self/statm")) >> pages;
                const rlimit memory = {pages * getpagesize() + (512 << 20), RLIM_INFINITY};
                const rlimit time = {10, RLIM_INFINITY};
                setrlimit(RLIMIT_AS, &memory);
                setrlimit(RLIMIT_CPU, &time);
                EXPECT_FAILS(call(), code, words);
                std::fflush(nullptr);
                return HasFailure();
              }),
              0);
  }

  void Open(const std::string& header) const {
    const uint64_t length = header.size();
    WriteFile(folder.path / "file",
              std::string(reinterpret_cast<const char*>(&length), 8) + header);
    sj_safetensors* file = nullptr;
    sj::check(sj_safetensors_open((folder.path / "file").c_str(), &file));
    sj_safetensors_close(file);
  }

  sj::Program Nested(int depth) const {
    sj::Builder b(context);
    const sj_value x = b.input("x", SJ_FLOAT32, {"n"});
    for (int i = 0; i < depth; ++i) sj_builder_if(b.get(), b.named_size("n"));
    sj_value y = x;
    for (int i = 0; i < depth; ++i) {
      const sj_value then = b.append("negative", {y});
      sj_builder_else(b.get(), &then, 1);
      sj_builder_end_if(b.get(), &x, 1, &y);
    }
    b.output("y", y);
    return b.finish();
  }

  TemporaryFolder folder;
};

TEST_F(Limits, OnAxes) {
  Shape shape(SJ_MAX_RANK, 1);
  shape[0] = shape[63] = 2;
  const Tensor x = reshape(F32({1, 2, 3, 4}), shape);
  EXPECT_THAT(Values(sum(x * flip(x, {63}), {0})), ElementsAre(14, 14));
  const int64_t twice = 2;
  EXPECT_THAT(Values(context.call(sj_tile, x, &twice, 1)), ElementsAre(1, 2, 1, 2, 3, 4, 3, 4));
  ExpectRefused([&] { expand_dims(x, 0); }, SJ_ERROR_VALUE, "more than 64");
}

TEST_F(Limits, OnElements) {
  const Tensor most = context.ones(SJ_UINT8, {1 << 28, 1 << 28});
  EXPECT_EQ(most.element_count(), int64_t{1} << 56);
  ExpectRefused([&] { concat({most, most}, 0); }, SJ_ERROR_VALUE, "2^56");
  ExpectRefused([&] { (most + 1).wait(); }, SJ_ERROR_MEMORY, "out of memory");
}

TEST_F(Limits, OnTheOpsThatOneCallRecords) {
  const Tensor x = context.arange(int64_t{1} << 40);
  EXPECT_THAT(Values(context.call(sj_diff, pow(context.arange(5), 3), 3, 0)), ElementsAre(6, 6));
  ExpectRefused([&] { context.call(sj_diff, x, 1 << 30, 0); }, SJ_ERROR_VALUE, "at most 4096");
}

TEST_F(Limits, OnBranchesInAProgram) {
  EXPECT_THAT(Values(Nested(63).run({F32({2})})[0]), ElementsAre(-2));
  ExpectRefused([&] { Nested(1'000'000); }, SJ_ERROR_VALUE, "64");
}

TEST_F(Limits, OnASafetensorsHeader) {
  ExpectRefused([&] { Open(std::string(90'000'000, '[')); }, SJ_ERROR_VALUE, "nested over 16 deep");
  ExpectRefused([&] { Open(std::string(100'000'001, ' ')); }, SJ_ERROR_VALUE, "claims a header");
}

// A trace has no limit of its own: it is cut.
TEST_F(Limits, NoneOnTheOperandsOfAnOp) {
  std::vector<Tensor> parts;
  parts.reserve(20'000);
  for (int64_t i = 0; i < 20'000; ++i) parts.push_back(I64({i}));
  EXPECT_EQ(sum(concat(parts, 0)).item<int64_t>(), int64_t{19'999} * 10'000);
}

TEST_F(Limits, OnTheOperandsOfEinsum) {
  const auto einsum = [&](int count) {
    std::string formula = "i";
    for (int i = 1; i < count; ++i) formula += ",i";
    const std::vector operands(count, F32({1, -1, 0}));
    return context.call(sj_einsum, formula.c_str(), sj::detail::handles(operands).data(), count);
  };
  EXPECT_EQ(einsum(256).item<float>(), 2);
  ExpectRefused([&] { einsum(257); }, SJ_ERROR_VALUE, "at most 256 operands");
}

TEST_F(Limits, OnANpyHeader) {
  const std::string path = folder.path / "file";
  WriteFile(path, std::string("\x93NUMPY\2\0\1\0\x10\0", 12) + std::string(2 << 20, ' '));
  ExpectRefused([&] { context.call(sj_npy_load, context.device(), path.c_str()); }, SJ_ERROR_VALUE,
                "claims a header of 1048577");
}

TEST_F(Limits, OnRanksAndParameters) {
  EXPECT_EQ(sj::Group::local(context, 256).size(), 256);
  ExpectRefused([&] { sj::Group::local(context, 257); }, SJ_ERROR_VALUE, "from 1 to 256");
  const std::vector<sj_parameter> parameters(257, {"y", SJ_PARAMETER_OUTPUT, SJ_FLOAT32});
  ExpectRefused(
      [&] { sj::CustomOp({.name = "f", .parameters = parameters.data(), .parameter_count = 257}); },
      SJ_ERROR_VALUE, "256");
}

}  // namespace
}  // namespace stitchjit::test
