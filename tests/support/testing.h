// What the tests share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <optional>
#include <random>
#include <stitchjit/stitchjit.hpp>
#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/tensors.h"

namespace stitchjit::test {

using testing::ElementsAre;
using testing::HasSubstr;

inline constexpr float kInf = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Sets an environment variable for as long as it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

// With no disk cache, so that counts of compiles are the test's own.
sj::Context NewContext(int threads = 2, int32_t check = SJ_OFF);

// The same, but it plans every trace, so that plans and kernels can be counted on small tensors.
sj::Context NewFusingContext(int threads = 2);

// What NewContext makes its contexts with. A program may set another before its tests run.
inline sj::Context (*make_context)(sj_context_options) = [](sj_context_options options) {
  return sj::Context(options);
};

// 1 in the quick suite; STITCHJIT_TEST_EFFORT in the full one.
int Effort();

// Most tests have a context that checks every plan against the reference evaluator.
class Checked : public testing::Test {
 protected:
  explicit Checked(sj::Context given = NewContext(2, SJ_ON)) : context(std::move(given)) {}

  Tensor F32(const std::vector<float>& values) const { return context.tensor(values); }
  Tensor F32(const std::vector<float>& values, const Shape& shape) const {
    return context.tensor(values, shape);
  }
  Tensor F64(const std::vector<double>& values) const { return context.tensor(values); }
  Tensor I64(const std::vector<int64_t>& values) const { return context.tensor(values); }
  Tensor I64(const std::vector<int64_t>& values, const Shape& shape) const {
    return context.tensor(values, shape);
  }
  // Computed, and uniform in [low, high).
  Tensor Random(const Shape& shape, sj_dtype dtype = SJ_FLOAT32, double low = -1, double high = 1);

  // By how much the counters rise while `work` runs.
  sj_stats Counting(const std::function<void()>& work) const;
  int64_t Launches(const std::vector<Tensor>& results) const;

  sj::Context context;
  std::mt19937_64 rng{1};
};

// For tensors too large for the reference evaluator.
class Unchecked : public Checked {
 protected:
  Unchecked() : Checked(NewContext()) {}
};

// For tests of what plans do. See NewFusingContext.
class Fusing : public Checked {
 protected:
  Fusing() : Checked(NewFusingContext()) {}
};

// Matches a call that throws this code, with a message that has all of the parts.
testing::Matcher<std::function<void()>> Fails(int32_t code, const std::vector<std::string>& parts);
#define EXPECT_FAILS(expression, code, ...)               \
  EXPECT_THAT(std::function<void()>([&] { expression; }), \
              ::stitchjit::test::Fails(code, {__VA_ARGS__}))

// Runs it in a forked process. A signal gives minus its number.
int ExitCodeOfChild(const std::function<int()>& child);

}  // namespace stitchjit::test
