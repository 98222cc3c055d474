#include "devices/cpu/thread_pool.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <new>

#include "absl/container/fixed_array.h"
#include "devices/cpu/spinning_workers.h"
#include "devices/headroom.h"

namespace stitchjit::devices::cpu {
namespace {

// Ends oneTBB's workers before a fork, so that both processes start new ones. That fails if the
// host uses oneTBB too, and the child then runs its loops on one thread.
class Scheduler final : public Participant {
 public:
  Phase phase() const override { return Phase::kScheduler; }
  void Pause() override {
    if (!used_.exchange(false)) return;
    tbb::task_scheduler_handle handle{tbb::attach{}};
    tbb::finalize(handle, std::nothrow);
  }
  void Resume(bool) override {}

  // Allows more threads than there are cores, if asked. The allowance is never withdrawn: an arena
  // with no worker left to empty it would keep `finalize` waiting.
  void Use(int threads) {
    used_ = true;
    const std::lock_guard lock(mutex_);
    if (threads <= std::max(allowed_, tbb::info::default_concurrency())) return;
    allowed_ = threads;
    allowance_ = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism,
                                                       threads);
  }

 private:
  std::atomic<bool> used_ = false;
  std::mutex mutex_;  // Only streams' threads take it, and a fork pauses them.
  int allowed_ = 0;
  std::unique_ptr<tbb::global_control> allowance_;
};

// oneTBB ends the process if one of its workers fails to start the next.
int AffordableThreads(int wanted) {
  while (wanted > 1 && !Headroom::Exists(wanted - 1)) wanted = (wanted + 1) / 2;
  return wanted;
}

}  // namespace

struct ThreadPool::Arena {
  explicit Arena(int count)
      : size(count), threads(size), workers(std::make_shared<SpinningWorkers>(size)) {
    Singleton<Scheduler>().Use(size);
  }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { workers->Dismiss(); }

  void Start(const std::function<void()>& helper) {
#ifdef __SANITIZE_THREAD__
    std::thread(helper).detach();  // The sanitizer cannot see oneTBB hand a task over.
#else
    threads.enqueue(helper);
#endif
  }

  int size;
  tbb::task_arena threads;
  std::shared_ptr<SpinningWorkers> workers;
  bool is_reversed = false;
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

// Each thread works through a contiguous stretch of the tasks, the same from launch to launch, so
// that it finds its rows in its own cache. Launches alternate in direction, so that each starts
// with the rows that the last one left there. A thread then steals from the other stretches.
void ThreadPool::InParallel(int64_t tasks, Body body) {
  struct alignas(64) Stretch {
    std::atomic<int64_t> taken = 0;
  };
  if (!arena_) {
    const int threads = AffordableThreads(size_);
    if (threads == 1) return InTurn(tasks, body);
    arena_ = std::make_unique<Arena>(threads);
  }
  const int members = static_cast<int>(std::min<int64_t>(tasks, arena_->size));
  absl::FixedArray<Stretch, 16> stretches(members);
  const bool is_reversed = arena_->is_reversed = !arena_->is_reversed;
  const auto serve = [&](int worker) {
    for (int turn = 0; turn < members; ++turn) {
      const int owner = (worker + turn) % members;
      const int64_t first = tasks * owner / members;
      const int64_t end = tasks * (owner + 1) / members;
      for (int64_t n; (n = stretches[owner].taken++) < end - first;)
        body(is_reversed ? end - 1 - n : first + n, worker);
    }
  };
  arena_->workers->Run(members, serve,
                       [&](const std::function<void()>& helper) { arena_->Start(helper); });
}

bool LoadAll(ThreadPool& pool, absl::Span<Executable* const> kernels) {
  std::atomic<bool> compiled = false;
  pool.ForEach(std::ssize(kernels), [&](int64_t i, int) {
    if (kernels[i]->Load()) compiled = true;
  });
  return compiled;
}

}  // namespace stitchjit::devices::cpu
