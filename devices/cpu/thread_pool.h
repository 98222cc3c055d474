#pragma once

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "devices/lifecycle.h"
#include "devices/plan/executable.h"

namespace stitchjit::devices::cpu {

// A share of oneTBB's threads, for one caller at a time.
class ThreadPool final : public Participant {
 public:
  using Body = absl::FunctionRef<void(int64_t task, int worker)>;

  static std::shared_ptr<ThreadPool> Create(int size);
  ~ThreadPool() override;

  int size() const { return size_; }

  // Runs every task, and rethrows the first exception. Tasks that run at once have different worker
  // numbers. With more than one task, the caller must be a stream's thread: a host thread that had
  // entered oneTBB would keep a forked child from having workers.
  void ForEach(int64_t tasks, Body body) {
    tasks > 1 && size_ > 1 ? InParallel(tasks, body) : InTurn(tasks, body);
  }

  Phase phase() const override { return Phase::kThreadPools; }
  void Pause() override;
  void Resume(bool) override {}

 private:
  struct Arena;

  explicit ThreadPool(int size);
  void InParallel(int64_t tasks, Body body);
  static void InTurn(int64_t tasks, Body body) {
    for (int64_t task = 0; task < tasks; ++task) body(task, 0);
  }

  int size_;
  std::unique_ptr<Arena> arena_;  // Made on first need, and again after a fork.
};

// Loads the kernels in parallel, and returns whether any had to be compiled.
bool LoadAll(ThreadPool& pool, absl::Span<Executable* const> kernels);

}  // namespace stitchjit::devices::cpu
