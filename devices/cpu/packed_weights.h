#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "devices/allocator.h"
#include "devices/lifecycle.h"

namespace stitchjit::devices::cpu {

// Keeps the packed form of matrices that are multiplied by again and again, for as long as their
// buffers live unchanged. When it is full it takes no more: a model uses its weights in a cycle,
// so evicting the oldest would evict the next one needed.
class PackedWeights final : public Participant {
 public:
  using Layout = std::array<int64_t, 8>;  // As in Launch::PackingKey.

  // A training step uses a weight twice before it changes it.
  static constexpr int kUsesBeforePacking = 3;
  static constexpr int64_t kMinBytes = int64_t{16} << 10;
  // In all. The bytes are also held to a quarter of a memory limit.
  static constexpr int64_t kMaxBytes = int64_t{1} << 30;
  static constexpr size_t kMaxCopies = 4096;

  // Counts a use of `source`, in a replay. Returns its packed form, which `pack` may have to write
  // first, or null if it has earned none.
  BufferRef Find(Buffer& source, const Layout& layout, int64_t bytes, Allocator& allocator,
                 absl::FunctionRef<void(std::byte*)> pack);
  // For any thread.
  void Clear();

  Stage stage() const override { return Stage::kLocks; }
  void Pause() override { mutex_.lock(); }
  void Resume(bool) override { mutex_.unlock(); }

 private:
  struct Copy {
    Layout layout;
    BufferRef panels;  // Null once cleared.
  };

  BufferRef Known(Buffer& source, const Layout& layout);
  std::vector<std::shared_ptr<Copy>> LiveCopies();
  bool HasRoom(int64_t bytes, int64_t bound);

  std::mutex mutex_;  // No buffer is freed under it, as that takes the allocator's.
  std::vector<std::weak_ptr<Copy>> copies_;  // Their sources own them.
};

}  // namespace stitchjit::devices::cpu
