#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <vector>

#include "devices/lifecycle.h"
#include "devices/stream.h"
#include "ir/error.h"

namespace stitchjit::devices {

// Where an allocator gets its blocks.
class MemorySource {
 public:
  virtual ~MemorySource() = default;
  // Aligned to a cache line. Null if there is no room.
  virtual void* Acquire(int64_t bytes) = 0;
  virtual void Release(void* block, int64_t bytes) = 0;
};

// A second home for a buffer's value, outside memory.
class Backing {
 public:
  virtual ~Backing() = default;
  // Lets the pages go, if it can. They come back when they are read. Only replays call it.
  virtual void Evict() = 0;
};

class Allocator;

// Device memory, with the state of the value in it.
class Buffer {
 public:
  // Memory that another library owns, which is never written. It stays while `lender` does.
  explicit Buffer(const void* data, std::shared_ptr<const void> lender = nullptr);
  Buffer(std::shared_ptr<Allocator> owner, void* data, int size_class);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  std::byte* data() const { return data_; }
  bool borrowed() const { return owner_ == nullptr; }
  int64_t capacity() const;

  bool is_constant = false;          // It is borrowed, and its owner never writes it either.
  std::unique_ptr<Backing> backing;  // Of a model's weights. Set before the buffer is shared.

  // The stream that computes it, if that is not its device's. Such a buffer is never donated.
  std::shared_ptr<Stream> producer;
  Event ready = 0;  // In that stream. Until then only the stream may touch `failure`.
  Failure failure;
  // Transfers and collectives that have yet to read it. Its device does not wait for their streams,
  // so it cannot be donated.
  std::atomic<int32_t> transfers = 0;

  // What its device has made from the value. Only replays touch it, and one that overwrites the
  // value resets it.
  struct Derived {
    int32_t uses = 0;
    std::vector<std::shared_ptr<void>> copies;
  } derived;

 private:
  std::byte* data_;
  std::shared_ptr<Allocator> owner_;
  int size_class_ = 0;
  std::shared_ptr<const void> lender_;
};

using BufferRef = std::shared_ptr<Buffer>;

// Keeps freed blocks for reuse, since mapping fresh pages costs several times more than filling
// them. What it keeps is bounded by about twice the most that was ever in use. Thread-safe.
class Allocator final : public Participant, public std::enable_shared_from_this<Allocator> {
 public:
  struct Usage {
    int64_t live = 0;  // In buffers, each rounded up by a quarter at most.
    int64_t peak = 0;
    int64_t pooled = 0;
    int64_t limit = std::numeric_limits<int64_t>::max();  // On live and pooled together.
  };

  static std::shared_ptr<Allocator> Create(std::unique_ptr<MemorySource> source);
  ~Allocator() override { ReleasePool(); }

  // Null if the limit or the source forbids it.
  BufferRef TryAllocate(int64_t bytes);
  Usage usage();
  void SetLimit(int64_t bytes);
  // Gives the pool back to the source.
  void Trim();

  Stage stage() const override { return Stage::kLocks; }
  void Pause() override { mutex_.lock(); }
  void Resume(bool) override { mutex_.unlock(); }

 private:
  friend class Buffer;

  explicit Allocator(std::unique_ptr<MemorySource> source);
  void* Take(int size_class);
  void Return(void* block, int size_class) noexcept;
  void ReleasePool();

  std::mutex mutex_;
  std::unique_ptr<MemorySource> source_;
  std::vector<std::vector<void*>> pool_;  // By size class.
  Usage usage_;
};

}  // namespace stitchjit::devices
