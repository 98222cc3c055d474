#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "devices/allocator.h"
#include "devices/lifecycle.h"

namespace stitchjit::devices::cpu {

// Caches the packed form of a matmul's right operand, for as long as its buffer lives unchanged. A
// full cache evicts nothing: a model uses its weights in a cycle, so the oldest is needed next.
class PackedWeights final : public Participant {
 public:
  using Layout = std::array<int64_t, 8>;  // As in Launch::PackingKey.

  // Limits for the whole cache. The bytes are also held to a quarter of the memory limit.
  static constexpr int64_t kMaxBytes = int64_t{1} << 30;
  static constexpr size_t kMaxCopies = 4096;

  // Counts `uses` of `source`: one for a replay, or one for each turn of a loop. Returns its packed
  // form, calling `pack` to write that if necessary. Returns null if the matrix is not worth
  // caching yet, or there is no room.
  BufferRef Find(Buffer& source, const Layout& layout, int64_t bytes, int64_t uses,
                 Allocator& allocator, absl::FunctionRef<void(std::byte*)> pack);
  // Thread-safe.
  void Clear();

  Phase phase() const override { return Phase::kLocks; }
  void Pause() override { mutex_.lock(); }
  void Resume(bool) override { mutex_.unlock(); }

 private:
  struct Packed {
    Layout layout;
    BufferRef panels;  // Null once cleared.
  };

  BufferRef Known(Buffer& source, const Layout& layout);
  std::vector<std::shared_ptr<Packed>> LiveCopies();
  bool HasRoom(int64_t bytes, int64_t bound);

  std::mutex mutex_;  // Free no buffer under this lock, as that takes the allocator's lock.
  std::vector<std::weak_ptr<Packed>> copies_;  // Each is owned by its source buffer.
};

}  // namespace stitchjit::devices::cpu
