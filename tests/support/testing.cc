#include "tests/support/testing.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

namespace stitchjit::test {

sj::Context NewContext(int threads, int32_t check) {
  return make_context({.cache_dir = "off", .num_threads = threads, .check = check});
}

sj::Context NewFusingContext(int threads) {
  const Variable tiers("STITCHJIT_TIERS", "fused");
  return NewContext(threads);
}

int Effort() {
  const char* const text = std::getenv("STITCHJIT_TEST_EFFORT");
  return text == nullptr ? 1 : std::stoi(text);
}

Tensor Checked::Random(const Shape& shape, sj_dtype dtype, double low, double high) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  std::vector<double> values(count);
  for (double& value : values) value = std::uniform_real_distribution(low, high)(rng);
  if (dtype == SJ_FLOAT32) {
    return context.tensor(dtype, shape, std::vector<float>(values.begin(), values.end()).data());
  }
  Tensor result = astype(context.tensor(SJ_FLOAT64, shape, values.data()), dtype);
  result.wait();
  return result;
}

sj_stats Checked::Counting(const std::function<void()>& work) const {
  const sj_stats before = context.wait().stats();
  work();
  sj_stats after = context.wait().stats();
  for (const auto counter :
       {&sj_stats::ops_recorded, &sj_stats::kernels_launched, &sj_stats::matmuls_run,
        &sj_stats::kernels_compiled, &sj_stats::compile_waits, &sj_stats::plans_built,
        &sj_stats::plan_hits, &sj_stats::trace_cuts, &sj_stats::buffers_allocated,
        &sj_stats::buffers_donated, &sj_stats::bytes_live}) {
    after.*counter -= before.*counter;
  }
  return after;
}

int64_t Checked::Launches(const std::vector<Tensor>& results) const {
  const int64_t before = context.wait().stats().kernels_launched;
  evaluate(results);
  for (const Tensor& result : results) result.wait();
  return context.wait().stats().kernels_launched - before;
}

testing::Matcher<std::function<void()>> Fails(int32_t code, const std::vector<std::string>& parts) {
  std::vector<testing::Matcher<std::string>> matchers = {testing::_};
  for (const std::string& part : parts) matchers.push_back(HasSubstr(part));
  return testing::Throws<sj::Error>(
      AllOf(testing::Property(&sj::Error::code, code),
            testing::ResultOf([](const sj::Error& e) { return std::string(e.what()); },
                              AllOfArray(matchers))));
}

int ExitCodeOfChild(const std::function<int()>& child) {
  std::fflush(nullptr);
  const pid_t pid = fork();
  if (pid == 0) {
    alarm(120);
    _exit(child());
  }
  int status = 0;
  waitpid(pid, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

}  // namespace stitchjit::test

#ifdef __SANITIZE_ADDRESS__
extern "C" void __lsan_do_leak_check();  // NOLINT(bugprone-reserved-identifier)

// A program that links the library's parts drops what atexit is given, and so the sanitizer's
// check. A forked child is spared, as it cannot free what belonged to the threads that it left
// behind.
[[gnu::constructor(101)]] static void CheckForLeaksAtExit() {
  static const pid_t first = getpid();
  on_exit([](int, void*) { getpid() == first ? __lsan_do_leak_check() : void(); }, nullptr);
}
#endif

// oneTBB probes for optional libraries, and glibc's record of the last failure is lost if the
// process exits while that thread is ending. A task that is queued at exit is in memory that the
// sanitizer does not scan. PoCL never frees its pass manager, and has no symbol for that code.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:_dlerror_run\nleak:enqueue_task\nleak:libpocl.so";
}

// The copies of an exception share its message, by a count in libstdc++ that the sanitizer cannot
// see. Nor can it see ORC wait for a lookup that another thread completes. One test calls exit from
// a signal's handler, as hosts do, and glibc frees memory there.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
  return "race:std::runtime_error::~runtime_error\n"
         "race:std::promise<llvm::\n"
         "signal:AHandlerOfASignalMayExit";
}
