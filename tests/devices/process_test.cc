// Living in someone else's process.
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <functional>
#include <future>
#include <thread>

#include "bindings_c/boundary.h"
#include "devices/lifecycle.h"
#include "tests/support/testing.h"

namespace stitchjit::test {
namespace {

using Process = Unchecked;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kIsSanitized = true;  // Frames are several times as large.
#else
constexpr bool kIsSanitized = false;
#endif

int64_t ThreadCount() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

// While the result lives, a fork calls `announce` just before it pauses any younger context.
std::shared_ptr<devices::Participant> EnlistHerald(std::function<void()> announce) {
  struct Herald final : devices::Participant {
    Phase phase() const override { return Phase::kSubmitters; }
    void Pause() override { announce(); }
    void Resume(bool) override {}
    std::function<void()> announce;
  };
  const auto herald = std::make_shared<Herald>();
  herald->announce = std::move(announce);
  devices::Enlist(herald);
  return herald;
}

TEST_F(Process, AForkedChildComputesOnItsOwnWorkers) {
  const Tensor x = F32(std::vector(4'000'000, 1.0F));
  EXPECT_EQ(sum(x * 2).item<float>(), 8e6);
  const Tensor queued = x + 2;
  sj::evaluate({queued});
  EXPECT_EQ(ExitCodeOfChild([&] {
              if (sum(queued + queued).item<float>() != 24e6) return 1;
              return ThreadCount() >= 3 ? 0 : 2;  // This one, the stream's, and a worker.
            }),
            0);
  EXPECT_EQ(sum(queued).item<float>(), 12e6);
}

TEST_F(Process, ForkWaitsForNoCallbackAndNoOtherThread) {
  std::promise<void> go;
  const Tensor x = F32(std::vector(1'000'000, 1.0F));
  const auto block = [](void* future, sj_error*) {
    std::unique_ptr<std::future<void>>(static_cast<std::future<void>*>(future))->wait();
  };
  sj::check(sj_tensor_when_ready(x.get(), block, new std::future<void>(go.get_future())));
  std::atomic<bool> done = false;
  std::thread busy([&] {
    while (!done) EXPECT_EQ(sum(x + 1).item<float>(), 2e6);
  });
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(ExitCodeOfChild([&] { return sum(x + 2).item<float>() == 3e6 ? 0 : 1; }), 0);
  }
  done = true;
  busy.join();
  go.set_value();
}

TEST_F(Process, AChildCanUseATensorThatAnotherThreadWasReading) {
  const Tensor x = F32({1, 2});
  std::atomic<bool> done = false;
  std::thread busy([&] {
    while (!done) x.element_count();
  });
  for (int i = 0; i < 30; ++i) EXPECT_EQ(ExitCodeOfChild([&] { return x.element_count(); }), 2);
  done = true;
  busy.join();
}

TEST_F(Process, ExitsCleanlyDuringACompile) {
  EXPECT_EQ(ExitCodeOfChild([&]() -> int {
              sj::evaluate({pow(tan(Random({99})), softmax(Random({99})))});
              std::exit(7);
            }),
            7);
}

TEST_F(Process, ExitsCleanlyDuringACompileThatAnotherThreadAskedFor) {
  for (int delay = 0; delay < 8; ++delay) {
    EXPECT_EQ(ExitCodeOfChild([&]() -> int {
                std::thread([&] {
                  sj::evaluate({pow(tan(Random({99})), softmax(Random({99})))});
                }).join();
                usleep(3000 * delay);
                std::exit(7);
              }),
              7);
  }
}

TEST_F(Process, TheHostsRoundingModeDoesNotReachKernels) {
  const Tensor x = F32({1, 2});
  const std::vector<float> nearest = (x / 3).read<float>();
  std::fesetround(FE_DOWNWARD);
  const std::vector<float> on_this_thread = (x / 3).read<float>();
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(on_this_thread, nearest);
}

// The signal comes as this thread syncs, to one of the library's, or as this thread forks.
TEST_F(Process, AHandlerOfASignalMayExit) {
  const auto exit_on_signal = [] { std::signal(SIGUSR1, [](int) { std::exit(7); }); };
  EXPECT_EQ(ExitCodeOfChild([&] {
              exit_on_signal();
              const std::lock_guard lock(bindings_c::Unwrap(context.get())->lock());
              return std::raise(SIGUSR1);
            }),
            7);
  EXPECT_EQ(ExitCodeOfChild([&] {
              exit_on_signal();
              bindings_c::Unwrap(context.device())->device->Enqueue(devices::Stream::TaskOf([] {
                std::raise(SIGUSR1);
              }));
              return pause();
            }),
            7);
  EXPECT_EQ(ExitCodeOfChild([&] {
              exit_on_signal();
              const auto herald = EnlistHerald([] { std::raise(SIGUSR1); });
              return fork();
            }),
            7);
}

TEST_F(Process, AnExitUnderALockDoesNotWaitForAForkThatWantsIt) {
  EXPECT_EQ(ExitCodeOfChild([]() -> int {
              std::atomic<bool> is_forking = false;
              const auto herald = EnlistHerald([&] { is_forking = true; });
              const sj::Context younger = NewContext();
              const std::lock_guard lock(bindings_c::Unwrap(younger.get())->lock());
              std::thread(fork).detach();
              while (!is_forking) std::this_thread::yield();
              std::exit(7);
            }),
            7);
}

TEST_F(Process, ASmallStackPlansALongChain) {
  const Tensor x = F32({0.5, 0.5});
  Tensor y = x;
  for (int i = 0; i < 3000; ++i) y = Temporary(Temporary(std::move(y) * x) + 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kIsSanitized ? 8 << 20 : 512 << 10);
  const auto plan = [](void* tensor) -> void* {
    static_cast<Tensor*>(tensor)->wait();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, plan, &y), 0);
  pthread_join(thread, nullptr);
  EXPECT_THAT(Values(y), ElementsAre(2, 2));
}

}  // namespace
}  // namespace stitchjit::test
