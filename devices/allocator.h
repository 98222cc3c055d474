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
  // Whether a new block costs page faults. Such memory is also plentiful, unlike a GPU's.
  virtual bool is_paged() const { return false; }
};

// A copy of a buffer's value outside memory, such as a file, from which its pages can be restored.
class Backing {
 public:
  virtual ~Backing() = default;
  // Releases the pages if possible. Reading them brings them back. Only replays call this.
  virtual void Evict() = 0;
};

class Allocator;

// Device memory, with the state of the value in it.
class Buffer {
 public:
  // Borrows another library's memory, which we never write. `lender` keeps that memory alive.
  explicit Buffer(const void* data, std::shared_ptr<const void> lender = nullptr);
  // `capacity` counts as live. The block may be of a larger class.
  Buffer(std::shared_ptr<Allocator> owner, void* block, int block_class, int64_t capacity);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  std::byte* data() const { return data_; }
  bool borrowed() const { return capacity_ == 0; }
  int64_t capacity() const { return capacity_; }
  // Whether the device's own stream may overwrite it, once no value needs it.
  bool may_be_donated() const { return !borrowed() && !producer && transfers == 0; }

  bool is_constant = false;          // The memory is borrowed, and its owner never writes it.
  std::unique_ptr<Backing> backing;  // Of a model's weights. Set before the buffer is shared.

  // The stream that computes the value, if not the device's own. Such a buffer is never donated.
  std::shared_ptr<Stream> producer;
  Event ready = 0;  // In the computing stream, which alone may touch `failure` until then.
  Failure failure;
  // How many transfers and collectives have yet to read the buffer. Its device does not wait for
  // their streams, so the buffer cannot be donated meanwhile.
  std::atomic<int32_t> transfers = 0;

  // Data that the device has derived from the value, such as packed weights. Only replays touch
  // this, and a replay that overwrites the value resets it.
  struct Derived {
    int32_t uses = 0;
    std::vector<std::shared_ptr<void>> copies;
  } derived;

 protected:
  // For memory inside the object itself.
  Buffer(std::byte* data, int64_t capacity) : data_(data), capacity_(capacity) {}

 private:
  std::byte* data_;
  int64_t capacity_ = 0;
  std::shared_ptr<Allocator> owner_;
  int block_class_ = 0;
  std::shared_ptr<const void> lender_;
};

using BufferRef = std::shared_ptr<Buffer>;

// A buffer in host memory that is one heap block with its elements. Those take little more room
// than the array's own node, so no allocator counts them. Null if they would take more.
BufferRef TryAllocateTiny(int64_t bytes);

// Keeps freed blocks for reuse, since mapping fresh pages costs several times more than filling
// them. The pool is bounded by about twice the peak use. Thread-safe.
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

  // Null if the limit would be exceeded, or the source has no room.
  // A buffer that `is_brief` lives only as long as a replay, and so may tie up a far larger block.
  BufferRef TryAllocate(int64_t bytes, bool is_brief = false);
  Usage usage();
  void SetLimit(int64_t bytes);
  // Gives the pool back to the source.
  void Trim();

  Phase phase() const override { return Phase::kLocks; }
  void Pause() override { mutex_.lock(); }
  void Resume(bool) override { mutex_.unlock(); }

 private:
  friend class Buffer;

  explicit Allocator(std::unique_ptr<MemorySource> source);
  int PooledClassFor(int size_class, bool is_brief) const;
  // Sets `size_class` to that of the block.
  void* Take(int& size_class, bool is_brief);
  void Return(void* block, int block_class, int64_t capacity) noexcept;
  void ReleasePool();

  std::mutex mutex_;
  std::unique_ptr<MemorySource> source_;
  std::vector<std::vector<void*>> pool_;  // By size class.
  Usage usage_;
};

}  // namespace stitchjit::devices
