// What lies beyond a limit is refused at once, with little memory to spare.
#include <sys/resource.h>

#include <latch>
#include <sstream>
#include <thread>

#include "devices/headroom.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

// Lets the process have so many more bytes of addresses, or of data.
void AllowGrowth(decltype(RLIMIT_AS) resource, rlim_t bytes) {
  rlim_t addresses = 0, data = 0;
  std::istringstream(ReadFile("/proc/self/statm")) >> addresses >> data >> data >> data >> data >>
      data;
  const rlimit limit = {(resource == RLIMIT_AS ? addresses : data) * getpagesize() + bytes,
                        RLIM_INFINITY};
  setrlimit(resource, &limit);
}

// The checks of `child` count, and what it does to the process does not.
void InAChild(const std::function<void()>& child) {
  EXPECT_EQ(ExitCodeOfChild([&] {
              child();
              std::fflush(nullptr);
              return testing::Test::HasFailure();
            }),
            0);
}

class Limits : public Fusing {
 protected:
  // The call runs in a process that may grow by 512 MB, and work for 10 seconds.
  static void ExpectRefused(const std::function<void()>& call, int32_t code, const char* words) {
    InAChild([&] {
      const rlimit time = {10, RLIM_INFINITY};
      setrlimit(RLIMIT_CPU, &time);
      AllowGrowth(RLIMIT_AS, 512 << 20);
      EXPECT_FAILS(call(), code, words);
    });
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

// The sync would compile two kernels, run them on two threads, and overwrite the old value of x.
TEST_F(Limits, OnTheProcessLeaveACompileRoomOrLoseNothing) {
  constexpr int64_t kCount = 1 << 18;
  Tensor x = F32(std::vector<float>(kCount, 1));
  x += 1;
  const Tensor total = sum(x);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    for (rlim_t spare = 1 << 20; spare < 512 << 20; spare += spare / 4) {
      SCOPED_TRACE(testing::Message() << spare << " bytes of resource " << resource);
      InAChild([&] {
        AllowGrowth(resource, spare);
        sj_error* const error = sj_tensor_wait(total.get());
        AllowGrowth(resource, rlim_t{1} << 40);
        EXPECT_EQ(sj_error_code(error), error && spare < 160 << 20 ? SJ_ERROR_MEMORY : SJ_OK);
        EXPECT_TRUE(error || spare > 32 << 20);
        EXPECT_EQ(total.item<float>(), 2 * kCount);
        EXPECT_THAT(Values(x), testing::Each(2));
      });
    }
  }
}

TEST_F(Limits, OnTheProcessMakeACompileTakeTheSpareBuffers) {
  InAChild([&] {
    (context.arange(1 << 26) + 1).wait();
    context.wait();
    AllowGrowth(RLIMIT_AS, 1 << 20);
    EXPECT_THAT(Values(F32({1, 2}) * 3), ElementsAre(3, 6));
  });
}

TEST_F(Limits, OnTheProcessLeaveFewerThreads) {
  const sj::Context crowd = NewFusingContext(32);
  const Tensor x = crowd.tensor(std::vector<float>(1 << 20, 1));
  const auto total = [&] { return sum(x * 3).item<float>(); };
  EXPECT_EQ(total(), 3 << 20);
  for (rlim_t spare = 16 << 20; spare <= 1 << 30; spare *= 2) {
    InAChild([&] {  // It has the kernels, and starts its own threads.
      AllowGrowth(RLIMIT_AS, spare);
      EXPECT_EQ(total(), 3 << 20) << spare;
    });
  }
}

TEST_F(Limits, OnTheProcessDoNotCountTheClaimsOfAForksParent) {
  std::latch claimed(1), forked(1);
  const std::jthread other([&] {
    const devices::Headroom headroom;
    claimed.count_down();
    forked.wait();
  });
  claimed.wait();
  InAChild([&] {
    AllowGrowth(RLIMIT_AS, 200 << 20);
    EXPECT_THAT(Values(F32({1, 2}) * 3), ElementsAre(3, 6));
  });
  forked.count_down();
}

TEST_F(Limits, OnTheProcessAreNamedWhenNoThreadStarts) {
  const Tensor x = F32(std::vector<float>(1 << 18, 1));
  (x * 3).wait();
  InAChild([&] {
    pthread_attr_t vast;  // Or it would reuse the stack of one that has ended.
    pthread_getattr_default_np(&vast);
    pthread_attr_setstacksize(&vast, size_t{1} << 30);
    pthread_setattr_default_np(&vast);
    const Tensor y = x * 3;
    AllowGrowth(RLIMIT_AS, 512 << 20);
    EXPECT_FAILS(y.wait(), SJ_ERROR_MEMORY, "cannot start a thread");
    AllowGrowth(RLIMIT_AS, rlim_t{1} << 40);
    EXPECT_THAT(Values(y), testing::Each(3));
  });
}

}  // namespace
}  // namespace stitchjit::test
