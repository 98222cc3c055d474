// An algorithm is plain C++ for an op that is no fusable loop, such as a sort. Its results never
// depend on the number of threads.
#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "devices/allocator.h"
#include "devices/cpu/thread_pool.h"
#include "ir/dtype.h"

namespace stitchjit::devices::cpu {

// The threads and the memory that one run of an algorithm may use.
class Resources {
 public:
  // Without a pool, all runs on the calling thread.
  Resources(Allocator& allocator, ThreadPool* pool) : allocator_(allocator), pool_(pool) {}

  Resources OneThread() const { return {allocator_, nullptr}; }
  int threads() const { return pool_ ? pool_->size() : 1; }

  // Runs body(0) to body(tasks - 1) in parallel.
  void ForEach(int64_t tasks, absl::FunctionRef<void(int64_t)> body) const {
    if (pool_) return pool_->ForEach(tasks, [&](int64_t task, int) { body(task); });
    for (int64_t task = 0; task < tasks; ++task) body(task);
  }

  // Into how many parts to split `count` items. A few for each thread even out their loads.
  int64_t PartsOf(int64_t count) const {
    return threads() == 1 ? 1 : std::clamp<int64_t>(count, 1, int64_t{4} * threads());
  }

  // Splits the items from 0 to `count` into PartsOf(count) ranges, and runs them in parallel.
  void ForEachPart(int64_t count,
                   absl::FunctionRef<void(int64_t part, int64_t begin, int64_t end)> body) const {
    const int64_t parts = PartsOf(count);
    if (parts == 1) return body(0, 0, count);
    pool_->ForEach(parts, [&](int64_t part, int) {
      body(part, count * part / parts, count * (part + 1) / parts);
    });
  }

  BufferRef Allocate(int64_t bytes) const {
    BufferRef buffer = allocator_.TryAllocate(bytes);
    if (!buffer) Fail(ErrorCode::kMemory, "no room for ", bytes, " bytes of working memory");
    return buffer;
  }

 private:
  Allocator& allocator_;
  ThreadPool* pool_;
};

// Uninitialised working memory that grows on demand. A short array needs no allocation.
template <typename T>
class Scratch {
 public:
  explicit Scratch(const Resources& resources) : resources_(resources) {}

  // Room for `count` elements. The next call may discard them.
  T* Take(int64_t count) {
    if (count <= kInlineCount) return reinterpret_cast<T*>(inline_);
    const int64_t bytes = count * int64_t{sizeof(T)};
    if (!buffer_ || buffer_->capacity() < bytes) buffer_ = resources_.Allocate(bytes);
    return reinterpret_cast<T*>(buffer_->data());
  }

 private:
  static constexpr int64_t kInlineCount = 512;

  const Resources& resources_;
  BufferRef buffer_;
  alignas(T) std::byte inline_[kInlineCount * sizeof(T)];  // An array of T might be initialised.
};

// The lines along the last axis of a dense array. Neither number is 0.
struct Lines {
  ir::DType dtype;
  const std::byte* data;
  int64_t count, length;
};

}  // namespace stitchjit::devices::cpu
