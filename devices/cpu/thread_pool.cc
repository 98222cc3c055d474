#include "devices/cpu/thread_pool.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <new>
#include <optional>

#include "absl/container/fixed_array.h"

namespace stitchjit::devices::cpu {
namespace {

// Ends oneTBB's workers before a fork, so that both processes start new ones. That fails if the
// host uses oneTBB too, and the child then runs its loops on one thread.
class Scheduler final : public Participant {
 public:
  Stage stage() const override { return Stage::kScheduler; }
  void Pause() override {
    if (!used.exchange(false)) return;
    tbb::task_scheduler_handle handle{tbb::attach{}};
    tbb::finalize(handle, std::nothrow);
  }
  void Resume(bool) override {}

  std::atomic<bool> used = false;
};

}  // namespace

struct ThreadPool::Arena {
  explicit Arena(int size) : threads(size) {
    Singleton<Scheduler>().used = true;
    if (size > tbb::info::default_concurrency()) {
      allowance.emplace(tbb::global_control::max_allowed_parallelism, size);
    }
  }

  std::optional<tbb::global_control> allowance;  // For more threads than there are cores.
  tbb::task_arena threads;
};

ThreadPool::ThreadPool(int size) : size_(size) {}
ThreadPool::~ThreadPool() = default;

std::shared_ptr<ThreadPool> ThreadPool::Create(int size) {
  Singleton<Scheduler>();
  std::shared_ptr<ThreadPool> pool(new ThreadPool(size));
  Enlist(pool);
  return pool;
}

void ThreadPool::Pause() { arena_.reset(); }

// Each thread works through a stretch of the tasks, the same one from launch to launch, so that
// it finds its rows in its own cache. Then it helps with the others' stretches.
void ThreadPool::InParallel(int64_t tasks, Body body) {
  struct alignas(64) Stretch {
    std::atomic<int64_t> taken = 0;
  };
  if (!arena_) arena_ = std::make_unique<Arena>(size_);
  const int64_t team = std::min<int64_t>(tasks, size_);
  absl::FixedArray<Stretch, 16> stretches(team);
  const auto serve = [&](int64_t) {
    const int worker = tbb::this_task_arena::current_thread_index();
    for (int64_t turn = 0; turn < team; ++turn) {
      const int64_t owner = (worker + turn) % team;
      const int64_t first = tasks * owner / team;
      const int64_t end = tasks * (owner + 1) / team;
      for (int64_t task; (task = first + stretches[owner].taken++) < end;) body(task, worker);
    }
  };
  arena_->threads.execute(
      [&] { tbb::parallel_for(int64_t{0}, team, serve, tbb::simple_partitioner()); });
}

}  // namespace stitchjit::devices::cpu
